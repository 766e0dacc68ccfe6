"""Has a mirror that is reached through REST tell shopsync of its orders, for `shopsync connect --mirror`.

WooCommerce's webhooks wait for WP-Cron. Our plugin, if the site has it, sends a notice at once.
"""

from contextlib import aclosing, suppress

import msgspec
from typer import echo

from shopsync.app.cli.connect import delivery_url_for, set_up_webhooks
from shopsync.core.errors import UsageError
from shopsync.settings import Settings
from shopsync.settings.values import check_web_url, is_secure_url
from shopsync.wordpress.rest.api import NoRouteError, ShopApi
from shopsync.writer.rest.mirror.own_options import PluginOptions

_TOPICS = ("order.created", "order.updated")
# The plugin reads this option. It has a listener for each shop that writes to the site, by the mirror's `source`.
_OPTION = "shopsync_sales"


class _Listener(msgspec.Struct):
    url: str
    secret: str


def sales_url(settings: Settings, name: str, public_url: str | None) -> str | None:
    """Returns where the mirror is to tell of its orders, or None if shopsync's public address is not known."""
    if settings.shop and not public_url:
        public_url = settings.shop.webhook_url
    if not public_url:
        return None
    try:
        check_web_url(public_url)
    except ValueError as error:
        raise UsageError(f"--public-url {error}") from None
    if not (is_secure_url(public_url) or settings.allow_plain_http):
        raise UsageError("an order's webhook has the customer's address, so --public-url must be https://")
    return delivery_url_for(public_url, _path(name))


def _path(name: str) -> str:
    return f"/sales/{name}"


async def set_up_sales(settings: Settings, name: str, url: str) -> None:
    """Creates or repairs the mirror's webhooks, and switches the plugin's notices on."""
    mirror = settings.mirrors[name]
    listener = _Listener(url, mirror.webhook_secret.get_secret_value())
    async with aclosing(ShopApi(mirror, f"the mirror {name}")) as api:
        await set_up_webhooks(api, url, _path(name), listener.secret, _TOPICS)
        try:
            await _tell_plugin(PluginOptions(api), mirror.source or "", listener)
        except NoRouteError:
            echo("Webhooks wait for WP-Cron. To hear of a sale at once, install the plugin there, and run this again.")
        else:
            echo("The plugin will tell of each sale at once.")


async def _tell_plugin(options: PluginOptions, source: str, listener: _Listener) -> None:
    stored, listeners = (await options.read([_OPTION])).get(_OPTION, ""), dict[str, _Listener]()
    with suppress(msgspec.DecodeError):
        listeners = msgspec.json.decode(stored, type=dict[str, _Listener])
    if listeners.get(source) != listener:
        await options.save({_OPTION: msgspec.json.encode(listeners | {source: listener}).decode()})
