"""A loopback HTTP server for standing in for other people's sites."""

import json
import socket
import subprocess
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit


class Request(NamedTuple):
    method: str
    target: str
    path: str
    query: dict
    headers: dict
    body: bytes


def json_reply(body, status=200, **headers):
    return status, {"Content-Type": "application/json", **headers}, json.dumps(body).encode()


class Site:
    """`interfere` may answer a request in place of `answer`. A body that is not bytes is sent chunk by chunk."""

    def __init__(self, tls=None):
        self.requests = []
        self.interfere = lambda request: None
        self._connections = []
        site = self

        class Handler(BaseHTTPRequestHandler):
            # It keeps a connection open for the next request, as a real site does.
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def handle(self):
                site._connections.append(self.connection)
                with suppress(ConnectionError):
                    super().handle()

            def do_GET(self):
                url, body = urlsplit(self.path), self.rfile.read(int(self.headers.get("Content-Length", 0)))
                headers = {name.lower(): value for name, value in self.headers.items()}
                request = Request(self.command, self.path, url.path, dict(parse_qsl(url.query)), headers, body)
                site.requests.append(request)
                status, headers, body = site.interfere(request) or site.answer(request)
                self.send_response_only(status)
                is_whole = isinstance(body, bytes)
                ending = {"Content-Length": len(body)} if is_whole else {"Connection": "close"}
                for name, value in {"Date": self.date_time_string(), **ending, **headers}.items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.writelines([body] if is_whole else body)

            do_POST = do_PATCH = do_PUT = do_DELETE = do_GET

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.address = f"{'https' if tls else 'http'}://127.0.0.1:{self._server.server_port}"

    def answer(self, request):
        return json_reply({})

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()
        for connection in self._connections:
            with suppress(OSError):  # it is closed already
                connection.shutdown(socket.SHUT_RDWR)


def certificate(folder):
    """Gives the files of a new self-signed certificate for 127.0.0.1, and of its key."""
    key = "rsa:2048 -pkeyopt rsa_keygen_primes:3"  # three short primes are found sooner than two long ones
    request = f"openssl req -x509 -newkey {key} -nodes -subj /CN=site -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*request.split(), "-keyout", "key", "-out", "cert"], cwd=folder, check=True, capture_output=True)
    return str(folder / "cert"), str(folder / "key")
