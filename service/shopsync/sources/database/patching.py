"""Patches a product's stored record: puts a new price and stock in, without reading the rest of the product again.

A patched record has the same bytes and the same checksum as a whole read would give. If anything else has changed
meanwhile, either the patch is refused, or the checksum differs from the shop's and the next scan reads the record.
"""

from collections.abc import Mapping
from typing import Any

from msgspec import Raw, json
from msgspec.structs import asdict

from shopsync.catalogue.readings import PublicRecord, Reading, ReadingState
from shopsync.sources.dependencies import Dependencies, PatchBase
from shopsync.sources.source import within_limit
from shopsync.wordpress.page import PostPage
from shopsync.wordpress.products import price_and_stock, withheld_variations
from shopsync.wordpress.rows import PostRow

# This has the products of which only meta rows were written, by ID, each with its written keys besides price and stock.
WrittenKeys = Mapping[int, frozenset[str]]

# The fields' values stay as they were serialised, so those that are not patched keep their bytes.
_decode_fields = json.Decoder(dict[str, Raw]).decode
_decode_variations = json.Decoder(list[dict[str, Raw]]).decode


def patch_base(product: PostRow, page: PostPage, site_checksum: int) -> PatchBase:
    """Works out the checksums that a patch goes by. A whole read and a read of only price and stock give the same."""
    frame, figures = site_checksum + sum(withheld_variations(product, page)), 0
    for post in (product, *page.variations(product)):
        frame += post.checksum - post.price_and_stock_checksum - post.other_meta_checksum
        figures += post.price_and_stock_checksum
    return PatchBase(frame, figures)


class Patch:
    """The patch of one stored record."""

    def __init__(self, record: PublicRecord) -> None:
        self.id = record.id
        self._record = record
        self._made_from = Dependencies.unpack(record.depends_on)
        self.is_possible = self._made_from.patch_base is not None

    def apply(self, page: PostPage, site_checksum: int) -> Reading | None:
        """Returns the record with the price and stock that `page` has, or None if it needs a whole read."""
        product, old = page.posts.get(self.id), self._made_from.patch_base
        if not (old and product and product.meta):  # with no meta, the shop may be half way through a restore
            return None
        page.begin_record()
        new = self._made_from.patch_base = patch_base(product, page, site_checksum)
        if new.frame != old.frame:
            return None
        try:
            data = within_limit(_patched(self._record.data, product, page))
        except Exception:  # the whole read reports it
            return None
        checksum = self._record.checksum - old.price_and_stock + new.price_and_stock
        return Reading(self.id, ReadingState.PUBLIC, None, data, checksum, self._made_from.pack(), page.expires_at)


def _patched(data: bytes, product: PostRow, page: PostPage) -> bytes:
    fields: dict[str, Any] = _decode_fields(data)
    own, of_variations = price_and_stock(product, json.decode(fields["type"]), page)
    fields |= asdict(own)
    if of_variations:
        pairs = zip(_decode_variations(fields["variations"]), of_variations.values(), strict=True)
        fields["variations"] = [stored | asdict(theirs) for stored, theirs in pairs]
    return json.encode(fields)
