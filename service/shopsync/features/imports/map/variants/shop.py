"""Finds the product of the shop that a group of rows stands for. Its SKU, and even its type, may have changed."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from pyroaring import BitMap64

from shopsync.features.imports.faults import BadRowError
from shopsync.features.imports.map.index import ProductIndex
from shopsync.features.imports.map.layout import Code, FindProduct, Identity, sku_code
from shopsync.features.imports.map.variants.sorting import RecordGroups
from shopsync.features.imports.share.skus import SupplierSkus


class ShopProduct(NamedTuple):
    """A product or variation of the shop."""

    id: int
    # For a variation, this is its product's ID. For a product, it is its own.
    product_id: int
    has_variations: bool
    # This is None unless the import made the product. Then it is the group that it stands for, or a blank.
    group: str | None

    @property
    def is_variation(self) -> bool:
        return self.id != self.product_id


class ShopLookup:
    """What the grouping of variants asks about the shop. This base class answers for a shop with no products."""

    def __init__(self) -> None:
        # The file lists all the variants of these products.
        self.listed_whole = BitMap64()
        # The file makes these variable products simple.
        self.made_simple = BitMap64()

    def id_of(self, identity: Identity) -> int:
        """Returns the ID of the post with these codes, or 0. Raises BadRowError if they can't be matched."""
        return 0

    def matching(self, identity: Identity) -> ShopProduct | None:
        return None

    def with_sku(self, sku: str) -> ShopProduct | None:
        with suppress(BadRowError):  # the row that has this SKU is rejected for it
            return self.matching(Identity([], sku))
        return None

    def group_of(self, identity: Identity) -> str:
        """Returns the group for which the import made the product that has these codes, or a blank."""
        return ""

    def candidates(self, group: str, posts: Sequence[ShopProduct], file: RecordGroups) -> Iterator[ShopProduct]:
        """Yields the products that a group may stand for, the likeliest first. `posts` are its variants'."""
        return iter(())

    def take(self, product: ShopProduct, sku: str, given_up: Iterable[Code] = ()) -> None:
        """Has the rest of the import find a product by `sku`, and no longer by the codes that it gives up."""

    def translations(self, product: ShopProduct) -> list[int]:
        """Returns the IDs of a product in all its languages."""
        return [product.id]


class IndexedShop(ShopLookup):
    """The shop as an import's index has it."""

    def __init__(self, index: ProductIndex, skus: SupplierSkus, find_product: FindProduct) -> None:
        super().__init__()
        self._index, self._skus, self._find_product = index, skus, find_product
        # A row of the file has been matched to each of these.
        self._taken = BitMap64()

    def _post(self, post_id: int) -> ShopProduct:
        index, entry = self._index, self._index.entries.get(post_id)
        return ShopProduct(post_id, index.product_of(post_id), post_id in index.parents, entry.group if entry else None)

    def id_of(self, identity: Identity) -> int:
        return self._find_product(identity)

    def matching(self, identity: Identity) -> ShopProduct | None:
        return self._post(post_id) if (post_id := self._find_product(identity)) else None

    def candidates(self, group: str, posts: Sequence[ShopProduct], file: RecordGroups) -> Iterator[ShopProduct]:
        return (product for product in self._candidates(group, posts, file) if product.id not in self._taken)

    def group_of(self, identity: Identity) -> str:
        with suppress(BadRowError):  # the row is rejected for that
            if post_id := self.id_of(identity):
                return self._post(self._index.product_of(post_id)).group or ""
        return ""

    def _candidates(self, group: str, posts: Sequence[ShopProduct], file: RecordGroups) -> Iterator[ShopProduct]:
        index = self._index
        for post_id in index.by_group.all(sku_code(group)):
            if index.language(post_id) == index.first_language:
                yield self._post(post_id)
        if (namesake := self.with_sku(group)) and namesake.has_variations:
            yield namesake
        # The group's ID may be new, or the shop may have had its variants from elsewhere.
        products = [self._post(one) for one in dict.fromkeys(post.product_id for post in posts)]
        for product in products:
            is_free = not (product.group and file.has_group(product.group))
            is_the_only_one = len(products) == 1 and product.group is not None
            if is_free and (product.has_variations or is_the_only_one):
                yield product

    def take(self, product: ShopProduct, sku: str, given_up: Iterable[Code] = ()) -> None:
        index, post_ids = self._index, self.translations(product)
        self._taken.update(post_ids)
        for code in given_up:
            for holders in (index.holders, index.aliases):
                others = [post_id for post_id in holders.all(code) if post_id not in post_ids]
                holders.discard(code)
                for post_id in others:
                    holders.add(code, post_id)
        # Once another supplier's product has the SKU, this supplier's form of it is another, and is needed too.
        for _ in range(2):
            if sku and not self.with_sku(sku):
                code = sku_code(self._skus.in_shop(Identity([], sku)).sku)
                for post_id in post_ids:
                    index.holders.add(code, post_id)
                    index.gtin_of.discard(post_id)

    def translations(self, product: ShopProduct) -> list[int]:
        return self._index.linked(product.id) or [product.id]

    def is_dropped_variant(self, post_id: int) -> bool:
        """Whether a post that the file lacks is a variation of a product that it lists with all its variants."""
        return self._index.product_of(post_id) in self.listed_whole

    def still_there(self, post_ids: BitMap64) -> BitMap64:
        """Leaves out the variations that go to the trash as their products are made simple."""
        if not self.made_simple:
            return post_ids
        return BitMap64(post_id for post_id in post_ids if self._index.product_of(post_id) not in self.made_simple)
