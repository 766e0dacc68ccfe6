"""Lists which attributes of blocks, shortcodes and HTML tags hold IDs, and what those IDs name."""

import re
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple


class ReferenceKind(Enum):
    """The kind of thing that an ID in content names."""

    # The page shows an image because of this ID.
    IMAGE = auto()
    # The page shows an image by its address, and the ID only labels it. A stale one names an image that is not shown.
    IMAGE_LABEL = auto()
    POST = auto()
    TERM = auto()
    # The ID is that of one of WooCommerce's global attributes.
    ATTRIBUTE = auto()
    # The ID names something that is never copied, such as a user or a menu.
    OTHER = auto()


class IdRule(NamedTuple):
    """What the IDs in one attribute name, and whether their block or shortcode can do without them."""

    kind: ReferenceKind
    # Essential IDs choose what is shown. With none of them left, the block or shortcode would show something else.
    is_essential: bool = True
    # For terms, `taxonomy` is their taxonomy, or `taxonomy_in` is the neighbouring attribute that names it. With
    # neither, the name of the IDs' own attribute is the taxonomy.
    taxonomy: str = ""
    taxonomy_in: str = ""


_LABEL = IdRule(ReferenceKind.IMAGE_LABEL, is_essential=False)
_POST, _OPTIONAL_POST = IdRule(ReferenceKind.POST), IdRule(ReferenceKind.POST, is_essential=False)
_OTHER = IdRule(ReferenceKind.OTHER)
_CATEGORY = IdRule(ReferenceKind.TERM, taxonomy="category")
_PRODUCT_CATEGORY = IdRule(ReferenceKind.TERM, taxonomy="product_cat")
_EXCLUDED_BRAND = IdRule(ReferenceKind.TERM, is_essential=False, taxonomy="product_brand")
_OPTION = IdRule(ReferenceKind.TERM, taxonomy_in="taxonomy")

# The keys below are dotted paths into a block's JSON. A list adds nothing to a path, and * matches any name.
_OF_A_QUERY = {
    "query.author": _OTHER,
    "query.include": _POST,
    "query.exclude": _OPTIONAL_POST,
    "query.parents": _POST,
    "query.categoryIds": _CATEGORY,
    "query.tagIds": IdRule(ReferenceKind.TERM, taxonomy="post_tag"),
    "query.taxQuery.*": IdRule(ReferenceKind.TERM),
    "query.taxQuery.include.*": IdRule(ReferenceKind.TERM),
    "query.taxQuery.exclude.*": IdRule(ReferenceKind.TERM, is_essential=False),
    "query.__woocommerceAttributes.termId": _OPTION,
    "query.woocommerceAttributes.termId": _OPTION,
    "query.woocommerceHandPickedProducts": _POST,
    "query.productReference": _POST,
}
_OF_ANY_BLOCK = {"style.background.backgroundImage.id": _LABEL}
_OF_WORDPRESS_BLOCKS = {
    **{name: {"id": _LABEL} for name in ("image", "cover", "file", "audio", "playlist-track")},
    **{name: {"id": _OPTIONAL_POST} for name in ("navigation-link", "navigation-submenu", "page-list-item")},
    "video": {"id": _LABEL, "tracks.id": _LABEL},
    "gallery": {"ids": _LABEL},
    "media-text": {"mediaId": _LABEL},
    "avatar": {"userId": _OTHER},
    "latest-posts": {"categories": _CATEGORY, "categories.id": _CATEGORY, "selectedAuthor": _OTHER},
    "navigation": {"ref": _OTHER, "navigationMenuId": _OTHER},
    "page-list": {"parentPageID": _POST},
    "query": _OF_A_QUERY,
    "terms-query": {"termQuery.include": _OPTION},
    # A synced pattern's block is left only where the expansion did not reach it.
    "block": {"ref": _OTHER},
}
# Each of these names means the same in all of WooCommerce's blocks.
_OF_WOOCOMMERCE_BLOCKS = {
    **_OF_A_QUERY,
    **dict.fromkeys(("productId", "productIds", "products", "postId"), _POST),
    **dict.fromkeys(("excludedProductIds", "cartPageId", "checkoutPageId"), _OPTIONAL_POST),
    **dict.fromkeys(("categoryId", "categoryIds", "categories", "productCategoryIds"), _PRODUCT_CATEGORY),
    "excludedProductCategoryIds": _PRODUCT_CATEGORY._replace(is_essential=False),
    "tags": IdRule(ReferenceKind.TERM, taxonomy="product_tag"),
    "attributes.id": IdRule(ReferenceKind.TERM, taxonomy_in="attr_slug"),
    "attributeId": IdRule(ReferenceKind.ATTRIBUTE),
    "mediaId": IdRule(ReferenceKind.IMAGE, is_essential=False),
}

