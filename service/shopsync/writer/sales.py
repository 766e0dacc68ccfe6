"""Starts and ends scheduled sales on time, since WooCommerce does so only when its cron runs.

A sale boundary is the moment when a sale starts or ends. A follow-up is a task that shopsync queues for later.
"""

import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import UTC, datetime

from shopsync.core.errors import UnreadableError
from shopsync.wordpress.price_tag import SALE_DATE_KEYS, PriceTag
from shopsync.wordpress.site import OPTIONS, Site
from shopsync.writer.aspects import PRICE, declare
from shopsync.writer.batch import Batch
from shopsync.writer.changes import OWN_PREFIX
from shopsync.writer.follow_ups import FollowUp, FollowUpKind
from shopsync.writer.posts import SitePost
from shopsync.writer.schema import ACTION_COLUMNS
from shopsync.writer.sql import SiteSql

_HOOKS = ("wc_product_start_scheduled_sale", "wc_product_end_scheduled_sale")
_DATE_KEYS = frozenset(SALE_DATE_KEYS)
_GROUP = "woocommerce-sales"
_SCHEDULE = (
    'O:30:"ActionScheduler_SimpleSchedule":2:{{s:22:"\0*\0scheduled_timestamp";i:{0};'
    's:41:"\0ActionScheduler_SimpleSchedule\0timestamp";i:{0};}}'
)


def changes_sale(post: SitePost) -> bool:
    """Whether the post has or had sale dates, and the batch changes those dates or the post's sale price."""
    has_dates = post.is_merchandise and not _DATE_KEYS.isdisjoint(post.meta)
    return has_dates and any(map(post.changes, (*SALE_DATE_KEYS, "_sale_price")))


def sale_follow_ups(batch: Batch, posts: Iterable[SitePost]) -> list[FollowUp]:
    """Returns a follow-up for each coming moment at which the sale of some of these posts starts or ends."""
    moments = defaultdict(list)
    for post in posts:
        with suppress(UnreadableError):
            for boundary in PriceTag.read(post.meta, batch.site).boundaries:
                if boundary > batch.seconds:
                    moments[boundary].append(post.id)
    return [FollowUp(FollowUpKind.SALE, ids, moment) for moment, ids in moments.items()]


async def schedule_sales(batch: Batch, posts: Iterable[SitePost]) -> None:
    """Replaces WooCommerce's scheduled actions for those of the posts whose sale dates have changed."""
    actions, outdated = [], []
    for post in posts:
        if not any(map(post.changes, SALE_DATE_KEYS)):
            continue
        outdated.append(_arguments(post))
        try:
            tag = PriceTag.read(post.meta, batch.site)
        except UnreadableError:
            continue
        for hook, moment in zip(_HOOKS, (tag.starts, tag.ends), strict=True):
            if moment and moment > batch.seconds:
                local, gmt = batch.local_and_gmt(datetime.fromtimestamp(moment, UTC))
                actions.append((hook, "pending", gmt, local, _arguments(post), _SCHEDULE.format(moment)))
    pending = "SELECT action_id FROM {actionscheduler_actions} WHERE status = 'pending' AND hook IN (?, ?) AND args IN"
    ids = [row[0] for row in await batch.sql.rows_among(pending, outdated, *_HOOKS)]
    await batch.sql.execute_among("UPDATE {actionscheduler_actions} SET status = 'canceled' WHERE action_id IN", ids)
    if actions:
        group = await _group(batch)
        await batch.sql.insert("actionscheduler_actions", ACTION_COLUMNS, [(*action, group) for action in actions])


async def coming_sale_boundaries(sql: SiteSql) -> dict[int, set[int]]:
    """Maps each future sale boundary to the IDs of its posts. Only posts that shopsync has written are included."""
    site, now = Site(await sql.options(OPTIONS), {}), time.time()
    query = (
        "SELECT post_id, meta_key, meta_value FROM {postmeta} dates WHERE meta_key IN (?, ?) AND meta_value <> ''"
        " AND EXISTS (SELECT 1 FROM {postmeta} WHERE post_id = dates.post_id AND meta_key LIKE ? ESCAPE '!')"
    )
    moments = defaultdict(set)
    for post_id, key, stored in await sql.rows(query, *SALE_DATE_KEYS, OWN_PREFIX.replace("_", "!_") + "%"):
        for boundary in PriceTag.read({key: stored}, site).boundaries:
            if boundary > now:
                moments[boundary].add(post_id)
    return moments


def _arguments(post: SitePost) -> str:
    return f'{{"product_id":{post.id}}}'


async def _group(batch: Batch) -> int:
    """Returns the ID of Action Scheduler's group for sales, and creates the group if it is missing."""
    for (group,) in await batch.sql.rows("SELECT group_id FROM {actionscheduler_groups} WHERE slug = ?", _GROUP):
        return int(group)
    return (await batch.sql.create("actionscheduler_groups", "group_id", ("slug",), [(_GROUP,)], "slug"))[0]


async def reprice(batch: Batch, ids: Sequence[int]) -> list[SitePost | None]:
    """Starts or ends these posts' sales. A `_price` that is neither the regular nor the sale price is left alone."""
    declare(batch, [PRICE])
    await batch.posts.load(ids)
    posts = [batch.posts.by_id.get(post_id) for post_id in ids]
    for post in filter(None, posts):
        post.is_named = post.is_repriced = True
        with suppress(UnreadableError):  # The rules refuse such a post later.
            if not PriceTag.read(post.meta, batch.site).has_price(batch.site.decimal(post.stored_price)):
                post.price_override = post.stored_price
    return posts
