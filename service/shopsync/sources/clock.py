"""Tells the time by the source's clock, which shows whether ours is wrong."""

from sqlalchemy import make_url, text

from shopsync.settings import Settings
from shopsync.store.dialect import is_sqlite, reporting_outage, shop_engine


async def source_time(settings: Settings) -> float | None:
    """Returns the source's time in Unix seconds, or None if it can't be known.

    A database server is asked. For an HTTP source no request is made: the date on an earlier answer is used.
    """
    shop = settings.shop
    if not (shop and shop.database_url):
        from shopsync.network.outbound import server_time  # slow to import

        address = settings.upstream.url if settings.upstream else settings.required_shop.url
        return server_time(address) if address else None
    url = make_url(shop.database_url.get_secret_value())
    if is_sqlite(url):
        return None
    # This takes a connection of its own, since a scan may keep all the others busy.
    engine = shop_engine(url, 1)
    try:
        with reporting_outage("the shop's database"):
            async with engine.connect() as connection:
                return float((await connection.execute(text("SELECT UNIX_TIMESTAMP()"))).scalar_one())
    finally:
        await engine.dispose()
