"""Steps through JSON text of any length, and decodes one value at a time."""

import json
import re
from collections.abc import Iterator
from typing import Any, TextIO

from shopsync.features.imports.faults import BadFileError
from shopsync.formulas.cells import MAX_ROW_LENGTH

MAX_DEPTH = 100
_CHUNK = 2**18
# A value or an error this near to the end of the text in hand may be due to that end, as with the 1 of 1.5.
_MARGIN = 16
_SPACE = re.compile(r"[ \t\n\ufeff\x1a\x1e]*")
# This matches the beginning of a number, of a word such as `true`, or of an escape.
_UNFINISHED = re.compile(r"[\w\\.+-]*\s*")
# Line breaks and tabs inside a text are taken, though JSON forbids them.
_decode = json.JSONDecoder(strict=False).raw_decode
# This stands for a list or object that is too long to be decoded at once.
TOO_LONG = object()
TOO_DEEP = f"is nested more than {MAX_DEPTH} deep"


class JsonText:
    """A position in a JSON file. The caller either decodes the value there, or steps into its members."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._text = ""
        self._position = self._depth = 0
        # The count of characters that came before the text in hand.
        self._dropped = 0
        self._has_ended = False
        # The number of the line on which the position `_counted` lies.
        self._line, self._counted = 1, 0

    @property
    def line(self) -> int:
        self._line += self._text.count("\n", self._counted, self._position)
        self._counted = self._position
        return self._line

    @property
    def offset(self) -> int:
        return self._dropped + self._position

    def peek(self) -> str:
        """Skips spaces, and returns the next character, or "" at the file's end."""
        while True:
            self._position = _SPACE.match(self._text, self._position).end()  # type: ignore[union-attr]
            if self._position < len(self._text) or self._has_ended:
                return self._text[self._position : self._position + 1]
            self._read_more()

    def value(self) -> Any:
        """Decodes the next value whole."""
        self.peek()
        while True:
            try:
                value, end = _decode(self._text, self._position)
            except json.JSONDecodeError as error:
                runs_to_the_end = error.msg.startswith("Unterminated")
                if self._has_ended or not (runs_to_the_end or error.pos >= len(self._text) - _MARGIN):
                    self._position = len(self._text) if runs_to_the_end else error.pos
                    raise self._fault(error.msg.lower()) from None
            except RecursionError:
                raise BadFileError(TOO_DEEP) from None
            except ValueError:
                raise self._fault("a number has thousands of digits") from None
            else:
                if self._has_ended or end < len(self._text) - _MARGIN:
                    self._position = end
                    return value
            if len(self._text) - self._position > MAX_ROW_LENGTH:
                raise BadFileError(f"has an item of more than {MAX_ROW_LENGTH:,} characters, on line {self.line}")
            self._read_more()

    def short_value(self) -> Any:
        """Decodes the next value, unless it is a long or faulty list or object. Then it gives TOO_LONG, and stays."""
        if self.peek() not in ("[", "{"):
            return self.value()
        if len(self._text) - self._position < _CHUNK // 4 and not self._has_ended:
            self._read_more()
        try:
            value, self._position = _decode(self._text, self._position)
        except (ValueError, RecursionError):
            return TOO_LONG
        return value

    def members(self) -> Iterator[str]:
        """Steps into the list or object here. Yields before each member, which the caller must read, with any key."""
        closing = "]" if self.peek() == "[" else "}"
        self._position, self._depth = self._position + 1, self._depth + 1
        if self._depth > MAX_DEPTH:
            raise BadFileError(TOO_DEEP)
        while self.peek() != closing:
            yield self._key() if closing == "}" else ""
            if self.peek() != closing:
                self._expect(",")
        self._position, self._depth = self._position + 1, self._depth - 1

    def skip(self) -> None:
        """Passes over the next value, which may be of any length."""
        if self.short_value() is TOO_LONG:
            for _ in self.members():
                self.skip()

    def _key(self) -> str:
        if self.peek() != '"':
            raise self._fault("expecting a name in double quotes")
        key: str = self.value()
        self._expect(":")
        return key

    def _expect(self, character: str) -> None:
        if self.peek() != character:
            raise self._fault(f"expecting '{character}'")
        self._position += 1

    def _read_more(self) -> None:
        line, rest = self.line, self._text[self._position :]
        # Doubling keeps a long value from being decoded many times over.
        chunk = self._stream.read(max(_CHUNK, min(len(rest), MAX_ROW_LENGTH + 1 - len(rest))))
        self._text, self._has_ended = rest + chunk, not chunk
        self._dropped += self._position
        self._line, self._position, self._counted = line, 0, 0

    def _fault(self, cause: str) -> BadFileError:
        if not self.peek() or (self._has_ended and _UNFINISHED.fullmatch(self._text, self._position)):
            return BadFileError(f"is cut short: it ends on line {self.line}, inside a value")
        return BadFileError(f"is not valid JSON: on line {self.line}, {cause}")
