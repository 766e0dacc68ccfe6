"""Gets the time from the source (the shop or another shopsync), to check whether this machine's clock is wrong."""

from sqlalchemy import make_url, text

from shopsync.settings import Settings
from shopsync.store.dialect import is_sqlite
from shopsync.store.shop_pool import ShopPool


async def source_time(settings: Settings) -> float | None:
    """Returns the source's time in Unix seconds, or None if it can't be known.

    A shop's database server is queried. An HTTP source gets no request: the Date header of an earlier response is used.
    """
    shop = settings.shop
    if not (shop and shop.database_url):
        from shopsync.network.outbound import server_time  # slow to import

        address = settings.upstream.url if settings.upstream else settings.required_shop.url
        return server_time(address) if address else None
    if is_sqlite(make_url(shop.database_url.get_secret_value())):
        return None
    async with ShopPool.of(shop).reading() as connection:
        return float((await connection.execute(text("SELECT UNIX_TIMESTAMP()"))).scalar_one())
