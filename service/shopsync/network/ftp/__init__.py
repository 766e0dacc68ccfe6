"""An FTP client, with or without TLS, for WordPress's uploads folder and for the files of imports.

File names are bytes here, since a server returns them in whatever encoding they were created with.
"""
