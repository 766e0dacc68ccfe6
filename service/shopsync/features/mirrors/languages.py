"""Finds the mirrored posts that the site's Polylang can't show as the shop does."""

from shopsync.features.mirrors.collection import MirroredCollection
from shopsync.store.dialect import id_list
from shopsync.store.findings import Finding, Kind
from shopsync.wordpress import php
from shopsync.writer.changes import SOURCE_LANGUAGE
from shopsync.writer.polylang import read_languages
from shopsync.writer.target import Target


async def language_findings(target: Target, collection: MirroredCollection) -> list[Finding]:
    """Returns messages for `/status` about the languages of a collection's posts that the mirror can't handle.

    If its Polylang lacks a language, visitors can't find those posts, which is a problem. If the mirror does not
    translate the post type, it lists all languages together, which is only a warning.
    """
    name, post_type = collection.name, collection.post_type
    query = (
        "SELECT source.meta_value, COUNT(*) FROM {postmeta} source JOIN {posts} p ON p.ID = source.post_id"
        " WHERE source.meta_key = ? AND p.post_status = 'publish' AND EXISTS"
        " (SELECT 1 FROM {postmeta} source_id WHERE source_id.post_id = p.ID AND source_id.meta_key = ?) GROUP BY 1"
    )
    async with target.reading() as sql:
        counts = dict(await sql.rows(query, SOURCE_LANGUAGE, collection.source_meta_key))
        site = await read_languages(sql)
    if not site.links or post_type not in site.post_types:
        if len(counts) < 2:
            return []
        cause = f"its Polylang does not translate {post_type}" if site.links else "it has no Polylang with languages"
        codes = ", ".join(sorted(source.split()[0] for source in counts))
        return [Finding(Kind.MIRROR, f"the site lists {name} in the languages {codes} side by side, because {cause}")]
    findings = []
    for source, count in sorted(counts.items()):
        if not site.matching(*source.split()):
            message = (
                f"{count} published posts of {name} are listed nowhere, because the site's Polylang lacks their"
                f" language ({source}): add it under Languages, and the next push gives it to them"
            )
            findings.append(Finding(Kind.MIRROR, message, "problem", f"{name} in {source}"))
    return findings


async def records_to_label(target: Target, collection: MirroredCollection) -> list[int]:
    """Returns the IDs of the records whose posts lack a language that the mirror's Polylang can now give them."""
    async with target.reading() as sql:
        if not (site := await read_languages(sql)).links:
            return []
        query = (
            "SELECT source_id.meta_value, source.meta_value FROM {postmeta} source_id"
            " JOIN {posts} p ON p.ID = source_id.post_id"
            " LEFT JOIN {postmeta} source ON source.post_id = p.ID AND source.meta_key = ?"
            " WHERE source_id.meta_key = ? AND p.post_status = 'publish' AND NOT EXISTS (SELECT 1 FROM"
            f" {{term_relationships}} WHERE object_id = p.ID AND term_taxonomy_id IN {id_list(site.links.values())})"
        )
        rows = await sql.rows(query, SOURCE_LANGUAGE, collection.source_meta_key)
    return sorted(php.intval(record_id) for record_id, source in rows if not source or site.matching(*source.split()))
