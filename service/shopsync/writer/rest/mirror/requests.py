"""Converts the changes to a mirror's posts and terms into requests. It adds to `rest/requests.py` what records need.

The row is the field in which our plugin takes columns, meta and terms that the APIs would hide, change or ignore.
"""

from collections.abc import Iterable

from shopsync.core.errors import RejectedValueError
from shopsync.wordpress import php
from shopsync.wordpress.quantities import plain_quantity, read_quantity
from shopsync.wordpress.rest.api import Json
from shopsync.wordpress.rest.replies import PLUGIN_FIELD
from shopsync.wordpress.rows import TERM_IMAGE_KEY
from shopsync.writer.batch import Batch
from shopsync.writer.changes import TIE
from shopsync.writer.polylang import language_of
from shopsync.writer.posts import SitePost
from shopsync.writer.rest import listing
from shopsync.writer.rest.fitting import fitted_term_text, is_hidden_key
from shopsync.writer.rest.mirror.shadow import MirrorShadow
from shopsync.writer.rest.other_taxonomies import changed_term_ids
from shopsync.writer.rest.requests import options_left_open, post_request, term_request
from shopsync.writer.rest.shadow_rows import ROW
from shopsync.writer.term import ORDER, SiteTerm
from shopsync.writer.ties import is_only_bound

_COLUMNS = (
    *("post_type", "post_title", "post_name", "post_content", "post_excerpt", "post_parent", "menu_order"),
    *("comment_status", "post_date", "post_date_gmt"),
)
# WooCommerce works these out for a variation, or gives it no way to set them.
_NOT_A_VARIATIONS = ("post_date", "post_date_gmt", "post_name", "post_title", "post_excerpt")


def request_for(batch: Batch, post: SitePost, shadow: MirrorShadow) -> Json:
    """Returns the request for what differs about a post. It is empty if nothing does that the site could take."""
    if post.parent and not post.is_new:
        post.columns |= {name: post.stored_columns[name] for name in _NOT_A_VARIATIONS}
    body = _product_request(batch, post, shadow) if post.is_merchandise else _other_request(post, shadow)
    # Only our plugin can put a new post's ID into its tie. To do so later is not worth a save of its own.
    is_mere_binding = body == {"meta_data": [{"key": TIE, "value": post.meta.get(TIE)}]} and is_only_bound(post)
    return {} if is_mere_binding else body


def _other_request(post: SitePost, shadow: MirrorShadow) -> Json:
    columns = {name: post.columns[name] for name in _COLUMNS if name in post.columns and post.changes_column(name)}
    row = {
        "columns": columns,
        "meta": _meta_rows(post, {*post.changed_keys(), *post.new_rows}),
        "terms": changed_term_ids(post, shadow.term_routes),
        "language": language_of(post) if changed_term_ids(post, ["language"]) else "",
    }
    body: Json = {"status": post.status} if post.changes_column("post_status") else {}
    return body | {ROW: given} if (given := {name: value for name, value in row.items() if value}) else body


def _product_request(batch: Batch, post: SitePost, shadow: MirrorShadow) -> Json:
    _fall_back_to_a_known_type(batch, post)
    in_row = {key for key, rows in post.new_rows.items() if len(rows) > 1 or shadow.has_rows}
    if shadow.has_rows:
        in_row.update(key for key in post.changed_keys() if is_hidden_key(key) or key.startswith("_wp_"))
        in_row |= options_left_open(post)
    elif in_row:
        raise RejectedValueError(f"through REST, the several values of its field {min(in_row)} take our plugin")
    body = post_request(batch, post, shadow, without_keys=in_row)
    if not post.parent and post.columns.get("post_date_gmt") and post.changes_column("post_date_gmt"):
        body["date_created_gmt"] = post.columns["post_date_gmt"].replace(" ", "T")
    if post.stored_columns.get("post_name") and not post.columns["post_name"]:
        body["slug"] = ""
    if _has_outdated_prices(post, has_rows=shadow.has_rows):
        body["grouped_products"] = php.stored_ids(post.meta.get("_children"))
    row: Json = {"meta": _meta_rows(post, in_row)}
    if shadow.has_rows:
        row["terms"] = changed_term_ids(post, shadow.term_routes.keys() - listing.TERM_ROUTES.keys())
    if (change := _stock_change(post, body)) is not None:
        del body["stock_quantity"]
        (row if shadow.has_rows else body)["inventory_delta"] = change
    return body | {ROW: given} if (given := {name: value for name, value in row.items() if value}) else body


