"""Makes up the rows of a run that has no file.

A sweep drops all the offers of a supplier that has gone stale, or has been removed. A refresh works out an import's
prices again from what its files have left on the products.
"""

from collections.abc import Awaitable, Callable, Collection, Iterator, Sequence

from pyroaring import BitMap64

from shopsync.features.imports.apply.ledger import Ledger
from shopsync.features.imports.map.rows import MISSING, REMOVED, STALE, Row
from shopsync.features.imports.map.survey import FileSurvey
from shopsync.settings.imports import Import
from shopsync.wordpress.sql import Row as SqlRow
from shopsync.writer.conventions import from_meta, ledger_key
from shopsync.writer.target import Target

# This fills the empty survey of an import with rows.
AddRows = Callable[[FileSurvey, Import], Awaitable[None]]


async def add_stale_rows(survey: FileSurvey, settings: Import) -> None:
    """Adds a row that drops each of the supplier's own offers."""
    for row in _rows_of_own_products(survey):
        entry = survey.index.entries[row.post_id]
        row.leaves, row.reason, row.key, row.file_id = STALE, _archive_reason(settings), entry.key, entry.file_id
        survey.products.add(row)


async def add_former_rows(target: Target, former: Collection[str], survey: FileSurvey, settings: Import) -> None:
    """Adds a row that drops each offer of the `former` suppliers."""
    for row in _rows_of(survey, await _offered_by(target, former) & survey.index.live):
        row.leaves, row.reason = REMOVED, _archive_reason(settings)
        survey.products.add(row)


async def add_refresh_rows(only: BitMap64 | None, survey: FileSurvey, settings: Import) -> None:
    """Adds a row that changes no offer for each of the import's products, or for those of them that are in `only`."""
    for row in _rows_of_own_products(survey):
        if only is None or row.post_id in only:
            row.is_refresh = True
            survey.products.add(row)


def _archive_reason(settings: Import) -> str:
    return MISSING if MISSING in settings.archive else ""


def _rows_of_own_products(survey: FileSurvey) -> Iterator[Row]:
    survey.shape.last_in_stock = survey.index.last_in_stock
    return _rows_of(survey, BitMap64(survey.index.managed()))


def _rows_of(survey: FileSurvey, ids: BitMap64) -> Iterator[Row]:
    """Yields an empty row for each post, and has the gate measure harms against these posts."""
    index, shape = survey.index, survey.shape
    shape.in_shop, shape.managed, shape.managed_ids = len(index.live), len(ids), ids
    for number, post_id in enumerate(ids, 1):
        yield Row(number, None, post_id=post_id, language=index.language(post_id))


async def _offered_by(target: Target, names: Collection[str]) -> BitMap64:
    """Returns the posts for which any of these imports has an offer."""
    found = BitMap64()

    def note(rows: Sequence[SqlRow]) -> None:
        found.update(post_id for post_id, stored in rows if from_meta(stored, Ledger).offer is not None)

    async with target.reading() as sql:
        for name in names:
            await sql.stream(note, "SELECT post_id, meta_value FROM {postmeta} WHERE meta_key = ?", ledger_key(name))
    return found
