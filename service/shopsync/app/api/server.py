"""Runs the HTTP server for `shopsync serve`, with the background work that goes on beside it."""

import asyncio
import socket
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn

from shopsync.app.api.app import create_app
from shopsync.app.ops.watch import Watch
from shopsync.app.runtime.duties import follow_saved_imports
from shopsync.app.runtime.service import Service
from shopsync.app.runtime.worker import work
from shopsync.core.errors import ShopsyncError
from shopsync.core.logs import log
from shopsync.core.tasks import in_background

_GRACE_SECONDS = 10


class _Uvicorn(uvicorn.Server):
    """A uvicorn server that installs no signal handlers, because the command itself stops everything in order."""

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield


class Server:
    """The HTTP server. It listens from the moment it is created, and answers requests once `run` is called."""

    def __init__(self, service: Service, host: str, port: int) -> None:
        self._service = service
        http = service.settings.http
        config = uvicorn.Config(
            create_app(service),
            log_config=None,
            access_log=False,
            server_header=False,
            lifespan="off",
            ws="none",
            forwarded_allow_ips=["127.0.0.1", "::1", *map(str, http.trusted_proxies)],
            ssl_certfile=http.tls_certificate,
            ssl_keyfile=http.tls_key,
            timeout_graceful_shutdown=_GRACE_SECONDS,
        )
        try:
            config.load()
        except OSError as error:
            raise ShopsyncError(f"http.tls_certificate and http.tls_key can't be loaded: {error}") from None
        self._uvicorn = _Uvicorn(config)
        family, name = (socket.AF_INET6, f"[{host}]") if ":" in host else (socket.AF_INET, host)
        try:
            self._listener = socket.create_server((host, port), family=family)
        except OSError as error:
            raise ShopsyncError(f"can't listen on {name}:{port}: {error.strerror}") from None
        self.address = f"{'https' if config.is_ssl else 'http'}://{name}:{self._listener.getsockname()[1]}"

    async def run(self) -> None:
        """Answers requests and watches the status until cancelled. Without Redis, it also runs the jobs."""
        service = self._service
        beside = follow_saved_imports(service) if service.settings.redis_url else work(service)
        async with in_background(self._uvicorn.serve([self._listener]), Watch(service).run(), beside) as tasks:
            log.info("server.started", address=self.address)
            try:
                done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
                done.pop().result()
            finally:
                self._uvicorn.should_exit = True
                service.feed.stop_waiting()
                await asyncio.wait(tasks[:1])
