"""Words for messages."""


def noun(number: int, plural: str) -> str:
    return plural.removesuffix("s") if number == 1 else plural
