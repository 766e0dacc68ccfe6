"""Checks a shop that is reached through its REST API."""

from collections.abc import Iterator
from contextlib import aclosing
from functools import partial

from shopsync.core.errors import UnavailableError
from shopsync.features.source.doctor.shop import check_import_languages, reads_orders, report_findings
from shopsync.framework.doctor import clock, media, rest_site
from shopsync.framework.doctor.check import Check, ResultSheet, fix_by_message
from shopsync.framework.doctor.reach import reach
from shopsync.settings import Settings, Shop
from shopsync.settings.directory import DEFINITION_TYPE
from shopsync.sources.rest.posts import PostReader
from shopsync.sources.rest.source import RestSource
from shopsync.sources.rest.webhooks import has_webhooks, webhook_findings, why_undeliverable
from shopsync.wordpress.directory import NO_DEFINITION_ADVICE
from shopsync.wordpress.rest.api import RefusedError, ShopApi
from shopsync.wordpress.rest.products import PRODUCTS
from shopsync.writer.rest.keeping import Keeping
from shopsync.writer.rest.listing import TERM_ROUTES
from shopsync.writer.rest.shadow import Shadow
from shopsync.writer.shop import NAME


def checks(settings: Settings) -> Iterator[Check]:
    if (shop := settings.shop) and shop.url:
        yield Check("shop", partial(_check, settings), rest_site.SECONDS)
        # WooCommerce's own layout may have images, though the import names no fields.
        may_add_images = shop.has_password and any(not (one.match or one.terms) for one in settings.imports.values())
        if settings.images or may_add_images or any("images" in one.all_fields for one in settings.imports.values()):
            yield from media.checks("shop", NAME, shop, shop)
        if shop.webhook_url:
            yield Check("shop", partial(_check_webhook_url, shop.webhook_url, shop.url))


async def _check(settings: Settings, sheet: ResultSheet) -> None:
    shop = settings.required_shop
    async with aclosing(ShopApi(shop)) as api:
        await _check_credentials(sheet, shop, api)

        async def read_clock() -> float:
            return (await api.list(PRODUCTS, per_page=1, _fields="id")).served_at

        await clock.check_clock(sheet, read_clock)
        await _check_webhooks(sheet, shop, api)
        await _check_collections(sheet, settings)
        if settings.writes_to_shop:
            await rest_site.check_writing(sheet, shop, api)
        if reads_orders(settings):
            with sheet.step("orders", rest_site.USE_MANAGER):
                await api.list("wc/v3/orders", status="any", per_page=1, _fields="id")
                sheet.ok("they can be read, so that imports leave sold units sold")
    if settings.writes_to_shop or settings.marketplaces:
        await _check_options(sheet, settings)


async def _check_credentials(sheet: ResultSheet, shop: Shop, api: ShopApi) -> None:
    with sheet.step("credentials", rest_site.credentials_fix("shop", shop), is_vital=True):
        listed = await api.list(PRODUCTS, per_page=1, _fields="id", context="edit")
        sheet.ok(f"the shop takes them, and lists {listed.total} products")


async def _check_webhooks(sheet: ResultSheet, shop: Shop, api: ShopApi) -> None:
    with sheet.step("webhooks"):
        try:
            findings = await webhook_findings(api, shop.webhook_url)
        except RefusedError as error:
            sheet.warn(f"they can't be checked: {error}", rest_site.USE_MANAGER)
            return
        if findings:
            report_findings(sheet, findings)
        elif shop.webhook_url:
            sheet.ok("all four are active; WooCommerce does not show their secret")
        elif not await has_webhooks(api):
            sheet.ok("none is set up, so an edit in the shop waits for the next scan")
        else:
            fix = f"run `shopsync connect {shop.url} --public-url ADDRESS`"
            sheet.warn("with no shop.webhook_url, a missing one goes unnoticed", fix)


async def _check_webhook_url(url: str, shop_url: str, sheet: ResultSheet) -> None:
    with sheet.step("webhook_url"):
        if reason := why_undeliverable(url, shop_url):
            sheet.warn(reason, f"serve at another address, and run `shopsync connect {shop_url} --public-url ADDRESS`")
            return
        try:
            await reach(url)
            sheet.ok("it takes connections")
        except UnavailableError as error:  # the shop may see what this machine can't
            sheet.warn(str(error), "start `shopsync serve` and its proxy, or correct shop.webhook_url")


async def _check_collections(sheet: ResultSheet, settings: Settings) -> None:
    async with aclosing(RestSource(settings.required_shop, settings.collections)) as source:
        for name, collection in settings.collections.items():
            password = "correct shop.username and shop.application_password, whose user must be an editor or above"
            otherwise = f"correct collections.{name}, and register its post type and taxonomies with show_in_rest"
            if collection.directory or collection.post_type == DEFINITION_TYPE:
                otherwise = NO_DEFINITION_ADVICE
            with sheet.step(
                f"collection {name}", fix_by_message({"answered 401": password, "answered 403": password}, otherwise)
            ):
                is_empty = await source.is_empty(name)
                reader = await source.reader(name)
                await reader.term_fields()
                # For products, the findings are the webhooks'.
                if findings := await source.diagnose(name) if isinstance(reader, PostReader) else []:
                    report_findings(sheet, findings)
                else:
                    sheet.ok("it can be read" + ", and is empty" * is_empty)


async def _check_options(sheet: ResultSheet, settings: Settings) -> None:
    """Check that WooCommerce's settings can be read, and that the shop has the plugin and languages for the imports."""
    taxonomies = frozenset(name for one in settings.imports.values() for name in one.taxonomies)
    async with aclosing(Shadow(NAME, settings.required_shop, Keeping(taxonomies=taxonomies))) as shadow:
        with sheet.step("options", rest_site.USE_MANAGER, is_vital=True):
            await shadow.check()
            sheet.ok("WooCommerce's settings can be read")
        users = [name for name, one in settings.imports.items() if one.language_names or one.terms or one.coded_fields]
        if users:
            with sheet.step("plugin", is_vital=True):
                if shadow.has_plugin:
                    sheet.ok("it answers")
                else:
                    message = f"it is not there, and imports.{users[0]} needs it for languages or codes"
                    sheet.fail(message, rest_site.INSTALL_PLUGIN)
        await check_import_languages(sheet, settings, shadow)
        if others := sorted(taxonomies - TERM_ROUTES.keys()):
            with sheet.step("taxonomies", "do as it says, or take the taxonomy out of the import"):
                await shadow.check_taxonomies(others)
                sheet.ok(f"products can be given terms of {', '.join(others)}")
