"""The loader fetches what it is asked for and no more, with the checksums that stores hold."""

import pytest
from sqlalchemy import make_url
from sqlalchemy.ext.asyncio import create_async_engine

from shopsync.wordpress.loader import POST_FIELDS, TERM_FIELDS, MetaKeys, PostLoader
from shopsync.wordpress.sql import SiteReader

KEYS = MetaKeys(["_sku", "_price"], ["_regular_"])


@pytest.fixture
async def loader(shop):
    engine = create_async_engine(make_url(shop.url).set(drivername="mysql+asyncmy"), isolation_level="AUTOCOMMIT")
    async with engine.connect() as connection:
        yield PostLoader(SiteReader(connection, "wp_"))
    await engine.dispose()


async def product(loader, fields=()):
    (post,) = await loader.posts([15], fields)
    return post


async def test_each_field_can_be_loaded_alone_and_none_holds_the_password(shop, loader):
    shop.set_post(15, post_password="open-sesame", menu_order=7, post_mime_type="text/x")
    whole = await product(loader, POST_FIELDS)
    assert (whole.title, whole.slug, whole.excerpt) == ("Trail flask 2", "trail-flask-2", "Item 2 in brief.")
    assert (whole.date, whole.date_gmt) == ("2027-01-01 10:25:44", "2027-01-01 09:25:44")
    assert (whole.menu_order, whole.comment_status, whole.mime_type) == (7, "open", "text/x")
    assert whole.content.startswith("<p>Made-up")
    assert whole.guid.endswith("/trail-flask-2/")
    assert whole.has_password
    assert "open-sesame" not in repr(whole)
    for field in POST_FIELDS:
        alone = await product(loader, [field])
        assert {name: getattr(alone, name) for name in POST_FIELDS if getattr(alone, name)} == {
            field: getattr(whole, field)
        }


async def test_checksums_keep_their_values_whether_rows_are_fetched_or_summed(loader):
    fetched, summed = await product(loader, POST_FIELDS), await product(loader, ["checksum"])
    assert fetched.checksum == summed.checksum == 1423601994
    await loader.add_meta({15: fetched}, KEYS, with_checksums=True)
    await loader.add_links({15: fetched}, with_checksums=True)
    await loader.add_checksums({15: summed}, KEYS)
    assert fetched.checksum == summed.checksum == 17361594863
    assert not summed.meta
    (term,) = await loader.terms_among("t.term_id", [19], TERM_FIELDS)
    assert (term.name, term.parent, term.checksum) == ("Mrożonki", 16, 3951172495)


async def test_keys_match_exactly_and_prefixes_have_no_wildcards(shop, loader):
    shop.sql("INSERT INTO wp_postmeta (post_id, meta_key) VALUES (15, '_SKU'), (15, '_sku '), (15, 'xregular_cost')")
    await loader.add_meta({15: (post := await product(loader))}, KEYS)
    assert post.meta == {"_sku": "SKU-0002", "_price": "68.50", "_regular_price": "68.50"}
    await loader.add_meta({15: (post := await product(loader))}, None)
    assert post.meta.keys() > {"_SKU", "_sku ", "xregular_cost", "_stock"}


async def test_a_keys_first_row_counts_and_the_others_are_kept_in_order(shop, loader):
    shop.sql("INSERT INTO wp_postmeta (post_id, meta_key, meta_value) VALUES (15, '_price', '9'), (15, '_price', '1')")
    await loader.add_meta({15: (post := await product(loader))}, KEYS)
    assert post.meta["_price"] == "68.50"
    assert post.repeated_meta == {"_price": ["68.50", "9", "1"]}


async def test_links_can_be_limited_to_some_terms(loader):
    await loader.add_links({15: (post := await product(loader))}, [19, 26, 999])
    assert sorted(post.term_taxonomy_ids) == [19, 26]
