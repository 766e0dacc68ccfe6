"""Lists the tables and columns that the writer writes, and checks that a site's tables are safe to write."""

from collections.abc import Mapping
from typing import NamedTuple

from shopsync.core.errors import ShopsyncError
from shopsync.store.charsets import HOW_TO_STATE, STATED_CHARSET, refuse_double_encoding
from shopsync.store.site_dialect import TableFacts, describe_tables, never_waits
from shopsync.writer.sql import SiteSql

POST_COLUMNS = (
    *("post_author", "post_date", "post_date_gmt", "post_content", "post_title", "post_excerpt", "post_status"),
    *("comment_status", "ping_status", "post_name", "to_ping", "pinged", "post_modified", "post_modified_gmt"),
    *("post_content_filtered", "post_parent", "guid", "menu_order", "post_type", "post_mime_type"),
)
LOOKUP_COLUMNS = (
    *("sku", "global_unique_id", "virtual", "downloadable", "min_price", "max_price", "onsale", "stock_quantity"),
    *("stock_status", "tax_status", "tax_class"),
)
# WooCommerce keeps these in step by itself, so they are only ever written into a new row.
TALLY_COLUMNS = ("rating_count", "average_rating", "total_sales")
ATTRIBUTE_LOOKUP_COLUMNS = (
    *("product_id", "product_or_parent_id", "taxonomy", "term_id", "is_variation_attribute", "in_stock"),
)
ATTRIBUTE_COLUMNS = ("attribute_name", "attribute_label", "attribute_type", "attribute_orderby", "attribute_public")
ACTION_COLUMNS = ("hook", "status", "scheduled_date_gmt", "scheduled_date_local", "args", "schedule", "group_id")


class _Table(NamedTuple):
    """What the writer needs of one table."""

    # This column must have AUTO_INCREMENT.
    key: str | None
    columns: tuple[str, ...]


_WORDPRESS = {
    "options": _Table("option_id", ("option_name", "option_value", "autoload")),
    "posts": _Table("ID", POST_COLUMNS),
    "postmeta": _Table("meta_id", ("post_id", "meta_key", "meta_value")),
    "terms": _Table("term_id", ("name", "slug")),
    "termmeta": _Table("meta_id", ("term_id", "meta_key", "meta_value")),
    "term_taxonomy": _Table("term_taxonomy_id", ("term_id", "taxonomy", "description", "parent", "count")),
    "term_relationships": _Table(None, ("object_id", "term_taxonomy_id")),
}
_WOOCOMMERCE = {
    "woocommerce_attribute_taxonomies": _Table("attribute_id", ATTRIBUTE_COLUMNS),
    "wc_product_meta_lookup": _Table(None, ("product_id", *LOOKUP_COLUMNS, *TALLY_COLUMNS)),
    "wc_product_attributes_lookup": _Table(None, ATTRIBUTE_LOOKUP_COLUMNS),
    "wc_category_lookup": _Table(None, ("category_tree_id", "category_id")),
    "actionscheduler_groups": _Table("group_id", ("slug",)),
    "actionscheduler_actions": _Table("action_id", ACTION_COLUMNS),
}
WORDPRESS_TABLES, WOOCOMMERCE_TABLES = tuple(_WORDPRESS), tuple(_WOOCOMMERCE)


class UnsafeSiteError(ShopsyncError):
    """The site can't be written safely as it is set up. The message says why."""

    code = "unsafe_site"


class Schema(NamedTuple):
    """What `check_schema` has found out about a site's database."""

    has_woocommerce: bool
    # This says why products can't be written, though other posts can. It is None if they can.
    products_fault: str | None
    has_cost_column: bool
    never_waits: bool
    # This says whether a post may be written with only some aspects loaded. A request through REST needs them all.
    allows_narrow: bool = False
    # The rest is for a mirror through REST, whose API may not take everything.
    keeps_fractions: bool = True
    # This says whether two products from one source can have the same SKU or GTIN.
    shares_codes: bool = True
    # This says why the posts of a type other than products can't be written.
    type_faults: Mapping[str, str] = {}
    # These are the taxonomies that can be written, apart from those of attributes. None stands for all.
    taxonomies: frozenset[str] | None = None

    def takes(self, taxonomy: str) -> bool:
        return self.taxonomies is None or taxonomy in self.taxonomies or taxonomy.startswith("pa_")


async def check_schema(sql: SiteSql, what: str) -> Schema:
    """Checks a site's tables.

    Raises for a fault in WordPress's tables, and reports one in WooCommerce's in the result.
    """
    described = await describe_tables(sql.connection, [sql.prefix + name for name in _WORDPRESS | _WOOCOMMERCE])
    found = {name.lower(): facts for name, facts in described.items()}
    knows_charset = STATED_CHARSET in sql.connection.info

    def first_fault(tables: dict[str, _Table]) -> str | None:
        for name, table in tables.items():
            if fault := _fault(table, found.get((sql.prefix + name).lower()), knows_charset=knows_charset):
                return f"{what} can't be written safely: its table {sql.prefix}{name} {fault}"
        return None

    if fault := first_fault(_WORDPRESS):
        raise UnsafeSiteError(fault)
    await refuse_double_encoding(sql.connection, sql.prefix, what)
    lookup = found.get(f"{sql.prefix}wc_product_meta_lookup".lower())
    has_woocommerce = any((sql.prefix + name).lower() in found for name in _WOOCOMMERCE if name.startswith("w"))
    return Schema(
        has_woocommerce,
        first_fault(_WOOCOMMERCE) if has_woocommerce else f"{what} has no WooCommerce, so it can't take products",
        bool(lookup and "cogs_total_value" in lookup.columns),
        await never_waits(sql.connection),
        allows_narrow=True,
    )


def _fault(table: _Table, facts: TableFacts | None, *, knows_charset: bool) -> str | None:
    """Returns a phrase that says why a table is not safe to write, or None if it is safe."""
    if not facts:
        return "is missing; check table_prefix, and the database user's rights"
    if facts.engine != "InnoDB":
        return f"is {facts.engine}, which can't roll a batch back; convert it to InnoDB"
    for name in filter(None, (table.key, *table.columns)):
        if not (column := facts.columns.get(name)):
            return f"has no column {name}; update WordPress and WooCommerce, and let them update the database"
        if name == table.key and not column.auto_increments:
            return f"has lost AUTO_INCREMENT on {name}"
        # Nothing in such a table tells whether WordPress will read our bytes as UTF-8.
        if column.character_set and not column.character_set.startswith("utf8") and not knows_charset:
            return f"stores {name} as {column.character_set}; {HOW_TO_STATE}"
    for name, column in facts.columns.items():
        if column.needs_value and name not in (table.key, *table.columns):
            return f"has an unknown column, {name}, that needs a value; give it a default"
    return None
