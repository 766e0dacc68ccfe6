"""Matches an import's rows to the shop's products, by their codes (GTIN, SKU and ID) and language.

A product holds the GTIN and SKU in its own fields. Its aliases are other codes that an import remembers for it.
"""

from collections.abc import Iterable
from typing import NamedTuple

from shopsync.core.display import quoted
from shopsync.core.gtins import has_right_check_digit
from shopsync.features.imports.faults import BadRowError
from shopsync.features.imports.map.contradictions import AmbiguousRowError, KnownCode, all_named_by, check_agreement
from shopsync.features.imports.map.index import ProductIndex
from shopsync.features.imports.map.layout import Identity, sku_code
from shopsync.settings.import_mapping import EVERY_FIELD
from shopsync.settings.imports import Import
from shopsync.writer.term import folded


class ProductMatch(NamedTuple):
    """The product that a row is about, and the code that matched it."""

    # This is 0 for a product that the shop lacks.
    post_id: int
    # This is `g`, `s` or `i`, followed by the GTIN, SKU or ID. It is empty for a match by an alias.
    key: str


class ProductMatcher:
    """Decides which product in the index a row is about, and rejects a row that could be about several."""

    def __init__(self, index: ProductIndex, settings: Import) -> None:
        self._index = index
        self._same_shop = settings.same_shop
        self._owns_gtin = not settings.claims.isdisjoint(("gtin", EVERY_FIELD))

    def match(self, row: Identity, language: str) -> ProductMatch:
        """Finds the row's product in one language. Raises BadRowError if several match, or if it is in the trash.

        It tries, in order: the row's first GTIN, its SKU, its other GTINs and the products' aliases, the row's ID, and
        a linked translation.
        """
        self._check_codes(row)
        index = self._index
        gtin, sku, holders = row.gtins[0] if row.gtins else "", row.sku, index.holders
        if gtin and (post_id := index.only_holder(holders, int(gtin), language)):
            return ProductMatch(post_id, f"g{int(gtin)}")
        if sku and (post_id := index.only_holder(holders, sku_code(sku), language)):
            return ProductMatch(post_id, f"s{sku_code(sku)}")
        others = {index.only_holder(holders, int(other), language): f"g{int(other)}" for other in row.gtins[1:]}
        # A till may give an old code to a new article, so a SKU that the product does not bear yields to a barcode.
        for code in list(map(int, row.gtins)) or row.codes:
            others.setdefault(index.only_holder(index.aliases, code, language), "")
        others.pop(0, None)
        if len(others) > 1:
            raise AmbiguousRowError.of_shared_code("its set of barcodes", others)
        if others:
            return ProductMatch(*others.popitem())
        for code in row.codes:
            for post_id in index.in_trash.all(code):
                # wp-admin can't restore a variation on its own, so one in the trash is as good as deleted.
                if index.language(post_id) == language and index.parent_of.get(post_id, 0) not in index.live:
                    raise BadRowError(f"its product, {post_id}, is in the trash: restore it, or delete it")
        if row.file_id and (post_id := self._match_by_id(row)):
            return ProductMatch(post_id, f"i{row.file_id}")
        post_id = self._linked_translation(row, language) if language else 0
        return ProductMatch(post_id, f"g{int(gtin)}" if gtin else f"s{sku_code(sku)}" if sku else f"i{row.file_id}")

    def _check_codes(self, row: Identity) -> None:
        """Rejects a row whose codes belong to different products, or whose GTIN differs from the matched product's."""
        index = self._index
        if not row.file_id and len(row.gtins) < 2:
            # Most rows end here: they have one code, or their SKU is unknown or on the product that has their GTIN.
            by_sku = index.holders.get(sku_code(row.sku)) if row.gtins and row.sku else None
            if not by_sku or by_sku == index.holders.get(int(row.gtins[0])):
                return
        barcodes = [
            self._known_code(f"GTIN {gtin}", holders) for gtin in row.gtins if (holders := index.with_code(int(gtin)))
        ]
        with_barcode = all_named_by(barcodes)
        others = [self._known_code("ID", [row.file_id])] if self._id_counts(row) else []
        if row.sku and (holders := index.holders.all(sku_code(row.sku))):
            # WooCommerce shows a variation that has no SKU under its product's.
            holders += [one for one in with_barcode | all_named_by(others) if index.parent_of.get(one) in holders]
            others.append(self._known_code(f"SKU {quoted(row.sku)}", holders))
        check_agreement([*others, *barcodes], index.language)

        is_new_barcode_taken = self._owns_gtin and not barcodes
        if is_new_barcode_taken or not (row.gtins and has_right_check_digit(row.gtins[0])):
            return
        for code in others:
            own_gtin = next(filter(None, map(index.gtin_of.get, code.post_ids)), None)
            if own_gtin and code.post_ids.isdisjoint(with_barcode):
                message = f"{code}, whose GTIN is {own_gtin}, not {row.gtins[0]}"
                raise AmbiguousRowError(", and ".join([message, *map(str, barcodes)]), code.post_ids | with_barcode)

    def _known_code(self, label: str, holders: list[int]) -> KnownCode:
        translations = [twin for post_id in holders for twin in self._index.linked(post_id)]
        return KnownCode(label, {*holders, *translations})

    def _id_counts(self, row: Identity) -> bool:
        """Tells whether the row's ID can be trusted to name a product of this shop."""
        if self._index.has_own_ids is False or row.file_id not in self._index.titles:
            return False
        with_code = self._holders_of(row)
        if self._index.has_own_ids:
            # A product that an earlier run created from this row has another ID than the row gives.
            return not any(self._came_from(post_id) == row.file_id for post_id in with_code - {row.file_id})
        return self._is_named_as(row.file_id, row) and not any(self._is_named_as(one, row) for one in with_code)

    def _holders_of(self, row: Identity) -> set[int]:
        """Returns the products that hold the row's first GTIN or its SKU."""
        return {post_id for code in row.codes for post_id in self._index.holders.all(code)}

    def _is_named_as(self, post_id: int, row: Identity) -> bool:
        return self._index.titles.get(post_id) == hash(folded(row.name))

    def _came_from(self, post_id: int) -> int:
        """Returns the ID that the product's row had in an earlier file, or 0."""
        return self._index.entries[post_id].file_id if post_id in self._index.entries else 0

    def learn_whose_ids(self, rows: Iterable[Identity]) -> None:
        """Decides from some rows whether the file's IDs are this shop's, unless `same_shop` is set.

        The IDs are this shop's if most of the products that these rows match by GTIN or SKU have their row's ID.
        """
        if self._index.has_own_ids is not None:
            return
        agree = differ = 0
        for row in rows:
            with_code = self._holders_of(row)
            if row.file_id in with_code or (not with_code and self._is_named_as(row.file_id, row)):
                agree += 1
            elif row.file_id and with_code:
                differ += 1
        if agree > differ:
            self._index.has_own_ids = True
        elif differ > agree:
            self._index.has_foreign_ids = True

    def _linked_translation(self, row: Identity, language: str) -> int:
        """Returns the product in `language` that is a translation of a product with the row's codes, or 0.

        With Polylang alone, products can't share a SKU, so staff leave a translation's SKU blank or alter it.
        """
        found, of_site = self.translations(row), self._index.language_links.values()
        for other, twins in found.items():
            # If two products seem to share another language, one of them may really be in this one.
            if len(twins) > 1:
                raise AmbiguousRowError.of_shared_code("it is not created, as in another language its code", twins)
            if language not in found and of_site and other not in of_site:
                raise BadRowError(f"its product {twins[0]} is in {quoted(other)}, which is no language of the site")
        return found[language][0] if language in found else 0

    def translations(self, row: Identity) -> dict[str, list[int]]:
        """Returns, by language, the products that have the row's codes, and their linked translations.

        If the codes give different products, the first GTIN wins over the SKU, and the SKU over other GTINs. Aliases
        are used only if no product holds any of the codes.
        """
        index = self._index
        found: dict[str, list[int]] = {}
        codes = [*row.codes, *map(int, row.gtins[1:])]
        for holders in (index.holders, index.aliases):
            if holders is index.aliases and found:
                break
            for code in codes:
                with_code: dict[str, list[int]] = {}
                for post_id in sorted(set(holders.all(code))):
                    with_code.setdefault(index.language(post_id), []).append(post_id)
                if all(found.get(language, ids) == ids for language, ids in with_code.items()):
                    found |= with_code
        for ids in list(found.values()):
            for post_id in index.linked(ids[0]):
                found.setdefault(index.language(post_id), [post_id])
        return found

    def _match_by_id(self, row: Identity) -> int:
        """Returns the product that the ID in a WooCommerce export refers to, or 0.

        The ID may be another shop's. So it is used only if an earlier import recorded it on a product, if the product
        with that ID has the row's name, or if `same_shop` is true.
        """
        index = self._index
        has_code, same_shop = bool(row.gtins or row.sku), self._same_shop
        if not has_code and row.file_id in index.by_file_id:
            return index.by_file_id[row.file_id]
        came_from = self._came_from(row.file_id)
        if same_shop is False or row.file_id not in index.titles or came_from not in (0, row.file_id):
            return 0
        if self._is_named_as(row.file_id, row):
            return row.file_id
        if same_shop and has_code and (row.file_id in index.has_sku or row.file_id in index.gtin_of):
            message = f"its ID belongs to product {row.file_id}, which has another name and other codes"
            raise AmbiguousRowError(message, [row.file_id])
        if same_shop:
            return row.file_id
        if has_code:
            return 0
        raise BadRowError(f"it has only an ID, and product {row.file_id} has another name: set same_shop")
