"""Structured logs on standard error: JSON lines, or readable text on a terminal."""

import logging
import sys
from typing import Any

import msgspec
import structlog
from structlog.typing import FilteringBoundLogger, Processor

from shopsync.errors import ShopsyncError, describe

log: FilteringBoundLogger = structlog.get_logger("shopsync")


def log_failure(event: str, error: BaseException, **details: Any) -> None:
    traceback = None if isinstance(error, ShopsyncError) else error
    log.error(event, reason=describe(error), exc_info=traceback, **details)


class _StandardError(logging.StreamHandler):  # type: ignore[type-arg]
    """Looks the stream up for each line, so that a progress bar can put lines above itself."""

    def emit(self, record: logging.LogRecord) -> None:
        self.stream = sys.stderr
        super().emit(record)


def configure_logs(level: str) -> None:
    stamp: list[Processor] = [
        structlog.contextvars.merge_contextvars,
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper(fmt="iso"),
        structlog.processors.format_exc_info,
    ]
    render: Processor = (
        structlog.dev.ConsoleRenderer(exception_formatter=structlog.dev.plain_traceback)
        if sys.stderr.isatty()
        else structlog.processors.JSONRenderer(lambda event, **_: msgspec.json.encode(event, enc_hook=str).decode())
    )
    handler = _StandardError()
    handler.setFormatter(structlog.stdlib.ProcessorFormatter(processor=render, foreign_pre_chain=stamp))
    # Libraries stay at warnings: below that they log queries and addresses.
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.getLogger("shopsync").setLevel(level.upper())
    structlog.configure(
        processors=[*stamp, structlog.stdlib.ProcessorFormatter.wrap_for_formatter],
        logger_factory=structlog.stdlib.LoggerFactory(),
        wrapper_class=structlog.make_filtering_bound_logger(level),
    )
