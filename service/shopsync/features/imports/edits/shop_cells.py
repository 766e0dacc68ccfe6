"""Works out the cells that an export would give for the shop's posts as they are now, inside the writer's batch."""

import html
from collections.abc import Collection, Iterator
from datetime import UTC, datetime

from shopsync.sheets.cells import DAY_END, DAY_START, attributes_cell, date_cell, list_cell, tidy
from shopsync.sheets.fields import LEVELS, yes_or_no
from shopsync.sheets.stamps import Stamp, clue_digests
from shopsync.sheets.woocommerce import shipping_class_cell
from shopsync.wordpress import php
from shopsync.wordpress.attributes import GLOBAL_PREFIX, DeclaredAttribute, custom_options
from shopsync.wordpress.price_tag import PriceTag
from shopsync.wordpress.products import NOT_GTIN, TERM_LISTS, VISIBILITY, YES
from shopsync.wordpress.quantities import plain_quantity
from shopsync.writer.attributes import chosen_options, declared_on
from shopsync.writer.batch import Batch
from shopsync.writer.posts import SitePost
from shopsync.writer.term import SiteTerm, folded, plain_name
from shopsync.writer.values import META

TAXONOMIES = {field: taxonomy for taxonomy, field in TERM_LISTS.items()}
MEASURES = ("weight", "length", "width", "height")
# A variation with no value of its own for one of these fields has its product's.
INHERITED = (*MEASURES, "shipping_class")

_SHIPPING_CLASS = "product_shipping_class"
_DEFAULTS = {"stock_status": "instock", "backorders": "no", "tax_status": "taxable"}


def is_exported_post(post: SitePost, stamp: Stamp) -> bool:
    """Whether a post is the one that a row was exported for, and not another that has been given its ID since."""
    product = post.head
    created, label = clue_digests(post.created_gmt, product.meta.get("_sku") or "", product.columns["post_title"])
    return created == stamp.created or label == stamp.label


def inherits(post: SitePost, field: str) -> bool:
    """Whether a variation has no value of its own for a field in which an export gives its product's."""
    if post.parent and field in MEASURES:
        return not php.truthy(post.meta.get(META[field][0]))
    return bool(post.parent) and field == "shipping_class" and not post.terms_in(_SHIPPING_CLASS)


def has_counted_stock(post: SitePost) -> bool:
    return post.meta.get("_manage_stock") in YES


def _image_ids(post: SitePost) -> list[int]:
    gallery = "" if post.parent else post.meta.get("_product_image_gallery") or ""
    ids = [php.intval(post.meta.get("_thumbnail_id")), *dict.fromkeys(map(php.intval, gallery.split(",")))]
    return [image_id for image_id in ids if image_id > 0]


