"""Errors whose message is written for the user, and is free of secrets."""

from shopsync.core.advice import Advice, with_advice


class ShopsyncError(Exception):
    """The base of all foreseen errors. `code` names the kind of error in the API's answers."""

    code = "error"

    def __init__(self, message: str = "", *, advice: Advice | None = None) -> None:
        super().__init__(with_advice(message, advice))
        self.advice = advice


class UsageError(ShopsyncError):
    """The request or command is invalid, or is not possible in the current state."""

    code = "usage"


class SettingsError(UsageError):
    """The settings file, a variable or a secret file is missing or invalid."""

    code = "settings"


class NotFoundError(UsageError):
    """The job, run, collection or other thing that was asked for does not exist."""

    code = "not_found"


class TooLargeError(UsageError):
    """An input, such as a request's body, is over its size limit."""

    code = "too_large"


class PausedError(UsageError):
    """A job was asked to run while it is paused."""

    code = "paused"

    def __init__(self, job: str) -> None:
        super().__init__(f"{job} is paused", advice=Advice.to_resume(job))


class UnavailableError(ShopsyncError):
    """A server failed, or could not be reached. The same work may succeed later."""

    code = "unavailable"

    def __init__(self, message: str, retry_after: float = 0, *, advice: Advice | None = None) -> None:
        super().__init__(message, advice=advice)
        self.retry_after = retry_after


class RejectedValueError(UnavailableError):
    """A database refused a statement because of a value in it or in its result."""


class IncompleteError(ShopsyncError):
    """A run has done all that it may, and the rest needs a person. The job keeps its schedule, with no retry."""

    code = "incomplete"


class UnreadableError(ShopsyncError):
    """One record's stored values can't be interpreted. The message never quotes them, since they may be private."""

    code = "unreadable"


def describe(error: BaseException) -> str:
    """Returns a ShopsyncError's message. For any other error it gives only the type: the text may quote secrets."""
    return str(error) if isinstance(error, ShopsyncError) else f"unexpected {type(error).__name__}; see the log"


def advice_of(error: BaseException | None) -> Advice | None:
    return error.advice if isinstance(error, ShopsyncError) else None


def one_line(text: str, longest: int) -> str:
    """Turns text from outside into one printable line of at most `longest` characters, to quote in a message."""
    return " ".join("".join(one if one.isprintable() else " " for one in text).split())[:longest]
