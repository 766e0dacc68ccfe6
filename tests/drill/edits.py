"""What is done to the shop and the outlet. Each edit is a list of statements that can safely be run twice."""

from decimal import Decimal

from tests.drill.judge import SECRET_PRICE
from tests.support.shop import listed, literal

_WAYS_TO_HIDE = [{"post_status": status} for status in ("draft", "private", "trash")] + [{"post_password": "sesame"}]
_COPIED_COLUMNS = "post_type, post_excerpt, to_ping, pinged, post_content_filtered"
_SHARES_OF_THE_USUAL_PRICE = [Decimal(share) for share in ("0.9", "1", "1.15")]


def _set_post(post_id, **columns):
    changes = ", ".join(f"{name} = {literal(value)}" for name, value in columns.items())
    return [f"UPDATE wp_posts SET {changes} WHERE ID = {post_id}"]


def _set_meta(post_id, **meta):
    return [
        f"UPDATE wp_postmeta SET meta_value = {literal(value)} WHERE post_id = {post_id} AND meta_key = '{key}'"
        for key, value in meta.items()
    ]


def _set_price(post_id, price):
    return _set_meta(post_id, _price=price, _regular_price=price)


def _word(chance):
    return f"Łąka {chance.randrange(10**6)}"


def retitle(post, chance):
    return _set_post(post.id, post_title=_word(chance))


def describe(post, chance):
    return _set_post(post.id, post_content=f"<p>{_word(chance)}</p>")


def reprice(post, chance):
    """To one of a few prices, so that a product often returns to one that a copy has had."""
    one = chance.choice(post.variations or [post])
    return _set_price(one.id, f"{one.usual_price * chance.choice(_SHARES_OF_THE_USUAL_PRICE):.2f}")


def sell(post, chance):
    """A web order that stays open."""
    return place_order(chance.randrange(1, 10**15), post.id, chance.randint(1, 2))


def _stock_row(post_id):
    return f"post_id = {post_id} AND meta_key = '_stock'"


def place_order(order, post_id, units):
    """It lowers the stock in the same transaction. Its only line has the order's own ID."""
    stock = _stock_row(post_id)
    line = {"_product_id": post_id, "_qty": units, "_reduced_stock": units}
    return [
        f"SELECT COALESCE(MAX(meta_value + 0), 0) > {units} INTO @sells FROM wp_postmeta WHERE {stock} FOR UPDATE",
        f"SELECT @sells AND COUNT(*) = 0 INTO @sells FROM wp_wc_orders WHERE id = {order}",
        f"UPDATE wp_postmeta SET meta_value = meta_value - {units} WHERE {stock} AND @sells",
        "INSERT INTO wp_wc_orders (id, type, status, date_created_gmt, date_updated_gmt)"
        f" SELECT {order}, 'shop_order', 'wc-processing', UTC_TIMESTAMP(), UTC_TIMESTAMP() FROM DUAL WHERE @sells",
        f"INSERT INTO wp_woocommerce_order_items SELECT {order}, 'Item', 'line_item', {order} FROM DUAL WHERE @sells",
        *(
            f"INSERT INTO wp_woocommerce_order_itemmeta SELECT NULL, {order}, '{key}', {value} FROM DUAL WHERE @sells"
            for key, value in line.items()
        ),
    ]


def _give_back(order, post_id, units_kept, status):
    reduced = f"order_item_id = {order} AND meta_key = '_reduced_stock'"
    return [
        f"SELECT 1 FROM wp_postmeta WHERE {_stock_row(post_id)} FOR UPDATE",
        f"SELECT COALESCE(MAX(meta_value - {units_kept}), 0) INTO @back FROM wp_woocommerce_order_itemmeta"
        f" WHERE {reduced}",
        f"UPDATE wp_postmeta SET meta_value = meta_value + @back WHERE {_stock_row(post_id)}",
        f"UPDATE wp_woocommerce_order_itemmeta SET meta_value = {units_kept} WHERE {reduced}",
        f"DELETE FROM wp_woocommerce_order_itemmeta WHERE {reduced} AND meta_value = '0'",
        f"UPDATE wp_wc_orders SET status = '{status}', date_updated_gmt = UTC_TIMESTAMP() WHERE id = {order}",
    ]


def cancel(order, post_id):
    return _give_back(order, post_id, 0, "wc-cancelled")


