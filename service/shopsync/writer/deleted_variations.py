"""Lets undo bring back a variation that the shop has permanently deleted.

WooCommerce deletes a product's variations when the product gets another type through REST. The journal (shopsync's log
of writes) keeps a revision with all of a variation's values, from which undo makes a new variation.
"""

from collections.abc import Mapping

from shopsync.writer.attributes import chosen_options
from shopsync.writer.batch import Batch
from shopsync.writer.changes import TIE, PostChange
from shopsync.writer.journal import FieldEdit, Revision, creation_of
from shopsync.writer.posts import VARIATION, SitePost
from shopsync.writer.terms import SiteTerm
from shopsync.writer.values import new_post


def revision_of_deletion(variation: SitePost) -> Revision:
    """Returns the revision that records all of a variation's values. Load the variation with all of its meta first."""
    revision = creation_of(variation, set())
    revision.is_new, revision.token, revision.deleted_from = False, "", variation.head.id
    revision.edits = [
        FieldEdit("column", name, variation.columns[name], None) for name in ("post_status", "menu_order")
    ]
    revision.edits += (FieldEdit("meta", key, value, None) for key, value in variation.meta.items() if key != TIE)
    for taxonomy, terms in variation.terms.items():
        revision.edits.append(FieldEdit("terms", taxonomy, {term.link: term.name for term in terms}, {}))
    return revision


def recreate(batch: Batch, revision: Revision, terms: Mapping[int, SiteTerm]) -> SitePost | None:
    """Makes a deleted variation again, in memory, unless its product has one with those options already.

    Returns the new or the existing variation, or None if the product is not loaded or not variable.
    """
    product = batch.posts.by_id.get(revision.deleted_from)
    if not product or product.product_type != "variable":
        return None
    variation = new_post(batch, VARIATION, PostChange(), product)
    variation.is_named = True
    for edit in revision.edits:
        if edit.part == "terms":
            variation.put_terms(edit.name, [terms[link] for link in edit.before if link in terms])
        else:
            (variation.columns if edit.part == "column" else variation.meta)[edit.name] = edit.before
    # The variation is there already if the shop refused the new type, or if this undo has been begun before.
    for other in product.variations:
        if not other.is_new and other.status != "trash" and chosen_options(other) == chosen_options(variation):
            product.variations.remove(variation)
            batch.new_posts.remove(variation)
            return other
    return variation
