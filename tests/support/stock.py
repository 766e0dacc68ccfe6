"""A grocer whose shop sells while stock figures are imported."""

import os
import time

from tests.support.grocery import Grocer

TILL = {"match": {"sku": "Code"}, "creates": False, "fields": {"stock_quantity": "Stock"}}


class Seller(Grocer):
    """Its products 14 to 19 have the SKUs SKU-0001 to SKU-0006."""

    def __init__(self, hub, checkout):
        super().__init__(hub)
        self.checkout = checkout

    def stocks(self, *ids):
        return [self.checkout.stock(post_id) for post_id in ids]

    async def till(self, figures, state="done", **settings):
        """Gives the stocks."""
        self.hub.settings["imports"] = {"till": TILL | settings}
        rows = "".join(f"SKU-{post_id - 13:04d},{figure}\n" for post_id, figure in figures.items())
        self.last = await self.run("till", f"Code,Stock\n{rows}", state=state)
        return self.stocks(*figures)

    async def export(self, cells, *, exported_ago=None, edited_ago=0, id_shift=0, **settings):
        """Without `exported_ago`, the file has been renamed. Gives the stocks."""
        self.hub.settings["imports"] = {"products": {"owns": ["stock_quantity", "regular_price"]} | settings}
        rows = "".join(f"{id_ + id_shift},simple,SKU-{id_ - 13:04d},A,{cell},\n" for id_, cell in cells.items())
        name = f"wc-product-export-2-1-2027-{(time.time() - (exported_ago or 0)) * 1000:.0f} (1).csv"
        file = self.save(f"ID,Type,SKU,Name,Stock,Regular price\n{rows}", name if exported_ago else "edited.csv")
        os.utime(file, (time.time() - edited_ago,) * 2)
        self.last = await self.run("products", file)
        return self.stocks(*cells)
