"""Finds the mirrored posts that the site's Polylang can't show as the shop does."""

from collections import Counter

from shopsync.store.dialect import id_list
from shopsync.wordpress import php
from shopsync.writer.changes import SOURCE_LANGUAGE
from shopsync.writer.polylang import read_languages
from shopsync.writer.target import Target

_PUBLISHED = (
    "FROM {postmeta} source_id JOIN {posts} p ON p.ID = source_id.post_id"
    " LEFT JOIN {postmeta} source ON source.post_id = p.ID AND source.meta_key = ?"
    " WHERE source_id.meta_key = ? AND p.post_status = 'publish'"
)


async def language_notes(target: Target, collection: str, post_type: str, source_meta_key: str) -> list[str]:
    """Returns the notes for `/status` on those of a collection's languages that the mirror can't show properly."""
    query = (
        "SELECT source.meta_value, COUNT(*) FROM {postmeta} source JOIN {posts} p ON p.ID = source.post_id"
        " WHERE source.meta_key = ? AND p.post_status = 'publish' AND EXISTS"
        " (SELECT 1 FROM {postmeta} source_id WHERE source_id.post_id = p.ID AND source_id.meta_key = ?) GROUP BY 1"
    )
    async with target.reading() as sql:
        counts = Counter(dict(await sql.rows(query, SOURCE_LANGUAGE, source_meta_key)))
        site = await read_languages(sql)
    if not site.links or post_type not in site.post_types:
        if len(counts) < 2:
            return []
        cause = f"its Polylang does not translate {post_type}" if site.links else "it has no Polylang with languages"
        codes = ", ".join(sorted(source.split()[0] for source in counts))
        return [f"the site lists {collection} in the languages {codes} side by side, because {cause}"]
    return [
        f"{count} published posts of {collection} are listed nowhere, because the site's Polylang lacks their"
        f" language ({source}): add it under Languages, then run `shopsync push`"
        for source, count in sorted(counts.items())
        if not site.matching(*source.split())
    ]


async def records_to_label(target: Target, source_meta_key: str) -> list[int]:
    """Returns the records whose posts have no language but can get one, as after staff have added it to Polylang."""
    async with target.reading() as sql:
        if not (site := await read_languages(sql)).links:
            return []
        query = (
            f"SELECT source_id.meta_value, source.meta_value {_PUBLISHED} AND NOT EXISTS (SELECT 1 FROM"
            f" {{term_relationships}} WHERE object_id = p.ID AND term_taxonomy_id IN {id_list(site.links.values())})"
        )
        rows = await sql.rows(query, SOURCE_LANGUAGE, source_meta_key)
    return sorted(php.intval(record_id) for record_id, source in rows if not source or site.matching(*source.split()))