_OF_PRODUCT_LISTS = {
    "ids": _POST,
    "category": _PRODUCT_CATEGORY,
    **dict.fromkeys(("terms", "filter"), IdRule(ReferenceKind.TERM, taxonomy_in="attribute")),
}
_PRODUCT_LISTS = (
    *("products", "product_category", "product_attribute", "recent_products", "sale_products"),
    *("best_selling_products", "top_rated_products", "featured_products", "brand_products"),
)
SHORTCODES: dict[str, dict[str, IdRule]] = {
    **{name: {"id": _LABEL} for name in ("caption", "wp_caption")},
    "gallery": {"ids": IdRule(ReferenceKind.IMAGE), "include": IdRule(ReferenceKind.IMAGE)},
    "playlist": {},
    **dict.fromkeys(_PRODUCT_LISTS, _OF_PRODUCT_LISTS),
    **{name: {"id": _POST} for name in ("product", "product_page", "add_to_cart", "add_to_cart_url")},
    "product_categories": {"ids": _PRODUCT_CATEGORY, "parent": _PRODUCT_CATEGORY},
    "product_brand": {"post_id": _POST},
    "product_brand_thumbnails": {"exclude": _EXCLUDED_BRAND},
    "product_brand_thumbnails_description": {"exclude": _EXCLUDED_BRAND},
    # The IDs in these shortcodes belong to another service, and so stay.
    **{name: {} for name in ("youtube", "vimeo", "soundcloud", "dailymotion", "ted", "tweet", "gist", "slideshare")},
}
# These show only what is never copied: a site's own widget, or attachments that are not images.
NEVER_COPIED = frozenset({"wp:legacy-widget", "playlist"})

# WooCommerce's scripts read IDs from these attributes of saved markup.
HTML_ATTRIBUTES = {
    **dict.fromkeys(("data-product-id", "data-product_id", "data-cart-page-id", "data-checkout-page-id"), _POST),
    "data-category-ids": _PRODUCT_CATEGORY,
    "data-attribute-id": IdRule(ReferenceKind.ATTRIBUTE),
}

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+s?")
_POSTS = frozenset({"product", "post", "page", "variation"})
_IMAGES = frozenset({"image", "images", "img", "bg", "attachment", "attachments", "media", "gallery"})
_HOLDS_IDS = frozenset(
    {"id", "ids", "ref", "in", "include", "exclude", "product", "post", "parent", "menu", "author", "user"}
    | {"cat", "category", "categories", *_IMAGES}
)
# These tell a page's elements apart, or are another service's.
_NOT_WORDPRESS_IDS = frozenset({"unique", "block", "client", "query", "instance", "element", "youtube", "vimeo"})


@lru_cache(maxsize=256)
def rules_of_block(name: str) -> dict[str, IdRule] | None:
    """Returns a block's rules by attribute path, or None if it is neither WordPress's nor WooCommerce's."""
    namespace, _, _ = name.rpartition("/")
    if namespace == "woocommerce":
        return _OF_ANY_BLOCK | _OF_WOOCOMMERCE_BLOCKS
    return None if namespace else _OF_ANY_BLOCK | _OF_WORDPRESS_BLOCKS.get(name, {})


def guess_rule(attribute: str) -> IdRule | None:
    """Guesses a rule for an attribute of a plugin's block or shortcode from its name, such as `product_ids`.

    It returns None unless the name suggests IDs, as `id` and `formId` do. An image's ID gets the kind `IMAGE_LABEL`,
    since the page may not really show that image: the image is copied only if its URL is in the text too.
    """
    words = [word.lower() for word in _WORD.findall(attribute)]
    if not words or words[-1] not in _HOLDS_IDS or not _NOT_WORDPRESS_IDS.isdisjoint(words):
        return None
    # The last of these words says what the IDs name: products in `product_id`, but not in `product_cat_id`.
    subject = [word for word in words if word not in ("id", "ids", "in", "not", "exclude", "excluded")]
    kind = ReferenceKind.OTHER
    if not subject or subject[-1] in _IMAGES:
        kind = ReferenceKind.IMAGE_LABEL
    elif subject[-1] in _POSTS:
        kind = ReferenceKind.POST
    elif words[-1] == "in":  # as `fade_in`
        return None
    return IdRule(kind, is_essential={"not", "exclude", "excluded"}.isdisjoint(words))
