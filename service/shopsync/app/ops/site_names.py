"""Names the posts that a run wrote or skipped. Their IDs are those of the site that it writes to."""

import asyncio
from collections.abc import Collection
from contextlib import suppress
from typing import NamedTuple

from sqlalchemy import select

from shopsync.app.ops.names import products_on_the_feed
from shopsync.app.runtime.service import Service
from shopsync.core.errors import ShopsyncError
from shopsync.runs.run import UNDO, Run
from shopsync.store.tables import journal

_TIMEOUT_SECONDS = 3
_META = "(SELECT MIN(meta_value) FROM {postmeta} WHERE post_id = ID AND meta_key = ?)"


class PostName(NamedTuple):
    """What a post on a site is known by."""

    title: str = ""
    sku: str = ""
    # An image's file, without its folder.
    file: str = ""


async def site_of(service: Service, run: Run) -> str:
    """Return the name of the mirror that a run writes to, or else the shop's, which is "" if nothing writes to it."""
    for row in await service.store.rows(select(journal.c.site).where(journal.c.run_id == run.id).limit(1)):
        return str(row.site)
    # A run that is held, or that skipped everything, has no journal.
    if run.job == UNDO and run.progress.skips:
        return run.progress.skips[0].collection
    for name in service.settings.mirrors:
        if run.job.split(":")[:2] in (["push", name], ["reconcile", name]):
            return name
    return next((name for name in service.parts.sites if name not in service.settings.mirrors), "")


async def names_on_site(service: Service, name: str, ids: Collection[int]) -> dict[int, PostName]:
    """Return the names that these posts have now, by ID. There are none if the site does not answer."""
    settings, site = service.settings, service.parts.sites.get(name)
    if not ids or (name and not site):
        return {}
    if not site or not (name in settings.mirrors or settings.required_shop.database_url):
        return {id_: PostName(one.name, one.sku) for id_, one in (await products_on_the_feed(service, ids)).items()}
    query = f"SELECT ID, post_title, {_META}, {_META} FROM {{posts}} WHERE ID IN"
    with suppress(ShopsyncError, TimeoutError):
        async with asyncio.timeout(_TIMEOUT_SECONDS), site.writer.target.reading() as sql:
            rows = await sql.rows_among(query, ids, "_sku", "_wp_attached_file")
        return {id_: PostName(title, sku or "", (file or "").rpartition("/")[2]) for id_, title, sku, file in rows}
    return {}
