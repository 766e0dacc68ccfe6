"""Checks the credentials of a site that is reached through REST, whether it is the shop or a mirror."""

from shopsync.framework.doctor import clock
from shopsync.framework.doctor.check import Fix, ResultSheet, fix_by_message
from shopsync.framework.doctor.reach import reach_fix
from shopsync.settings.sections import RestSite
from shopsync.wordpress.rest.api import ShopApi
from shopsync.wordpress.rest.products import PRODUCTS

# A check takes some twenty requests, one after another, and shared hosting is slow.
SECONDS = 60
USE_MANAGER = "use credentials of a user who is a shop manager or an administrator"
INSTALL_PLUGIN = "install shopsync.zip, which `shopsync plugins DIR` writes"
_KEYS = "WooCommerce, Settings, Advanced, REST API"


def credentials_fix(table: str, site: RestSite, without_route: str = "activate WooCommerce") -> Fix:
    """Builds the function that picks advice for a failed first request. `table` is the site's key in the settings."""
    renew = (
        f"make a key under {_KEYS}, and put it in {table}.consumer_key and {table}.consumer_secret"
        if site.has_key
        else f"make an application password under Users, Profile, and put it in {table}.application_password"
    )
    fixes = {
        "rest_no_route": without_route,
        "not whole JSON": f"set {table}.url to WordPress's site address, and let any firewall pass /wp-json/",
        "answered 401": renew,
        "answered 403": USE_MANAGER,
        "answered 5": "see the site's PHP error log",
        "a clock is wrong": f"{clock.FIX}; and keep /wp-json/ out of every cache",
        "cache": "keep /wp-json/ out of the page cache and the CDN",
        "X-WP-Total": "let the proxy pass the X-WP-Total header",
    }
    return reach_fix(f"{table}.url", fixes)


def rights_fix(site: RestSite) -> str:
    return f"give the key Read/Write permission under {_KEYS}; and {USE_MANAGER}" if site.has_key else USE_MANAGER


async def send_idle_batch(api: ShopApi) -> None:
    """Raises unless the credentials may write products. The rights are judged first, and no product has this ID."""
    await api.write("POST", f"{PRODUCTS}/batch", {"update": [{"id": 0}]})


async def check_writing(sheet: ResultSheet, site: RestSite, api: ShopApi) -> None:
    """Checks that the credentials may write products, by sending a batch that changes nothing."""
    firewall = "let the site's firewall pass POST to /wp-json/wc/"
    with sheet.step("write permission", fix_by_message({"rights": rights_fix(site)}, firewall)):
        await send_idle_batch(api)
        sheet.ok(f"{api.what} takes batches of products")
