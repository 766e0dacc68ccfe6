"""Lets arq's command run the worker: `arq shopsync.worker.WorkerSettings` does the same as `shopsync worker`.

arq's command can't pass options to shopsync, so the settings come from `shopsync.toml` in the current folder, and from
environment variables.
"""

import asyncio
import logging
import sys
from types import TracebackType
from urllib.parse import unquote

import uvloop
from arq.connections import RedisSettings
from redis.exceptions import RedisError

from shopsync.app.ops.watch import Watch
from shopsync.app.runtime import arq_worker
from shopsync.app.runtime.arq_wakeups import SHARED_QUEUE
from shopsync.app.runtime.process import prepare_process
from shopsync.app.runtime.service import open_service
from shopsync.app.runtime.worker import work
from shopsync.core.errors import ShopsyncError, UsageError
from shopsync.core.logs import configure_logs
from shopsync.core.tasks import until_one_ends
from shopsync.settings import load_settings


def _redis_settings() -> RedisSettings:
    """Convert `redis_url` to arq's form."""
    if not (url := load_settings().redis_url):
        raise UsageError("a worker needs redis_url; without it, `serve` runs the jobs")
    redis = RedisSettings.from_dsn(url.get_secret_value())
    # arq neither decodes these, nor checks the certificate's name unless told to.
    redis.username, redis.password = (text and unquote(text) for text in (redis.username, redis.password))
    redis.ssl_check_hostname = redis.ssl
    return redis


async def _work_until_stopped(context: arq_worker.Context) -> None:
    """Run the worker from arq's startup hook, so that arq's own loop never starts: that loop ends if Redis restarts."""
    settings = load_settings()
    prepare_process()
    configure_logs(settings.log_level)
    # arq's command prints two lines for each job, which is several a second.
    logging.getLogger("arq").handlers.clear()
    logging.getLogger("arq").setLevel(logging.WARNING)
    async with open_service(settings) as service:
        await until_one_ends(work(service), Watch(service).run())


def _print_error(kind: type[BaseException], error: BaseException, traceback: TracebackType | None) -> None:
    """Print the error that ends arq's command: one line for a shopsync or Redis error, and otherwise a traceback."""
    if isinstance(error, ShopsyncError):
        print(f"shopsync: {error}", file=sys.stderr)
    elif isinstance(error, RedisError):
        print(f"shopsync: Redis: {error} (`shopsync doctor` says what to mend)", file=sys.stderr)
    else:
        sys.__excepthook__(kind, error, traceback)


sys.excepthook = _print_error
# arq runs on the current event loop, and `shopsync worker` on uvloop's.
asyncio.set_event_loop(uvloop.new_event_loop())


class WorkerSettings:
    """The arguments for arq's `Worker`, and for `arq --check`."""

    functions = arq_worker.FUNCTIONS
    cron_jobs = arq_worker.cron_jobs()
    queue_name = SHARED_QUEUE
    health_check_key = arq_worker.HEALTH_KEY
    redis_settings = _redis_settings()
    on_startup = _work_until_stopped
