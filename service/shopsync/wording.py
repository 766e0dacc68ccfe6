"""Words for messages."""

from datetime import timedelta


def noun(number: int, plural: str) -> str:
    return plural.removesuffix("s") if number == 1 else plural


def duration(seconds: float) -> str:
    return str(timedelta(seconds=round(seconds)))
