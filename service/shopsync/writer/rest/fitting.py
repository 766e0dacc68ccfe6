"""Adjusts a request for WooCommerce's REST controllers, which clean some values and ignore others."""

import re
from urllib.parse import unquote

from shopsync.core.errors import RejectedValueError
from shopsync.wordpress.rest.api import Json
from shopsync.wordpress.site import Site
from shopsync.writer.posts import SitePost
from shopsync.writer.rest.listing import TERM_ROUTES
from shopsync.writer.sql import SiteSql
from shopsync.writer.term import SiteTerm

# WordPress strips a % with two hex digits from a line of text, reading it as percent-encoding.
_ENCODED = re.compile("%(?=[0-9a-fA-F]{2})")
# WordPress allows none of these in a post.
_FILTERED_HTML = re.compile(
    r"<(iframe|script|style|form|input|select|embed|source|svg|link|meta)\b|<[^<>]*\son\w+=", re.I
)
TEXT_COLUMNS = {"post_title": "name", "post_content": "description", "post_excerpt": "short_description"}
# A change to one of these has WooCommerce save the post's row, with its texts as they were read.
_IN_THE_POSTS_ROW = (*TEXT_COLUMNS.values(), "status", "slug", "menu_order", "reviews_allowed")
_PRICES = ("regular_price", "sale_price", "date_on_sale_from_gmt", "date_on_sale_to_gmt")
_COUNTED_STOCK = ("manage_stock", "stock_quantity", "backorders", "low_stock_amount")
_DOWNLOAD_FIELDS = ("downloads", "download_limit", "download_expiry")
_FIELDS_BY_TYPE = {
    "external": ("external_url", "button_text"),
    "grouped": ("grouped_products",),
    "variable": ("default_attributes",),
}
_PRODUCT_ONLY_FIELDS = (
    *("tax_status", "sold_individually", "purchase_note", "upsell_ids", "cross_sell_ids", "featured"),
    *("catalog_visibility", "categories", "tags", "brands"),
)
# The API lists no meta row with these keys. Each write would add one more row, or set the field of that name.
_HIDDEN_KEY = re.compile(
    "(?i:wp_.*)|_(name|slug|status|description|visibility|featured|file_paths|edit_last|edit_lock|parent_id|attributes"
    "|downloads|post_password|image_id|date_created|date_modified|wc_rating_count|wc_average_rating|wc_review_count)"
)


def fit_post(site: Site, post: SitePost, body: Json, *, keeps_costs: bool) -> None:
    """Edits a post's request in place, so that the shop stores the intended values. Raises if that is impossible."""
    _refuse_what_would_be_lost(body)
    for name in _ignored_fields(site, post, keeps_costs=keeps_costs):
        body.pop(name, None)
    _keep_backslashes(post, body)
    if "shipping_class" in body:
        body["shipping_class"] = unquote(body["shipping_class"])
    # The API treats an empty list of brands, and a variation's `menu_order` of 0, as values that were not given.
    if body.get("brands") == []:
        body["brands"] = [{"id": 0}]
    if post.parent and not post.is_new and body.get("menu_order") == 0:
        body["menu_order"] = "00"
    if body.get("virtual") is True:
        body["virtual"] = 1  # Sending `true` would also clear the weight and dimensions.


def fitted_term_name(term: SiteTerm) -> str:
    """Escapes a term's name, so that it still reads the same after the shop has cleaned it."""
    return _ENCODED.sub("&#037;", fitted_term_text(term, term.name))


def fitted_term_text(term: SiteTerm, text: str) -> str:
    """WooCommerce's routes take one level of backslashes off a term's texts. WordPress's own routes don't."""
    return _slashed(text) if term.is_option or term.taxonomy in TERM_ROUTES else text


def is_hidden_key(key: str) -> bool:
    return bool(_HIDDEN_KEY.fullmatch(key))


def _refuse_what_would_be_lost(body: Json) -> None:
    if _ENCODED.search(body.get("sku", "")):
        raise RejectedValueError("through REST, a SKU can't have % before two digits or letters from A to F")
    for row in body.get("meta_data", ()):
        if is_hidden_key(row["key"]):
            raise RejectedValueError(f"the meta key {row['key']} needs database_url: the REST API hides it")


def _ignored_fields(site: Site, post: SitePost, *, keeps_costs: bool) -> list[str]:
    """Returns the fields that the API ignores for this post. It would not store them, so each run would resend them."""
    kind = "variation" if post.parent else post.product_type
    names = [name for owner, own in _FIELDS_BY_TYPE.items() if owner not in kind for name in own]
    if post.parent:
        names += _PRODUCT_ONLY_FIELDS
    if kind in ("variable", "grouped"):
        names += _PRICES
    if not site.manages_stock or kind == "grouped":
        names += _COUNTED_STOCK
    if post.meta.get("_downloadable") != "yes":
        names += _DOWNLOAD_FIELDS
    if not keeps_costs:
        names.append("cost_of_goods_sold")
    return names


def _keep_backslashes(post: SitePost, body: Json) -> None:
    """Doubles the backslashes in a request's texts, and adds to the request any other text with a backslash.

    WordPress takes one level of backslashes off each text that it saves, whether or not the text was sent. For
    a description that the change does not name, see `keep_descriptions`.
    """
    if not post.parent and any(name in body for name in _IN_THE_POSTS_ROW):
        body |= {name: post.columns[key] for key, name in TEXT_COLUMNS.items() if "\\" in post.columns.get(key, "")}
    for name in (*TEXT_COLUMNS.values(), "purchase_note"):
        if name in body:
            body[name] = _slashed(body[name])


async def keep_descriptions(sql: SiteSql, bodies: dict[SitePost, Json]) -> None:
    """Adds to the requests each description that was not loaded, and whose backslashes their save would take off.

    WooCommerce filters the HTML of a description that it is sent. So it raises for one that has both.
    """
    saved = {
        post.id: body
        for post, body in bodies.items()
        if not (post.parent or "post_content" in post.columns) and any(name in body for name in _IN_THE_POSTS_ROW)
    }
    query = "SELECT ID, post_content FROM {posts} WHERE INSTR(post_content, ?) > 0 AND ID IN"
    for post_id, description in await sql.rows_among(query, saved, "\\"):
        if _FILTERED_HTML.search(description):
            raise RejectedValueError(
                "through REST, saving it would take either the backslashes or HTML such as an iframe out of its"
                " description: write each backslash there as &#92;"
            )
        saved[post_id]["description"] = _slashed(description)


def _slashed(text: str) -> str:
    return text.replace("\\", "\\\\")