def _has_outdated_prices(post: SitePost, *, has_rows: bool) -> bool:
    """Whether a group is stored with other prices than its members have. Without our plugin, only the lowest shows."""
    if post.parent or post.is_new or post.product_type != "grouped":
        return False
    stored, wanted = (
        [read_quantity(one) for one in lists.get("_price", [])] for lists in (post.stored_lists, post.lists)
    )
    if not all(wanted):  # WooCommerce leaves out a price of 0, so the two would never agree.
        return False
    return set(stored) != set(wanted) if has_rows else stored[:1] != wanted[:1]


def _fall_back_to_a_known_type(batch: Batch, post: SitePost) -> None:
    """Makes a product simple or variable if the site lacks its type. The mirror has flagged it as not to be sold."""
    if any(not term.stored for term in post.terms_in("product_type")):
        known = batch.terms.with_slug("product_type", "variable" if "variable" in post.product_type else "simple")
        post.put_terms("product_type", [known] if known else [])


def _stock_change(post: SitePost, body: Json) -> float | None:
    """Returns by how much a request moves a stock that is counted already, or None if it has to set the stock.

    Sending the difference keeps what a checkout has taken since the product was read.
    """
    old, new = read_quantity(post.stored_meta.get("_stock")), read_quantity(post.meta.get("_stock"))
    if "stock_quantity" not in body or post.stored_meta.get("_manage_stock") != "yes" or old is None or new is None:
        return None
    return plain_quantity(new - old)


def _meta_rows(post: SitePost, keys: Iterable[str]) -> Json:
    """Returns, for each of these meta keys, the values of the rows that it is to have."""
    stored = {key: post.new_rows.get(key, [post.meta[key]]) for key in keys}
    return {key: [php.unserialise(one, key) for one in rows if one is not None] for key, rows in stored.items()}


def term_meta_edits(batch: Batch, term: SiteTerm) -> dict[str, str | None]:
    """Returns the rows of our own meta that a term is to gain or change. None deletes a row."""
    edits = {key: value for key, value in term.meta_edits().items() if key not in (ORDER, TERM_IMAGE_KEY)}
    source_key = batch.terms.source_key_of(term) if not term.stored or term in batch.terms.new_source_keys else None
    return edits | dict(filter(None, (source_key, batch.translations.new_originals.get(term))))


def mirrored_term_request(batch: Batch, term: SiteTerm, shadow: MirrorShadow) -> Json:
    """Returns the request for a term's changes. Without our plugin, it lacks the term's meta."""
    body = term_request(batch, term)
    body.get(PLUGIN_FIELD, {}).pop("code", None)  # A mirror's source key is no ERP's code, and goes with the meta.
    if body.get(PLUGIN_FIELD) == {}:
        del body[PLUGIN_FIELD]
    if TERM_IMAGE_KEY in term.meta_edits():
        body["image"] = {"id": php.intval(term.notes.get(TERM_IMAGE_KEY))}
    if shadow.has_rows:
        meta = term_meta_edits(batch, term)
        if body.pop("menu_order", None) is not None or term.edits("order") or not term.stored:
            meta[ORDER] = None if term.order is None else str(term.order)
        is_changed = body or meta or term.edits("description")
        return body | {ROW: {"meta": meta, "description": term.description}} if is_changed else {}
    # WooCommerce's API does not tell a term with no place in the order from one in place 0.
    body.pop("menu_order", None)
    if (term.order or 0) != (term.stored.get("order") or 0):
        body["menu_order"] = term.order or 0
    if term.description != term.stored.get("description", ""):
        body["description"] = fitted_term_text(term, term.description)
    return body
