"""The job that keeps one export's file equal to the catalogue.

The *basis* is all that the file depends on besides the records: the settings, the storefront's settings and the
exchange rates. A run makes anew the blocks whose records have changed, or all of them if the basis has.
"""

import asyncio
import time
from datetime import UTC, datetime

from msgspec.structs import replace
from pyroaring import BitMap64
from sqlalchemy import bindparam, select

from shopsync.core.errors import IncompleteError, ShopsyncError, UnavailableError, describe
from shopsync.core.logs import log_failure
from shopsync.core.tasks import stop
from shopsync.features.exports.blocks import IDS_A_BLOCK, Basis, Contents, Edition, StoredFile
from shopsync.features.exports.draft import Draft
from shopsync.features.exports.format import Format, ShopName
from shopsync.features.exports.formats import open_format
from shopsync.features.exports.judging import ItemJudge, export_gate
from shopsync.features.exports.rendering import Renderer
from shopsync.features.exports.storefront import StorefrontWatch
from shopsync.framework.parts import Parts
from shopsync.runs.gate.screening import Screening
from shopsync.runs.gate.suspects import WAITING, SuspectState
from shopsync.runs.lease import Lease, LeaseLostError
from shopsync.settings.values import short_digest
from shopsync.store.tables import collections, entries, records

# The checkpoint that has a run make every block anew.
EVERYTHING = "everything"
# Raise this whenever the same records and settings would give other items.
_RENDERING_VERSION = 2
_SCAN_PATIENCE_SECONDS = 30
_SELECT_COLLECTION = select(collections).where(collections.c.name == bindparam("name"))


