"""The locations that import files are fetched from and uploaded to: local folders, SFTP, FTP and the web."""
