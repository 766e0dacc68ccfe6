"""Reads a WordPress database with SQL of its own. The shop and the mirrors are read alike."""

import time
from collections import defaultdict
from dataclasses import dataclass, field
from decimal import Decimal

POST_TYPES = {"products": "product", "practitioners": "practitioner"}
MARKS = {"product_variation": "_shopsync_variation"} | {kind: f"_shopsync_{one}_id" for one, kind in POST_TYPES.items()}
_KEYS = (
    *("_sku", "_price", "_regular_price", "_sale_price", "_sale_price_dates_from", "_sale_price_dates_to"),
    *(
        "_manage_stock",
        "_stock",
        "_stock_status",
        "_backorders",
        "_downloadable",
        "_children",
        "city",
        "website",
        *MARKS.values(),
    ),
)
_UNITS = (
    "SELECT product.meta_value, SUM(IF(units.meta_key = '_qty', units.meta_value, 0)),"
    " SUM(IF(units.meta_key = '_reduced_stock', units.meta_value, 0)) FROM wp_woocommerce_order_itemmeta product"
    " JOIN wp_woocommerce_order_itemmeta units USING (order_item_id)"
    " WHERE product.meta_key = '_product_id' GROUP BY 1"
)


@dataclass
class Post:
    id: int
    type: str
    parent: int
    is_public: bool
    title: str
    slug: str
    content: str
    excerpt: str
    meta: dict = field(default_factory=lambda: defaultdict(str))
    terms: dict = field(default_factory=lambda: defaultdict(set))
    variations: list = field(default_factory=list)
    # In the site's own orders: all, and those that were neither cancelled nor refunded.
    units_ordered: int = 0
    units_sold: int = 0
    # What the staff's prices for it stay close to. Only they fill it in.
    usual_price: Decimal | None = None

    @property
    def sku(self):
        return self.meta["_sku"]

    @property
    def stock(self):
        return int(self.meta["_stock"]) if self.meta["_manage_stock"] == "yes" else None

    @property
    def is_sold_out(self):
        return self.meta["_stock_status"] == "outofstock"

    @property
    def is_archived(self):
        return "Archive" in self.terms["product_cat"]

    @property
    def source_id(self):
        """Of a post on the mirror. One that bears no mark gets an ID that the shop can't have."""
        return int(self.meta[MARKS[self.type]] or -self.id)

    @property
    def price_now(self):
        starts, ends = (int(self.meta[f"_sale_price_dates_{end}"] or 0) for end in ("from", "to"))
        sale = self.meta["_sale_price"] if starts <= time.time() < (ends or float("inf")) else ""
        is_scheduled = (starts or ends) and self.meta["_price"] in (
            self.meta["_regular_price"],
            self.meta["_sale_price"],
        )
        by_the_clock = is_scheduled or self.type == "product_variation"
        return round(Decimal(((sale or self.meta["_regular_price"]) if by_the_clock else self.meta["_price"]) or 0), 2)


async def read_posts(database):
    """All products, variations and practitioners, public or not, from one snapshot."""

    async def read(sql):
        rows = await sql(
            "SELECT ID, post_type, post_parent, post_status = 'publish' AND post_password = '', post_title, post_name,"
            f" post_content, post_excerpt FROM wp_posts WHERE post_type IN {tuple(MARKS)}"
        )
        posts = {row[0]: Post(*row) for row in rows}
        # Of two rows with one key, WordPress takes the first.
        for post_id, key, value in await sql(
            f"SELECT post_id, meta_key, meta_value FROM wp_postmeta WHERE meta_key IN {_KEYS} ORDER BY meta_id DESC"
        ):
            if post_id in posts:
                posts[post_id].meta[key] = value or ""
        for post_id, taxonomy, name in await sql(
            "SELECT object_id, taxonomy, name FROM wp_term_relationships"
            " JOIN wp_term_taxonomy USING (term_taxonomy_id) JOIN wp_terms USING (term_id)"
        ):
            if post_id in posts:
                posts[post_id].terms[taxonomy].add(name)
        if await sql("SHOW TABLES LIKE 'wp_wc_orders'"):
            for post_id, ordered, sold in await sql(_UNITS):
                if post := posts.get(int(post_id)):
                    post.units_ordered, post.units_sold = int(ordered), int(sold)
        for post in posts.values():
            if post.type == "product_variation" and post.is_public and post.parent in posts:
                posts[post.parent].variations.append(post)
        return posts

    return await database.transact(read)