class Exporter:
    """One export's job, which publishes the next edition of its file."""

    def __init__(self, parts: Parts, name: str) -> None:
        self._parts, self._store, self._name = parts, parts.store, name
        self._export = export = parts.settings.exports[name]
        self.stored = StoredFile(parts.store, name)
        self.watch = StorefrontWatch(parts)
        self.gate = export_gate(parts.settings, parts.store, name)
        self._rates = parts.rates if export.price or export.currency else None
        shared = parts.settings.digest_of("pricing", "rates", "conventions", "collections")
        self.inputs = short_digest(f"{_RENDERING_VERSION} {export.signature} {shared}")
        collection = parts.settings.collections[export.collection]
        self._allowed = [*collection.fields, *collection.taxonomies]
        self._scan: asyncio.Task[None] | None = None
        if export.columns or export.where:
            open_format(parts.settings, name, ShopName())  # so that a slip in them is an error at the start

    async def basis(self) -> Basis:
        storefront = (await self.watch.seen.load()).storefront
        rates = await self._rates.signature() if self._rates else ""
        day = datetime.now(UTC).date() if self._export.format == "google" else ""  # for the dates of backorders
        return Basis(self.inputs, short_digest(f"{storefront.signature} {rates} {day}"))

    async def last_change(self) -> int | None:
        """Returns the number of the catalogue's last change, or None until the source has been read to its end."""
        (row,) = await self._store.rows(_SELECT_COLLECTION, {"name": self._export.collection})
        return None if row.verified_at is None else int(row.last_change)

    async def seconds_since_scan(self) -> float:
        (row,) = await self._store.rows(_SELECT_COLLECTION, {"name": self._export.collection})
        return max(time.time() - float(row.verified_at or row.created_at), 0)

    async def has_our_settings(self) -> bool:
        """Whether the last run had the settings of this process."""
        return (await self.stored.state.load()).basis.settings == self.inputs

    async def has_work(self) -> bool:
        """Whether records or conditions have changed since the last run, or an outage may be over.

        Changed settings don't count here, or two workers with different ones would take turns for ever. `Job.inputs`
        starts that run.
        """
        state, last_change = await self.stored.state.load(), await self.last_change()
        if last_change is None:
            return False
        if state.met_outage and abs(time.time() - state.finished_at) > self._parts.settings.sync.retry_seconds:
            return True
        return last_change != state.change_number or (await self.basis()).conditions != state.basis.conditions

    async def step(self, lease: Lease) -> bool:
        """Publishes the next edition. If that can't be made, the last one stays, less what the shop has hidden."""
        state = await self.stored.state.load()
        if not (lease.trigger.is_partial and state.edition):
            await self.watch.look()
        if (change_number := await self.last_change()) is None:
            lease.progress.notes.append("it waits until the source has been read to its end")
            return False
        basis = await self.basis()
        try:
            if await self._publish_next(lease, state.edition, change_number, basis):
                return False
        except LeaseLostError:
            raise
        except Exception as error:
            await self._publish_last(lease, change_number, basis, met_outage=isinstance(error, UnavailableError))
            if not isinstance(error, ShopsyncError):
                log_failure("export.failed", error)
            # A job that waits for a retry would leave hidden products in the file meanwhile.
            raise IncompleteError(describe(error)) from None
        await self._publish_last(lease, change_number, basis)
        return False

    async def _publish_next(self, lease: Lease, last: Edition | None, change_number: int, basis: Basis) -> bool:
        """Makes the next edition and publishes it.

        Returns False instead if the gate holds items that were made for another format or other columns.
        """
        storefront = (await self.watch.seen.load()).storefront
        format_ = open_format(self._parts.settings, self._name, storefront.name)
        table = await self._rates.in_force() if self._rates else None
        renderer = Renderer(self._parts, self._name, format_, storefront, table.rates if table else {})
        draft = Draft(self.stored, self.gate, self._export, lease, last)
        await draft.begin()

        is_whole = not last or last.basis != basis or lease.checkpoint == EVERYTHING
        numbers = await self._changed_blocks(last.change_number if last and not is_whole else 0)
        if is_whole or not lease.trigger.is_partial:
            numbers |= await self.stored.numbers(only_held=not is_whole)
        screening = Screening(self.gate, lease, is_whole=is_whole or not lease.trigger.is_partial)
        judge = ItemJudge(screening)
        # The last file is not worth keeping if it may show a field that is no longer allowed.
        is_judged = bool(last and set(last.allowed) <= set(self._allowed))
        await draft.render(numbers, renderer, judge if is_judged else None, is_whole=is_whole)

        async def publish_if_possible() -> bool:
            edition = self._edition(format_, await self.stored.contents(), change_number, basis)
            if last and edition.contents.held and edition.layout != last.layout:
                return False
            await draft.publish(edition, change_number, basis)
            return True

        # A few suspect changes may be the first of many, so the rest are fetched before any is judged.
        if not lease.trigger.is_attended and await screening.needs_whole_pass() and await publish_if_possible():
            await self._scan_source()
            rendered_through, change_number = change_number, await self.last_change() or change_number
            await draft.render(await self._changed_blocks(rendered_through), renderer, judge)
        if not (screening.is_touched or await self.gate.has(*WAITING, SuspectState.APPROVED)):
            return await publish_if_possible()
        if await judge.release_if_few(last.contents.included if last else 0):
            await draft.render(await self.stored.numbers(only_held=True), renderer, judge)
        is_published = await publish_if_possible()
        lease.progress.of(self._export.collection).held = await screening.close()
        return is_published

    async def _scan_source(self) -> None:
        """Has the source scanned, and waits for that for a while. The scan goes on if the wait ends first."""
        if not self._scan or self._scan.done():
            self._scan = asyncio.create_task(self._parts.scan_source())
        await asyncio.wait([self._scan], timeout=_SCAN_PATIENCE_SECONDS)

    async def aclose(self) -> None:
        if self._scan:
            await stop(self._scan)

    async def _publish_last(self, lease: Lease, change_number: int, basis: Basis, *, met_outage: bool = False) -> None:
        """Publishes the last edition again, without the items that the shop no longer shows."""
        last, counts = (await self.stored.state.load()).edition, lease.progress.of(self._export.collection)
        counts.created = counts.changed = counts.removed = 0
        draft = Draft(self.stored, self.gate, self._export, lease, last)
        await draft.begin()
        if last:
            await draft.hide(await self._changed_blocks(last.change_number))
            last = replace(last, contents=replace(await self.stored.contents(), width=last.contents.width))
        await draft.publish(last, change_number, basis, met_outage=met_outage)

    async def _changed_blocks(self, after: int) -> BitMap64:
        """Returns the numbers of the blocks with a record that has changed since the change number `after`."""
        collection = self._export.collection
        if after:
            later = entries.c.collection == collection, entries.c.change_number > after
            query = select(entries.c.record_id // IDS_A_BLOCK).where(*later)
        else:  # the rows of records are a twentieth the size of those of entries
            query = select(records.c.id // IDS_A_BLOCK).where(records.c.collection == collection)
        return BitMap64(int(row[0]) for row in await self._store.rows(query.distinct()))

    def _edition(self, format_: Format, contents: Contents, change_number: int, basis: Basis) -> Edition:
        return Edition(
            version=0,
            contents=contents,
            head=format_.head(contents.width),
            tail=format_.tail(),
            shop=format_.shop,
            format=self._export.format,
            extension=format_.extension,
            media_type=format_.media_type,
            is_packed=format_.is_packed,
            layout=short_digest(f"{self._export.format} {format_.head(0)!r}"),
            allowed=self._allowed,
            change_number=change_number,
            basis=basis,
        )
