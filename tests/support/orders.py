"""Web orders as WooCommerce leaves them, in a recorded shop's tables or behind the stand-in for its API."""

import time
from datetime import UTC, datetime
from itertools import count

from shopsync.wordpress.quantities import read_quantity
from tests.support.shop import literal, recording

ORDERS = "wc/v3/orders"
_NOTES_TABLE = (
    "CREATE TABLE wp_comments (comment_ID SERIAL PRIMARY KEY, comment_post_ID BIGINT, comment_date_gmt DATETIME,"
    " comment_content TEXT, comment_type VARCHAR(20))"
)


def _gmt(seconds_ago):
    return f"{datetime.fromtimestamp(time.time() - seconds_ago, UTC):%Y-%m-%dT%H:%M:%S}"


class Checkout:
    """Each order has one line. `ago` is in seconds."""

    def __init__(self, shop):
        self.shop = shop
        self._ids = count(9001)
        self._lines = {}

    def sell(self, post_id, quantity, *, ago=0, status="processing"):
        order_id = next(self._ids)
        self._lines[order_id] = post_id, quantity
        self._add_order(order_id, status, _gmt(ago), post_id, quantity)
        self._move(order_id, -quantity, "Stock levels reduced", ago)
        return order_id

    def complete(self, order_id):
        self._change_order(order_id, "completed", _gmt(0), self._lines[order_id][1])

    def cancel(self, order_id, *, ago=0):
        self._change_order(order_id, "cancelled", _gmt(ago), None)
        self._move(order_id, self._lines[order_id][1], "Stock levels increased", ago)

    def _move(self, order_id, change, words, ago):
        post_id = self._lines[order_id][0]
        before = self.stock(post_id)
        self.set_stock(post_id, before + change)
        self._add_note(order_id, _gmt(ago), f"{words}: Item {post_id} ({before}&rarr;{before + change})")


def add_order_tables(site, *, is_hpos=True):
    storage = f"('woocommerce_custom_orders_table_enabled', '{'yes' if is_hpos else 'no'}')"
    site.sql(
        f"{recording('order-tables.sql')} {_NOTES_TABLE};"
        f" INSERT INTO wp_options (option_name, option_value) VALUES {storage}"
    )


class DatabaseCheckout(Checkout):
    def __init__(self, shop, *, is_hpos=True):
        super().__init__(shop)
        self._columns = (
            ("wp_wc_orders", "type", "status", "date_created_gmt", "date_updated_gmt")
            if is_hpos
            else ("wp_posts", "post_type", "post_status", "post_date_gmt", "post_modified_gmt")
        )
        add_order_tables(shop, is_hpos=is_hpos)

    def stock(self, post_id):
        return read_quantity(self.shop.meta(post_id, "_stock"))

    def sell(self, post_id, quantity, *, variation_id=0, **options):
        """A variation that is given here draws on its product's stock."""
        order_id = super().sell(post_id, quantity, **options)
        if variation_id:
            self._set_line(order_id, "_variation_id", variation_id)
        return order_id

    def place(self, post_id, quantity, status):
        """An order that has taken no stock yet."""
        order_id = next(self._ids)
        self._lines[order_id] = post_id, 0
        self._add_order(order_id, status, _gmt(0), post_id, quantity)
        self._change_order(order_id, status, _gmt(0), None)
        return order_id

    def keep(self, order_id, units, *, moves_stock=True):
        """As a payment, an edit or a refund with restocking does."""
        post_id, before = self._lines[order_id]
        self._lines[order_id] = post_id, units
        self._change_order(order_id, "processing", _gmt(0), None)
        self._set_line(order_id, "_reduced_stock", units)
        if moves_stock:
            self.set_stock(post_id, self.stock(post_id) + before - units)

    def remove_line(self, order_id):
        self.keep(order_id, 0)
        self._delete_line(order_id)

    def delete(self, order_id):
        self._delete_line(order_id)
        self.shop.sql(f"DELETE FROM {self._columns[0]} WHERE id = {order_id}")

    def reuse_id(self, order_id):
        self._ids = count(order_id)

    def _delete_line(self, order_id):
        for table in ("items", "itemmeta"):
            self.shop.sql(f"DELETE FROM wp_woocommerce_order_{table} WHERE order_item_id = {order_id}")

    def _set_line(self, order_id, key, value):
        self.shop.sql(f"INSERT INTO wp_woocommerce_order_itemmeta VALUES (NULL, {order_id}, '{key}', '{value}')")

    def set_stock(self, post_id, stock):
        self.shop.set_meta(post_id, _stock=stock, _manage_stock="yes")

    def save_product(self, post_id):
        self.shop.sql(f"UPDATE wp_posts SET post_modified_gmt = UTC_TIMESTAMP() WHERE ID = {post_id}")

    def _add_order(self, order_id, status, at, post_id, quantity):
        table, *columns = self._columns
        meta = {"_product_id": post_id, "_qty": quantity, "_reduced_stock": quantity}
        rows = ", ".join(f"({order_id}, '{key}', '{value}')" for key, value in meta.items())
        self.shop.sql(
            f"INSERT INTO {table} (id, {', '.join(columns)})"
            f" VALUES ({order_id}, 'shop_order', 'wc-{status}', '{at}', '{at}');"
            f" INSERT INTO wp_woocommerce_order_items VALUES ({order_id}, 'Item {post_id}', 'line_item', {order_id});"
            f" INSERT INTO wp_woocommerce_order_itemmeta (order_item_id, meta_key, meta_value) VALUES {rows}"
        )

    def _change_order(self, order_id, status, at, reduced):
        table, _, status_column, _, modified = self._columns
        self.shop.sql(f"UPDATE {table} SET {status_column} = 'wc-{status}', {modified} = '{at}' WHERE id = {order_id}")
        if reduced is None:
            line = f"order_item_id = {order_id} AND meta_key = '_reduced_stock'"
            self.shop.sql(f"DELETE FROM wp_woocommerce_order_itemmeta WHERE {line}")

    def _add_note(self, order_id, at, text):
        self.shop.sql(f"INSERT INTO wp_comments VALUES (NULL, {order_id}, '{at}', {literal(text)}, 'order_note')")


class RestCheckout(Checkout):
    def stock(self, post_id):
        return self.shop.products[post_id]["stock_quantity"]

    def set_stock(self, post_id, stock):
        self.shop.products[post_id] |= {"stock_quantity": stock, "manage_stock": True}

    def save_product(self, post_id):
        self.shop.products[post_id]["date_modified_gmt"] = _gmt(0)

    def _add_order(self, order_id, status, at, post_id, quantity):
        line = {
            "id": order_id,
            "name": f"Item {post_id}",
            "product_id": post_id,
            "variation_id": 0,
            "quantity": quantity,
        }
        self.shop.lists[ORDERS][order_id] = {"id": order_id, "date_created_gmt": at, "line_items": [line]}
        self._change_order(order_id, status, at, quantity)

    def _change_order(self, order_id, status, at, reduced):
        order = self.shop.lists[ORDERS][order_id]
        order |= {"status": status, "date_modified_gmt": at}
        order["line_items"][0]["meta_data"] = [{"key": "_reduced_stock", "value": str(reduced)}] if reduced else []

    def _add_note(self, order_id, at, text):
        notes = self.shop.objects.setdefault(f"{ORDERS}/{order_id}/notes", [])
        notes.insert(0, {"id": len(notes) + 1, "date_created_gmt": at, "note": text})
