"""Checks a shop that is reached through its database."""

from collections.abc import Iterator
from contextlib import aclosing
from functools import partial

from sqlalchemy import make_url

from shopsync.features.source.doctor.shop import check_import_languages, reads_orders, report_findings
from shopsync.framework.doctor import uploads
from shopsync.framework.doctor.check import Check, ResultSheet
from shopsync.framework.doctor.database import WRITING, Database
from shopsync.framework.doctor.site_caches import check_caches, target_without_cache_check
from shopsync.framework.doctor.site_tables import ATTRIBUTES, SCHEMA_FIX, check_prefix, check_reading, check_writing
from shopsync.framework.doctor.site_text import check_text
from shopsync.pricing.inputs import DatabaseTables
from shopsync.settings import Settings
from shopsync.settings.sites import WritableSite
from shopsync.sources.database.source import DatabaseSource
from shopsync.stock.database import NOTES_TABLE, order_tables
from shopsync.wordpress import php
from shopsync.writer.schema import WORDPRESS_TABLES
from shopsync.writer.shop import NAME
from shopsync.writer.target import Target


def checks(settings: Settings) -> Iterator[Check]:
    if not (shop := settings.shop) or not shop.database_url:
        return
    yield Check("shop", partial(_check, settings))
    if settings.writes_to_shop or shop.plugin_secret:
        yield Check("shop", partial(check_caches, "shop", "home_url", NAME, WritableSite.of_shop(shop)))
    yield from uploads.checks("shop", shop)


async def _check(settings: Settings, sheet: ResultSheet) -> None:
    shop = settings.required_shop
    assert shop.database_url
    prefix, url = shop.table_prefix, make_url(shop.database_url.get_secret_value())
    with sheet.step("connection", "correct ssl_ca in shop.database_url", is_vital=True):
        tables = DatabaseTables(shop)
    async with aclosing(tables):
        database = Database.of_site("shop.database_url", url, tables.reading)
        await database.check_connection(sheet, "connection", "SELECT")
        await database.check_clock(sheet)
        found = await check_prefix(sheet, database, "shop", prefix)
        others = [one for one, has_woocommerce in found.items() if has_woocommerce and not found.get(prefix)]
        # With no WooCommerce, products is an empty collection, and the others are served all the same.
        is_absent = not found.get(prefix) and not await database.lacking(["SELECT"], [prefix + ATTRIBUTES])
        needs_woocommerce = settings.writes_to_shop or settings.marketplaces or len(settings.collections) == 1
        read = [
            *WORDPRESS_TABLES,
            *([ATTRIBUTES] if found.get(prefix) or (needs_woocommerce and not is_absent) else []),
        ]
        await check_reading(sheet, database, [prefix + name for name in read])
        await check_text(sheet, database, prefix)
        with sheet.step("WooCommerce"):
            async with tables.reading() as sql:
                options = await sql.options(("woocommerce_version", "active_plugins"))
            active = php.stored_array(options.get("active_plugins")).values()
            if ATTRIBUTES not in read:
                fix = f'set shop.table_prefix = "{others[0]}", which has them' if others else "install WooCommerce"
                say = sheet.fail if needs_woocommerce else sheet.warn
                say(f"it sees no WooCommerce tables under {prefix!r}", fix)
            # On a multisite network, WooCommerce may be active for all sites, which these options don't tell.
            elif active and len(found) == 1 and not any(str(one).endswith("/woocommerce.php") for one in active):
                sheet.warn("its tables are there, but it is not among the active plugins", "activate it under Plugins")
            else:
                sheet.ok(f"WooCommerce {options.get('woocommerce_version', '')}".strip() + " has its tables")
    async with aclosing(DatabaseSource(shop, settings.collections)) as source:
        with sheet.step("options", "correct it in WordPress, under Settings, General"):
            sheet.ok(f"the shop is at {(await source.addresses())[0]}")
        for name in settings.collections:
            with sheet.step(f"collection {name}"):
                if findings := await source.diagnose(name):
                    report_findings(sheet, findings)
                else:
                    sheet.ok(f"it has {await source.count(name)} posts, public or not")
    if settings.writes_to_shop:
        await _check_writer(settings, sheet)


async def _check_writer(settings: Settings, sheet: ResultSheet) -> None:
    """Check the connection, privileges and tables that imports and repricing write with."""
    shop = settings.required_shop
    site = WritableSite.of_shop(shop)
    async with aclosing(target_without_cache_check(NAME, site)) as target:
        key = "shop.write_database_url" if shop.write_database_url else "shop.database_url"
        assert site.database_url
        database = Database.of_site(key, make_url(site.database_url.get_secret_value()), target.reading)
        await database.check_connection(sheet, "write connection", ", ".join(WRITING))
        other_way = "" if shop.write_database_url else "set shop.write_database_url to a user that may write, or run: "
        await check_writing(sheet, database, site.table_prefix, products=True, other_way=other_way)
        with sheet.step("tables", SCHEMA_FIX):
            if fault := (await target.check()).products_fault:
                sheet.fail(fault, SCHEMA_FIX)
            else:
                sheet.ok("they can be written safely")
        await check_import_languages(sheet, settings, target)
        if reads_orders(settings):
            await _check_orders(sheet, settings, database, target)


async def _check_orders(sheet: ResultSheet, settings: Settings, database: Database, target: Target) -> None:
    with sheet.step("orders"):
        async with target.reading() as sql:
            names = ["options", *await order_tables(sql)]
        if any(one.may_take_own_export for one in settings.imports.values()):
            names.append(NOTES_TABLE)
        tables = [target.settings.table_prefix + name for name in names]
        if lacking := await database.lacking(["SELECT"], tables):
            sheet.fail(database.denial(lacking, tables), database.grant(lacking, tables))
        else:
            sheet.ok("they can be read, so that imports leave sold units sold")
