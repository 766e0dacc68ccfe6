"""Keeps the suppliers' SKUs apart, since each numbers its articles in its own way.

A SKU names one product in a shop. If the product that has a row's SKU is another supplier's article, the row's SKU gets
its import's name after it: `100` becomes `100-acme`. The row is then matched, and its product created, by that.
"""

from msgspec.structs import replace

from shopsync.features.imports.map.index import ProductIndex
from shopsync.features.imports.map.layout import Identity, sku_code
from shopsync.features.imports.map.rows import Row
from shopsync.settings import Settings


class SupplierSkus:
    """Translates one supplier's SKUs into the shop's. It leaves those of any other import as they are."""

    def __init__(self, settings: Settings, name: str, index: ProductIndex) -> None:
        self._index = index
        self._suffix = f"-{name}"
        ours = settings.imports[name]
        self._is_supplier = ours.supplier
        self._others = [other for other in settings.suppliers if other != name]
        # With these suppliers, the same SKU alone does not make two rows one product.
        self._apart = [other for other in self._others if ours.has_own_skus and settings.imports[other].has_own_skus]

    def in_shop(self, row: Identity) -> Identity:
        """Returns a row's codes with its SKU and its parent's as the shop has them, or is to have them."""
        if not self._is_supplier:
            return row
        sku = row.sku and self._sku_in_shop(row.sku, row.gtins)
        parent = row.parent and ("" if self._is_sold_singly(row) else self._sku_in_shop(row.parent, []))
        return row if (sku, parent) == (row.sku, row.parent) else row._replace(sku=sku, parent=parent)

    def as_written(self, row: Row) -> Row:
        """Returns a row with the SKUs to write. A new product's may have been taken since the file was read."""
        if not self._is_supplier:
            return row
        if not row.post_id:
            now = self.in_shop(row.identity)
            sku = row.sku if row.sku.endswith(self._suffix) else now.sku
            row = replace(row, sku=sku, parent=row.parent if row.parent.endswith(self._suffix) else now.parent)
        if not row.sku.endswith(self._suffix):
            return row
        # The import may also map the SKU as a field.
        owned, at_creation = (one | {"sku": row.sku} if "sku" in one else one for one in (row.owned, row.at_creation))
        return replace(row, owned=owned, at_creation=at_creation)

    def _sku_in_shop(self, sku: str, gtins: list[str]) -> str:
        index, code, marked = self._index, sku_code(sku), sku + self._suffix
        holder = index.holders.get(code)
        if holder and self._knows_by(holder, code):
            return sku
        if holder and self._is_another_article(holder, gtins):
            return marked
        # The product that first had the SKU may be gone.
        was_marked = any(post_id in index.entries for post_id in index.with_code(sku_code(marked)))
        return marked if was_marked else sku

    def _knows_by(self, post_id: int, code: str) -> bool:
        """Whether this supplier has listed the product that has a SKU, and under that SKU."""
        index = self._index
        return post_id in index.entries and (post_id not in index.has_alias or post_id in index.aliases.all(code))

    def _is_another_article(self, holder: int, gtins: list[str]) -> bool:
        """Whether the product that has a row's SKU is or was another supplier's, and is not what the row is about."""
        index = self._index
        # What a removed supplier has brought is archived by now, or this one lists it under another SKU.
        was_anothers = holder in index.archived or holder in index.entries
        if not (was_anothers or self._is_listed(holder, self._others)):
            return False
        by_gtin = {post_id for gtin in gtins for post_id in index.with_code(int(gtin))}
        if holder in by_gtin:
            return False
        if by_gtin or (gtins and holder in index.gtin_of):
            return True
        return self._is_listed(holder, self._apart)

    def _is_sold_singly(self, row: Identity) -> bool:
        """Whether a variation's row is about what another supplier has brought as a product of its own."""
        holder = self._index.holders.get(int(row.gtins[0])) if row.gtins else None
        return bool(holder and holder not in self._index.variations and self._is_listed(holder, self._others))

    def _is_listed(self, post_id: int, suppliers: list[str]) -> bool:
        return any(post_id in self._index.listed_by[name] for name in suppliers)

    def note_parent(self, reference: str, variation_id: int) -> None:
        """Has a parent that the shop lacks stand for the product under which one of its variations was found."""
        index, code = self._index, sku_code(reference)
        if self._is_supplier and variation_id in index.variations and not index.with_code(code):
            index.aliases.add(code, index.product_of(variation_id))
