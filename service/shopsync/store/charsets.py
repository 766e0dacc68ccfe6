"""Handles sites whose tables are not Unicode, so that their text is never garbled.

Old sites have latin1 columns of two kinds. In one kind, "é" is one byte, and the server converts it for us. In the
other, WordPress has stored UTF-8 over a connection that it called latin1, and the same conversion gives "Ã©". The
`charset` option of the database URL names the character set of WordPress's connection. Without that option, text of the
second kind is refused.
"""

import codecs
import re
from collections.abc import Iterable, Sequence
from contextlib import closing
from functools import cache
from typing import Any

from sqlalchemy.engine import ExceptionContext
from sqlalchemy.ext.asyncio import AsyncConnection
from sqlalchemy.pool import ConnectionPoolEntry

from shopsync.core.errors import RejectedValueError, UnavailableError
from shopsync.settings.values import SINGLE_BYTE_CHARSETS

# These keys of a connection's `info` hold the address's `charset` option and the tables' single-byte character sets.
STATED_CHARSET, TABLE_CHARSETS = "stated charset", "table charsets"
HOW_TO_STATE = "add ?charset= to database_url, with DB_CHARSET from wp-config.php (latin1 if that is empty or missing)"

_IS_CHECKED = "is not encoded twice"
_SAMPLED_ROWS, _FEWEST_GARBLED = 1000, 3
_TABLES_WITH_TEXT = ("options", "posts", "postmeta", "terms", "term_taxonomy", "woocommerce_attribute_taxonomies")
# Correct text can be valid UTF-8 by chance: the end of "NESCAFÉ®" reads as one phonetic letter. Such accidents fall
# among these rare letters, which therefore count only when a small letter follows.
_RARE_LETTERS = "\u0240-\u036f\u0480-\u052f\u05e0\u05f5-\u05ff\u0620\u0700-\u08ff"
_SIGN_OF_UTF8 = re.compile(f"[^\x00-\x7f{_RARE_LETTERS}]|[{_RARE_LETTERS}][a-z]")


class CharsetError(RejectedValueError):
    """A site's text would be garbled if it were read as the settings say."""


def use_charset(charset: str, connection: Any, entry: ConnectionPoolEntry) -> None:
    """Runs SET NAMES with the URL's `charset`, if that is a single-byte one. This is a `connect` listener.

    As PHP does, the driver still sends and reads UTF-8, whatever the server is told.
    """
    entry.info[STATED_CHARSET] = charset
    if charset in SINGLE_BYTE_CHARSETS:
        with closing(connection.cursor()) as cursor:
            cursor.execute(f"SET NAMES {charset}")


def note_table_charsets(table_prefix: str, connection: Any, entry: ConnectionPoolEntry) -> None:
    """Notes on a new connection which single-byte character sets the site's tables use. It listens for `connect`."""
    tables = ",".join(f"'{table_prefix}{name}'" for name in _TABLES_WITH_TEXT)
    here = f"TABLE_SCHEMA = DATABASE() AND TABLE_NAME IN ({tables})"
    with closing(connection.cursor()) as cursor:
        cursor.execute(f"SELECT DISTINCT CHARACTER_SET_NAME FROM information_schema.COLUMNS WHERE {here}")
        entry.info[TABLE_CHARSETS] = sorted(SINGLE_BYTE_CHARSETS.keys() & {row[0] for row in cursor.fetchall()})


def is_converted(connection: AsyncConnection) -> bool:
    """Tells whether a text's bytes in the site's tables may differ from those that we send and receive."""
    return bool(connection.info.get(TABLE_CHARSETS)) or connection.info.get(STATED_CHARSET) in SINGLE_BYTE_CHARSETS


def refuse_garbled(connection: AsyncConnection, rows: Iterable[Sequence[object]]) -> None:
    """Raises CharsetError if the rows seem to hold UTF-8 that the server has misread as single bytes."""
    if STATED_CHARSET in connection.info:
        return
    for charset in connection.info.get(TABLE_CHARSETS, ()):
        if any(isinstance(value, str) and looks_garbled(value, charset) for row in rows for value in row):
            raise CharsetError(f"the shop's {charset} tables seem to hold UTF-8: {HOW_TO_STATE}")


async def refuse_double_encoding(connection: AsyncConnection, table_prefix: str, what: str) -> None:
    """Raises UnavailableError if a site's Unicode tables have "Ã©" wherever WordPress shows "é".

    That is so if they were converted from latin1, and DB_CHARSET was not. A connection is checked only once.
    """
    if connection.dialect.name == "sqlite" or connection.info.keys() & {STATED_CHARSET, _IS_CHECKED}:
        return
    texts = []
    if not connection.info.get(TABLE_CHARSETS):
        for table, column in (("posts", "post_title"), ("terms", "name")):
            query = f"SELECT {column} FROM `{table_prefix}{table}` LIMIT {_SAMPLED_ROWS}"
            texts += [text for (text,) in await connection.exec_driver_sql(query) if not text.isascii()]
    # Any site may have some garbled text that was pasted in, but then it has correct text too.
    if len(set(texts)) >= _FEWEST_GARBLED and all(looks_garbled(text, "latin1") for text in texts):
        raise UnavailableError(f'the text in {what} is encoded twice, as in "Ã©" for "é": {HOW_TO_STATE}')
    connection.info[_IS_CHECKED] = True


def looks_garbled(text: str, charset: str) -> bool:
    """Tells whether the text's bytes in that character set spell something in UTF-8, as "Ã©" spells "é"."""
    if text.isascii():
        return False
    try:
        stored, _ = codecs.charmap_encode(text, "strict", _bytes_by_character(charset))
        # Not as a final piece, since a column's length may have cut the last character in two.
        spelt, _ = codecs.utf_8_decode(stored, "strict", False)
    except UnicodeError:
        return False
    return bool(_SIGN_OF_UTF8.search(spelt))


@cache
def _bytes_by_character(charset: str) -> dict[int, int]:
    """Maps each character's code point to its byte in a single-byte character set.

    In MySQL's latin1, the five bytes that Windows-1252 leaves out stand for the characters of the same number.
    """
    codec = SINGLE_BYTE_CHARSETS[charset]
    return {ord(bytes([byte]).decode(codec, "ignore") or chr(byte)): byte for byte in range(256)}


def explain_undecodable(charset: str, failure: ExceptionContext) -> None:
    """Turns the driver's failure to decode a text into a CharsetError with advice. It listens for `handle_error`."""
    if isinstance(failure.original_exception, UnicodeDecodeError):
        # The driver has stopped in the middle of a result, so this connection is of no further use.
        failure.is_disconnect, failure.invalidate_pool_on_disconnect = True, False
        raise CharsetError(
            f"a stored text is not UTF-8, as charset={charset} in database_url says it is: save it again in WordPress;"
            " or set charset=utf8mb4, if the tables really hold what they are declared to"
        )
