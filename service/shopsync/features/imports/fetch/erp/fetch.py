"""Fetches the result of an ERP query. Each page is stored on arrival, so a resumed run never requests it twice."""

import time
import zlib
from contextlib import aclosing
from typing import IO

from sqlalchemy import select

from shopsync.core.errors import UnavailableError
from shopsync.core.wording import noun
from shopsync.features.imports.faults import BadFileError, faults_of
from shopsync.features.imports.fetch.erp.clients import open_client
from shopsync.features.imports.read.replies import MAX_BYTES, MAX_REPLY_ROWS, complaint, has_member, parse_reply
from shopsync.runs.lease import Lease
from shopsync.settings import Settings
from shopsync.settings.erps import USUAL_COUNT, ErpQuery
from shopsync.store.store import Store
from shopsync.store.tables import erp_pages

MAX_PAGES = 10_000
# Pages further apart than this no longer show one state of the ERP.
SPAN_SECONDS = 3600


class ErpFetch:
    """Fetches all pages of one ERP query, and joins them into a file."""

    def __init__(self, settings: Settings, store: Store, query: ErpQuery) -> None:
        self._settings, self._store, self._query = settings, store, query
        self.file_name = query.path.strip("/").replace("/", "-").removesuffix(".json") + ".json"

    async def into(self, file: IO[bytes], lease: Lease) -> None:
        """Writes all the query's rows to `file`, as one JSON reply that is shaped like the ERP's own.

        Raises BadFileError if the pages repeat rows, disagree about the total number of rows, have fewer rows than that
        total, or are too large.
        """
        # The hashes of the rows so far show when a page repeats one.
        earlier: set[int] = set()
        count, rows, size, usual = None, 0, 0, ""
        keys = [key.encode() for key in self._query.rows.split(".") if key]
        file.write(b"".join(b'{"%b":' % key for key in keys) + b"[")
        async with aclosing(open_client(self._settings, self._store, self._query.erp)) as client:
            for number in range(1, MAX_PAGES + 1):
                if (body := await self._stored(lease, number)) is None:
                    await lease.renew()
                    await self._store_page(lease, number, body := await client.page(self._query, number))
                with faults_of(f"the ERP's page {number}"):
                    reply = parse_reply(body, self._query.rows, self._query.count, usual)
                usual = complaint(body) if number == 1 else usual
                if number == 1 and reply.rows:
                    self._check_count(body)
                page = [hash(bytes(row)) for row in reply.rows]
                if number > 1 and reply.total != count:
                    raise BadFileError(f"the ERP counted {count} rows and then {reply.total}: it changed meanwhile")
                if not earlier.isdisjoint(page):
                    needed = "a fixed order, and a column that tells its rows apart"
                    if earlier == set(page):
                        needed = "the ERP's own `page_parameter` or `offset_parameter`, or no `page_size`"
                    raise BadFileError(f"the ERP's page {number} repeats earlier rows: its query needs {needed}")
                earlier.update(page)
                for position, row in enumerate(reply.rows, rows):
                    file.writelines((b",\n" if position else b"", row))
                rows, count, size = rows + len(page), reply.total, size + len(body)
                if rows > MAX_REPLY_ROWS:
                    raise BadFileError(f"the ERP sent more than {MAX_REPLY_ROWS:,} rows")
                if size > MAX_BYTES:
                    raise BadFileError(f"the ERP sent more than {MAX_BYTES // 2**20} MiB")
                # An ERP may give smaller pages than it is asked for, so only its count or an empty page tells the end.
                if not self._query.page_size or not page or (count is not None and rows >= count):
                    break
            else:
                raise BadFileError(f"the ERP sent more than {MAX_PAGES:,} pages")
        if count is not None and rows < count:
            raise BadFileError(f"the ERP sent {rows} {noun(rows, 'rows')} of the {count} that it counts")
        file.write(b"]" + b"}" * len(keys))

    def _check_count(self, body: bytes) -> None:
        """Raises BadFileError if the settings name a count that a reply lacks, since missing rows would go unseen."""
        path = self._query.count
        if path and path != USUAL_COUNT and not has_member(body, path):
            raise BadFileError(f"the ERP's page 1 has no count at {path}: correct `count`, or leave it out")

    async def _stored(self, lease: Lease, number: int) -> bytes | None:
        """Returns a page that this run has fetched already, or None. Raises if the page is too old to use."""
        this_one = (erp_pages.c.run_id == lease.run_id) & (erp_pages.c.page == number)
        for row in await self._store.rows(select(erp_pages.c.body, erp_pages.c.fetched_at).where(this_one)):
            if row.fetched_at < time.time() - SPAN_SECONDS:
                raise UnavailableError("the fetch was broken off over an hour ago, and its pages are out of date")
            return zlib.decompress(row.body)
        return None

    async def _store_page(self, lease: Lease, number: int, body: bytes) -> None:
        row = {"page": number, "run_id": lease.run_id, "fetched_at": time.time()}
        async with self._store.write() as connection:
            await lease.check(connection)
            await connection.execute(erp_pages.insert(), row | {"body": zlib.compress(body, 1)})

    async def forget(self, lease: Lease) -> None:
        """Deletes this run's stored pages. If a run dies before that, the retention job deletes its pages."""
        async with self._store.write() as connection:
            await connection.execute(erp_pages.delete().where(erp_pages.c.run_id == lease.run_id))
