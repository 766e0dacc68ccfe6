"""Recounts the posts of terms, and updates WooCommerce's table of categories with their ancestors.

Both are worked out from scratch each time, so a recount is safe to repeat.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable

from shopsync.settings.sites import PRODUCT_TAXONOMIES
from shopsync.store.dialect import id_list
from shopsync.writer.batch import Batch
from shopsync.writer.posts import SitePost
from shopsync.writer.terms import SiteTerm

_PUBLISHED = "FROM {term_relationships} r JOIN {posts} p ON p.ID = r.object_id WHERE p.post_status = 'publish'"
_HIERARCHY = "SELECT term_id, term_taxonomy_id, parent FROM {term_taxonomy} WHERE taxonomy = ?"


def links_to_recount(posts: Iterable[SitePost], terms: Iterable[SiteTerm]) -> set[int]:
    """Returns the term_taxonomy_ids of the terms whose counts these changed posts and terms may affect."""
    affected = set(terms)
    for post in posts:
        if post.changes_column("post_status"):
            affected.update(*post.terms.values(), *post.stored_terms.values())
        elif post.terms != post.stored_terms:
            affected.update(changed := [term for term, _ in post.changed_links()])
            if any(term.taxonomy == "product_visibility" for term in changed):
                affected.update(*map(post.terms_in, PRODUCT_TAXONOMIES))
    return {term.link for term in affected}


class _Tree:
    """One taxonomy's hierarchy, by term ID. `below` lists each term with all of its descendants."""

    def __init__(self, rows: Iterable[tuple[int, int, int]]) -> None:
        self.links = {term_id: link for term_id, link, _ in rows}
        self._parents = {term_id: parent for term_id, _, parent in rows}
        self.below = defaultdict(list)
        for term_id in self.links:
            for above in self.lineage(term_id):
                self.below[above].append(term_id)

    def lineage(self, term_id: int) -> list[int]:
        """Returns the term and its ancestors, nearest first. It stops at a loop, which WordPress's tables allow."""
        lineage = []
        while term_id in self.links and term_id not in lineage:
            lineage.append(term_id)
            term_id = self._parents[term_id]
        return lineage


async def recount(batch: Batch, links: Collection[int]) -> set[int]:
    """Recounts the terms with these term_taxonomy_ids. Returns the IDs of the terms whose counts changed."""
    sql, these = batch.sql, id_list(links)
    counted = f"SELECT r.term_taxonomy_id, COUNT(*) {_PUBLISHED} AND r.term_taxonomy_id IN {these} GROUP BY 1"
    counts = dict(await sql.rows(counted))
    terms = await sql.rows(
        f"SELECT term_taxonomy_id, term_id, taxonomy, count FROM {{term_taxonomy}} WHERE term_taxonomy_id IN {these}"
    )
    wrong = {link: term_id for link, term_id, _, count in terms if count != counts.get(link, 0)}
    changed = set(wrong.values())
    for taxonomy in PRODUCT_TAXONOMIES:
        ids = [term_id for _, term_id, kind, _ in terms if kind == taxonomy]
        if ids and not batch.schema.products_fault:
            tree = _Tree(await sql.rows(_HIERARCHY, taxonomy))
            with_ancestors = {above for id_ in ids for above in tree.lineage(id_)}
            changed |= await _recount_catalogue(batch, taxonomy, tree, with_ancestors)
            if taxonomy == "product_cat":
                await _save_category_lookup(batch, tree, {below for id_ in ids for below in tree.below[id_]})
    await sql.update("term_taxonomy", "term_taxonomy_id", {link: {"count": counts.get(link, 0)} for link in wrong})
    return changed


async def _recount_catalogue(batch: Batch, taxonomy: str, tree: _Tree, ids: set[int]) -> set[int]:
    """Updates WooCommerce's own count for each term: the visible products in that term or its descendants.

    Returns the IDs of the terms whose counts changed.
    """
    sql, key = batch.sql, f"product_count_{taxonomy}"
    await batch.terms.load_flags()
    flags = ["exclude-from-catalog", "outofstock"] if batch.site.hides_sold_out else ["exclude-from-catalog"]
    hiding = id_list(batch.terms.flag(flag).link for flag in flags)
    shown = (
        f"{_PUBLISHED} AND p.post_type = 'product' AND NOT EXISTS (SELECT 1 FROM {{term_relationships}} h"
        f" WHERE h.object_id = r.object_id AND h.term_taxonomy_id IN {hiding}) AND r.term_taxonomy_id IN"
    )
    leaves = {tree.links[term_id]: term_id for term_id in ids if len(tree.below[term_id]) == 1}
    rows = await sql.rows(f"SELECT r.term_taxonomy_id, COUNT(*) {shown} {id_list(leaves)} GROUP BY 1")
    counts = dict.fromkeys(ids, 0) | {leaves[link]: count for link, count in rows}
    for term_id in ids.difference(leaves.values()):
        branch = id_list(tree.links[below] for below in tree.below[term_id])
        ((counts[term_id],),) = await sql.rows(f"SELECT COUNT(DISTINCT r.object_id) {shown} {branch}")
    stored = await sql.rows(
        f"SELECT meta_id, term_id, meta_value FROM {{termmeta}} WHERE term_id IN {id_list(ids)} AND meta_key = ?", key
    )
    wrong = {meta_id: term_id for meta_id, term_id, value in stored if value != str(counts[term_id])}
    missing = ids - {term_id for _, term_id, _ in stored}
    await sql.update("termmeta", "meta_id", {row: {"meta_value": str(counts[id_])} for row, id_ in wrong.items()})
    added = [(term_id, key, str(counts[term_id])) for term_id in missing]
    await sql.insert("termmeta", ("term_id", "meta_key", "meta_value"), added)
    return missing.union(wrong.values())


async def _save_category_lookup(batch: Batch, tree: _Tree, ids: set[int]) -> None:
    """Updates `wc_category_lookup`, which pairs each category with itself and with each of its ancestors."""
    columns = ("category_tree_id", "category_id")
    wanted = {(above, term_id) for term_id in ids for above in tree.lineage(term_id)}
    query = f"SELECT {', '.join(columns)} FROM {{wc_category_lookup}} WHERE category_id IN {id_list(ids)}"
    stored = set(await batch.sql.rows(query))
    await batch.sql.delete_pairs("wc_category_lookup", *columns, stored - wanted)
    await batch.sql.insert("wc_category_lookup", columns, sorted(wanted - stored))
