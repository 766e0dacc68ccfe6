"""Reads an ERP's JSON reply, which has a list of rows somewhere in it, and maybe their count."""

from codecs import BOM_UTF8
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import count
from typing import IO, Any, NamedTuple

import msgspec

from shopsync.core.display import quoted
from shopsync.core.wording import noun
from shopsync.features.imports.faults import BadFileError, BadRowError
from shopsync.features.imports.read.items import ItemColumns, item_records
from shopsync.features.imports.read.json_paths import JsonSyntax
from shopsync.features.imports.read.records import Sheet
from shopsync.formulas.cells import MAX_ROW_LENGTH, without_noise

MAX_BYTES = 256 * 2**20
MAX_REPLY_ROWS = 2_000_000
_LONGEST_MESSAGE = 2**16
_MESSAGE_KEYS = ("MessageID", "UserMessage", "error", "message", "Message", "detail")
_decode_row = msgspec.json.Decoder(float_hook=lambda text: without_noise(float(text))).decode


class ErpReply(NamedTuple):
    """The rows of an ERP's reply, not yet decoded."""

    rows: list[msgspec.Raw]
    # How many rows the ERP says that there are in all, or None if it does not say.
    total: int | None


@cache
def _decoder_of(key: str) -> msgspec.json.Decoder[Any]:
    """Makes a decoder that takes one member of a JSON object, and spends no memory on the others."""
    field = "member", msgspec.Raw, msgspec.Raw()
    return msgspec.json.Decoder(msgspec.defstruct("Holder", [field], rename={"member": key}))


def _check_row_count(rows: bytes | msgspec.Raw) -> None:
    """Raises BadFileError for too many rows. It builds no list of them, where a 3-byte row would take 60 bytes."""
    numbers = count(1)

    class Counted(msgspec.Struct, gc=False):
        def __post_init__(self) -> None:
            if next(numbers) > MAX_REPLY_ROWS:
                raise BadFileError(f"has more than {MAX_REPLY_ROWS:,} rows")

    msgspec.json.decode(rows, type=list[Counted])


def _member(raw: bytes | msgspec.Raw | None, path: str) -> bytes | msgspec.Raw | None:
    """The raw JSON at a dotted path, such as `data.rows`. It is empty or None if the path leads nowhere."""
    for key in filter(None, path.split(".")):
        try:
            raw = raw and _decoder_of(key).decode(raw).member
        except msgspec.ValidationError:
            return None
    return raw


def has_member(body: bytes, path: str) -> bool:
    """Whether a reply that `parse_reply` has accepted has anything at a dotted path."""
    return bool(_member(body.removeprefix(BOM_UTF8), path))


def complaint(body: bytes) -> str:
    """The message in a reply's usual error fields, or an empty string if it has none."""
    try:
        members = (_member(body, key) for key in _MESSAGE_KEYS)
        said = (msgspec.json.decode(raw) for raw in members if raw and len(raw) <= _LONGEST_MESSAGE)
        return ": ".join(quoted(str(words)) for words in said if words)
    except (msgspec.DecodeError, RecursionError, UnicodeError):
        return ""


def parse_reply(body: bytes, rows_at: str, count_at: str | None, usual: str = "") -> ErpReply:
    """Finds a reply's rows and their count at the given paths. Raises BadFileError for an error reply.

    A reply with a message and no rows counts as an error, unless the message equals `usual`. That is the message of an
    earlier reply that had rows, such as "OK".
    """
    body = body.removeprefix(BOM_UTF8)
    if not body.strip():
        raise BadFileError("is empty")
    try:
        rows, stated = _member(body, rows_at), _member(body, count_at) if count_at else None
        if rows and body.count(b",") >= MAX_REPLY_ROWS:
            _check_row_count(rows)
        listed = msgspec.json.decode(rows, type=list[msgspec.Raw]) if rows else None
        total = msgspec.json.decode(stated, type=int | None, strict=False) if stated else None
    except msgspec.ValidationError:
        listed = total = None
    except (msgspec.DecodeError, RecursionError, UnicodeError):
        raise BadFileError("is cut short, or is not JSON in UTF-8") from None
    if not listed and (said := complaint(body)) and said != usual:
        raise BadFileError(f"is an error reply: {said}")
    if listed is None:
        raise BadFileError(f"has no list of rows{f' at {rows_at}' if rows_at else ''}")
    return ErpReply(listed, total if total is not None and total >= 0 else None)


def read_reply(
    file: IO[bytes], rows_at: str, count_at: str | None, columns: ItemColumns, expected: Sequence[str]
) -> Sheet:
    """Opens a saved reply as a sheet. It is refused if it has fewer rows than its own count says."""
    if len(body := file.read(MAX_BYTES + 1)) > MAX_BYTES:
        raise BadFileError(f"is more than {MAX_BYTES // 2**20} MiB of JSON")
    reply = parse_reply(body, rows_at, count_at)
    if reply.total is not None and len(reply.rows) < reply.total:
        raise BadFileError(f"has {len(reply.rows)} {noun(len(reply.rows), 'rows')} of the {reply.total} that it counts")

    unseen = set(expected)
    return Sheet(
        list(columns.paths), item_records(decoded_rows(reply.rows), JsonSyntax(), columns, unseen), unseen=unseen
    )


def decoded_rows(rows: list[msgspec.Raw]) -> Iterator[tuple[int, Any]]:
    """Yields each row with its number. One that can't be used is given as its fault."""
    for number, raw in enumerate(rows, 1):
        if len(raw) > MAX_ROW_LENGTH:
            raise BadFileError(f"has a row of more than {MAX_ROW_LENGTH:,} bytes: row {number}")
        try:
            row = _decode_row(raw)
        except (msgspec.DecodeError, RecursionError, UnicodeError):
            row = None
        yield number, row if isinstance(row, dict) else BadRowError("it is not a JSON object in UTF-8")
