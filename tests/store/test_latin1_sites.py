"""Sites with latin1 tables: those that hold what they say, and those in which WordPress has stored UTF-8."""

import re

import pytest
import tomli_w

from shopsync.core.errors import SettingsError
from shopsync.settings import load_settings
from shopsync.store.charsets import looks_garbled
from shopsync.writer.changes import Fate, PostChange
from tests.support.doctor import examine
from tests.support.shop import literal, recording
from tests.support.site import write

TITLE = "Żółć Ρόδι Ёж 🐟"


def load_as_latin1(site, dump):
    """As WordPress would have stored it, with DB_CHARSET set to latin1."""
    script = re.sub(r"COLLATE[= ]utf8mb4\w+", "", recording(dump)).replace("utf8mb4", "latin1")
    site.load(None)
    site.sql(f"SET autocommit = 0;\n{script}\nCOMMIT")


def stored_title(site, post_id):
    return bytes.fromhex(site.value(f"SELECT HEX(post_title) FROM wp_posts WHERE ID = {post_id}"))


def store_title(site, post_id, data):
    site.sql(f"UPDATE wp_posts SET post_title = X'{data.hex()}' WHERE ID = {post_id}")


def feed_items(hub):
    return sorted(hub.store_sql("SELECT collection, record_id, CAST(item AS TEXT) FROM entries"))


@pytest.mark.parametrize(
    ("stored", "is_utf8"),
    [
        *((text.encode(), True) for text in ("Café", "Łódź", "Ρόδι", "с", "Qələm", "5 €", "it’s", "茶", "🐟")),
        ("Żółć".encode()[:-1], True),
        *(
            (text.encode("cp1252"), False)
            for text in ("Café", "NESCAFÉ® Gold", "Fuß“", "«\xa0café\xa0»", "Não", "Ø\xa012")
        ),
    ],
)
def test_utf8_is_told_from_honest_text(stored, is_utf8):
    as_the_server_gives_it = "".join(bytes([byte]).decode("cp1252", "ignore") or chr(byte) for byte in stored)
    assert looks_garbled(as_the_server_gives_it, "latin1") == is_utf8


@pytest.fixture
def old_shop(writable_shop, site):
    """It and `site` have UTF-8 in latin1 tables."""
    load_as_latin1(writable_shop, "shop.sql")
    load_as_latin1(site, "empty-site.sql")
    store_title(writable_shop, 15, TITLE.encode())
    return writable_shop


async def test_utf8_in_latin1_tables_is_refused_while_no_charset_is_set(old_shop, site, make_hub):
    hub = await make_hub(old_shop).mirror_to(site)
    run = await hub.run()
    assert (run.state, "add ?charset=" in run.message) == ("failed", True)
    assert not [item for *_, item in feed_items(hub) if re.search("[ÃÅÄ]", item)]
    assert "stores option_name as latin1; add ?charset=" in (await hub.push()).message
    found = await examine(hub)
    assert {"shop: character set": "failed", "mirrors.blog: tables": "failed"}.items() <= found.troubles.items()


async def test_the_right_charset_mends_what_a_wrong_one_garbled_and_then_writes(shop, old_shop, site, make_hub):
    hub, unicode_hub = make_hub(old_shop), make_hub(shop)
    store_title(shop, 15, TITLE.encode())
    hub.settings["shop"]["database_url"] = f"{old_shop.url}?charset=utf8mb4"
    await hub.current()
    await hub.run()
    hub.settings["shop"]["database_url"] = f"{old_shop.url}?charset=latin1"
    await hub.mirror_to(site, database_url=f"{site.url}?charset=latin1")
    await hub.sync()
    await unicode_hub.current()
    await unicode_hub.run()
    assert feed_items(hub) == feed_items(unicode_hub)
    assert stored_title(site, site.copies()[15]) == TITLE.encode()
    assert (await examine(hub)).troubles == {}
    assert {result.fate for result in await write(hub, PostChange(id=site.copies()[15], values={"name": TITLE}))} == {
        Fate.UNCHANGED
    }


