"""Applies the edits in a batch of rows to the shop's posts in memory, as staff would make them in wp-admin."""

from collections.abc import Iterator, Sequence

from shopsync.features.imports.apply.archive import Archive
from shopsync.features.imports.apply.ledger import Ledger
from shopsync.features.imports.apply.plan import RowOutcome, RowPlan
from shopsync.features.imports.apply.promotions import Promotions
from shopsync.features.imports.apply.row_changes import PlannedRow, keep_price_override
from shopsync.features.imports.apply.taxes import TaxClasses
from shopsync.features.imports.apply.web_sales import WebSales
from shopsync.features.imports.edits.columns import ATTRIBUTES
from shopsync.features.imports.edits.merging import STOCK_EDITS, Merger
from shopsync.features.imports.edits.shop_cells import ShopCells
from shopsync.features.imports.edits.survey import EditSurvey
from shopsync.features.imports.faults import BadRowError
from shopsync.features.imports.map.layout import IMAGES, AttributeCell, Fields
from shopsync.features.imports.map.rows import Row
from shopsync.features.imports.share.sharing import Sharing
from shopsync.settings import Settings
from shopsync.writer.batch import Batch
from shopsync.writer.changes import WITHDRAWN
from shopsync.writer.posts import SitePost
from shopsync.writer.term import folded

_ATTRIBUTE = "attribute:"


class EditPlan(RowPlan):
    """The plan for an exported sheet. It takes no product over, keeps no ledger, and does not touch an unedited row."""

    def __init__(self, settings: Settings, name: str, survey: EditSurvey, taxes: TaxClasses, sharing: Sharing) -> None:
        super().__init__(settings, name, survey, taxes, WebSales(), {}, sharing)
        self._readings = survey.readings
        self._is_woocommerces = survey.sheet_layout.is_woocommerces
        self._maps_price = True  # so that no new product is public without one
        sharing.meta_keys.add(STOCK_EDITS)
        sharing.currency_marks.clear()  # An edited amount stays in the currency that it was in.

    async def _find_posts(self, batch: Batch, rows: Sequence[Row]) -> list[PlannedRow]:
        """Returns the rows that have anything to write, each with only those fields."""
        self.outcomes |= {row.number: RowOutcome(warnings=row.edits.warnings if row.edits else ()) for row in rows}
        planned_rows = await super()._find_posts(batch, [row for row in rows if row.owned])
        shop = ShopCells(batch, is_woocommerces=self._is_woocommerces)
        await shop.load(
            [planned.post for planned in planned_rows],
            with_images=any(IMAGES in planned.fields for planned in planned_rows),
        )
        merger, to_write = Merger(shop, self._readings), []
        for planned in planned_rows:
            try:
                self._merge(planned, merger)
            except BadRowError as error:
                self.outcomes[planned.row.number] = RowOutcome(fault=str(error))
                continue
            self.outcomes[planned.row.number] = RowOutcome(warnings=planned.warnings)
            if planned.fields:
                planned.fields, planned.ledger = _with_attribute_cells(shop, planned), Ledger()
                to_write.append(planned)
        return to_write

    def _merge(self, planned: PlannedRow, merger: Merger) -> None:
        post, edits = planned.post, planned.row.edits
        assert edits
        if post.meta.get(WITHDRAWN) and not edits.stamp:  # Its creation was undone.
            planned.fields = {"status": self._settings.create_as or "publish"} | planned.fields
        elif not post.is_new:
            merged = merger.merge(post, planned.fields, edits)
            planned.fields = merged.fields
            planned.warnings += merged.warnings if planned.row.is_deferred else [*edits.warnings, *merged.warnings]

    async def _find_translations(self, batch: Batch, planned_rows: list[PlannedRow]) -> None:
        """Finds none, since each translation has a row of its own."""

    def _finish_row(self, batch: Batch, planned: PlannedRow, promotions: Promotions | None, archive: Archive) -> None:
        if planned.post.head not in batch.refusals:
            keep_price_override(batch, planned.post)


def _with_attribute_cells(shop: ShopCells, planned: PlannedRow) -> Fields:
    """Replaces a row's lists of labels and options by the fields that an import has for attributes."""
    post, fields, edits = planned.post, planned.fields, planned.row.edits
    names = [name for name in fields if name == ATTRIBUTES or name.startswith(_ATTRIBUTE)]
    if not names:
        return fields
    given = {folded(label): (label, options) for name in names if name != ATTRIBUTES for label, options in fields[name]}
    listed = [(label, options) for label, options in fields.get(ATTRIBUTES, ()) if folded(label) not in given]
    listed += given.values()
    if ATTRIBUTES in fields and not post.is_new:
        kept = {folded(label) for label, _ in listed}
        listed += [(label, []) for label, _ in shop.options(post) if folded(label) not in kept]
    cells, settings = {}, edits and edits.attribute_settings
    for number, cell in enumerate(_attribute_cells(shop, post, listed)):
        name = f"{_ATTRIBUTE}{number}"  # The number keeps two attributes apart that have one label.
        cells[name] = cell
        if post.is_new and not post.parent and settings and cell.label in settings:
            is_global, visible, default = settings[cell.label]
            cells[name] = cell._replace(is_global=is_global, visible=visible, default=default)
    return {name: value for name, value in fields.items() if name not in names} | cells


def _attribute_cells(shop: ShopCells, post: SitePost, listed: list[tuple[str, list[str]]]) -> Iterator[AttributeCell]:
    """Yields each attribute with the settings that its product has for it. A new one is global if the shop has one."""
    present = list(shop.attributes(post))
    for label, options in listed:
        if found := next((one for one in present if folded(one[0]) == folded(label)), None):
            present.remove(found)
            yield AttributeCell(options, found[1].is_global, found[1].visible, label=label)
        else:
            yield AttributeCell(options, shop.has_global_attribute(label), True, label=label)
