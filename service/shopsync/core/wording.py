"""Formats nouns and durations for messages."""

from datetime import timedelta


def noun(number: int, plural: str) -> str:
    """Returns the form of a regular noun that suits the number: "row" for 1, and otherwise "rows"."""
    return plural.removesuffix("s") if number == 1 else plural


def duration(seconds: float) -> str:
    """Formats seconds as hours, minutes and seconds: 3725 becomes "1:02:05"."""
    return str(timedelta(seconds=round(seconds)))
