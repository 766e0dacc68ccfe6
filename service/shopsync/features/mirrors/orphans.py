"""Unpublishes a mirror's *orphans*: published posts that came from the shop, but that no record keeps up to date.

They are the posts of a collection that is no longer mirrored, and those that an older sync tool made of records which
the shop has since hidden or deleted. The site may mean to keep them, so they wait for a person's approval.
"""

from collections.abc import Mapping

from more_itertools import chunked

from shopsync.catalogue.push import Push
from shopsync.core.errors import UnavailableError
from shopsync.core.logs import log_failure
from shopsync.features.mirrors.adoption import Adoption
from shopsync.features.mirrors.collection import SourceMetaKeys
from shopsync.features.mirrors.hidden_names import HiddenNames
from shopsync.features.mirrors.loading import hidden_among
from shopsync.features.mirrors.parts import MirrorParts
from shopsync.runs.gate.holds import stand_in_id
from shopsync.runs.gate.limits import Harm, Limit, Size, site_limits
from shopsync.runs.gate.screening import Screening
from shopsync.runs.gate.suspects import WAITING
from shopsync.runs.lease import Lease
from shopsync.wordpress import php
from shopsync.wordpress.sql import slots
from shopsync.writer.changes import WITHDRAWN, Fate, PostChange
from shopsync.writer.gating import Doubt, Gating
from shopsync.writer.planner import BATCH_SIZE
from shopsync.writer.ties import copies_on

_ALWAYS_HELD = Limit("posts would become drafts, since the shop no longer keeps them up to date", 0, 0)

# The record's ID for each post's ID, by the name of a collection that is no longer mirrored.
AbandonedPosts = Mapping[str, Mapping[int, int]]


async def abandoned_posts(parts: MirrorParts) -> AbandonedPosts:
    """Returns the published posts of the collections that the settings no longer mirror to this site."""
    settings, keys = parts.settings, SourceMetaKeys.of(parts.mirror.source)
    spared = [keys.record(name) for name in parts.mirror.keep_posts_of]
    for mirror in settings.mirrors.values():
        if mirror.address == parts.mirror.address:
            spared += map(SourceMetaKeys.of(mirror.source).record, settings.collections_in(mirror))
    query = (
        "SELECT meta_key, post_id, meta_value FROM {postmeta} JOIN {posts} ON ID = post_id"
        f" WHERE meta_key LIKE ? ESCAPE '!' AND meta_key NOT IN {slots(['', *spared])} AND post_status = 'publish'"
        " AND meta_key NOT LIKE ? ESCAPE '!'"
    )
    any_collection, of_another_shop = (keys.record(name).replace("_", "!_") for name in ("%", "%.%"))
    abandoned: dict[str, dict[int, int]] = {}
    async with parts.target.reading() as sql:
        if rows := await sql.rows(query, any_collection, "", *spared, of_another_shop):
            copies = await copies_on(sql)
            for key, post_id, record_id in rows:
                if post_id not in copies:
                    name = key.removeprefix(keys.prefix).removesuffix("_id")
                    abandoned.setdefault(name, {})[post_id] = php.intval(record_id)
    return abandoned


class Orphans:
    """One mirror's orphans, and the gate that holds their unpublishing."""

    def __init__(self, parts: MirrorParts, push: Push) -> None:
        self._parts, self._push = parts, push
        self._hidden_names = HiddenNames(parts.source)
        limits = {Harm.HIDING: None, Harm.OVERWRITE: _ALWAYS_HELD}
        self.gate = parts.writer.gate_for(
            f"mirror:{parts.name}::orphans",
            parts.target.what,
            site_limits(parts.mirror.guard, parts.settings.sync.removal_cap_percent, limits),
        )

    async def withdraw(self, abandoned: AbandonedPosts, adoptions: list[Adoption], lease: Lease) -> None:
        """Unpublishes the approved orphans, and has the gate hold the others.

        An abandoned post needs no approval if the catalogue knows that its record is hidden.
        """
        try:
            doubted = {post_id for one in adoptions for post_id in await one.orphans(self._hidden_names)}
        except (UnavailableError, TimeoutError) as error:
            log_failure("orphans.unknown", error)
            return
        hidden = set[int]()
        for name, posts in abandoned.items():
            if not lease.is_dry:
                await self._push.drop_cursor(name)
            for some in chunked(posts.items(), BATCH_SIZE):
                hidden_records = await hidden_among(self._parts.store, name, [record_id for _, record_id in some])
                for post_id, record_id in some:
                    (hidden if record_id in hidden_records else doubted).add(post_id)
        if hidden or doubted or await self.gate.has(*WAITING):
            await self._unpublish(sorted(hidden | doubted), doubted, lease)

    async def _unpublish(self, post_ids: list[int], doubted: set[int], lease: Lease) -> None:
        screening, counts = Screening(self.gate, lease, is_whole=True), lease.progress.of("posts")
        doubt = Doubt(Harm.OVERWRITE, None, set(map(stand_in_id, doubted)))
        gating = Gating[PostChange](screening, lambda change: stand_in_id(change.id or 0), doubt)
        for some in chunked(post_ids, BATCH_SIZE):
            changes = [PostChange(id=post_id, values={"status": "draft"}, meta={WITHDRAWN: "1"}) for post_id in some]
            results = await self._parts.writer.write(changes, lease, gating=gating)
            for post_id, result in zip(some, results, strict=True):
                counts.removed += result.fate is Fate.CHANGED
                if result.reason:
                    lease.progress.skip("posts", post_id, result.reason)
        await screening.judge({Harm.OVERWRITE: Size(len(doubted))})
        counts.held = await screening.close()
