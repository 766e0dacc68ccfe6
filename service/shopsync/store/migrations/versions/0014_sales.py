"""Adds `sales` and `bookings`, by which what mirrors and marketplaces sell comes off the shop's stock."""

from sqlalchemy import BigInteger, Boolean, Column, Double, String

from shopsync.store.migrations.steps import add_index, add_table

revision = "0014"
down_revision = "0013"


def upgrade() -> None:
    add_table(
        "sales",
        Column("channel", String(64), primary_key=True),
        Column("line", String(128), primary_key=True),
        Column("order_id", String(64), nullable=False),
        Column("product_id", BigInteger, nullable=False),
        Column("post_id", BigInteger, nullable=False),
        Column("units", BigInteger, nullable=False),
        Column("placed_at", Double, nullable=False),
        Column("status", String(32), nullable=False),
        Column("clues", String(64), nullable=False),
        Column("base", BigInteger, nullable=False),
        Column("booked", BigInteger),
        Column("needs_decision", Boolean, nullable=False),
        Column("shop_stock", BigInteger),
        Column("shop_stock_at", Double, nullable=False),
    )
    add_index("sales", "sales_by_order", "channel", "order_id")
    add_index("sales", "sales_by_product", "product_id")
    add_index("sales", "sales_by_age", "placed_at")
    add_table(
        "bookings",
        Column("post_id", BigInteger, primary_key=True, autoincrement=False),
        Column("number", BigInteger, primary_key=True, autoincrement=False),
        Column("product_id", BigInteger, nullable=False),
        Column("channel", String(64), nullable=False),
        Column("order_id", String(64), nullable=False),
        Column("change", BigInteger, nullable=False),
        Column("before", BigInteger, nullable=False),
        Column("booked_at", Double, nullable=False),
    )
    add_index("bookings", "bookings_by_age", "booked_at")
