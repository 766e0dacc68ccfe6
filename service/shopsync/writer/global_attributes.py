"""Adds and edits a site's global attributes, and finds out which of their options the site's own products use.

The source is the shop that the site mirrors. The site's own products are those that did not come from it.
"""

from collections.abc import Collection, Iterable

from shopsync.store.dialect import id_list
from shopsync.wordpress.attributes import CUSTOM_ORDER, GLOBAL_PREFIX
from shopsync.wordpress.site import GlobalAttribute
from shopsync.wordpress.sql import slots
from shopsync.writer.batch import Batch
from shopsync.writer.changes import AttributeChange
from shopsync.writer.posts import PRODUCT, SitePost
from shopsync.writer.schema import ATTRIBUTE_COLUMNS
from shopsync.writer.term import SiteTerm

_TABLE = "woocommerce_attribute_taxonomies"


async def register_attributes(batch: Batch, attributes: Iterable[AttributeChange]) -> None:
    """Adds the global attributes that the site lacks, and updates those that come with their source's settings.

    If the site's own products also use an attribute, only its sort order is updated.
    """
    known = batch.site.attributes
    given = {one.taxonomy: one for one in attributes if one.taxonomy}
    new = {
        taxonomy: one.settings or GlobalAttribute(0, one.label, CUSTOM_ORDER)
        for taxonomy, one in given.items()
        if taxonomy not in known
    }
    edited = {}
    for taxonomy, one in given.items():
        if taxonomy in known and one.settings and (wanted := one.settings._replace(id=known[taxonomy].id)):
            if wanted != known[taxonomy] and await _is_shared(batch, taxonomy):
                wanted = known[taxonomy]._replace(order_by=wanted.order_by)
            if wanted != known[taxonomy]:
                edited[taxonomy] = wanted
    await batch.sql.insert(_TABLE, ATTRIBUTE_COLUMNS, [_row(taxonomy, one) for taxonomy, one in new.items()])
    columns = {one.id: dict(zip(ATTRIBUTE_COLUMNS, _row(name, one), strict=True)) for name, one in edited.items()}
    await batch.sql.update(_TABLE, "attribute_id", columns)
    for taxonomy in new | edited:
        batch.former_attributes.setdefault(taxonomy, known.get(taxonomy))
    known |= new | edited


def users_of_edited_attributes(batch: Batch) -> set[SitePost]:
    """Returns the batch's products that use an edited attribute. Their pages change even if their rows do not."""
    edited = {taxonomy for taxonomy, former in batch.former_attributes.items() if former}
    return {post for post in batch.named_products if not edited.isdisjoint(post.terms)} if edited else set()


def _row(taxonomy: str, one: GlobalAttribute) -> tuple[str, str, str, str, int]:
    return taxonomy.removeprefix(GLOBAL_PREFIX), one.label, one.type, one.order_by, int(one.has_archives)


def _has_other_products(batch: Batch) -> str:
    """Returns an SQL condition: a published product that is not from the source has the term `tt`.

    Its parameters are the batch's `source_meta_keys`.
    """
    return (
        "EXISTS (SELECT 1 FROM {term_relationships} r JOIN {posts} p ON p.ID = r.object_id"
        f" WHERE r.term_taxonomy_id = tt.term_taxonomy_id AND p.post_type = '{PRODUCT}' AND p.post_status = 'publish'"
        f" AND p.ID NOT IN {id_list([0, *batch.posts.by_id])} AND NOT EXISTS ("
        f"SELECT 1 FROM {{postmeta}} m WHERE m.post_id = p.ID AND m.meta_key IN {slots(batch.source_meta_keys)}))"
    )


async def _is_shared(batch: Batch, taxonomy: str) -> bool:
    """Whether a published product that is not from the source uses this attribute."""
    query = f"SELECT 1 FROM {{term_taxonomy}} tt WHERE taxonomy = ? AND {_has_other_products(batch)} LIMIT 1"
    return bool(await batch.sql.rows(query, taxonomy, *batch.source_meta_keys))


async def unshared_options(batch: Batch, options: Collection[SiteTerm]) -> set[SiteTerm]:
    """Returns those of the options that none of the site's own published products uses."""
    these = f"term_taxonomy_id IN {id_list(term.link for term in options)}"
    query = f"SELECT term_taxonomy_id FROM {{term_taxonomy}} tt WHERE {these} AND {_has_other_products(batch)}"
    shared = {row[0] for row in await batch.sql.rows(query, *batch.source_meta_keys)}
    return {term for term in options if term.link not in shared}
