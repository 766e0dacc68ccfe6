"""Suggests an import's price fields from a sample. Where it is in doubt, it takes the price that can't lose money."""

import re

from shopsync.core.display import quoted
from shopsync.features.imports.draft.columns import Column, Meanings, Table
from shopsync.features.imports.faults import listed
from shopsync.formulas.currencies import currencies_of

_WITH_CENTS = re.compile(r"\d[\d.,\s]*[.,]\d\d?")


def price_fields(meanings: Meanings, cost_key: str, notes: list[str]) -> Table:
    """Maps the regular price, the sale price and the cost. It adds to `notes` what the user should check."""
    fields: Table = {}
    sale, old = meanings.best("sale_price"), meanings.best("old_price")
    regular = _regular_price(meanings, notes)
    price = regular or sale or old
    if price and old and price is not old:
        is_reduced = f"{old.in_braces} > {price.in_braces}"
        fields["regular_price"] = {"formula": f"{old.in_braces} if {is_reduced} else {price.in_braces}"}
        fields["sale_price"] = {"formula": f"{price.in_braces} if {is_reduced} else ''", "clears": True}
    elif regular and sale:
        fields["regular_price"] = regular.heading
        fields["sale_price"] = _sale_price(sale, regular)
    elif price:
        fields["regular_price"] = price.heading
    if price and (currency := meanings.best("currency")) and currency.mostly(currencies_of):
        # Joined to its row's currency, a price in another one than the shop's is rejected.
        amount = price.in_braces if isinstance(fields["regular_price"], str) else fields["regular_price"]["formula"]
        fields["regular_price"] = {"formula": f"{price.in_braces} and join(' ', {amount}, {currency.in_braces})"}
    if cost := meanings.best("cost"):
        fields[f"meta:{cost_key}"] = {"column": cost.heading, "number": True}
    if not price:
        notes.append(_why_no_price(meanings))
    return fields


def _why_no_price(meanings: Meanings) -> str:
    if cost := meanings.best("cost"):
        return (
            f"{quoted(cost.heading)} seems to be what you pay, and there is no selling price."
            " New products wait as drafts until you add a margin."
        )
    # These are only named, since any of them may be what the shop pays.
    amounts = [column.heading for column in meanings.unknown() if column.mostly(_WITH_CENTS.fullmatch)]
    hint = f" These have amounts: {listed(amounts)}." if amounts else ""
    return f"No column is headed as a price, so products get none until you choose one.{hint}"


def _regular_price(meanings: Meanings, notes: list[str]) -> Column | None:
    price, net = meanings.best("price"), meanings.best("net_price")
    recommended = meanings.best("recommended_price")
    # Beside a recommended price, a supplier's plain "Price" tends to be the dealer's.
    if recommended and (not price or (recommended.is_filled and not meanings.best("cost"))):
        if other := price or net:
            notes.append(f"The price is {quoted(recommended.heading)}: {quoted(other.heading)} may be what you pay.")
        return recommended
    if net and not price:
        notes.append(f"{quoted(net.heading)} seems to be without tax. Add the tax if the shop's prices include it.")
    return price or net


def _sale_price(sale: Column, regular: Column) -> Table:
    """A blank cell ends the sale. Some files repeat the regular price where there is none."""
    if any(reduced and reduced == usual for reduced, usual in zip(sale.cells, regular.cells, strict=True)):
        return {"formula": f"{sale.in_braces} if {sale.in_braces} < {regular.in_braces} else ''", "clears": True}
    return {"column": sale.heading, "clears": True}
