"""Checks that the orders of a mirror that shares the shop's stock can be read, and their sales booked."""

import time
from collections.abc import Iterator
from contextlib import aclosing
from functools import partial

from sqlalchemy import make_url

from shopsync.core.errors import ShopsyncError, UnavailableError
from shopsync.features.mirrors.stock.sales import open_orders
from shopsync.framework.doctor import rest_site
from shopsync.framework.doctor.check import Check, ResultSheet
from shopsync.framework.doctor.database import WRITING, Database
from shopsync.framework.doctor.site_caches import target_without_cache_check
from shopsync.settings import Settings, Shop
from shopsync.settings.sites import WritableSite
from shopsync.wordpress.rest.api import ShopApi
from shopsync.writer.mirror_site import open_target
from shopsync.writer.schema import WOOCOMMERCE_TABLES, WORDPRESS_TABLES
from shopsync.writer.shop import NAME as SHOP

_COUNTS_STOCK = "woocommerce_manage_stock"
_OTHER_WAY = 'or set stock = "separate"'
_WAITING = "its sales will wait to be booked by hand"
_WRITABLE = "the shop's stock can be written"


def checks(settings: Settings) -> Iterator[Check]:
    return (Check(f"mirrors.{name}", partial(_check, settings, name)) for name in settings.sharing_mirrors)


async def _check(settings: Settings, name: str, sheet: ResultSheet) -> None:
    mirror = settings.mirrors[name]
    try:
        async with aclosing(open_target(settings, name)) as target:
            if not (await target.check()).has_woocommerce:
                return
            with sheet.step("orders", f"let shopsync read the mirror's orders, {_OTHER_WAY}"):
                async for _ in open_orders(mirror, target).since(time.time()):
                    pass
                async with target.reading() as sql:
                    counts_stock = (await sql.options([_COUNTS_STOCK])).get(_COUNTS_STOCK) != "no"
                if counts_stock:
                    sheet.ok("they can be read")
                else:
                    fix = f"enable stock management in its WooCommerce settings, {_OTHER_WAY}"
                    sheet.warn("they take nothing off its stock, so nothing is booked on the shop", fix)
    except ShopsyncError:  # The mirror's other checks report that.
        return
    with sheet.step("booking of sales"):
        if not settings.shop:
            sheet.warn(f"this hub can't write to the shop, so {_WAITING}", f"mirror from the shop's hub, {_OTHER_WAY}")
        elif settings.shop.database_url:
            await _check_privileges(WritableSite.of_shop(settings.shop), sheet)
        else:
            await _check_rights(settings.shop, sheet)


async def _check_rights(shop: Shop, sheet: ResultSheet) -> None:
    async with aclosing(ShopApi(shop)) as api:
        try:
            await rest_site.send_idle_batch(api)
        except UnavailableError as error:
            sheet.warn(f"{_WAITING}, since {error}", f"{rest_site.rights_fix(shop)}; {_OTHER_WAY}")
        else:
            sheet.ok(_WRITABLE)


async def _check_privileges(shop: WritableSite, sheet: ResultSheet) -> None:
    assert shop.database_url
    tables = [shop.table_prefix + table for table in (*WORDPRESS_TABLES, *WOOCOMMERCE_TABLES)]
    async with aclosing(target_without_cache_check(SHOP, shop)) as target:
        database = Database.of_site("shop.database_url", make_url(shop.database_url.get_secret_value()), target.reading)
        if lacking := await database.lacking(WRITING, tables):
            fix = f"set shop.write_database_url, {_OTHER_WAY}, or {database.grant(lacking, tables)}"
            sheet.warn(f"the shop's database user may not write, so {_WAITING}", fix)
        else:
            sheet.ok(_WRITABLE)
