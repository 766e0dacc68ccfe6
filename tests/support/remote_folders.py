"""Serves a folder on loopback by FTP, FTPS or SFTP."""

import asyncssh

from tests.support.ftp import PASSWORD, Vsftpd


class Passwords(asyncssh.SSHServer):
    def password_auth_supported(self):
        return True

    def validate_password(self, username, password):
        return (username, password) == ("till", PASSWORD)


async def serve(scheme, root, stack, monkeypatch):
    """Gives the settings of a place for that folder, less its path."""
    if scheme == "sftp":
        key = asyncssh.generate_private_key("ssh-ed25519")
        options = {"server_host_keys": [key], "sftp_factory": lambda channel: asyncssh.SFTPServer(channel, bytes(root))}
        port = (
            await stack.enter_async_context(asyncssh.listen("127.0.0.1", 0, server_factory=Passwords, **options))
        ).get_port()
        more = {"host_key": key.export_public_key().decode().strip()}
        return {"url": f"sftp://till@127.0.0.1:{port}", "password": PASSWORD, **more}
    server = stack.enter_context(Vsftpd(root / "vsftpd", root, tls=scheme == "ftps"))
    if server.tls:
        monkeypatch.setenv("SSL_CERT_FILE", server.certificate)
    return server.place()
