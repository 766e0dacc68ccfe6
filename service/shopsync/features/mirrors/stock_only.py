"""Picks the stock out of a product's change, so that a product that the gate holds can't be oversold."""

from collections.abc import Iterator

from shopsync.writer.changes import PostChange, Values


def stock_changes(change: PostChange) -> Iterator[PostChange]:
    """Yields changes that write only the stock of a product and of each variation. They create no post.

    Stock that the shop does not count can only go out of stock this way, never come back in.
    """
    for one in (change, *change.variations):
        values = Values()
        if one.values.get("manage_stock") and one.values.get("stock_quantity") is not None:
            values = Values(manage_stock=True, stock_quantity=one.values["stock_quantity"])
            values["stock_status"] = one.values["stock_status"]
        elif one.values.get("stock_status") == "outofstock" and not one.variations:
            values = Values(stock_status="outofstock")
        if values:
            yield PostChange(source_key=one.source_key, clues=one.clues, values=values, stock_mode=one.stock_mode)
