"""Reports in `/status` what can't work on a mirror, and notices when staff have fixed it there.

Products that can't work, such as downloads with no files, are flagged *unsellable* in their meta. A record is
*outdated* if its post's flag is no longer right. A *finding* is a problem or warning for `/status`.
"""

import asyncio
import time
from collections.abc import Sequence
from contextlib import suppress
from html import unescape
from typing import NamedTuple

from shopsync.core.errors import UnavailableError
from shopsync.core.logs import log_failure
from shopsync.core.tasks import stop
from shopsync.features.mirrors.parts import MirrorParts
from shopsync.features.mirrors.revisits import Revisit
from shopsync.features.mirrors.staff_fields import UNFINISHED
from shopsync.features.mirrors.unsellable import FILES_KEY, NO_ADDRESS, NO_FILES, NO_MEMBERS, UNKNOWN_TYPE, has_files
from shopsync.store.findings import Finding, Kind, destination_subject, replace_findings
from shopsync.wordpress import php
from shopsync.wordpress.sql import Row
from shopsync.writer.mirrored_stock import UNSELLABLE
from shopsync.writer.schema import UnsafeSiteError
from shopsync.writer.sql import SiteSql

_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 5.0, 60.0
# On a large site the pause grows, so that inspections take little of its time.
_PAUSE_FACTOR = 20
# Findings lapse after a day, so they are saved again this often.
_RENEWAL_SECONDS = 3600
_LISTED = 10
_WORDING = {
    NO_FILES: "these downloadable products are not sold there until you add their files to them",
    NO_MEMBERS: "these grouped products are not sold there until one of their members is",
    NO_ADDRESS: "external products that have no address can't be bought",
}
# This selects the published posts that have a flag, the second meta key given, and whose product is published and has
# the first.
_FLAGGED = (
    "FROM {postmeta} cause JOIN {posts} own ON own.ID = cause.post_id"
    " JOIN {posts} product ON product.ID = CASE own.post_type WHEN 'product' THEN own.ID ELSE own.post_parent END"
    " JOIN {postmeta} source_id ON source_id.post_id = product.ID AND source_id.meta_key = ?"
    " WHERE cause.meta_key = ? AND own.post_status = 'publish' AND product.post_status = 'publish'"
)
_GROUPS = (
    "SELECT source_id.meta_value, members.meta_value,"
    " (SELECT MIN(meta_value) FROM {postmeta} WHERE post_id = ID AND meta_key = ?)"
    " FROM {postmeta} members JOIN {posts} ON ID = members.post_id JOIN {postmeta} source_id ON source_id.post_id = ID"
    " WHERE members.meta_key = '_children' AND source_id.meta_key = ? AND post_status = 'publish'"
)


class _Outdated(NamedTuple):
    """A record whose post is flagged unsellable for a cause that no longer holds, or is not flagged and should be."""

    record_id: int
    cause: str | None


