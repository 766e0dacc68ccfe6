"""Flags the products that can't work on a mirror as they are, such as a download that has no files.

The flag is a meta row with the cause, and the writer keeps every post that has that row out of stock.
"""

from collections.abc import Collection, Iterable

from shopsync.features.mirrors.registry import RegisteredTypes
from shopsync.wordpress import php
from shopsync.wordpress.products import YES
from shopsync.wordpress.records import Product
from shopsync.writer.batch import Batch
from shopsync.writer.mirrored_stock import UNSELLABLE
from shopsync.writer.posts import SitePost

# These are the causes that a flag can hold. The last is followed by a space and the product type.
NO_FILES, NO_MEMBERS, NO_ADDRESS, UNKNOWN_TYPE = "files", "members", "address", "type"
FILES_KEY = "_downloadable_files"


class Unsellable:
    """Sets and clears the unsellable flag on one collection's products as they are written."""

    def __init__(self, registry: RegisteredTypes, source_meta_key: str) -> None:
        self._registry = registry
        self._source_meta_key = source_meta_key
        self._lacking_types: set[str] = set()

    async def look_up_types(self, records: Iterable[object]) -> None:
        """Finds out which of these records' product types the mirror lacks.

        Call it before the records are written, since it may call the site, which must not be locked meanwhile.
        """
        kinds = {record.type for record in records if isinstance(record, Product)}
        lacking = await self._registry.lacking_product_types(kinds, self._source_meta_key)
        self._lacking_types = (self._lacking_types - kinds) | lacking

    async def note_causes(self, batch: Batch, products: Collection[SitePost]) -> None:
        """Sets or clears the flag on these products and their variations. Call it after their changes are applied."""
        await batch.posts.load([id_ for one in products if one.product_type == "grouped" for id_ in _member_ids(one)])
        for product in products:
            cause = self._cause(batch, product)
            product.put(UNSELLABLE, cause)
            for variation in product.variations:
                if variation.is_named and variation.status == "publish":
                    variation.put(UNSELLABLE, cause or _lack_of_files(variation))

    def _cause(self, batch: Batch, product: SitePost) -> str | None:
        kind = product.product_type
        if kind in self._lacking_types:
            return f"{UNKNOWN_TYPE} {kind}"
        if kind == "grouped":
            members = filter(None, map(batch.posts.by_id.get, _member_ids(product)))
            return None if any(member.status == "publish" for member in members) else NO_MEMBERS
        if kind == "external":
            return None if product.meta.get("_product_url") else NO_ADDRESS
        return None if "variable" in kind else _lack_of_files(product)


def has_files(stored: str | None) -> bool:
    """Returns whether a product's stored list of downloads has an enabled file.

    WooCommerce disables a file that is outside its approved folders.
    """
    files = map(php.as_array, php.stored_array(stored).values())
    return any(file.get("file") and file.get("enabled", True) for file in files)


def _member_ids(group: SitePost) -> list[int]:
    return php.stored_ids(group.meta.get("_children"))


def _lack_of_files(post: SitePost) -> str | None:
    return NO_FILES if post.meta.get("_downloadable") in YES and not has_files(post.meta.get(FILES_KEY)) else None
