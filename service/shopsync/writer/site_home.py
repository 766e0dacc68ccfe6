"""Tells sites apart by their home addresses, whichever way each is reached."""

import re
from contextlib import aclosing, suppress

from shopsync.core.errors import UnavailableError, one_line
from shopsync.settings import Settings

_LONGEST_HOME = 200
# A site that gains a certificate, or drops its www, is still the same.
_SCHEME_AND_WWW = re.compile(r"^(https?://)?(www\.)?")
_REGISTERED_DOMAIN = re.compile(r"[^.]+(\.(co|com|org|net)\.[a-z]{2}|\.[^.]+)?$")
_STAGING_SUBDOMAIN = re.compile(r"staging|^(stage|stg|dev|test)\d*\.")
_STAGING_FOLDER = re.compile(r"staging\d*(/|$)")


def comparable(home: str) -> str:
    """Reduces a home address to what identifies the site: "https://www.Shop.com/" becomes "shop.com"."""
    return _SCHEME_AND_WWW.sub("", one_line(home, _LONGEST_HOME).lower()).rstrip("/")


def looks_like_staging(home: str) -> bool:
    """Whether a comparable home address has the subdomain or the folder of a copy, as "staging.shop.example" has.

    The registered domain does not count: "homestaging.example" and "stage.co.uk" are live shops.
    """
    host, _, folder = home.partition("/")
    subdomains = _REGISTERED_DOMAIN.sub("", host.partition(":")[0])
    return bool(_STAGING_SUBDOMAIN.search(subdomains) or _STAGING_FOLDER.match(folder))


async def home_of_mirror(settings: Settings, name: str) -> str:
    """Asks a mirror for its home address, and returns it in the comparable form.

    Beside a `database_url`, the `url` in the settings overrules the database, as wp-config.php can.
    """
    # These are slow to import.
    from shopsync.wordpress.rest.api import RefusedError, ShopApi
    from shopsync.writer.target import Target

    what, mirror = f"the mirror {name}", settings.mirrors[name]
    home = None
    if not mirror.database_url:
        async with aclosing(ShopApi(mirror, what)) as api:
            api.may_lack_woocommerce = True
            with suppress(RefusedError):  # some security plugins close the API's index
                home = (await api.get("", _fields="home")).body.get("home")
    elif not mirror.url:
        async with aclosing(Target(what, mirror)) as target, target.reading() as sql:
            home = (await sql.options(("home",))).get("home")
    return comparable(str(home or mirror.url or ""))


async def refuse_the_shop(settings: Settings, name: str, shop_home: str) -> None:
    """Raises if the mirror has the shop's home address. Each copy written there would be a new record to copy.

    Two databases are told apart by the settings alone, since a site that began as a copy of the shop may still have the
    shop's address in its options.
    """
    if settings.mirrors[name].database_url and settings.shop and settings.shop.database_url:
        return
    if (home := comparable(shop_home)) and home == await home_of_mirror(settings, name):
        raise UnavailableError(same_site_message(name, "the shop", home))


def same_site_message(name: str, other: str, home: str) -> str:
    """Says that a mirror is the site that `other` names, such as "the shop"."""
    return (
        f"mirrors.{name} is {other} itself: both have the address {home}. Name another site or, if this one is a copy,"
        " give it its own Site Address under Settings, General"
    )
