"""FTP, with or without TLS, for uploads folders and import files alike.

Names are bytes here, since a server passes on whatever bytes a file was named with.
"""
