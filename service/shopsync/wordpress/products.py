"""Builds product records from database rows, with the values that WooCommerce would give for the same rows."""

import re
from collections.abc import Mapping
from functools import partial
from typing import Any, Literal
from urllib.parse import unquote

from msgspec.structs import asdict

from shopsync.wordpress import php
from shopsync.wordpress.attributes import ATTRIBUTE_KEYS, VARIATION_KEY_PREFIX, ProductAttributes
from shopsync.wordpress.languages import language_term
from shopsync.wordpress.page import PostPage, gallery_ids, thumbnail_id
from shopsync.wordpress.price_tag import PRICE_KEYS
from shopsync.wordpress.prices import PriceAndStock, RecordPrices, lowest_prices, product_prices
from shopsync.wordpress.quantities import plain_quantity
from shopsync.wordpress.records import Dimensions, Product, Variation
from shopsync.wordpress.rows import PostRow, TermRow
from shopsync.wordpress.site import Site

# No field of a record is made from these but those of `PriceAndStock`.
PRICE_AND_STOCK_KEYS = frozenset((*PRICE_KEYS, "_manage_stock", "_stock", "_stock_status", "_backorders"))
# Only these are read or checksummed, so a write to any other key costs nothing.
PRODUCT_KEYS = (
    *sorted(PRICE_AND_STOCK_KEYS),
    *ATTRIBUTE_KEYS,
    *("_sku", "_global_unique_id", "_sold_individually"),
    *("_virtual", "_downloadable", "_download_limit", "_download_expiry", "_tax_status", "_tax_class"),
    *("_weight", "_length", "_width", "_height", "_product_image_gallery", "_variation_description"),
    *("_wc_average_rating", "_wc_rating_count", "_upsell_ids", "_crosssell_ids", "_children"),
    *("_product_url", "_button_text"),
)

YES = frozenset({"yes", "Yes", "YES", "true", "True", "TRUE", "1"})
NOT_GTIN = re.compile(r"[^0-9Xx-]")
VISIBILITY = {(False, False): "visible", (True, False): "catalog", (False, True): "search", (True, True): "hidden"}
# A product with both of these `product_visibility` terms is in neither the shop's listings nor its search.
HIDING_FLAGS = frozenset(("exclude-from-catalog", "exclude-from-search"))
# These taxonomies each have a field of their own in a product, with the same name in a record and in the API.
TERM_LISTS = {"product_cat": "categories", "product_tag": "tags", "product_brand": "brands"}

Terms = Mapping[str, list[TermRow]]


def build_product(post: PostRow, page: PostPage) -> Product:
    meta = post.meta.get
    terms = page.terms(post)
    kind = _product_type(terms)
    flags = {term.name for term in terms["product_visibility"]}
    attributes = ProductAttributes(post, page)
    categories = page.with_ancestors(terms["product_cat"])
    url = page.site.product_url(post, categories)
    if page.has_languages and (language := language_term(terms)):
        url = page.site.with_language(url, language.slug)
    is_variable, is_external = _is_variable(kind), kind == "external"
    own, of_variations = price_and_stock(post, kind, page)
    variations = [
        _variation(row, post, terms, url, attributes, of_variations[row.id], page)
        for row in page.variations(post)
        if is_variable
    ]
    values = _shared_values(post, None, terms, page)
    images = (page.image(image_id) for image_id in (thumbnail_id(post), *gallery_ids(post)))
    ratings = meta("_wc_rating_count")
    return Product(
        **values,
        **asdict(own),
        **page.site.units._asdict(),
        name=post.title,
        type=kind,
        permalink=url,
        description=post.content,
        slug=post.slug,
        short_description=post.excerpt,
        featured="featured" in flags,
        catalog_visibility=VISIBILITY["exclude-from-search" in flags, "exclude-from-catalog" in flags],
        external_url=php.decode_special_characters(meta("_product_url") or "") if is_external else "",
        button_text=meta("_button_text") or "" if is_external else "",
        sold_individually=meta("_sold_individually") in YES,
        shipping_required=not values["virtual"],
        shipping_taxable=not values["virtual"] and values["tax_status"] != "none",
        reviews_allowed=post.comment_status == "open",
        average_rating=page.site.decimal(meta("_wc_average_rating")) or "0",
        rating_count=_rating_count(ratings) if ratings else 0,
        upsell_ids=php.stored_ids(meta("_upsell_ids")),
        cross_sell_ids=php.stored_ids(meta("_crosssell_ids")),
        categories=categories,
        brands=page.with_ancestors(terms["product_brand"]),
        tags=page.with_ancestors(terms["product_tag"]),
        images=[image for image in images if image],
        attributes=attributes.public(terms, is_variable),
        default_attributes=attributes.defaults() if is_variable else [],
        has_options=is_variable,
        variations=variations,
        grouped_products=grouped_ids(post) if kind == "grouped" else [],
    )