def refund_one_of_two(order, post_id):
    """With the unit restocked."""
    return [
        *_give_back(order, post_id, 1, "wc-processing"),
        "INSERT INTO wp_woocommerce_order_itemmeta"
        f" SELECT NULL, {order}, '_restock_refunded_items', 1 FROM DUAL WHERE @back",
    ]


def restock(post, chance):
    stock = chance.randrange(8)
    # As WooCommerce sets it. The mirror works it out for itself, and would differ from any other.
    status = "instock" if stock else "onbackorder" if post.meta["_backorders"] in ("yes", "notify") else "outofstock"
    is_counted = post.stock is not None and not post.variations
    return _set_meta(post.id, _stock=stock, _stock_status=status) if is_counted else describe(post, chance)


def move(post, chance):
    return _set_meta(post.id, city=_word(chance))


def note_privately(post, chance):
    note = f"ADMIN-ONLY {_word(chance)}"
    return _set_meta(post.id, internal_note=note, admin_notes=note)


def hide(post, chance):
    secret_price = [] if post.variations else _set_price(post.id, SECRET_PRICE)
    return _set_post(post.id, post_title=f"NOT-PUBLIC {post.id}", **chance.choice(_WAYS_TO_HIDE)) + secret_price


def show(post, chance):
    return _set_post(post.id, post_title=_word(chance), post_status="publish", post_password="") + reprice(post, chance)


def delete(post, chance):
    ids = listed([post.id])
    return [
        f"DELETE FROM wp_posts WHERE ID IN {ids}",
        f"DELETE FROM wp_postmeta WHERE post_id IN {ids}",
        f"DELETE FROM wp_term_relationships WHERE object_id IN {ids}",
    ]


async def duplicate(sql, original_id, name, status, post_id=None):
    """Gives the new post's ID. `name` is its title, slug, content and SKU."""
    for (existing_id,) in await sql("SELECT ID FROM wp_posts WHERE post_name = %s", name):
        return existing_id
    await sql(
        "INSERT INTO wp_posts (ID, post_title, post_name, post_content, post_status, post_date, post_date_gmt,"
        f" {_COPIED_COLUMNS}) SELECT {literal(post_id)}, '{name}', '{name}', '{name}', '{status}', NOW(),"
        f" UTC_TIMESTAMP(), {_COPIED_COLUMNS} FROM wp_posts WHERE ID = {original_id}"
    )
    post_id = post_id or (await sql("SELECT LAST_INSERT_ID()"))[0][0]
    await sql(
        f"INSERT INTO wp_postmeta (post_id, meta_key, meta_value) SELECT {post_id}, meta_key,"
        f" IF(meta_key = '_sku', '{name}', meta_value) FROM wp_postmeta"
        f" WHERE post_id = {original_id} AND meta_key <> '_global_unique_id'"
    )
    await sql(
        f"INSERT INTO wp_term_relationships (object_id, term_taxonomy_id) SELECT {post_id}, term_taxonomy_id"
        f" FROM wp_term_relationships WHERE object_id = {original_id}"
    )
    return post_id


def rename_category(chance):
    return [f"UPDATE wp_terms SET name = {literal(_word(chance))} WHERE slug = 'outdoor'"]


def wipe(ids):
    """As a restore that is half done."""
    return [
        f"REPLACE INTO wiped SELECT * FROM wp_posts WHERE ID IN {listed(ids)}",
        f"DELETE FROM wp_posts WHERE ID IN {listed(ids)}",
    ]


def undo_wipe():
    return ["INSERT INTO wp_posts SELECT * FROM wiped", "DELETE FROM wiped"]


def multiply_prices(product, factor):
    priced = (one for one in product.variations or [product] if one.meta["_regular_price"])
    return [
        edit for one in priced for edit in _set_price(one.id, f"{Decimal(one.meta['_regular_price']) * factor:.2f}")
    ]


def sell_out(product):
    posts = (product, *product.variations)
    return [edit for one in posts for edit in _set_meta(one.id, _stock=0, _stock_status="outofstock")]


def draft(product):
    return _set_post(product.id, post_status="draft")


def put_back(product):
    """Undoes any of the three above."""
    statements = _set_post(product.id, post_status="publish")
    for one in (product, *product.variations):
        statements += _set_meta(one.id, **{key: one.meta[key] for key in ("_regular_price", "_stock", "_stock_status")})
        if not one.variations:
            statements += _set_meta(one.id, _price=one.meta["_price"])
    return statements
