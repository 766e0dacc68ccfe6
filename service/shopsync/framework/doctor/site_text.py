"""Checks that a site's text is read in the character set that WordPress wrote it in."""

from sqlalchemy.ext.asyncio import AsyncConnection

from shopsync.framework.doctor.check import ResultSheet
from shopsync.framework.doctor.database import Database
from shopsync.settings.values import SINGLE_BYTE_CHARSETS
from shopsync.store.charsets import STATED_CHARSET, looks_garbled, refuse_double_encoding
from shopsync.store.dialect import plain_rows
from shopsync.store.site_dialect import describe_tables

_COLUMNS = (
    *(("posts", "post_title"), ("posts", "post_excerpt"), ("posts", "post_content")),
    *(("terms", "name"), ("postmeta", "meta_value")),
)
_ROWS_SEARCHED, _TEXTS_JUDGED = 100_000, 200


async def check_text(sheet: ResultSheet, database: Database, prefix: str) -> None:
    """Add a step that samples the site's text for a wrong character set. It is silent on sound Unicode tables."""
    fix = f"set charset in {database.key} to DB_CHARSET from wp-config.php, as in ?charset=latin1"
    with sheet.step("character set", fix):
        async with database.connect() as connection:
            stated = connection.info.get(STATED_CHARSET)
            tables = await describe_tables(connection, {prefix + table for table, _ in _COLUMNS})
            charsets = {
                (prefix + table, column): str(tables[prefix + table].columns[column].character_set)
                for table, column in _COLUMNS
                if prefix + table in tables and column in tables[prefix + table].columns
            }
            if stated in SINGLE_BYTE_CHARSETS:
                await _check_as_utf8(sheet, connection, list(charsets), fix)
            elif single_byte := {key: one for key, one in charsets.items() if one in SINGLE_BYTE_CHARSETS}:
                await _check_as_declared(sheet, connection, single_byte, fix)
            elif len(charsets) == len(_COLUMNS):
                await refuse_double_encoding(connection, prefix, database.key)


async def _check_as_utf8(
    sheet: ResultSheet, connection: AsyncConnection, columns: list[tuple[str, str]], fix: str
) -> None:
    """Check a site whose database URL names a single-byte charset: its bytes must be UTF-8, with no character lost."""
    # CHAR is the connection's character set, in which a question mark stands for whatever it lacks.
    is_lost = f"{_as_unicode('CAST(value AS CHAR)')} <> {_as_unicode('value')}"
    for table, column in columns:
        await _texts(connection, table, column)  # reading fails for any text that is not UTF-8
        if await plain_rows(connection, f"SELECT 1 FROM {_first_rows(table, column)} WHERE {is_lost} LIMIT 1", {}):
            sheet.fail(f"{table}.{column} has characters that {connection.info[STATED_CHARSET]} lacks", fix)
            return
    sheet.ok(f"its text is UTF-8, stored as {connection.info[STATED_CHARSET]}")


async def _check_as_declared(
    sheet: ResultSheet, connection: AsyncConnection, charsets: dict[tuple[str, str], str], fix: str
) -> None:
    """Check that columns with a single-byte charset do not really hold UTF-8, which would be read garbled."""
    for (table, column), charset in charsets.items():
        if any(looks_garbled(text, charset) for text in await _texts(connection, table, column)):
            # With a stated charset, this may be text that was garbled before anyone pasted it in.
            say = sheet.warn if STATED_CHARSET in connection.info else sheet.fail
            say(f"{table}.{column} is {charset}, but seems to hold UTF-8", fix)
            return
    sheet.ok(f"its tables are {', '.join(sorted(set(charsets.values())))}, and no UTF-8 was found in them")


async def _texts(connection: AsyncConnection, table: str, column: str) -> list[str]:
    """Return a sample of the column's values that are not plain ASCII."""
    is_wide = f"{_as_unicode('CONVERT(value USING ascii)')} <> {_as_unicode('value')}"
    sql = f"SELECT value FROM {_first_rows(table, column)} WHERE {is_wide} LIMIT {_TEXTS_JUDGED}"
    return [row[0] for row in await plain_rows(connection, sql, {})]


def _first_rows(table: str, column: str) -> str:
    return f"(SELECT {column} AS value FROM `{table}` LIMIT {_ROWS_SEARCHED}) first_rows"


def _as_unicode(text: str) -> str:
    """Return SQL that converts the expression to UTF-8 bytes, so that comparisons ignore the collation."""
    return f"CAST(CONVERT({text} USING utf8mb4) AS BINARY)"
