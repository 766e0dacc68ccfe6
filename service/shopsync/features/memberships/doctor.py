"""Checks that the shop answers the call which ends memberships on time."""

from contextlib import aclosing

from shopsync.core.errors import UnavailableError
from shopsync.features.memberships.timer import ADVICE, call_shop, home_of
from shopsync.framework.doctor.check import ResultSheet
from shopsync.framework.doctor.reach import reach_fix
from shopsync.settings import Settings
from shopsync.sources.origin import open_source


async def check_expiry(settings: Settings, sheet: ResultSheet) -> None:
    """Asks the shop to expire the memberships that are due, as any visit to it does, and checks its answer."""
    shop = settings.required_shop
    try:
        async with aclosing(open_source(settings)) as source:
            home = await home_of(shop, source)
    except UnavailableError:  # the source's own checks report that
        return
    key = "shop.home_url" if shop.database_url else "shop.url"
    fix = reach_fix(key, {"answered": ADVICE}, f"set {key} to where the shop answers from here")
    with sheet.step("membership expiry", fix):
        if await call_shop(home) is None:
            sheet.fail("the directory's plugin did not answer, so memberships may end late", ADVICE)
        else:
            sheet.ok("the directory's plugin answers, so memberships end on time")