class Inspection:
    """Checks a mirror now and then for unsellable products, and for post types and taxonomies that it lacks.

    When a product becomes unsellable, or sellable again, its record is written again.
    """

    def __init__(self, parts: MirrorParts) -> None:
        self._parts = parts
        self._target, self._registry = parts.target, parts.registry
        self._post_types = [one.post_type for one in parts.collections]
        self._taxonomies = [
            name for one in parts.collections for name in parts.settings.taxonomies_on(parts.mirror, one.name)
        ]
        self._lock = asyncio.Lock()
        self._task: asyncio.Task[None] | None = None
        self._next_look = 0.0
        # When a revisit was last queued for each record that is still outdated, by collection. The gate may be holding
        # its write.
        self._asked_at: dict[str, dict[_Outdated, float]] = {}
        self._site_findings: list[Finding] | None = None
        self._reported: list[Finding] | None = None
        self._next_renewal = 0.0

    async def aclose(self) -> None:
        await stop(*filter(None, [self._task]))

    def start_if_due(self) -> None:
        """Starts an inspection if one is due, in the background, so that a mirror's outage delays nothing."""
        if time.monotonic() > self._next_look and (not self._task or self._task.done()):
            self._task = asyncio.create_task(self._look_in_background())

    async def _look_in_background(self) -> None:
        started, pause = time.monotonic(), _LONGEST_PAUSE_SECONDS
        try:
            with suppress(UnavailableError, UnsafeSiteError):  # the mirror's push reports that
                await self.look(is_thorough=False)
                pause = min(max(_PAUSE_SECONDS, (time.monotonic() - started) * _PAUSE_FACTOR), pause)
        except Exception as error:
            log_failure("inspection.failed", error, site=self._parts.name)
        self._next_look = time.monotonic() + pause

    async def look(self, *, is_thorough: bool) -> bool:
        """Inspects the mirror and saves the findings. Returns whether any record is to be written again.

        Once the site is known to have all the post types and taxonomies, they are checked again only if `is_thorough`.
        """
        async with self._lock:
            await self._target.refresh()
            if not self._target.schema:
                await self._target.check()
            if is_thorough or self._site_findings != []:
                self._site_findings = await self._registry.findings(self._post_types, self._taxonomies)
            findings, has_revisits = list(self._site_findings or ()), False
            for collection in self._parts.collections:
                if collection.holds_products:
                    unsellable, outdated = await self._look_at_products(collection.source_meta_key)
                    findings += unsellable
                    if "prices" in collection.mapping.staff_fields:
                        findings += await self._unpriced(collection.source_meta_key)
                    has_revisits |= await self._write_again(collection.name, outdated)
            await self._report(findings, is_thorough)
            return has_revisits

    async def _look_at_products(self, source_meta_key: str) -> tuple[list[Finding], set[_Outdated]]:
        """Returns a finding for each cause that keeps products from being sold, and the records that are outdated."""
        query = f"SELECT cause.meta_value, COUNT(*) {_FLAGGED} GROUP BY 1"
        async with self._target.reading() as sql:
            counts = dict(await sql.rows(query, source_meta_key, UNSELLABLE))
            findings = [await _finding(sql, source_meta_key, cause, counts[cause]) for cause in sorted(counts)]
            outdated = await _groups_that_changed(sql, source_meta_key)
            if NO_FILES in counts:
                outdated |= await _products_given_files(sql, source_meta_key)
        return findings, outdated | await self._products_of_types_now_known(source_meta_key, list(counts))

    async def _unpriced(self, source_meta_key: str) -> list[Finding]:
        """Returns a finding if products or variations have never had a price, which is left to the mirror's staff."""
        query = (
            f"SELECT source_id.meta_value, own.ID, own.post_title {_FLAGGED} AND cause.meta_value LIKE ? AND NOT"
            " EXISTS (SELECT 1 FROM {postmeta} WHERE post_id = own.ID AND meta_key = '_price' AND meta_value <> '')"
        )
        async with self._target.reading() as sql:
            rows = await sql.rows(f"{query} ORDER BY own.ID", source_meta_key, UNFINISHED, '%"prices"%')
        message = f"products are not sold until staff give them a price there: {_listed(rows[:_LISTED], len(rows))}"
        return [Finding(Kind.MIRROR, message)] if rows else []

    async def _products_of_types_now_known(self, source_meta_key: str, causes: list[str]) -> set[_Outdated]:
        """Returns the products that are flagged for an unknown product type that the site now has."""
        kinds = {cause.partition(" ")[2] for cause in causes if cause.startswith(UNKNOWN_TYPE)}
        if not (known := kinds - await self._registry.lacking_product_types(kinds, source_meta_key)):
            return set()
        query = f"SELECT source_id.meta_value {_FLAGGED} AND cause.meta_value IN"
        mended = [f"{UNKNOWN_TYPE} {kind}" for kind in known]
        async with self._target.reading() as sql:
            rows = await sql.rows_among(query, mended, source_meta_key, UNSELLABLE)
        return {_Outdated(php.intval(record_id), UNKNOWN_TYPE) for (record_id,) in rows}

    async def _write_again(self, collection: str, outdated: set[_Outdated]) -> bool:
        """Queues outdated records to be written again, each at most once a minute. Returns whether it queued any."""
        now, earlier = time.monotonic(), self._asked_at.get(collection, {})
        recent = {one: at for one, at in earlier.items() if one in outdated and now < at + _LONGEST_PAUSE_SECONDS}
        if new := outdated - recent.keys():
            due = [Revisit(one.record_id, due_at=time.time()) for one in new]
            async with self._parts.store.write() as connection:
                await self._parts.revisits.replace(connection, collection, (), due)
        self._asked_at[collection] = recent | dict.fromkeys(new, now)
        return bool(new)

    async def _report(self, findings: list[Finding], is_thorough: bool) -> None:
        if is_thorough or findings != self._reported or time.monotonic() > self._next_renewal:
            name = self._parts.name
            named = [one._replace(message=f"{name}: {one.message}") for one in findings]
            await replace_findings(self._parts.store, destination_subject(name), f"mirror:{name}:inspection", named)
            self._reported, self._next_renewal = findings, time.monotonic() + _RENEWAL_SECONDS


