"""Checks the remembered terms against a shop that has moved, since one that was built anew has other IDs."""

from shopsync.catalogue.scope import group_of, taxonomy_of, term_labels
from shopsync.catalogue.term_memory import forget, recall
from shopsync.pricing.inputs import ShopTables
from shopsync.store.store import Store
from shopsync.wordpress.loader import PostLoader
from shopsync.wordpress.products import TERM_LISTS


async def review_terms(store: Store, tables: ShopTables) -> list[str]:
    """Forget each match whose name is now another term's. Return a remark on each term that has lost its name.

    The other matches stay, since most moves keep their IDs, and forgetting would lift a renamed tag's exclusion.
    """
    if not (matches := await recall(store)):
        return []
    taxonomies = {taxonomy_of(match.group) for match in matches}
    if tables.is_copy:
        taxonomies &= TERM_LISTS.keys()
    await tables.refresh((), taxonomies)
    async with tables.reading() as sql:
        rows = await PostLoader(sql).terms_among("tt.taxonomy", taxonomies)
    terms = {(group_of(row.taxonomy), row.id): row for row in rows}
    labels = {key: term_labels(*key, row.slug, row.name) for key, row in terms.items()}
    in_use = {label for some in labels.values() for label in some}

    outdated, remarks = [], []
    for match in sorted(matches):
        name, key = (match.group, match.name), (match.group, match.term_id)
        if name in labels.get(key, ()):
            continue
        if name in in_use:
            outdated.append(match)
        if term := terms.get(key):
            verdict = "no longer matches" if name in in_use else "still matches"
            remarks.append(f"{match.name!r} in {match.group} {verdict} the term {term.id}, {term.name!r}")
    await forget(store, outdated)
    return remarks
