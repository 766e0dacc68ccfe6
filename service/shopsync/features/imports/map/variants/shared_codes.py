"""Keeps apart the variants of different products that have one SKU or GTIN, which some shop systems allow.

A code stays with the group whose product has it in the shop, or else goes to the first group in the file. In any other
group the SKU gets the group's ID after it, and the GTIN is left out.
"""

from collections.abc import Iterable, Sequence

from shopsync.core.packed import PackedMap
from shopsync.features.imports.map.layout import Code, Identity, sku_code
from shopsync.features.imports.map.variants.rows import GroupRow, made_sku
from shopsync.features.imports.map.variants.shop import ShopLookup
from shopsync.features.imports.map.variants.sorting import RecordGroups


class SharedCodes:
    """Knows which codes the groups of one file have taken."""

    def __init__(self, shop: ShopLookup, file: RecordGroups) -> None:
        self._shop, self._file = shop, file
        self._taken = PackedMap[Code, bool](bool)

    def separate_gtins(self, group: str, rows: Sequence[GroupRow]) -> None:
        """Leaves out those of a group's GTINs that are another group's, and notes the rest as taken."""
        for row in rows:
            if row.identity.gtins and self._is_anothers(Identity(row.identity.gtins[:1], ""), group):
                row.identity = Identity([], row.identity.sku)
        self._take(Identity(row.identity.gtins, "") for row in rows)

    def separate_skus(self, group: str, rows: Sequence[GroupRow]) -> None:
        """Changes those of a group's SKUs that are another group's, and notes them all as taken.

        Variants that share a SKU must have their options in it by now, since the shop knows them only in that form.
        """
        for row in rows:
            if (sku := row.identity.sku) and self._is_anothers(Identity([], sku), group):
                row.identity = Identity(row.identity.gtins, made_sku(f"{sku}-{group}"))
        self._take(Identity([], row.identity.sku) for row in rows)

    def _take(self, identities: Iterable[Identity]) -> None:
        for code in {code for identity in identities for code in identity.codes}:
            self._taken.add(code, True)

    def _is_anothers(self, of_one_code: Identity, group: str) -> bool:
        owner = self._shop.group_of(of_one_code)
        if owner and sku_code(owner) == sku_code(group):
            return False
        if of_one_code.codes[0] in self._taken:
            return True
        # If the owner has left the file and this group has no product yet, the group has only got a new ID.
        return bool(owner) and (self._file.has_group(owner) or any(self._shop.candidates(group, (), self._file)))