async def test_a_text_that_is_not_utf8_among_utf8_is_skipped_alone(old_shop, site, make_hub):
    old_shop.keep_only(15, 17, 30, 168)
    hub = make_hub(old_shop)
    hub.settings["shop"]["database_url"] += "?charset=latin1"
    await (await hub.mirror_to(site, database_url=f"{site.url}?charset=latin1")).sync()
    store_title(old_shop, 30, "Café".encode("latin1") + b" noir")
    store_title(old_shop, 17, "Чай".encode())
    run = await hub.run()
    assert [(skip.id, "is not UTF-8" in skip.reason) for skip in run.progress.skips] == [(30, True)]
    await hub.push()
    assert stored_title(site, site.copies()[17]) == "Чай".encode()
    assert (await examine(hub)).troubles == {"shop: character set": "failed"}


async def test_the_doctor_refuses_latin1_for_a_unicode_shop(embedded):
    store_title(embedded.shop, 15, TITLE.encode())
    embedded.settings["shop"]["database_url"] += "?charset=latin1"
    assert (await examine(embedded))["shop: character set"].verdict == "failed"


async def test_honest_latin1_is_read_with_no_setting_and_written_once_that_is_stated(embedded, shop, site):
    shop.delete([108])  # its attributes have letters that latin1 lacks
    for one in (shop, site):
        one.sql(";".join(f"ALTER TABLE wp_{name} CONVERT TO CHARSET latin1" for name in ("posts", "postmeta", "terms")))
    shop.sql(f"UPDATE wp_posts SET post_title = {literal('NESCAFÉ® Gold')} WHERE ID = 15")
    embedded.settings["collections"]["products"] = {"fields": ["größe"]}
    shop.set_meta(15, größe="très grand")
    hub = await embedded.mirror_to(site, database_url=f"{site.url}?charset=utf8mb4", stock="separate")
    await hub.sync()
    copy = site.copies()[15]
    assert (stored_title(site, copy), site.meta(copy, "größe")) == ("NESCAFÉ® Gold".encode("latin1"), "très grand")
    assert (await examine(hub)).troubles == {}
    results = await write(
        hub, PostChange(id=copy, values={"name": TITLE}), PostChange(post_type="post", values={"name": TITLE})
    )
    assert [result.fate for result in results] == [Fate.REFUSED] * 2

    store_title(shop, 30, "Crème".encode())
    run = await hub.run()
    assert (run.state, [(skip.id, "charset=" in skip.reason) for skip in run.progress.skips]) == ("done", [(30, True)])
    hub.settings["shop"]["database_url"] += "?charset=utf8mb4"
    await hub.current()
    assert not (await hub.run()).progress.skips
    hub.settings["shop"]["database_url"] = shop.url + "?charset=latin1"
    await hub.current()
    run = await hub.run()
    assert (run.state, "is not UTF-8" in run.message) == ("failed", True)


@pytest.mark.parametrize(
    ("settings", "shop_settings", "cause"),
    [
        ({"store_url": "mysql://u@h/store?charset=latin1"}, {}, "takes no charset"),
        ({}, {"database_url": "mysql://u@h/shop?charset=gbk"}, "one of utf8mb4"),
        ({}, {"write_database_url": "mysql://w@h/shop?charset=latin1"}, "the same charset"),
    ],
)
def test_a_charset_that_would_garble_text_is_a_bad_setting(tmp_path, settings, shop_settings, cause):
    (file := tmp_path / "shopsync.toml").write_text(
        tomli_w.dumps(settings | {"shop": {"database_url": "mysql://u@h/shop"} | shop_settings})
    )
    with pytest.raises(SettingsError, match=cause):
        load_settings(file)


async def test_unicode_tables_whose_text_is_encoded_twice_are_refused_until_a_charset_is_set(writable_shop, make_hub):
    shop, hub = writable_shop, make_hub(writable_shop)
    shop.keep_only(14, 15, 16)
    store_title(shop, 15, TITLE.encode())
    for table, column in (("wp_posts", "post_title"), ("wp_terms", "name")):
        shop.sql(f"UPDATE {table} SET {column} = CONVERT(CAST({column} AS BINARY) USING latin1)")
    await hub.current()
    run = await hub.run()
    assert (run.state, "encoded twice" in run.message, feed_items(hub)) == ("failed", True, [])
    assert (await examine(hub)).troubles["shop: character set"] == "failed"

    hub.settings["shop"]["database_url"] += "?charset=utf8mb4"
    await hub.current()
    assert (await hub.run()).state == "done"
