"""A shop that buys from several suppliers, whose files have one shape."""

import copy
from decimal import Decimal

from shopsync.app.cli.foreground import run_to_end
from shopsync.features.imports.share.feature import BetweenFilesFeature
from tests.support.grocery import Grocer, gtin, table

COLUMNS = ("EAN", "Code", "Name", "Price", "Qty", "Sale", "Parent", "Size", "Category", "Image")
PLAIN = {
    "match": {"gtin": "EAN", "sku": "Code"},
    "fields": {"name": "Name", "regular_price": "Price", "stock_quantity": "Qty"},
}
SUPPLIER = PLAIN | {"supplier": True}


def offer(number, price, stock, **cells):
    """A row for the product with this number. Unless they are given, its code and name are each supplier's own."""
    return {"number": number, "EAN": gtin(number), "Price": price, "Qty": stock} | cells


class Dealer(Grocer):
    """It starts with the suppliers `a` and `b`, and has no cap on archiving."""

    def __init__(self, hub, checkout):
        super().__init__(hub)
        self.checkout = checkout
        self.imports = hub.settings["imports"] = {name: copy.deepcopy(SUPPLIER) for name in "ab"}
        del hub.settings["conventions"]
        hub.settings["sync"]["removal_cap_percent"] = 100

    def file_of(self, name, rows):
        own = ({"Code": f"{name}{row['number']}", "Name": f"{name.upper()} {row['number']}"} | row for row in rows)
        return self.save(table(COLUMNS, *([row.get(column, "") for column in COLUMNS] for row in own)), f"{name}.csv")

    async def send(self, name, *rows, **options):
        return await self.run(name, self.file_of(name, rows), **options)

    async def sweep(self):
        """Runs the sweeps and refreshes that are due, and gives their runs."""
        service = await self.service()
        features = service.features.of(BetweenFilesFeature)
        return [await run_to_end(service, run) for feature in features for run in await feature.queue_due_runs()]

    def let_age(self, name, days):
        """Makes a supplier's last file, and any sweep since, older."""
        moved = (f"'$.{key}', json_extract(place, '$.{key}') - {days * 86400}" for key in ("fresh_at", "next_sweep_at"))
        self.hub.store_sql(
            f"UPDATE places SET place = json_set(place, {', '.join(moved)}) WHERE name = 'offers:{name}'"
        )

    def id_of(self, number, key="_global_unique_id"):
        found = super().id_of(number, key)
        return found and int(found)

    def state(self, number):
        """A product's price and stock, or "archived"."""
        if self.meta(number, "_shopsync_archived"):
            return "archived"
        price, stock = self.meta(number, "_price"), self.meta(number, "_stock")
        return price and Decimal(price), int(stock) if self.meta(number, "_manage_stock") == "yes" else None

    def states(self, *numbers):
        return list(map(self.state, numbers))


class RestDealer(Dealer):
    def id_of(self, number, key=None):
        return next(id_ for id_, one in self.shop.products.items() if one["global_unique_id"] == gtin(number))

    def title(self, number):
        return self.shop.products[self.id_of(number)]["name"]

    def state(self, number):
        product = self.shop.products[self.id_of(number)]
        if product["catalog_visibility"] == "hidden":
            return "archived"
        return Decimal(product["price"]), product["stock_quantity"] if product["manage_stock"] else None
