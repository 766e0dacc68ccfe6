"""Composes the notes on a mirror's posts that appear in runs, `/status` and `shopsync record`."""

from html import unescape

from shopsync.features.mirrors.collection import MirroredCollection
from shopsync.features.mirrors.links import CONTENT_REPORT
from shopsync.features.mirrors.orphans import AbandonedPosts
from shopsync.wordpress import php
from shopsync.writer.target import Target

_LISTED_POSTS = 20
_LISTED_REPORTS = 5
_STATES = {"publish": "published", "draft": "a draft", "future": "scheduled", "trash": "in the trash"}
_STOCK = "(SELECT meta_value FROM {postmeta} WHERE post_id = ID AND meta_key = '_stock' LIMIT 1)"
_SKU = "(SELECT meta_value FROM {postmeta} WHERE post_id = ID AND meta_key = '_sku' LIMIT 1)"
# A grouped product has a row for each price that its members have.
_PRICE = (
    "(SELECT meta_value FROM {postmeta} WHERE post_id = ID AND meta_key = '_price' ORDER BY meta_value + 0 LIMIT 1)"
)


def abandoned_notes(abandoned: AbandonedPosts) -> list[str]:
    """Returns a note for each collection that is no longer mirrored to this site, but has published posts there."""
    return [
        f"{name} is no longer mirrored, and {len(posts)} published posts of it are going stale"
        for name, posts in sorted(abandoned.items())
    ]


def unmatched_notes(collection: str, posts: list[int]) -> list[str]:
    """Returns a list of one note that names these published posts, which match no record. It is empty if they are."""
    listed = ", ".join(map(str, posts[:_LISTED_POSTS])) + (", …" if posts[_LISTED_POSTS:] else "")
    return [f"no record of {collection} matches {len(posts)} published posts: {listed}"] if posts else []


async def content_notes(target: Target, collection: MirroredCollection) -> list[str]:
    """Returns notes on the first few records whose content refers to things the mirror lacks, and counts the rest."""
    name, reports = collection.name, await _content_reports(target, collection.source_meta_key)
    notes = [f"in the content of {name} {record_id}, {report}" for record_id, report in reports.items()]
    if more := len(notes[_LISTED_REPORTS:]):
        notes[_LISTED_REPORTS:] = [f"so it is for {more} more of {name}: look each record up to see why"]
    return notes


async def post_notes(target: Target, collection: MirroredCollection, record_id: int) -> list[str]:
    """Returns notes on a record's post, read from the mirror: its status, title, price, stock and missing links."""
    query = f"SELECT ID, post_status, post_title, {_PRICE}, {_STOCK} FROM {{posts}} JOIN {{postmeta}} ON post_id = ID"
    variations = (
        f"SELECT ID, {_SKU}, {_PRICE} FROM {{posts}} WHERE post_parent = ?"
        " AND post_type = 'product_variation' AND post_status = 'publish' ORDER BY menu_order, ID"
    )
    notes = []
    async with target.reading() as sql:
        posts = await sql.rows(
            f"{query} WHERE meta_key = ? AND meta_value = ?", collection.source_meta_key, str(record_id)
        )
        for post_id, status, title, price, units in posts:
            own = [
                f"{sku or f'variation {id_}'} {price or 'none'}"
                for id_, sku, price in await sql.rows(variations, post_id)
            ]
            prices = f", prices: {', '.join(own)}" if own else f", price {price}" if price else ""
            stock = f", stock {units}" if units else ""
            notes.append(f'"{unescape(title)}" is {_STATES.get(status, status)} (post {post_id}){prices}{stock}')
    notes = notes or ["has no post for it"]
    if report := (await _content_reports(target, collection.source_meta_key)).get(record_id):
        notes.append(f"in its content, {report}")
    return notes


async def _content_reports(target: Target, source_meta_key: str) -> dict[int, str]:
    """Returns, by record ID, the references in each published post's content that have no counterpart on the mirror."""
    async with target.reading() as sql:
        rows = await sql.rows(
            "SELECT source_id.meta_value, report.meta_value FROM {postmeta} report JOIN {posts} ON ID = report.post_id"
            " JOIN {postmeta} source_id ON source_id.post_id = ID"
            " WHERE report.meta_key = ? AND source_id.meta_key = ? AND post_status = 'publish'",
            *(CONTENT_REPORT, source_meta_key),
        )
    return dict(sorted((php.intval(record_id), report) for record_id, report in rows))
