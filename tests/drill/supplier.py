"""The supplier, whose files the hub imports."""

import csv
from decimal import Decimal
from itertools import count

_PREFIX = "SUP-"
_FIRST_ROWS = 60
_TURNOVER = 3
LEAST_PRICE, GREATEST_PRICE = 50, 60
# They lie further apart than a product ever sells, so its stock tells whether its orders were taken off.
FIGURES = range(100, 1000, 100)
OUTLET_TAG = "Outlet"
_OUTLET_EVERY = 6


def is_for_the_outlet(sku):
    return sku.startswith(_PREFIX) and int(sku.removeprefix(_PREFIX)) % _OUTLET_EVERY == 0


class Supplier:
    def __init__(self, folder, chance):
        self._folder, self._chance = folder, chance
        self._skus = (f"{_PREFIX}{number}" for number in count(1))
        self.rows = {next(self._skus): self._row() for _ in range(_FIRST_ROWS)}
        self._dropped = []
        self.files = 0
        self.is_gutted, self.price_factor = False, 1
        self._send(self.rows)

    def posts_in(self, shop):
        return [post for post in shop.values() if post.sku.startswith(_PREFIX)]

    def send_next(self):
        """Some rows change, some go, some are new, and one may come back."""
        if self.is_gutted:
            return
        chance, rows = self._chance, self.rows
        rows |= {sku: self._row() for sku in chance.sample(sorted(rows), len(rows) // 3)}
        coming = [self._dropped.pop(0)] if self._dropped and chance.random() < 0.5 else []
        coming += [next(self._skus) for _ in range(_TURNOVER - len(coming))]
        for sku in chance.sample(sorted(rows), _TURNOVER):
            del rows[sku]
            self._dropped.append(sku)
        rows |= {sku: self._row() for sku in coming}
        self._send(rows)

    def send_gutted(self):
        kept = self._chance.sample(sorted(self.rows), len(self.rows) // 3)
        self._send({sku: self.rows[sku] for sku in kept})
        self.is_gutted = True

    def send_sound(self):
        self.is_gutted, self.price_factor = False, 1
        self._send(self.rows)

    def _row(self):
        pick = self._chance.randrange
        return {
            "name": f"Żurek {pick(10**6)}",
            "regular_price": f"{pick(LEAST_PRICE, GREATEST_PRICE)}.{pick(10, 100)}",
            "stock_quantity": self._chance.choice(FIGURES),
            "categories": f"Aisle {pick(8)}",
        }

    def _send(self, rows):
        self.files += 1
        arriving = self._folder / f"{self.files:05}.part"
        with arriving.open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, ["sku", "tags", *next(iter(rows.values()))])
            writer.writeheader()
            for sku, row in rows.items():
                price = round(Decimal(row["regular_price"]) * self.price_factor, 2)
                tags = OUTLET_TAG if is_for_the_outlet(sku) else ""
                writer.writerow({"sku": sku, "tags": tags} | row | {"regular_price": price})
        arriving.rename(arriving.with_suffix(".csv"))
