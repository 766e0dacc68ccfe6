"""Images: fetched, checked, resized, and put into a site's uploads folder."""
