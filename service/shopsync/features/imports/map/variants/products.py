"""Decides what product each group of a file's rows becomes, given what the shop has.

A group with one variant is a simple product, and one with more is variable. A variant that the shop has in another
product, or as a product of its own, stays where it is.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing

from shopsync.features.imports.faults import BadRowError
from shopsync.features.imports.map.configured import RowMapper
from shopsync.features.imports.map.layout import Fields, Identity
from shopsync.features.imports.map.variants.group import Group
from shopsync.features.imports.map.variants.records import RecordMaker
from shopsync.features.imports.map.variants.rows import GroupReader, GroupRow, made_sku
from shopsync.features.imports.map.variants.shared_codes import SharedCodes
from shopsync.features.imports.map.variants.shop import ShopLookup, ShopProduct
from shopsync.features.imports.map.variants.sorting import RecordGroups
from shopsync.features.imports.read.records import FileRecord
from shopsync.settings.imports import Import
from shopsync.settings.variants import Variants

# This ends a variable product's SKU if something else has the group's ID as its SKU.
_SUFFIX = "-group"
_MADE_VARIABLE = {"type": "variable", "gtin": "", "regular_price": "", "sale_price": "", "manage_stock": False}

# These are the posts that a group's variants match.
_Posts = dict[GroupRow, ShopProduct]


class GroupProducts:
    """Turns the records of one file into one for each product and variation, which `GroupedMapper` reads."""

    def __init__(self, mapper: RowMapper, one: Import, settings: Variants, shop: ShopLookup) -> None:
        self._import, self._settings, self._shop = one, settings, shop
        self._reader = GroupReader(mapper, one, settings)
        self._note = mapper.notation.note
        self._make = RecordMaker(self._reader, one, settings)
        self._needs_price = "regular_price" in one.all_fields
        self._lists_all_variants = settings.complete and one.has_whole_files

    def records(self, records: Iterable[FileRecord]) -> Iterator[FileRecord]:
        with closing(RecordGroups()) as self._file:
            self._reader.sort(records, self._file)
            codes = SharedCodes(self._shop, self._file)
            for group_id, found in self._file:
                rows = self._reader.rows_of(found)
                may_share_codes = bool(group_id) and self._settings.shared_codes
                if may_share_codes:  # This comes first, since a variant that is left with no code is given a SKU.
                    codes.separate_gtins(group_id, [row for row in rows if row.is_admitted])
                group = Group(group_id, rows, self._reader, self._settings)
                if may_share_codes:
                    codes.separate_skus(group_id, group.variants)
                yield from self._records_of(group)

    def _records_of(self, group: Group) -> Iterator[FileRecord]:
        yield from map(self._make.ignored, group.ignored)
        if not (group.variants or group.own_row):
            return
        for row in group.additions:
            if faults := self._reader.fields(row).faults:
                yield self._make.rejected(row, next(iter(faults.values())))
        posts = self._match(group.variants)
        product = self._product_of(group, posts) if group.id else None
        apart = [row for row in group.variants if not group.id or _is_elsewhere(posts.get(row), product)]
        is_alone = len(group.variants) == 1 and not group.own_row
        for row in apart:
            if row in posts and posts[row].is_variation:
                yield self._make.variation_elsewhere(row)
            else:
                if group.id and not is_alone:
                    self._note("variants that the shop has as products of their own have not become variations")
                yield self._make.simple(row, "", group.sources if is_alone else [row], {})
        variants = [row for row in group.variants if row not in apart]
        if len(variants) == 1 and self._is_simple(group, variants[0], product, posts):
            yield self._simple(group, variants[0], product, posts)
        elif variants or group.own_row:
            yield from self._variable(group, variants, product, posts)

    def _match(self, variants: Sequence[GroupRow]) -> _Posts:
        posts = {}
        for row in variants:
            try:
                if not row.fault and (post := self._shop.matching(row.identity)):
                    posts[row] = post
            except BadRowError as error:
                row.fault = str(error)
        return posts

    def _product_of(self, group: Group, posts: _Posts) -> ShopProduct | None:
        """Finds the shop's product that a group stands for. One with no variations must be the import's own."""
        if group.own_row and (product := self._shop.with_sku(group.id)):
            return product
        for product in self._shop.candidates(group.id, list(posts.values()), self._file):
            if product.has_variations:
                return product
            # A product that no variant matches may be a variant that this file does not mention.
            is_known = product in posts.values() or product == self._shop.with_sku(group.id)
            if self._import.creates and (is_known or self._lists_all_variants):
                return product
        return None

    def _is_simple(self, group: Group, variant: GroupRow, product: ShopProduct | None, posts: _Posts) -> bool:
        """Whether a group with one variant is a simple product. One that is variable stays so while it has options."""
        if group.own_row:
            return False
        if not (product and product.has_variations):
            return True
        post = posts.get(variant)
        may_lose_variations = self._lists_all_variants and self._import.creates and product.group is not None
        if variant.fault or not may_lose_variations:
            return post == product  # Then the row is about the product itself, not a variation.
        return post in (None, product) and not self._reader.fields(variant).attributes

    def _simple(self, group: Group, variant: GroupRow, product: ShopProduct | None, posts: _Posts) -> FileRecord:
        fields, changes = self._reader.fields(variant), Fields()
        if not fields.code:
            variant.identity = Identity([], group.id)
        if product and not variant.fault:
            sku, gtins = variant.identity.sku or group.id, variant.identity.gtins
            if variant not in posts:
                variant.identity = Identity(gtins, sku)
                changes = {"sku": sku, "gtin": "".join(gtins[:1])}
            if product.has_variations and self._lists_all_variants and product.group is not None:
                changes["type"] = "simple"
                self._shop.made_simple.update(self._shop.translations(product))
            self._shop.take(product, changes.get("sku", ""))
        return self._make.simple(variant, group.id, group.sources, changes)

    def _variable(
        self, group: Group, variants: Sequence[GroupRow], product: ShopProduct | None, posts: _Posts
    ) -> Iterator[FileRecord]:
        is_variable_already = bool(product and product.has_variations)
        if not (is_variable_already or group.own_row or any(map(self._can_be_sold, variants))):
            for row in variants:  # An empty product would be left in the shop.
                fault = row.fault or next(iter(self._reader.fields(row).faults.values()), "")
                yield self._make.rejected(row, fault or "it is new, and has no sensible price")
            return
        sku = group.id if group.own_row else self._free_sku(group.id, product)
        changes = Fields()
        if product:
            # The variant that was the simple product gets its codes back as a variation.
            given_up = [code for row in variants if posts.get(row) == product for code in row.identity.codes]
            self._shop.take(product, sku, given_up)
            if not is_variable_already and product.group is not None:
                changes = _MADE_VARIABLE | {"sku": sku}
            if self._lists_all_variants and group.is_whole:
                self._shop.listed_whole.update(self._shop.translations(product))
        yield from self._make.family(group, sku, variants, changes)

    def _can_be_sold(self, row: GroupRow) -> bool:
        if not self._import.creates:
            return True  # Its row is ignored, and needs no price.
        fields = self._reader.fields(row)
        has_price = float(fields.values.get("regular_price") or 0) > 0
        return not (row.fault or fields.faults) and (has_price or not self._needs_price)

    def _free_sku(self, group_id: str, product: ShopProduct | None) -> str:
        """Returns the SKU of a group's variable product: the group's ID, unless something else has that."""
        suffixed = made_sku(group_id + _SUFFIX)
        if self._file.has_sku(group_id) or self._shop.with_sku(group_id) not in (None, product):
            return suffixed
        return suffixed if product and self._shop.with_sku(suffixed) == product else group_id


def _is_elsewhere(post: ShopProduct | None, product: ShopProduct | None) -> bool:
    """Whether the shop has a variant, but neither as its group's product nor as a variation of that."""
    return post is not None and (product is None or post.product_id != product.id)
