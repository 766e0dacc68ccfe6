"""Makes text safe to show to an operator, whoever wrote it.

A control character in a supplier's file or a product's title can send commands to a terminal, and a Unicode direction
mark can reorder the text on screen. Such characters are escaped only on output, so the stored data keeps them.
"""

import json
import re
import sys
from io import TextIOBase, TextIOWrapper
from typing import TextIO, cast

_QUOTED_LENGTH = 60
_UNSAFE_CHARACTERS = re.compile(
    "[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f"  # controls, other than tabs and line ends
    "\u061c\u200e\u200f\u202a-\u202e\u2066-\u206f"  # direction marks, overrides and isolates
    "\u2028\u2029\ufff9-\ufffb"  # separators of lines, and marks that hide text
    "\ud800-\udfff]"  # what Python makes of a file name that is not UTF-8
    "|\r(?!\n)"
)


def visible(text: str) -> str:
    """Replaces each control or direction character with its JSON escape, such as `\u202e`.

    If the text is JSON, it stays valid JSON with the same meaning.
    """
    return _UNSAFE_CHARACTERS.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def quoted(text: str) -> str:
    """Returns text from a file as a message shows it: shortened, in quotes, and with invisible characters escaped."""
    shortened = text[:_QUOTED_LENGTH] + "…" * (len(text) > _QUOTED_LENGTH)
    return visible(json.dumps(shortened, ensure_ascii=False))


def readable_name(name: bytes) -> str:
    """Turns a file name into text that can be shown and stored. Bytes that are not printable UTF-8 look like `<B3>`."""
    letters = name.decode(errors="surrogateescape")
    return "".join(
        letter if letter.isprintable() else f"<{letter.encode(errors='surrogateescape').hex().upper()}>"
        for letter in letters
    )


class _EscapingStream(TextIOBase):
    """A text stream that escapes everything with `visible`, and then writes it to the original stream.

    It has no `buffer` attribute, since click would write to that directly and skip the escaping.
    """

    def __init__(self, original: TextIO) -> None:
        self.original = original

    def write(self, text: str) -> int:
        self.original.write(visible(text))
        return len(text)

    def flush(self) -> None:
        self.original.flush()

    def isatty(self) -> bool:
        return self.original.isatty()

    def fileno(self) -> int:
        return self.original.fileno()


def escape_standard_streams() -> None:
    """Escapes unsafe characters in all that this process prints from now on, tracebacks and warnings included."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # or a letter that the locale lacks would end the command
    sys.stdout, sys.stderr = (cast(TextIO, _EscapingStream(unescaped(one))) for one in (sys.stdout, sys.stderr))


def unescaped(stream: TextIO) -> TextIO:
    """Returns the real stream behind an escaping one, for writing bytes or our own colour codes.

    The caller must pass any other text through `visible`.
    """
    return stream.original if isinstance(stream, _EscapingStream) else stream
