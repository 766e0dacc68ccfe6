"""Keeps apart the variants of different products that have one SKU or GTIN, which some shop systems allow.

A code stays with the group whose product has it in the shop, or else goes to the first group in the file. In any other
group the SKU gets the group's ID after it, and the GTIN is left out.
"""

from collections.abc import Sequence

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

    def make_own(self, group: str, rows: Sequence[GroupRow]) -> None:
        """Changes those of a group's codes that are another group's, and notes the rest as taken."""
        for row in rows:
            if not row.identity.codes or self._shop.group_of(row.identity) == group:
                continue  # Most rows of a later file end here.
            gtins, sku = row.identity.gtins, row.identity.sku
            if gtins and self._is_anothers(Identity(gtins[:1], ""), group):
                gtins = []
            if sku and self._is_anothers(Identity([], sku), group):
                sku = made_sku(f"{sku}-{group}")
            row.identity = Identity(gtins, sku)
        for code in {code for row in rows for code in row.identity.codes}:
            self._taken.add(code, True)

    def _is_anothers(self, of_one_code: Identity, group: str) -> bool:
        if of_one_code.codes[0] in self._taken:
            return True
        owner = self._shop.group_of(of_one_code)
        if not owner or sku_code(owner) == sku_code(group):
            return False
        # If the owner has left the file and this group has no product yet, the group has only got a new ID.
        return self._file.has_group(owner) or any(self._shop.candidates(group, (), self._file))
