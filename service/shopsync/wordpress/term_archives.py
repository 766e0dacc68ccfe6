"""Knows the addresses of term archives: the pages that list the posts of a category, a tag or a brand."""

from collections.abc import Mapping

from shopsync.wordpress import php

ARCHIVE_OPTIONS = ("category_base", "tag_base", "woocommerce_brand_permalink")
# These names stand for the taxonomies in a plain address, such as `/?product_cat=boots`.
QUERY_NAMES = {
    "category": "category_name",
    "post_tag": "tag",
    "product_cat": "product_cat",
    "product_tag": "product_tag",
    "product_brand": "product_brand",
}


def archive_bases(options: Mapping[str, str]) -> dict[str, str]:
    """Returns, by taxonomy, the path before a term's slug in a pretty permalink, such as "product-category"."""
    of_products = php.stored_array(options.get("woocommerce_permalinks"))
    # WordPress puts the fixed beginning of the posts' addresses, such as /blog/, before its default bases.
    front = options.get("permalink_structure", "").partition("%")[0].lstrip("/").removeprefix("index.php/")
    bases = {
        "category": options.get("category_base") or f"{front}category",
        "post_tag": options.get("tag_base") or f"{front}tag",
        "product_cat": of_products.get("category_base") or "product-category",
        "product_tag": of_products.get("tag_base") or "product-tag",
        "product_brand": options.get("woocommerce_brand_permalink") or "brand",
    }
    return {taxonomy: str(base).strip("/") for taxonomy, base in bases.items()}