async def _finding(sql: SiteSql, source_meta_key: str, cause: str, count: int) -> Finding:
    """Returns a finding that names the first few posts that are unsellable for this cause.

    Its level is "problem" if the site lacks a product type's extension, and "warning" for any other cause.
    """
    query = f"SELECT source_id.meta_value, own.ID, own.post_title {_FLAGGED} AND cause.meta_value = ?"
    rows = await sql.rows(f"{query} ORDER BY own.ID LIMIT {_LISTED}", source_meta_key, UNSELLABLE, cause)
    listed = _listed(rows, count)
    if what := _WORDING.get(cause):
        return Finding(Kind.MIRROR, f"{what}: {listed}")
    message = f"products of the {cause} are not sold until the site has that type's extension: {listed}"
    return Finding(Kind.MIRROR, message, "problem", cause)


def _listed(rows: Sequence[Row], count: int) -> str:
    """Names the first few of `count` posts. Each row has a record's ID, a post's ID and that post's title."""
    named = [
        f'"{unescape(title)[:60]}" (ID {record_id} in the shop, {post_id} there)' for record_id, post_id, title in rows
    ]
    return ", ".join(named) + (f", and {count - len(rows)} more" if count > len(rows) else "")


async def _products_given_files(sql: SiteSql, source_meta_key: str) -> set[_Outdated]:
    """Returns the products that are flagged as downloads with no files, but have been given files since."""
    files = f"(SELECT MIN(meta_value) FROM {{postmeta}} WHERE post_id = own.ID AND meta_key = '{FILES_KEY}')"
    query = f"SELECT source_id.meta_value, {files} {_FLAGGED} AND cause.meta_value = ?"
    rows = await sql.rows(f"{query} AND INSTR({files}, 'file') > 0", source_meta_key, UNSELLABLE, NO_FILES)
    return {_Outdated(php.intval(record_id), NO_FILES) for record_id, stored in rows if has_files(stored)}


async def _groups_that_changed(sql: SiteSql, source_meta_key: str) -> set[_Outdated]:
    """Returns the grouped products that have lost their last published member, or are flagged so but have one again."""
    rows = await sql.rows(_GROUPS, UNSELLABLE, source_meta_key)
    groups = [(php.intval(record_id), php.stored_ids(stored), cause) for record_id, stored, cause in rows]
    every = {member for _, members, _ in groups for member in members}
    query = "SELECT ID FROM {posts} WHERE post_status = 'publish' AND ID IN"
    published = {post_id for (post_id,) in await sql.rows_among(query, every)}
    return {
        _Outdated(id_, cause)
        for id_, members, cause in groups
        if published.isdisjoint(members) != (cause == NO_MEMBERS)
    }
