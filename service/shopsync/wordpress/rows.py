"""Defines posts and terms as they are loaded from WordPress's tables."""

from msgspec import Struct

# WooCommerce gives an image to the terms of these taxonomies, and keeps its ID under this key in their meta.
TAXONOMIES_WITH_IMAGES = ("product_cat", "product_brand")
TERM_IMAGE_KEY = "thumbnail_id"


def why_hidden(status: str, has_password: bool) -> str | None:
    """Returns the reason why a post is not public, or None if it is public."""
    if status != "publish":
        return f"its status is {status[:40]}"
    return "it has a password" if has_password else None


class PostRow(Struct, gc=False):
    """A row of the posts table, with its meta and term links once those have been loaded.

    The fields from `checksum` to `guid` are valid only if `PostLoader` was asked for them. They are ordered by how
    often they are needed.
    """

    id: int
    type: str
    status: str
    has_password: int
    parent: int
    # The checksum covers this row, and whichever of its meta rows and term links have been loaded.
    checksum: int = 0
    title: str = ""
    slug: str = ""
    date_gmt: str = ""
    excerpt: str = ""
    date: str = ""
    menu_order: int = 0
    comment_status: str = ""
    mime_type: str = ""
    content: str = ""
    guid: str = ""
    # This has the value of each key's first row.
    meta: dict[str, str | None] = {}
    # This has all the values, in order, of each key that has several rows.
    repeated_meta: dict[str, list[str | None]] = {}
    term_taxonomy_ids: list[int] = []
    # These are two shares of `checksum`: that of the meta rows with price and stock, and that of the other meta rows.
    price_and_stock_checksum: int = 0
    other_meta_checksum: int = 0

    @property
    def is_public(self) -> bool:
        return self.status == "publish" and not self.has_password

    @property
    def is_shown(self) -> bool:
        """Whether the post is public or an attachment. Only the data of such posts may be published."""
        return self.is_public or self.type == "attachment"

    @property
    def why_hidden(self) -> str | None:
        return why_hidden(self.status, bool(self.has_password))


class TermRow(Struct, gc=False):
    """A term, joined with its taxonomy, its custom order and its language.

    The fields after `slug` mean something only if the loader was asked for them.
    """

    id: int
    term_taxonomy_id: int
    taxonomy: str
    parent: int
    name: str
    slug: str
    menu_order: str | None = None
    # This is the term's description, as shoppers see it.
    text: str = ""
    # This is set only for Polylang's languages and groups of posts, which keep serialised data in their descriptions.
    description: str | None = None
    # A term that Polylang translates has the slug of its language here, and the description of its translation group.
    language: str | None = None
    translations: str | None = None
    # This is the ID of a product category's or brand's image.
    image_id: str | None = None
    checksum: int = 0
    # A snapshot sets this to the term's position by name, in the shop's collation, among the terms loaded with it.
    rank: int = 0
