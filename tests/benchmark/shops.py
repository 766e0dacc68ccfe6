"""The shops that are timed, grown from the recorded one. A size counts products and variations alike."""

from math import ceil
from pathlib import Path

from tests.support.shop import recording
from tests.support.site import WritableSite

_POSTS_OF_A_VARIABLE_COPY = 58


def _plain(shop, size):
    shop.grow(ceil(size / 70))


def _variable(shop, size):
    """Eight products in ten have six variations."""
    copies = ceil(size / _POSTS_OF_A_VARIABLE_COPY)
    shop.sql(f"SET @copies = {copies}, @skus = '^(VAR-|SKU-000[12])';\n{recording('grow.sql')}")


def _heavy(shop, size):
    _plain(shop, size)
    shop.sql(Path(__file__).with_name("heavy.sql").read_text())


SHAPES = {"plain": _plain, "variable": _variable, "heavy": _heavy}


def make_shop(mariadb, shape, size):
    shop = WritableSite(mariadb, "shop.sql")
    SHAPES[shape](shop, size)
    # No two costs alike, so that no price comes from a cache; and all for sale.
    shop.sql(
        "DELETE FROM wp_postmeta WHERE meta_key = '_supplier_cost';"
        " INSERT INTO wp_postmeta (post_id, meta_key, meta_value)"
        f" SELECT product_id, '_supplier_cost', 10 + product_id / 100 {_PRICED};"
        " UPDATE wp_postmeta SET meta_value = 1 + post_id % 50 WHERE meta_key = '_stock' AND meta_value IS NOT NULL"
    )
    return shop


_PRICED = (
    "FROM wp_wc_product_meta_lookup WHERE product_id > 1000"
    " AND product_id NOT IN (SELECT post_parent FROM wp_posts WHERE post_type = 'product_variation')"
)


def priced_skus(shop):
    """By ID, of the simple products and variations that have one."""
    return dict(shop.sql(f"SELECT product_id, sku {_PRICED} AND sku <> ''"))


def some_simple_ids(shop, count):
    """Spread over the whole shop."""
    rows = shop.sql("SELECT product_id FROM wp_wc_product_meta_lookup WHERE product_id > 1000 AND sku LIKE 'SKU-%'")
    ids = sorted(int(row[0]) for row in rows)
    return ids[:: max(len(ids) // count, 1)][:count]
