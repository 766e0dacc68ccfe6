"""What an export asks of its format: the bytes of each item, and what stands before and after the items."""

from collections.abc import Iterator
from typing import IO, NamedTuple

from msgspec import Struct

from shopsync.settings import Settings
from shopsync.wordpress.records import Product


class Item(Struct, gc=False):
    """A product or a variation, as one row or element of a file."""

    # Its post ID.
    id: int
    # Its finished bytes, with their line ending. They are empty if it is left out.
    data: bytes = b""
    # Why it is left out. For an item that has data, this says what it lacks.
    reason: str = ""
    # A number whose maximum over all items shapes the file, such as that of attribute columns.
    width: int = 0


class Totals(NamedTuple):
    """How many items a file has, and their largest `width`."""

    items: int
    width: int


class ShopName(NamedTuple):
    """What a file calls the shop. Either part is empty if it is unknown."""

    title: str = ""
    # The home address, as WordPress has it.
    home: str = ""


class Format:
    """A kind of file, such as Google's feed. The file is its head, its items by ascending product ID, and its tail."""

    extension: str
    media_type: str
    # If this is false, the gate does not judge prices.
    shows_prices = True
    # If this is true, the file is what `pack` makes of the head, the items and the tail.
    is_packed = False

    def __init__(self, settings: Settings, name: str, shop: ShopName) -> None:
        self.export = settings.exports[name]
        self.shop = shop

    def items(self, product: Product, change: int) -> list[Item]:
        """Returns the items of a product and its variations. `change` is the record's change number in the catalogue.

        The bytes are kept until the record or the file's basis changes, so they must depend on nothing else.
        """
        raise NotImplementedError

    def sold_out(self, data: bytes) -> bytes:
        """Returns the bytes for an item that has sold out while the gate keeps its earlier bytes, `data`, in force."""
        return data

    def head(self, width: int) -> bytes:
        """Returns what stands before the items, whose largest `width` is given."""
        return b""

    def tail(self) -> bytes:
        return b""

    def pack(self, content: Iterator[bytes], file: IO[bytes], totals: Totals) -> None:
        """Writes the finished file. `content` yields the head, then chunks of whole items, then the tail.

        It is called in a thread, for each download.
        """
        raise NotImplementedError
