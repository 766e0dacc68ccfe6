"""Checks each mirror's site: its database, tables, owner, caches and uploads folder."""

from collections.abc import Iterator
from contextlib import aclosing
from functools import partial

from sqlalchemy import make_url

from shopsync.app.ops.doctor import uploads
from shopsync.app.ops.doctor.check import Check, ResultSheet
from shopsync.app.ops.doctor.database import WRITING, Database
from shopsync.app.ops.doctor.mirror_numbers import check_numbers
from shopsync.app.ops.doctor.site_caches import check_caches, target_without_cache_check
from shopsync.app.ops.doctor.site_tables import SCHEMA_FIX, check_prefix, check_writing
from shopsync.app.ops.doctor.site_text import check_text
from shopsync.features.mirrors.ownership import Ownership
from shopsync.settings import Settings
from shopsync.writer.posts import PRODUCT


def checks(settings: Settings) -> Iterator[Check]:
    for name, mirror in settings.mirrors.items():
        table = f"mirrors.{name}"
        yield Check(table, partial(_check, settings, name))
        yield Check(table, partial(check_caches, table, "url", f"the mirror {name}", mirror))
        yield from uploads.checks(table, mirror)


async def _check(settings: Settings, name: str, sheet: ResultSheet) -> None:
    mirror, table = settings.mirrors[name], f"mirrors.{name}"
    takes_products = any(settings.post_type_on(mirror, one) == PRODUCT for one in settings.collections_in(mirror))
    with sheet.step("connection", f"correct ssl_ca in {table}.database_url", is_vital=True):
        target = target_without_cache_check(f"the mirror {name}", mirror)
    async with aclosing(target):
        url = make_url(mirror.database_url.get_secret_value())
        database = Database.of_site(f"{table}.database_url", url, target.reading)
        await database.check_connection(sheet, "connection", ", ".join(WRITING))
        await database.check_clock(sheet)
        has_woocommerce = (await check_prefix(sheet, database, table, mirror.table_prefix)).get(mirror.table_prefix)
        await check_text(sheet, database, mirror.table_prefix)
        await check_writing(sheet, database, mirror.table_prefix, products=takes_products and bool(has_woocommerce))
        with sheet.step("tables", SCHEMA_FIX, is_vital=True):
            schema = await target.check()
            if not (takes_products and schema.products_fault):
                sheet.ok("they can be written safely")
            elif schema.has_woocommerce:
                sheet.fail(schema.products_fault, SCHEMA_FIX)
            else:
                # Unless they are asked for by name, a mirror passes over products that it can't take.
                say = sheet.fail if mirror.collections else sheet.warn
                say(schema.products_fault, f"install WooCommerce there, or list the others in {table}.collections")
        with sheet.step("source", f"set {table}.source, or run `shopsync push {name} --force`"):
            await Ownership(settings, name, target).claim(is_dry=True)
            sheet.ok("no other source has claimed it")
        if takes_products and not schema.products_fault:
            await check_numbers(sheet, settings, name, target)
