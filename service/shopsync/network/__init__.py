"""Connections to other machines: the policy for HTTP requests, and SFTP and FTP sessions."""
