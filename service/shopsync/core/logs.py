"""Sets up structured logs on standard error: JSON lines, or readable text on a terminal."""

import logging
import sys
from typing import Any

import msgspec
import structlog
from structlog.typing import EventDict, FilteringBoundLogger, Processor

from shopsync.core.display import unescaped, visible
from shopsync.core.errors import ShopsyncError, describe

log: FilteringBoundLogger = structlog.get_logger("shopsync")


def log_failure(event: str, error: BaseException, **details: Any) -> None:
    """Logs an error, with a traceback only if it is an unforeseen one."""
    traceback = None if isinstance(error, ShopsyncError) else error
    log.error(event, reason=describe(error), exc_info=traceback, **details)


class _StandardError(logging.StreamHandler):  # type: ignore[type-arg]
    """A log handler that looks up `sys.stderr` for each line, so that a progress bar can print lines above itself."""

    def emit(self, record: logging.LogRecord) -> None:
        self.stream = unescaped(sys.stderr)
        super().emit(record)


def _as_json(logger: object, level: str, event: EventDict) -> str:
    return visible(msgspec.json.encode(event, enc_hook=str).decode())


def _as_coloured_text(logger: object, level: str, event: EventDict) -> str:
    # The renderer shows other values by their `repr`, which escapes what can't be printed.
    shown = {key: visible(value) if isinstance(value, str) else value for key, value in event.items()}
    return structlog.dev.ConsoleRenderer(exception_formatter=structlog.dev.plain_traceback)(logger, level, shown)


def configure_logs(level: str) -> None:
    shared: list[Processor] = [
        structlog.contextvars.merge_contextvars,
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper(fmt="iso"),
        structlog.processors.format_exc_info,
    ]
    render: Processor = _as_coloured_text if sys.stderr.isatty() else _as_json
    handler = _StandardError()
    handler.setFormatter(structlog.stdlib.ProcessorFormatter(processor=render, foreign_pre_chain=shared))
    # Libraries stay at warnings: below that they log queries and addresses.
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    # The database driver passes on each of the server's remarks, such as on old syntax, and some quote values.
    logging.getLogger("asyncmy").setLevel(logging.ERROR)
    logging.getLogger("shopsync").setLevel(level.upper())
    structlog.configure(
        processors=[*shared, structlog.stdlib.ProcessorFormatter.wrap_for_formatter],
        logger_factory=structlog.stdlib.LoggerFactory(),
        wrapper_class=structlog.make_filtering_bound_logger(level),
    )
