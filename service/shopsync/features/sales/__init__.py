"""Books on the shop what its mirrors and marketplaces have sold."""