class ShopCells:
    """The cells of one batch's posts. Unlike an export, they show a sale that has not begun."""

    def __init__(self, batch: Batch, *, is_woocommerces: bool) -> None:
        """`is_woocommerces` asks for a sale's end and a shipping class as WooCommerce's format spells them."""
        self._batch = batch
        self._is_woocommerces = is_woocommerces
        self._terms: dict[int, SiteTerm] = {}
        self._images: set[int] = set()

    async def load(self, posts: Collection[SitePost], *, with_images: bool) -> None:
        """Loads the terms above those that these posts' products have, and finds which of their images exist."""
        if with_images:
            named = {image_id for post in posts for image_id in _image_ids(post)}
            found = await self._batch.sql.rows_among("SELECT ID FROM {posts} WHERE ID IN", named)
            self._images = {image_id for (image_id,) in found}
        self._terms = {term.id: term for post in posts for terms in post.head.terms.values() for term in terms}
        sought = {0}
        while parents := {term.parent for term in self._terms.values()} - self._terms.keys() - sought:
            sought |= parents
            self._terms |= await self._batch.terms.with_ids(parents)

    def images(self, post: SitePost) -> tuple[list[int], list[int]]:
        """Returns the IDs of a post's images: all that it names, and those among them that have not been deleted."""
        named = _image_ids(post)
        return named, [image_id for image_id in named if image_id in self._images]

    def cell(self, post: SitePost, field: str) -> str:
        """Returns the tidy cell of any editable field but `images`. Raises UnreadableError for a broken value."""
        post = post.head if inherits(post, field) else post
        prefix, _, key = field.partition(":")
        if prefix == "meta":
            return tidy(post.meta.get(key) or "")
        if prefix == "attribute":
            return tidy(
                list_cell(next((some for label, some in self.options(post) if folded(label) == folded(key)), ()))
            )
        if taxonomy := key or TAXONOMIES.get(field):
            return tidy(list_cell(map(self._path_of, post.terms_in(taxonomy))))
        return tidy(self._plain_cell(post, field))

    def _plain_cell(self, post: SitePost, field: str) -> str:
        site, meta, columns = self._batch.site, post.meta.get, post.columns
        flags = {term.name for term in post.terms_in("product_visibility")}
        match field:
            case "regular_price" | "sale_price" | "weight" | "length" | "width" | "height":
                return site.decimal(meta(META[field][0]))
            case "sale_from":
                return self._date(PriceTag.read(post.meta, site).starts, DAY_START)
            case "sale_to":
                return self._date(PriceTag.read(post.meta, site).ends, "" if self._is_woocommerces else DAY_END)
            case "stock_quantity":
                stored = meta("_stock")
                return str(plain_quantity(stored)) if stored and site.manages_stock and has_counted_stock(post) else ""
            case "manage_stock" | "virtual" | "downloadable" | "sold_individually":
                return yes_or_no(meta(META[field][0]) in YES)
            case "gtin":
                return NOT_GTIN.sub("", meta("_global_unique_id") or "")
            case "name":
                return html.unescape(columns["post_title"])
            case "description":
                return meta("_variation_description") or "" if post.parent else str(columns["post_content"])
            case "short_description":
                return str(columns["post_excerpt"])
            case "slug":
                return str(columns["post_name"])
            case "status":
                return post.status
            case "menu_order":
                return str(columns["menu_order"])
            case "reviews_allowed":
                return yes_or_no(columns["comment_status"] == "open")
            case "featured":
                return yes_or_no("featured" in flags)
            case "catalog_visibility":
                return VISIBILITY["exclude-from-search" in flags, "exclude-from-catalog" in flags]
            case "tax_class":
                tax_class = meta("_tax_class", "parent" if post.parent else "") or ""
                return "" if tax_class == "standard" else tax_class
            case "shipping_class":
                slug = min((term.slug for term in post.terms_in(_SHIPPING_CLASS)), default="")
                return shipping_class_cell(slug) if self._is_woocommerces else slug
            case "attributes":
                return attributes_cell(self.options(post))
            case "external_url" | "button_text":
                return html.unescape(meta(META[field][0]) or "")
        return meta(META[field][0]) or _DEFAULTS.get(field, "")

    def _date(self, seconds: int | None, usual_time: str) -> str:
        moment = None if seconds is None else datetime.fromtimestamp(seconds, UTC)
        return date_cell(self._batch.site.local_and_gmt(moment)[0], usual_time)

    def _path_of(self, term: SiteTerm) -> str:
        lineage = [term]
        while (parent := self._terms.get(lineage[0].parent)) and parent not in lineage:
            lineage.insert(0, parent)
        return LEVELS.join(plain_name(one.name) for one in lineage)

    def has_global_attribute(self, label: str) -> bool:
        return any(folded(known.label) == folded(label) for known in self._batch.site.attributes.values())

    def attributes(self, post: SitePost) -> Iterator[tuple[str, DeclaredAttribute]]:
        """Yields the label and declaration of each attribute of a post's product."""
        known = self._batch.site.attributes
        for declared in declared_on(post.head):
            if declared.is_global and declared.name in known:
                yield plain_name(known[declared.name].label), declared
            else:
                yield plain_name(declared.name.removeprefix(GLOBAL_PREFIX)), declared

    def options(self, post: SitePost) -> Iterator[tuple[str, list[str]]]:
        """Yields each label that shoppers see, with a product's options or a variation's choice."""
        for label, declared in self.attributes(post):
            names = {term.slug: plain_name(term.name) for term in post.head.terms_in(declared.name)}
            if post.parent:
                if declared.varies and (chosen := chosen_options(post).get(declared.key)):
                    yield label, [names.get(chosen) or plain_name(chosen)]
            elif declared.visible or (declared.varies and "variable" in post.product_type):
                yield label, list(names.values() if declared.is_global else map(plain_name, custom_options(declared)))