def price_and_stock(product: PostRow, kind: str, page: PostPage) -> tuple[PriceAndStock, dict[int, PriceAndStock]]:
    """Returns the price and stock of a product of the type `kind`, and those of its variations, in order and by ID.

    Unless the product is grouped, this needs no meta but `PRICE_AND_STOCK_KEYS`, and no terms but its variations'.
    """
    site, variations = page.site, {}
    if _is_variable(kind):
        variations = {
            row.id: _price_and_stock(row, product, product_prices(row, page), site) for row in page.variations(product)
        }
        withheld = withheld_variations(product, page)
        prices = lowest_prices([one for id_, one in variations.items() if id_ not in withheld])
    else:
        prices = product_prices(product, page)
    own = _price_and_stock(product, product, prices, site)
    if own.sale_price == "0":
        own.sale_price = ""
    if kind == "grouped":
        # A generator would stop at the first sale, and every member must be noted as a dependency of this record.
        own.on_sale = any([_member_on_sale(member, page) for member in grouped_ids(product)])  # noqa: C419
        own.purchasable = False
    elif kind == "external":
        own.purchasable = own.manage_stock = own.backorders_allowed = own.backordered = False
        own.stock_status, own.backorders = "instock", "no"
    return own, variations


def _price_and_stock(post: PostRow, product: PostRow, prices: RecordPrices, site: Site) -> PriceAndStock:
    """Returns the price and stock of a post, which is `product` itself or one of its variations."""
    managed = post.meta.get("_manage_stock") in YES
    shares_stock = not managed and product.meta.get("_manage_stock") in YES
    stock = (product if shares_stock else post).meta.get
    quantity = plain_quantity(stored) if (stored := stock("_stock")) else None
    manage_stock: bool | Literal["parent"] = site.manages_stock and ("parent" if shares_stock else managed)
    backorders = stock("_backorders") or "no"
    takes_backorders = backorders in ("yes", "notify")
    status = post.meta.get("_stock_status") or "instock"
    sale_from, sale_from_gmt = site.local_and_gmt(prices.sale_from)
    sale_to, sale_to_gmt = site.local_and_gmt(prices.sale_to)
    return PriceAndStock(
        price=prices.current,
        regular_price=prices.regular,
        sale_price=prices.sale,
        date_on_sale_from=sale_from,
        date_on_sale_from_gmt=sale_from_gmt,
        date_on_sale_to=sale_to,
        date_on_sale_to_gmt=sale_to_gmt,
        on_sale=prices.on_sale,
        purchasable=bool(prices.current),
        manage_stock=manage_stock,
        stock_quantity=None if shares_stock else quantity,
        stock_status=status,
        backorders=backorders,
        backorders_allowed=takes_backorders,
        backordered=status == "onbackorder" or bool(manage_stock and takes_backorders and (quantity or 0) < 0),
    )


def grouped_ids(post: PostRow) -> list[int]:
    """Returns the IDs of a grouped product's members."""
    return php.stored_ids(post.meta.get("_children"))


