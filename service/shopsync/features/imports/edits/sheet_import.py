"""Imports one sheet that shopsync has exported, through the same gate and writer as any other file."""

from collections.abc import Sequence
from typing import IO

from shopsync.features.imports.apply.walk import FileAtTheGate
from shopsync.features.imports.apply.web_sales import WebSales
from shopsync.features.imports.edits.plan import EditPlan
from shopsync.features.imports.edits.survey import EditSurvey
from shopsync.features.imports.file_import import ImportRequest, ProductFileImport
from shopsync.features.imports.map.known import layout_of
from shopsync.features.imports.map.layout import Layout
from shopsync.features.imports.memory import ImportMemory
from shopsync.features.imports.share.sharing import Sharing
from shopsync.features.imports.share.skus import SupplierSkus
from shopsync.runs.gate.gate import Gate
from shopsync.runs.gate.limits import Harm
from shopsync.runs.lease import Lease
from shopsync.runs.run import ImportProgress
from shopsync.settings import Settings
from shopsync.sheets.stamps import SheetLayout
from shopsync.stock.orders import CompletedOrders
from shopsync.wordpress.sql import Row
from shopsync.writer.shop import WritableShop

_POSTS_WITH = "SELECT post_id FROM {postmeta} WHERE "
_EXPOSED = {
    Harm.PRICE: "meta_key = '_price'",
    Harm.SELL_OUT: "meta_key = '_stock_status' AND meta_value = 'instock'",
}


class SheetImport(ProductFileImport):
    """The import of an edited export. Its edits count as the staff's, so no other import's fields are closed to it."""

    _survey: EditSurvey

    def __init__(
        self,
        settings: Settings,
        gate: Gate,
        name: str,
        shop: WritableShop,
        completed_orders: CompletedOrders,
        memory: ImportMemory,
        heading: str,
        layout: SheetLayout,
    ) -> None:
        """`heading` is that of the file's column of stamps, and `layout` is what that says."""
        self._heading, self._layout = heading, layout
        one = settings.imports[name].model_copy(update={"same_shop": True})
        alone = Sharing(settings.model_copy(update={"imports": {name: one}}), gate.store, name, None)
        conventions = settings.conventions.model_copy(update={"pim_flag": None})
        settings = settings.model_copy(update={"conventions": conventions, "imports": settings.imports | {name: one}})
        super().__init__(settings, gate, name, shop, completed_orders, layout_of(one), memory, alone)

    def _new_survey(self, layout: Layout, skus: SupplierSkus) -> EditSurvey:
        return EditSurvey(self._import, self._heading, self._layout, self._index, self._images.id_of, skus)

    def _new_plan(self, sales: WebSales) -> EditPlan:
        return EditPlan(self._settings, self._name, self._survey, self._taxes, self._sharing)

    async def _recognise(self, file: IO[bytes]) -> None:
        """Does nothing, since the file's stamps say what its columns are."""

    async def _web_sales(self, lease: Lease, progress: ImportProgress) -> WebSales:
        """Returns none: a stock is written only while it is as exported, so no sale is left to subtract."""
        return WebSales()

    async def _choose_rows_to_skip(self, sales: WebSales) -> None:
        """Chooses none. An unedited row costs nothing anyway."""

    async def _remember(self, lease: Lease, *, is_whole: bool) -> None:
        """Saves nothing, since a sheet may have any of the products, and says nothing of the import's next file."""

    async def _start_screening(self, lease: Lease, request: ImportRequest) -> FileAtTheGate:
        """Also tells the gate of the unedited rows. Else twelve sell-outs among thousands would be all that it saw."""
        file, listed = await super()._start_screening(lease, request), self._survey.stamped_ids
        exposed = file.screening.exposed
        exposed[Harm.HIDING] |= listed
        async with self._shop.target.reading() as sql:
            for harm, condition in _EXPOSED.items():

                def note(rows: Sequence[Row], harm: Harm = harm) -> None:
                    exposed[harm].update(post_id for (post_id,) in rows if post_id in listed)

                await sql.stream(note, _POSTS_WITH + condition)
        return file
