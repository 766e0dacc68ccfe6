"""A mirror by SQL that sells, and ways to look at its products."""

import shutil
from decimal import Decimal

from shopsync.app.cli import writing
from shopsync.app.cli.sales import settle_sales
from shopsync.app.ops.status import report
from tests.support.orders import DatabaseCheckout


def variation_of(site, source_id):
    return site.value(
        f"SELECT post_id FROM wp_postmeta WHERE meta_key = '_shopsync_variation' AND meta_value = {source_id}"
    )


def priced(site):
    """How many posts have a price of any kind, in their meta or in the lookup table."""
    keys = "meta_key IN ('_price', '_regular_price', '_sale_price') AND meta_value <> ''"
    in_meta = f"SELECT post_id FROM wp_postmeta WHERE {keys}"
    return len(site.sql(f"{in_meta} UNION SELECT product_id FROM wp_wc_product_meta_lookup WHERE max_price > 0"))


class Outlet:
    """A mirror that sells. Products are named by the shop's IDs."""

    def __init__(self, hub, site, *, is_hpos=True):
        self.hub, self.shop, self.site = hub, hub.shop, site
        self.checkout = DatabaseCheckout(site, is_hpos=is_hpos)
        self.settings = {"database_url": site.url, "collections": ["products"]}
        hub.settings["mirrors"] = {"blog": self.settings}

    def let_write(self):
        database = self.shop.database
        self.shop.mariadb.sql(f"GRANT INSERT, UPDATE, DELETE ON {database}.* TO {database}@'127.0.0.1'")
        return self

    def own_id(self, id_):
        return self.site.copies().get(id_) or variation_of(self.site, id_)

    def sell(self, id_, units, **options):
        return self.checkout.sell(self.own_id(id_), units, **options)

    async def push(self):
        """As cron does."""
        await self.hub.current()
        await self.hub.run()
        for run in await writing.push(self.hub.service, None, force=False, dry_run=False, only=()):
            assert run.state == "done", run.message

    def stocks(self, id_):
        """In the shop and on the mirror."""
        stock = f"SELECT meta_value FROM wp_postmeta WHERE post_id = {id_} AND meta_key = '_stock'"
        return Decimal(self.shop.sql(stock)[0][0]), Decimal(self.site.meta(self.own_id(id_), "_stock"))

    async def concerns(self, level="problem"):
        found = (await report(self.hub.service)).concerns
        return " ".join(one.message for one in found if one.level == level and one.subject != "service")

    async def decide(self, **decision):
        return await settle_sales(self.hub.service, **{"book": None, "booked": None, "product_ids": []} | decision)

    async def lose_the_store(self):
        await self.hub.stop()
        shutil.rmtree(self.hub.folder / ".shopsync")
        self.hub.service = await self.hub.open()
