"""Steps for `shopsync doctor` that check a WordPress database's table prefix, and our database user's privileges.

A vital step is one whose failure ends the whole check.
"""

from collections.abc import Collection, Sequence

from shopsync.framework.doctor.check import ResultSheet
from shopsync.framework.doctor.database import WRITING, Database
from shopsync.writer.schema import WOOCOMMERCE_TABLES, WORDPRESS_TABLES

ATTRIBUTES = "woocommerce_attribute_taxonomies"
SCHEMA_FIX = "do as that says; back the database up before you change a table"
_CORE_TABLES = ("options", "posts", "postmeta")


async def check_prefix(sheet: ResultSheet, database: Database, table: str, prefix: str) -> dict[str, bool]:
    """Add a vital step that checks the table prefix. Return the prefixes found, and whether each has WooCommerce."""
    found: dict[str, bool] = {}
    with sheet.step("table_prefix", is_vital=True):
        names = await database.tables()
        found = _prefixes(names)
        # Some servers fold names to lower case.
        if prefix not in found and prefix.lower() in found and await database.folds_names():
            found[prefix] = found.pop(prefix.lower())
        if prefix in found:
            sheet.ok(f"WordPress's tables start with {prefix!r}")
        elif any(prefix + name in names for name in _CORE_TABLES):
            # The user can't see tables that it has no right to. A later step names those.
            sheet.ok(f"some of WordPress's tables start with {prefix!r}")
        elif found:
            best = min(found, key=lambda one: (not found[one], len(one), one))
            listed = ", ".join(repr(one) + " (with WooCommerce)" * found[one] for one in sorted(found))
            fix = f'set {table}.table_prefix = "{best}"' + ", or whichever wp-config.php has" * (len(found) > 1)
            sheet.fail(f"no WordPress tables start with {prefix!r}; found {listed}", fix)
        else:
            fix = f"put DB_NAME from wp-config.php in {database.key}; if it is there, run: "
            sheet.fail("it can see no WordPress tables, under any prefix", fix + database.grant_on_all("SELECT"))
    return found


def _prefixes(names: Collection[str]) -> dict[str, bool]:
    """Find the WordPress prefixes in these table names, and map each to whether it has WooCommerce's tables."""
    starts = (name.removesuffix("postmeta") for name in names if name.endswith("postmeta"))
    return {one: one + ATTRIBUTES in names for one in starts if all(one + name in names for name in _CORE_TABLES)}


async def check_reading(
    sheet: ResultSheet, database: Database, tables: Sequence[str], step: str = "read privileges"
) -> None:
    """Add a vital step that checks that the tables exist, and that the user may read them."""
    with sheet.step(step, is_vital=True):
        names = {name.lower() for name in await database.tables()}
        if lacking := await database.lacking(["SELECT"], tables):
            sheet.fail(database.denial(lacking, tables), database.grant(lacking, tables))
        elif missing := [table for table in tables if table.lower() not in names]:
            fix = "restore it from a backup, or let WordPress and WooCommerce update their database"
            sheet.fail(f"there is no table {', '.join(missing)}", fix)
        else:
            sheet.ok(f"it may SELECT from the {len(tables)} tables that are read")


async def check_writing(
    sheet: ResultSheet, database: Database, prefix: str, *, products: bool, other_way: str = ""
) -> None:
    """Add a step that checks that the user may change the site's tables.

    `other_way` is advice on an alternative, which a failure shows before the GRANT statements.
    """
    tables = [prefix + name for name in (*WORDPRESS_TABLES, *(WOOCOMMERCE_TABLES if products else ()))]
    with sheet.step("write privileges"):
        if not await database.takes_writes(sheet):
            return
        if lacking := await database.lacking(WRITING, tables):
            sheet.fail(database.denial(lacking, tables), other_way + database.grant(lacking, tables))
        else:
            sheet.ok(f"it may change the {len(tables)} tables that are written")
