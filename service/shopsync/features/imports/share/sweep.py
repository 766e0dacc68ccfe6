"""Makes the rows of a sweep: a run that drops all the offers of a supplier that has gone stale, or has been removed."""

from collections.abc import Collection, Sequence

from pyroaring import BitMap64

from shopsync.features.imports.apply.ledger import Ledger
from shopsync.features.imports.map.rows import MISSING, REMOVED, STALE, Row
from shopsync.features.imports.map.survey import FileSurvey
from shopsync.settings.imports import Import
from shopsync.wordpress.sql import Row as SqlRow
from shopsync.writer.conventions import from_meta, ledger_key
from shopsync.writer.target import Target


async def add_sweep_rows(survey: FileSurvey, target: Target, settings: Import, former: Collection[str] | None) -> None:
    """Fills a survey with a row for each offer of the `former` suppliers, or with None, of the import itself."""
    index, shape = survey.index, survey.shape
    if former is None:
        ids, shape.last_in_stock = BitMap64(index.managed()), index.last_in_stock
    else:
        ids = await _offered_by(target, former) & index.live
    shape.in_shop, shape.managed, shape.managed_ids = len(index.live), len(ids), ids
    for number, post_id in enumerate(ids, 1):
        row = Row(number, None, post_id=post_id, language=index.language(post_id), leaves=REMOVED)
        if former is None:
            entry = index.entries[post_id]
            row.leaves, row.key, row.file_id = STALE, entry.key, entry.file_id
        row.reason = MISSING if MISSING in settings.archive else ""
        survey.products.add(row)


async def _offered_by(target: Target, names: Collection[str]) -> BitMap64:
    """Returns the posts for which any of these imports has an offer."""
    found = BitMap64()

    def note(rows: Sequence[SqlRow]) -> None:
        found.update(post_id for post_id, stored in rows if from_meta(stored, Ledger).offer is not None)

    async with target.reading() as sql:
        for name in names:
            await sql.stream(note, "SELECT post_id, meta_value FROM {postmeta} WHERE meta_key = ?", ledger_key(name))
    return found
