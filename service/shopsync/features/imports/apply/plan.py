"""Applies a batch of rows to the shop's posts in memory.

The writer may plan the same batch again, so nothing here is final until the writer commits.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from pyroaring import BitMap64

from shopsync.core.display import quoted
from shopsync.core.errors import UnreadableError
from shopsync.features.imports.apply.archive import CATEGORIES, Archive, archive_keys
from shopsync.features.imports.apply.attribute_labels import taxonomy_called
from shopsync.features.imports.apply.awaited import still_awaited, without_staff_choices
from shopsync.features.imports.apply.codes import resolve_codes
from shopsync.features.imports.apply.inheritance import Ledgers
from shopsync.features.imports.apply.languages import LanguageLinker
from shopsync.features.imports.apply.ledger import OTHER_GTINS, Ledger
from shopsync.features.imports.apply.promotions import Promotions, tag_of
from shopsync.features.imports.apply.row_changes import PlannedRow, RowConverter, keep_price_override
from shopsync.features.imports.apply.stock import has_broken_stock
from shopsync.features.imports.apply.taxes import TaxClasses
from shopsync.features.imports.apply.term_names import AmbiguousCellError, TermMatcher
from shopsync.features.imports.apply.texts import TextGuard
from shopsync.features.imports.apply.unpriced import PriceWait
from shopsync.features.imports.apply.web_sales import WebSales
from shopsync.features.imports.faults import BadRowError
from shopsync.features.imports.map.index import GTIN_KEY
from shopsync.features.imports.map.layout import PROMOTION
from shopsync.features.imports.map.rows import Row
from shopsync.features.imports.map.survey import FileSurvey
from shopsync.features.imports.share.sharing import Sharing
from shopsync.settings import Settings
from shopsync.settings.fields import SHIPPING_CLASS
from shopsync.writer.applying import apply_to
from shopsync.writer.aspects import EVERY_ASPECT, PRICE, STOCK, declare
from shopsync.writer.batch import Batch
from shopsync.writer.changes import WITHDRAWN, PostChange
from shopsync.writer.conventions import as_meta, from_meta, ledger_key
from shopsync.writer.posts import PRODUCT, VARIATION, SitePost
from shopsync.writer.ties import forget_original, is_copy
from shopsync.writer.values import new_post

_PRICE_AND_STOCK = frozenset((*PRICE.fields, *STOCK.fields, PROMOTION))


class RowOutcome(NamedTuple):
    """What became of one row: the post that it was applied to, or the fault for which it was rejected."""

    post: SitePost | None = None
    fault: str = ""
    # This is "archived" or "restored" if the post moved into or out of the archive.
    movement: str | None = None
    warnings: Sequence[str] = ()
    # These are the batch, and in it the post's product followed by all its variations.
    batch: Batch | None = None
    family: Sequence[SitePost] = ()
    has_open_orders: bool = False


def is_price_or_stock(field: str) -> bool:
    """Whether a field of a row is a price, the stock, or a meta key that WooCommerce has no rule for."""
    return field in _PRICE_AND_STOCK or field.startswith("meta:")


class RowPlan:
    """The callable that applies one file's rows to posts in memory. The writer calls it once for each batch."""

    def __init__(
        self,
        settings: Settings,
        name: str,
        survey: FileSurvey,
        taxes: TaxClasses,
        sales: WebSales,
        inherited: Ledgers,
        sharing: Sharing,
    ) -> None:
        self.sharing = sharing
        self._inherited = inherited
        self._name = name
        self._imports = settings.imports
        self._settings = settings.imports[name]
        self._conventions = settings.conventions
        self._index = survey.index
        self._survey = survey
        self._taxes = taxes
        self._texts = TextGuard(self._settings)
        self._maps_price = "regular_price" in self._settings.all_fields and not self._settings.price
        # A product has only one shipping class.
        self._replaced = {SHIPPING_CLASS, *self._settings.replaced_fields}
        self._ledger_key = ledger_key(name)
        self.sales = sales
        self._price_wait = PriceWait(settings, self._settings)
        # In an audit, all of WooCommerce's rules are checked, even for a row that has only a price.
        self.is_audit = False
        # In a recheck, a row is left out if its post or that post's product was saved at this ISO time or later.
        self.spares_saves_from = ""
        # Each row's outcome by its number, as of the last time that it was planned.
        self.outcomes: dict[int, RowOutcome] = {}
        # The rows in which every name had one meaning when they were planned. Through REST they are planned again
        # once the batch's attributes and terms are made, and those may include namesakes.
        self._clear_rows = BitMap64()

    async def __call__(self, batch: Batch, rows: Sequence[Row]) -> list[SitePost | None]:
        """Applies the rows to their posts, and returns each row's post, or None for one that has a fault."""
        batch.details_new_posts = True
        planned_rows = await self._find_posts(batch, await self._not_spared(batch, rows))
        if self.sharing.is_supplier or any("stock_quantity" in planned.fields for planned in planned_rows):
            await self.sales.refresh(batch)
        archive = Archive(batch, self._conventions, self._imports)
        await archive.take_out([planned.post for planned in planned_rows])
        await self.sharing.settle_fields(batch, planned_rows, self.sales)

        promotions = Promotions(batch, self._settings.promotion) if self._settings.promotion else None
        first_language = self._index.first_language
        terms = TermMatcher(batch, self._settings, has_languages=bool(first_language))
        await terms.load(planned.fields for planned in planned_rows)
        converter = RowConverter(batch, self._conventions, self.sales, self._ledger_key, terms)
        for planned in planned_rows.copy():
            if not self._settings.match:
                planned.fields = archive.without_archive_values(planned.post, self._name, planned.fields)
            try:
                planned.tag_before = tag_of(batch, planned.post) if promotions else None
                planned.fields = self._texts.made_inert(planned.post, planned.row, planned.fields)
                terms.takes_oldest = planned.row.number in self._clear_rows
                converter.convert(planned)
                if not planned.is_ambiguous:
                    self._clear_rows.add(planned.row.number)
            except UnreadableError as error:
                if isinstance(error, AmbiguousCellError) and planned.post.parent:
                    # It is a new variation. Refusing it would reject the rows of its siblings too.
                    planned_rows.remove(planned)
                    batch.new_posts.remove(planned.post)
                    planned.post.parent.variations.remove(planned.post)
                    self.outcomes[planned.row.number] = RowOutcome(fault=str(error))
                else:
                    batch.refuse(planned.post, str(error))
            planned.terms_before = planned.post.terms.copy() if planned.change.terms else None
        await resolve_codes(batch, self._settings, planned_rows)
        parent_changes = converter.attributes.parent_changes()
        linker = LanguageLinker(batch, self._settings, first_language) if first_language else None
        if linker:
            await linker.label_terms(planned_rows, parent_changes)
        await apply_to(batch, [*parent_changes, *((planned.post, planned.change) for planned in planned_rows)])
        if linker:
            await linker.label_posts(planned_rows)
        await self.sharing.apply_margins(batch, planned_rows, converter)
        if promotions:
            await promotions.prepare_badges(planned_rows)

        for planned in planned_rows:
            self._finish_row(batch, planned, promotions, archive)
        self.sharing.settle_archive(planned_rows, archive)
        await archive.put_back()
        self.sharing.mark_doubted_drops(planned_rows)
        families = {head: (head, *head.variations) for head in {planned.post.head for planned in planned_rows}}
        for planned in planned_rows:
            post, movement = planned.post, archive.movement_of(planned.post)
            self.outcomes[planned.row.number] = RowOutcome(
                post, "", movement, planned.warnings, batch, families[post.head], self.sales.has_orders(post)
            )
        return [self.outcomes[row.number].post for row in rows]

    async def _not_spared(self, batch: Batch, rows: Sequence[Row]) -> Sequence[Row]:
        """Returns the rows to apply. It asks anew for each batch, since staff may save a product during the run."""
        if not self.spares_saves_from:
            return rows
        families = {row.number: {row.post_id, self._index.product_of(row.post_id)} for row in rows}
        query = "SELECT ID FROM {posts} WHERE post_modified_gmt < ? AND ID IN"
        found = await batch.sql.rows_among(query, set().union(*families.values()), self.spares_saves_from)
        unsaved = {post_id for (post_id,) in found}
        self.outcomes |= {row.number: RowOutcome() for row in rows}
        return [row for row in rows if families[row.number] <= unsaved]

    async def _find_posts(self, batch: Batch, rows: Sequence[Row]) -> list[PlannedRow]:
        """Loads or creates each row's post. A row for which that fails is left out, and gets a fault in `outcomes`."""
        if not all(row.post_id for row in rows):
            await self._index.catch_up(batch.sql)
        found: list[tuple[Row, int, int]] = []
        for row in map(self._survey.skus.as_written, rows):
            try:
                # Another import, or this one before a crash, may have created it since the file was read.
                post_id = row.post_id or self._survey.matcher.match(row.identity, row.language).post_id
                parent_id = self._index.referred_to(row.parent, row.language) if row.parent and not post_id else 0
                found.append((self.sharing.with_source_prices(row), post_id, parent_id))
            except BadRowError as error:
                self.outcomes[row.number] = RowOutcome(fault=str(error))
        self._load_no_more_than_needed(batch, rows)
        await batch.posts.load([post_id or parent_id for _, post_id, parent_id in found if post_id or parent_id])
        posts = ((row, batch.posts.by_id.get(post_id)) for row, post_id, _ in found)
        await batch.posts.widen([post for row, post in posts if post and _needs_whole_post(row, post)])
        planned_rows = []
        for row, post_id, parent_id in found:
            try:
                planned_rows.append(
                    self._plan_update(batch, row, post_id) if post_id else self._plan_creation(batch, row, parent_id)
                )
            except BadRowError as error:
                self.outcomes[row.number] = RowOutcome(fault=str(error))
        if self._index.first_language:
            await self._find_translations(batch, planned_rows)
        return planned_rows

    async def _find_translations(self, batch: Batch, planned_rows: list[PlannedRow]) -> None:
        """Finds the translations of each row's product, among the shop's products and those new in this batch.

        If the shop has several matching products in one language, none of those is used.
        """
        known = [self._survey.matcher.translations(planned.row.identity) for planned in planned_rows]
        await batch.posts.load([ids[0] for found in known for ids in found.values() if len(ids) == 1])
        alongside: defaultdict[tuple[int | None, str, str], dict[str, SitePost]] = defaultdict(dict)
        for planned in planned_rows:
            alongside[planned.row.line, planned.row.gtin, planned.row.sku][planned.row.language] = planned.post
        for planned, found in zip(planned_rows, known, strict=True):
            row, loaded = planned.row, batch.posts.by_id
            family = {language: loaded[ids[0]] for language, ids in found.items() if len(ids) == 1 and ids[0] in loaded}
            family |= alongside[row.line, row.gtin, row.sku] if row.line else {}
            planned.translations = {
                key: post for key, post in family.items() if key != row.language and post.type == planned.post.type
            }

    def _load_no_more_than_needed(self, batch: Batch, rows: Sequence[Row]) -> None:
        """Tells the batch to load only the meta keys and content that these rows and the writer's rules use."""
        conventions, promotion = self._conventions, self._settings.promotion
        names = {name for row in rows for name in row.owned} | self.sharing.fields
        keys = {name.removeprefix("meta:") for name in names if name.startswith("meta:")}
        keys |= {self._ledger_key, conventions.gtin_key, OTHER_GTINS, *archive_keys(conventions)}
        keys |= self.sharing.meta_keys
        keys.update(mark for name, mark in self.sharing.currency_marks.items() if name in names)
        keys.update(filter(None, (GTIN_KEY, conventions.pim_flag, promotion.prior_price_key if promotion else None)))
        is_narrow = all(map(is_price_or_stock, names)) and all(row.post_id for row in rows)
        if self.is_audit or self._index.first_language or not is_narrow:
            declare(batch, EVERY_ASPECT, fields=[*names, "gallery_ids"], meta_keys=keys)
            return
        # Any row is rejected if its product's stock is not a number.
        aspects = [STOCK, PRICE] if promotion else [STOCK]
        fields = [name for name in names if name != PROMOTION and not name.startswith("meta:")]
        badges = [taxonomy_called(batch, promotion.attribute)] if promotion and promotion.symbol else []
        declare(batch, aspects, fields=fields, meta_keys=keys, taxonomies=[*badges, *self.sharing.taxonomies])

    def _plan_update(self, batch: Batch, row: Row, post_id: int) -> PlannedRow:
        """Prepares a row for an existing post. Raises BadRowError if the row can't be applied to that post."""
        post = batch.posts.by_id.get(post_id)
        if not post or not post.is_merchandise or post.status == "trash":
            raise BadRowError(f"its product, {post_id}, was deleted during the import")
        if row.parent and post.type != VARIATION:
            raise BadRowError(f"it is a variation, but matches the product {post_id}")
        if is_copy(post):
            forget_original(post)
        ledger, fields = from_meta(post.meta.get(self._ledger_key) or self._inherited.get(post_id), Ledger), row.owned
        if post.meta.get(WITHDRAWN) and ledger.key and row.line and not row.is_deferred:
            fields = {"status": self._settings.create_as or "publish", **fields}  # its creation was undone
        if row.is_deferred:
            fields = without_staff_choices(row, post, ledger, fields)
        if has_broken_stock(post) and "stock_quantity" not in fields and not row.reason:
            raise BadRowError(f"the stock that the shop has for its product, {post_id}, is not a number")
        fields = self._taxes.settled(batch, fields, of_variation=post.type == VARIATION)
        return PlannedRow(row, post, fields, ledger, PostChange())

    def _plan_creation(self, batch: Batch, row: Row, parent_id: int) -> PlannedRow:
        """Prepares a row that needs a new post, and makes the post. Raises BadRowError if the row can't create one."""
        if row.is_deferred:
            raise BadRowError("its product was not created")
        fields, parent = row.at_creation | row.owned, batch.posts.by_id.get(parent_id)
        if row.parent and not parent:
            raise BadRowError(f"its parent, {quoted(row.parent)}, is not in the shop")
        if parent and parent.product_type != "variable":
            raise BadRowError(f"its parent, {parent.id}, is not a variable product")
        if not parent:
            if not fields.get("name"):
                raise BadRowError("it is new, and has no name")
            if self._survey.references_to(row):
                fields.setdefault("type", "variable")
            if self._settings.create_as:
                fields["status"] = self._settings.create_as
        needs_price = self._maps_price and fields.get("type", "simple") in ("simple", "external")
        if needs_price and not fields.get("regular_price"):
            raise BadRowError("it is new, and has no sensible price")
        fields, change = self._taxes.settled(batch, fields, of_variation=bool(parent)), PostChange()
        post = new_post(batch, VARIATION if parent else PRODUCT, change, parent)
        return PlannedRow(row, post, fields, Ledger(awaited=dict.fromkeys(row.awaited, "") or None), change)

    def _finish_row(self, batch: Batch, planned: PlannedRow, promotions: Promotions | None, archive: Archive) -> None:
        """Finishes an applied row: keeps terms that staff added, and updates its promotion, archiving and ledger."""
        row, post, ledger = planned.row, planned.post, planned.ledger
        if post.head in batch.refusals:
            return
        if row.is_deferred:
            if ledger.awaited:
                ledger.awaited = still_awaited(planned) or None
                post.meta[self._ledger_key] = as_meta(ledger)
            return
        if planned.terms_before is not None:
            _keep_staff_terms(batch, planned, self._replaced)
        if promotions and planned.offer and planned.tag_before:
            planned.warnings += filter(None, [promotions.settle(planned, planned.offer, planned.tag_before)])
        keep_price_override(batch, post)
        self._price_wait.hold_back(planned)
        post.has_placeholder_price = post.is_new and "regular_price" not in row.owned and not planned.priced_by
        if not row.is_refresh:
            archive.set_reason(post, self._name, row.reason)
        if row.key:
            ledger.key, ledger.file_id = row.key, row.file_id
            if row.group is not None and (post.is_new or ledger.group is not None):
                ledger.group = row.group
            post.meta[self._ledger_key] = as_meta(ledger)


def _needs_whole_post(row: Row, post: SitePost) -> bool:
    """Whether a row does more than its price and stock say: it archives, publishes again, or takes over a copy."""
    return bool(row.reason or post.meta.get(WITHDRAWN)) or is_copy(post)


def _keep_staff_terms(batch: Batch, planned: PlannedRow, replaced: set[str]) -> None:
    """Restores the terms that staff added to a post, apart from those in the `replaced` fields."""
    post, ledger = planned.post, planned.ledger
    for taxonomy, paths in planned.change.terms.items():
        given = {batch.terms.resolved[taxonomy, path] for path in paths}
        ours = ledger.terms.get(taxonomy, ())
        staffs = {term for term in (planned.terms_before or {}).get(taxonomy, ()) if term.link not in ours}
        # WooCommerce gives the default category to a product that has no other.
        if default := batch.default_category:
            translated = batch.translations.of_terms.family(default.id)
            staffs = {one for one in staffs if one.id not in translated and (one.name != default.name or one.parent)}
        if f"taxonomy:{taxonomy}" in replaced:
            staffs = set()
        if given or staffs or taxonomy != CATEGORIES:
            post.put_terms(taxonomy, given | staffs)
        ledger.terms[taxonomy] = sorted(term.link for term in given)
