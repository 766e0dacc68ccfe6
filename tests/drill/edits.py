"""What is done to the shop. Each edit is a list of statements that can safely be run twice."""

from tests.drill.judge import SECRET_PRICE
from tests.support.shop import listed, literal

_WAYS_TO_HIDE = [{"post_status": status} for status in ("draft", "private", "trash")] + [{"post_password": "sesame"}]
_COPIED_COLUMNS = (
    "post_type, post_date, post_date_gmt, post_content, post_excerpt, to_ping, pinged, post_content_filtered"
)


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
    return _set_price(chance.choice(post.variations or [post]).id, chance.choice(["600.00", "625.50", "649.99"]))


def restock(post, chance):
    stock = chance.randrange(8)
    status = "instock" if stock else "outofstock"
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


async def duplicate(sql, original_id, name, status):
    """Gives the new post's ID. `name` is its title, slug and SKU."""
    for (post_id,) in await sql("SELECT ID FROM wp_posts WHERE post_name = %s", name):
        return post_id
    await sql(
        f"INSERT INTO wp_posts (post_title, post_name, post_status, {_COPIED_COLUMNS})"
        f" SELECT '{name}', '{name}', '{status}', {_COPIED_COLUMNS} FROM wp_posts WHERE ID = {original_id}"
    )
    ((post_id,),) = await sql("SELECT LAST_INSERT_ID()")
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


def restore():
    return ["INSERT INTO wp_posts SELECT * FROM wiped", "DELETE FROM wiped"]
