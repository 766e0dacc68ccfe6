"""Asks a mirror about itself through REST: its settings, what it registers, and the routes of its posts and terms.

Our plugin tells most of it in one answer. Without the plugin, WooCommerce's own routes tell what products need.
"""

from collections.abc import Collection
from contextlib import suppress

import msgspec

from shopsync.core.errors import UnavailableError
from shopsync.wordpress import rewrite_rules
from shopsync.wordpress.languages import POLYLANG_OPTIONS
from shopsync.wordpress.rest.api import NoRouteError, ShopApi
from shopsync.wordpress.rest.products import PRODUCTS
from shopsync.wordpress.site import OPTIONS
from shopsync.wordpress.term_archives import ARCHIVE_OPTIONS
from shopsync.writer.plugin import Registered
from shopsync.writer.rest import listing

PLUGIN_ROUTE = "wc-shopsync/v1/mirror"
PAGE_OPTIONS = tuple(f"woocommerce_{page}_page_id" for page in ("shop", "cart", "checkout", "myaccount"))
_OPTIONS = (
    *(*OPTIONS, *ARCHIVE_OPTIONS, *POLYLANG_OPTIONS, *PAGE_OPTIONS),
    *(rewrite_rules.OPTION, "WPLANG", "default_product_cat"),
)


class Description(msgspec.Struct):
    """What a mirror says of itself. The fields are those of our plugin's answer."""

    options: dict[str, str]
    registered: Registered
    has_woocommerce: bool
    # This says whether a stock can be a fraction. WooCommerce drops fractions unless a plugin changes that.
    keeps_fractions: bool = False
    # This says whether our user may post HTML that WordPress would filter, such as an iframe.
    keeps_html: bool = False
    # These are the tax classes' names by slug, and the languages' locales by code.
    tax_classes: dict[str, str] = {}
    languages: dict[str, str] = {}
    # Each of ACF's fields has its ID, its parent's ID, its name and its key.
    acf_fields: list[tuple[int, int, str, str]] = []
    # These post types have posts that shopsync wrote, whether or not the settings still name them.
    mirrored_types: list[str] = []


async def ask_plugin(api: ShopApi, more_options: Collection[str]) -> Description | None:
    """Returns our plugin's description of the site, or None if the site lacks the plugin or has an older one."""
    try:
        answer = await api.get(PLUGIN_ROUTE, options=sorted({*_OPTIONS, *more_options}))
        return msgspec.convert(answer.body, Description)
    except NoRouteError:
        return None
    except msgspec.ValidationError:
        raise UnavailableError(f"the plugin on {api.what} gave an answer that is not understood: update it") from None


async def ask_woocommerce(api: ShopApi) -> Description:
    """Describes a site without our plugin, apart from its options."""
    try:
        fields = (await api.get(PRODUCTS, _method="OPTIONS", _fields="schema")).body["schema"]["properties"]
    except NoRouteError:
        return Description({}, Registered([], [], []), has_woocommerce=False)
    registered = Registered([], [], fields["type"]["enum"])
    keeps_fractions = fields["stock_quantity"]["type"] != "integer"
    return Description({}, registered, True, keeps_fractions, tax_classes=await listing.tax_classes(api))


async def post_routes(api: ShopApi) -> dict[str, str]:
    """Returns the route of each post type that WordPress's API shows, and that our user may edit."""
    with suppress(NoRouteError):
        types = (await api.get("wp/v2/types", context="edit")).body
        return {name: listing.route_of(one) for name, one in types.items()}
    return {}
