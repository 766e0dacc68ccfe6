"""Compares what an import would do, or has done, with what the dry run of its file showed.

A surprise is a change that the dry run did not show, as when staff have edited a product since. What sales do to the
stock is no surprise, or a busy shop could never apply a file.
"""

from collections.abc import AsyncIterator, Iterable, Iterator
from dataclasses import dataclass, field

from pyroaring import BitMap, BitMap64

from shopsync.core.display import quoted
from shopsync.runs.run import MAX_LISTED_DIFFERENCES, Difference
from shopsync.store.store import Store
from shopsync.wordpress.quantities import read_quantity
from shopsync.writer.journal import TERM, Revision, entries_of
from shopsync.writer.target import Target

_NAMED_PRODUCTS = 5
_STOCK, _STOCK_STATUS, _VISIBILITY = "_stock", "_stock_status", "product_visibility"
# These follow from other fields, which are compared.
_DERIVED_FIELDS = ("_price", "post_modified", "post_modified_gmt")
# A dry run downloads no image and creates no product to link to, so it only warns that it has left these out.
_LATE_FIELDS = ("_thumbnail_id", "_product_image_gallery", "_upsell_ids", "_crosssell_ids", "_children")
# Customers cause these terms of `product_visibility`, by buying and by rating.
_TERMS_BY_CUSTOMERS = ("outofstock", "rated-")


@dataclass
class Surprises:
    """The changes that a dry run did not show: the first hundred of them, and how many posts and terms they are to."""

    first: list[Difference] = field(default_factory=list)
    count: int = 0

    def add(self, of_one_post: list[Difference]) -> None:
        self.count += bool(of_one_post)
        self.first += [one.abridged() for one in of_one_post[: MAX_LISTED_DIFFERENCES - len(self.first)]]

    @property
    def names(self) -> str:
        """Names what they are to, such as '"Rice", "Tea" and 3 more'."""
        titles = list(dict.fromkeys(one.title for one in self.first))[:_NAMED_PRODUCTS]
        others = f" and {self.count - len(titles):,} more" if self.count > len(titles) else ""
        return ", ".join(map(quoted, titles)) + others


@dataclass
class Comparison:
    """Compares a run's journal with that of the dry run `preview_id`."""

    store: Store
    shop: Target
    preview_id: int
    # These posts are in orders that the import takes off its file's stock figures.
    ordered_ids: Iterable[int]

    async def surprises_of(self, run_id: int, *, is_written: bool) -> Surprises:
        """Returns the surprises among a run's written changes, or else among those of its own dry run."""
        shown = BitMap()
        async for revision in self._revisions(self.preview_id, is_written=False):
            shown.update(fingerprint for fingerprint, _ in _compared(revision, is_written=is_written))
        restocked = await self._restocked_families(run_id, is_written=is_written)
        created = await self._created_families(run_id) if is_written else BitMap64()
        ordered, surprises = BitMap64(self.ordered_ids), Surprises()
        async for revision in self._revisions(run_id, is_written=is_written):
            if is_written and revision.id in created:
                continue
            unshown = [one for key, one in _compared(revision, is_written=is_written) if key not in shown]
            surprises.add([one for one in unshown if not _follows_from_sales(one, ordered, restocked)])
        return surprises

    async def _revisions(self, run_id: int, *, is_written: bool) -> AsyncIterator[Revision]:
        async for entry in entries_of(self.store, run_id):
            if entry.is_written == is_written:
                for revision in entry.revisions:
                    # A real run also makes the images and terms that a dry run only names.
                    if not (is_written and revision.type in (TERM, "attachment")):
                        yield revision

    async def _created_families(self, run_id: int) -> BitMap64:
        """Returns the posts that a run has created, and the products that it has given variations.

        A dry run lists only part of what happens to those, since it can't build on what it has not created.
        """
        created = BitMap64(
            [one.id async for one in self._revisions(run_id, is_written=True) if one.is_new and one.id > 0]
        )
        return created | BitMap64((await self._products_of(created)).values())

    async def _products_of(self, ids: BitMap64) -> dict[int, int]:
        """Returns the product of each variation among these posts."""
        query = "SELECT ID, post_parent FROM {posts} WHERE post_type = 'product_variation' AND ID IN"
        async with self.shop.reading() as sql:
            return dict(await sql.rows_among(query, ids))

    async def _restocked_families(self, run_id: int, *, is_written: bool) -> BitMap64:
        """Returns the posts whose stock status the run changes along with a quantity in the same product."""
        with_quantity, with_status = BitMap64(), BitMap64()
        async for revision in self._revisions(run_id, is_written=is_written):
            for edit in revision.edits:
                if edit.name in (_STOCK, _STOCK_STATUS) and not revision.is_new:
                    (with_quantity if edit.name == _STOCK else with_status).add(revision.id)
        if not with_status - with_quantity:
            return with_status
        parents = await self._products_of(with_quantity | with_status)
        products = BitMap64(parents.get(post_id, post_id) for post_id in with_quantity)
        return BitMap64(post_id for post_id in with_status if parents.get(post_id, post_id) in products)


def _compared(revision: Revision, *, is_written: bool) -> Iterator[tuple[int, Difference]]:
    """Yields each change of a revision with a 32-bit fingerprint, which is the same for the same change.

    To compare with written changes, new values are left out: they may hold IDs that a dry run only makes up.
    """
    # The ID of a post that a dry run would create is made up too.
    post = (revision.type, revision.title if revision.is_new else revision.id)
    for one in revision.differences():
        before, after = one.before, one.after
        if one.field == _VISIBILITY:
            before, after = _without_terms_by_customers(before), _without_terms_by_customers(after)
            if before == after:
                continue
        elif one.field == _STOCK and not revision.is_new:
            before = after = None
        if one.field not in _DERIVED_FIELDS and not (is_written and one.field in _LATE_FIELDS):
            yield hash((post, one.field, before, None if is_written else after)) % 2**32, one


def _without_terms_by_customers(names: str | int | None) -> str:
    return ", ".join(name for name in str(names or "").split(", ") if not name.startswith(_TERMS_BY_CUSTOMERS))


def _follows_from_sales(change: Difference, ordered: BitMap64, restocked: BitMap64) -> bool:
    """Whether sales since the dry run can explain a change that it did not show.

    Say that the shop had 10, and the file says 10. If the shop has 8 now, it may have sold 2. If it has 50, staff have
    entered that, and the file would take it away.
    """
    if not change.id:
        return False
    if change.field == _STOCK:
        return change.id in ordered or _quantity(change.before) <= _quantity(change.after)
    return change.field == _STOCK_STATUS and change.id in restocked


def _quantity(stored: str | int | None) -> float:
    return float(read_quantity(stored) or 0)