def _variation(
    post: PostRow,
    parent: PostRow,
    parent_terms: Terms,
    parent_url: str,
    attributes: ProductAttributes,
    figures: PriceAndStock,
    page: PostPage,
) -> Variation:
    """Builds one variation of a product's record."""
    terms = page.terms(post)
    chosen = attributes.chosen(post)
    described = [attributes.describe(key, value) for key, value in chosen.items()]
    query = "&".join(f"{php.urlencode(VARIATION_KEY_PREFIX + key)}={php.urlencode(v)}" for key, v in chosen.items())
    return Variation(
        **_shared_values(post, parent, terms if terms["product_shipping_class"] else parent_terms, page),
        **asdict(figures),
        name=", ".join(unquote(attribute.option) for attribute in described),
        type="variation",
        permalink=f"{parent_url}{'&' if '?' in parent_url else '?'}{query}" if query else parent_url,
        description=post.meta.get("_variation_description") or "",
        image=page.image(thumbnail_id(post)),
        gallery_image_ids=gallery_ids(post),
        attributes=described,
    )


def _shared_values(post: PostRow, parent: PostRow | None, terms: Terms, page: PostPage) -> dict[str, Any]:
    """Returns the other fields that products and variations both have. `parent` is a variation's product, or None."""
    site = page.site
    meta = post.meta.get
    inherited = (parent or post).meta.get

    measure = partial(_own_or_inherited, post, parent) if parent else meta
    tax_class = meta("_tax_class", "parent" if parent else "") or ""
    shipping_class = terms["product_shipping_class"]
    created, created_gmt = site.created(post)
    return {
        "id": post.id,
        "status": "publish",
        "date_created": created,
        "date_created_gmt": created_gmt,
        "sku": meta("_sku") or "",
        "global_unique_id": NOT_GTIN.sub("", meta("_global_unique_id") or ""),
        "virtual": meta("_virtual") in YES,
        "downloadable": meta("_downloadable") in YES,
        "download_limit": _limit(meta("_download_limit")),
        "download_expiry": _limit(meta("_download_expiry")),
        "tax_status": inherited("_tax_status") if inherited("_tax_status") in ("shipping", "none") else "taxable",
        "tax_class": "" if tax_class == "standard" else tax_class,
        "weight": site.decimal(measure("_weight")),
        "dimensions": _dimensions(site, measure("_length"), measure("_width"), measure("_height")),
        "shipping_class": shipping_class[0].slug if shipping_class else "",
        "shipping_class_id": shipping_class[0].id if shipping_class else 0,
        "menu_order": post.menu_order,
        "parent_id": post.parent,
    }


def _own_or_inherited(variation: PostRow, parent: PostRow, key: str) -> str | None:
    return variation.meta[key] if php.truthy(variation.meta.get(key)) else parent.meta.get(key)


def _dimensions(site: Site, length: str | None, width: str | None, height: str | None) -> Dimensions:
    return Dimensions(length=site.decimal(length), width=site.decimal(width), height=site.decimal(height))


def _product_type(terms: Terms) -> str:
    return terms["product_type"][0].slug if terms["product_type"] else "simple"


def _is_variable(kind: str) -> bool:
    return "variable" in kind  # extensions add types such as variable-subscription


def _limit(stored: str | None) -> int:
    """Reads a download limit or expiry, in which -1 means that there is none."""
    return -1 if not stored or stored == "-1" else abs(php.intval(stored))


def _rating_count(ratings: str) -> int:
    """Adds up a product's numbers of ratings, which are stored for each number of stars."""
    return sum(abs(php.intval(count)) for count in php.stored_array(ratings).values())


def withheld_variations(product: PostRow, page: PostPage) -> set[int]:
    """Returns the IDs of the variations that shoppers are not offered: the sold-out ones, if the shop hides those."""
    if not page.site.hides_sold_out:
        return set()
    return {row.id for row in page.variations(product) if _is_sold_out(row, page)}


def _is_sold_out(post: PostRow, page: PostPage) -> bool:
    return any(term.name == "outofstock" for term in page.terms(post)["product_visibility"])


def _member_on_sale(member_id: int, page: PostPage) -> bool:
    """Whether a member of a grouped product is on sale. Variable, grouped and external members never count."""
    member = page.linked_post(member_id)
    if not member or not member.is_public or member.type not in ("product", "product_variation"):
        return False
    kind = _product_type(page.terms(member))
    if _is_variable(kind) or kind in ("grouped", "external"):
        return False
    prices = product_prices(member, page)
    return bool(prices.current) and prices.on_sale
