"""The writer leaves a site's tables as WordPress and WooCommerce would."""

import asyncio
import time
from collections import defaultdict

import phpserialize
import pytest
from msgspec.structs import replace

from shopsync.features.mirrors.feature import MirrorFeature
from shopsync.wordpress.slugs import slugify
from shopsync.writer.changes import AttributeChange, Fate, PostChange, SourceKey, TermName
from tests.support.shop import recording
from tests.support.site import WritableSite, with_writer, write


def path(*names):
    return tuple(map(TermName, names))


def price(post_id, regular, **values):
    return PostChange(id=post_id, values={"regular_price": regular, **values})


def new_product(name, **values):
    return PostChange(post_type="product", values={"name": name, **values})


EDITS = [
    price(15, "11.90"),
    PostChange(id=16, values={"stock_quantity": 0}),
    PostChange(id=91, values={"stock_quantity": 7}),
    price(17, "30", sale_price="24.99"),
    price(18, "30", sale_price="20", sale_from=2077048800, sale_to=2077225199),
    PostChange(id=86, values={"sale_price": "", "sale_from": None, "sale_to": None}),
    price(84, "15"),
    PostChange(id=20, terms={"product_cat": [path("Żywność", "Nabiał & jaja", "Kefiry")]}),
    PostChange(id=21, values={"catalog_visibility": "hidden"}),
    PostChange(id=22, attributes=[AttributeChange("Promo", ["Weekly deal"], "pa_promo")]),
    price(113, "9.99"),
    PostChange(id=142, values={"stock_quantity": 3}),
    PostChange(
        post_type="product",
        values={"name": "Żółty ser & miód", "sku": "NEW-1", "global_unique_id": "5901234123457"}
        | {"regular_price": "8.49", "manage_stock": True, "stock_quantity": 12},
        terms={"product_cat": [path("Żywność", "Nabiał & jaja", "Sery żółte")]},
    ),
    PostChange(id=23, values={"status": "draft"}),
]
COMPARED = {
    # WordPress escapes a guid when it next saves the post.
    "posts": "ID, post_author, post_content, post_title, post_excerpt, post_status, comment_status, ping_status,"
    " post_password, post_name, post_parent, REPLACE(guid, '&#038;', '&'), menu_order, post_type, post_mime_type",
    "term_relationships": "*",
    "terms": "*",
    "term_taxonomy": "*",
    "termmeta": "term_id, meta_key, meta_value",
    "wc_product_meta_lookup": "*",
    "wc_product_attributes_lookup": "*",
    "wc_category_lookup": "*",
    "woocommerce_attribute_taxonomies": "*",
    "actionscheduler_actions WHERE status = 'pending'": "hook, scheduled_date_gmt, scheduled_date_local, priority,"
    " args, HEX(schedule), group_id",
}


def contents(site):
    found = {table: sorted(site.sql(f"SELECT {columns} FROM wp_{table}")) for table, columns in COMPARED.items()}
    meta = defaultdict(list)
    has_value = "meta_value <> '' AND (meta_key, meta_value) <> ('_thumbnail_id', '0')"
    for post_id, key, value in site.sql(
        f"SELECT post_id, meta_key, meta_value FROM wp_postmeta WHERE {has_value} ORDER BY meta_id"
    ):
        meta[post_id, key].append(value)
    return found | {"meta": meta}


def options(site):
    return dict(site.sql("SELECT option_name, CRC32(option_value) FROM wp_options"))


@pytest.fixture
async def hub(embedded, site):
    """Its own shop plays no part: the tests write to the site."""
    embedded.shop.keep_only(15)
    site.load("shop.sql")
    return await embedded.mirror_to(site)


@pytest.mark.parametrize("together", [True, False], ids=["in one batch", "one by one"])
async def test_the_recorded_edits_leave_what_woocommerce_left(hub, site, mariadb, together):
    # These two variations were recorded with outdated excerpts. WooCommerce mends one on saving, as a wide write does.
    audited = [replace(edit, terms={"product_tag": []}) if edit.id in (113, 142) else edit for edit in EDITS]
    modified = dict(site.sql("SELECT ID, post_modified_gmt FROM wp_posts"))
    for changes in [audited] if together else [[edit] for edit in audited]:
        assert {result.fate for result in await write(hub, *changes)} <= {Fate.CHANGED, Fate.CREATED}
    moved = {int(id_) for id_, at in site.sql("SELECT ID, post_modified_gmt FROM wp_posts") if at != modified.get(id_)}
    assert moved == {id_ for edit in recording("edits.json")["edits"][:14] for id_ in edit["modified_time_moved"]}

    site.sql(recording("later-edits.sql"))
    expected = WritableSite(mariadb, "shop-edited.sql")
    ours, theirs = contents(site), contents(expected)
    expected.drop()
    for part in theirs:
        assert ours[part] == theirs[part], part


async def test_a_repeat_writes_nothing(hub, site):
    changes = [edit for edit in EDITS if edit.id]
    await write(hub, *changes)
    before = site.checksums()
    assert {result.fate for result in await write(hub, *changes)} == {Fate.UNCHANGED}
    assert site.checksums() == before


async def test_a_dry_run_tells_the_differences_and_needs_only_select(hub, site, mariadb):
    mariadb.sql(f"REVOKE INSERT, UPDATE, DELETE ON {site.database}.* FROM {site.database}@'127.0.0.1'")
    writer = hub.service.features.named(MirrorFeature, "blog").mirror.writer

    async def step(lease):
        await writer.write(EDITS, lease)

    run = await hub.service.runs.dry_run("test", step, ())
    assert run.state == "done"
    differences = {(one.id, one.field, one.before, one.after) for one in run.progress.differences}
    assert {(15, "_regular_price", "68.50", "11.90"), (20, "product_cat", "Outdoor", "Kefiry")} < differences
    assert "Żółty ser & miód" in [one.title for one in run.progress.differences if one.field == "created"]


async def test_stale_transients_and_tree_caches_go_and_others_stay(hub, site):
    before = options(site)
    await write(hub, price(113, "9.99"), EDITS[7])
    after = options(site)
    names = ("wc_product_children_112", "wc_var_prices_112", "wc_term_counts")
    transients = {f"_transient_{timeout}{name}" for name in names for timeout in ("", "timeout_")}
    assert before.keys() - after.keys() == transients | {"product_cat_children"}
    assert [name for name in after if after[name] != before.get(name, after[name])] == [
        "_transient_product_query-transient-version"
    ]


async def test_the_number_of_statements_does_not_grow_with_the_batch(hub, site, mariadb):
    site.grow(2)
    ids = sorted(id_ for id_ in site.public_ids() if id_ > 1000)

    async def statements(some):
        counter = "SHOW GLOBAL STATUS LIKE 'Questions'"
        before = int(mariadb.sql(counter)[0][1])
        terms = {id_: {"product_tag": [path(f"tag {id_}")]} for id_ in some}
        values = {"weight": "7", "sale_price": "", "stock_quantity": 77}
        await write(hub, *(PostChange(id=id_, values=values, terms=terms[id_]) for id_ in some))
        return int(mariadb.sql(counter)[0][1]) - before

    few = await statements(ids[:10])
    assert await statements(ids[10:]) <= few + 5


async def test_a_sale_starts_and_ends_on_time_for_products_and_variations(hub, site):
    starts = int(time.time()) + 3
    sale = {"sale_price": "1", "sale_from": starts, "sale_to": starts + 2}
    await write(hub, price(15, "10", **sale), price(113, "46", **sale))
    assert (site.meta(15, "_price"), site.meta(112, "_price")[:2]) == ("10", "46")
    upkeep = hub.service.features.named(MirrorFeature, "blog").mirror.upkeep

    for moment, expected in ((starts, ("1", "1", 1)), (starts + 3, ("10", "46", 0))):
        assert not await upkeep.has_work()
        await asyncio.sleep(moment - time.time() + 0.05)
        assert await upkeep.has_work()
        await write(hub)
        on_sale = site.value("SELECT onsale FROM wp_wc_product_meta_lookup WHERE product_id = 15")
        assert (site.meta(15, "_price"), site.meta(112, "_price").split()[0], on_sale) == expected


async def test_slugs_are_unique_and_an_old_one_redirects(hub, site):
    names = ["Trail flask 2", "Trail flask 2", "Feed", "Καφές " * 40, "Καφές " * 40, "!!!"]
    results = await write(hub, *map(new_product, names), PostChange(id=17, values={"slug": "Better name"}))
    slugs = [site.column(result.post_id, "post_name") for result in results]
    assert slugs[:3] == ["trail-flask-2-2", "trail-flask-2-3", "feed-2"]
    assert slugs[4] == slugs[3][: len(slugs[4]) - 2] + "-2"
    assert max(map(len, slugs)) <= 200
    assert slugs[5:] == ["product", "better-name"]
    assert site.meta(17, "_wp_old_slug") == "trail-flask-4"
    (again,) = await write(hub, PostChange(id=results[1].post_id, values={"slug": "trail-flask-2"}))
    assert again.fate is Fate.UNCHANGED


@pytest.mark.parametrize(
    ("title", "locale", "slug"),
    [
        ("Żółty ser &amp; <b>miód</b> – 2.5 × 3/4", "", "zolty-ser-miod-2-5-x-3-4"),
        ("Größe", "", "grose"),
        ("Größe", "de_AT", "groesse"),
        ("100% “Καφές”™", "el", "100-%ce%ba%ce%b1%cf%86%ce%ad%cf%82"),
    ],
)
def test_slugs_are_spelt_as_wordpress_spells_them(title, locale, slug):
    assert slugify(title, locale) == slug


async def test_terms_are_told_apart_by_parent_and_by_name(hub, site):
    categories = [path("Men", "Shoes"), path("Women", "Shoes"), path("żywność")]
    await write(
        hub, PostChange(id=15, terms={"product_cat": categories, "product_tag": [path("C"), path("C++"), path("<b>")]})
    )
    slugs = site.sql("SELECT slug FROM wp_terms WHERE term_id >= 60")
    assert sorted(row[0] for row in slugs) == ["c", "c-2", "men", "shoes", "shoes-women", "term", "women"]
    assert site.terms(15, "product_cat") == {"Shoes", "Żywność"}
    assert site.terms(15, "product_tag") == {"C", "C++", "&lt;b&gt;"}


async def test_a_bad_change_is_refused_alone_and_leaves_nothing(hub, site):
    bad = [
        PostChange(
            post_type="product", values={"name": "Twin", "sku": "sku-0002"}, terms={"product_tag": [path("Unused")]}
        ),
        PostChange(id=17, values={"global_unique_id": "5900000000022", "name": "Renamed"}),
        price(18, "cheap"),
        price(19, "1e30"),
        new_product("Long", sku="x" * 101),
        new_product("Second", sku="ONLY-ONE"),
    ]
    results = await write(hub, new_product("First", sku="ONLY-ONE"), *bad, price(16, "3"), price(9999, "3"))
    assert [result.fate for result in results] == [Fate.CREATED, *[Fate.REFUSED] * 6, Fate.CHANGED, Fate.ABSENT]
    assert results[1].reason == "its SKU sku-0002 belongs to post 15"
    assert results[2].reason == "its GTIN 5900000000022 belongs to post 15"
    assert "sku" in results[5].reason
    assert site.sql("SELECT post_title FROM wp_posts WHERE ID > 207 OR ID = 17") == [["Trail flask 4"], ["First"]]
    assert not site.sql("SELECT 1 FROM wp_terms WHERE name = 'Unused'")


async def test_a_bulk_write_sees_gtins_that_the_site_or_an_earlier_batch_has(hub, site):
    def products(*gtins):
        return [new_product("Tin", global_unique_id=str(gtin)) for gtin in gtins]

    first = await write(hub, *products(5900000000022, *range(100)))
    second = await write(hub, *products(*range(99, 200)))
    for results in (first, second):
        assert [result.fate for result in results] == [Fate.REFUSED, *[Fate.CREATED] * 100]


async def test_text_stays_text(hub, site):
    gadget, title = 'O:8:"stdClass":0:{}', "%s ? {posts} :name '; DROP TABLE wp_posts; -- \\ 😀"
    await write(hub, PostChange(id=15, values={"name": title}, meta={"note": gadget, "list": ["ż", {"a": 1}]}))
    assert site.column(15, "post_title") == title
    assert phpserialize.loads(site.meta(15, "note").encode()) == gadget.encode()
    assert site.meta(15, "list") == 'a:2:{i:0;s:2:"ż";i:1;a:1:{s:1:"a";i:1;}}'


async def test_stock_status_follows_backorders_the_threshold_and_a_managing_parent(hub, site):
    site.set_option("woocommerce_notify_no_stock_amount", "2")
    unmanaged = [PostChange(id=id_, values={"manage_stock": False}) for id_ in range(113, 119)]
    await write(
        hub,
        PostChange(id=15, values={"stock_quantity": 2}),
        PostChange(id=16, values={"stock_quantity": 0, "backorders": "notify"}),
        PostChange(id=112, values={"manage_stock": True, "stock_quantity": 0}, variations=unmanaged),
    )
    statuses = [site.meta(id_, "_stock_status") for id_ in (15, 16, 112, 118)]
    assert statuses == ["outofstock", "onbackorder", "outofstock", "outofstock"]
    assert site.terms(118, "product_visibility") == {"outofstock"}
    assert site.value("SELECT MAX(in_stock) FROM wp_wc_product_attributes_lookup WHERE product_or_parent_id = 112") == 0


async def test_every_row_of_a_doubled_key_is_written(hub, site):
    await write(hub, price(109, "7"))
    assert site.meta(109, "_regular_price") == "7 7"


async def test_a_mark_finds_what_another_process_created(hub, site, make_hub):
    change = PostChange(source_key=SourceKey("_shopsync_x_id", "1"), post_type="post", values={"name": "Once"})
    await write(hub, PostChange(source_key=SourceKey("_shopsync_x_id", "2"), post_type="post"))
    (first,) = await write(await make_hub(hub.shop).mirror_to(site), change)
    (second,) = await write(hub, change)
    assert (first.fate, second.fate, second.post_id) == (Fate.CREATED, Fate.UNCHANGED, first.post_id)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        ("ALTER TABLE wp_postmeta ENGINE = MyISAM", "wp_postmeta is MyISAM"),
        ("RENAME TABLE wp_posts TO other_posts", "wp_posts is missing; check table_prefix"),
        ("ALTER TABLE wp_posts MODIFY ID BIGINT UNSIGNED NOT NULL", "lost AUTO_INCREMENT on ID"),
        ("ALTER TABLE wp_terms CONVERT TO CHARACTER SET latin1", "stores name as latin1"),
        ("ALTER TABLE wp_posts ADD tenant INT NOT NULL", "unknown column, tenant"),
        ("ALTER TABLE wp_wc_product_meta_lookup DROP global_unique_id", "no column global_unique_id"),
        ("DROP TABLE wp_wc_product_attributes_lookup", "wp_wc_product_attributes_lookup is missing"),
        ("DELETE FROM wp_options WHERE option_name LIKE '%transient%'", "page cache (it runs WooCommerce, yet"),
        (
            """REPLACE INTO wp_options VALUES (NULL, 'active_plugins', 'a:1:{i:0;s:17:"redis-cache/r.php";}', 'on')""",
            "page cache (the plugin redis-cache is active)",
        ),
        (
            """REPLACE INTO wp_options VALUES (NULL, 'active_plugins', 'a:1:{i:0;s:15:"wp-rocket/w.php";}', 'on')""",
            "(the page cache plugin wp-rocket is active)",
        ),
        (
            "UPDATE wp_options SET option_value = 1000 WHERE option_name LIKE '%timeout%';"
            " INSERT INTO wp_options VALUES (NULL, 'cron', CONCAT('a:1:{i:', UNIX_TIMESTAMP(), ';a:0:{}}'), 'on')",
            "page cache (its cron runs, yet",
        ),
    ],
)
async def test_a_site_that_cannot_be_written_safely_is_refused(hub, site, damage, cause):
    site.sql(damage)
    run, _ = await with_writer(hub, lambda writer, lease: writer.write([price(15, "1")], lease))
    assert run.state == "failed"
    assert cause in run.message
    assert site.meta(15, "_price") == "68.50"


async def test_undo_restores_all_that_the_edits_replaced(hub, site):
    before = contents(site)
    await write(hub, *(edit for edit in EDITS if edit.id and edit.id != 20))
    assert hub.command("undo", hub.last_run.id, "--dry-run").returncode == 0
    assert site.meta(15, "_price") == "11.90"
    assert hub.command("undo", hub.last_run.id).returncode == 0
    after = contents(site)
    for part in before.keys() - {"posts"}:
        assert after[part] == before[part], part
    assert site.column(23, "post_status") == "publish"


async def test_undo_keeps_what_has_changed_since_and_unpublishes_what_was_created(hub, site):
    *_, created = await write(hub, price(15, "1", stock_quantity=50), price(16, "2"), new_product("New"))
    site.sql("UPDATE wp_postmeta SET meta_value = meta_value - 1 WHERE post_id = 15 AND meta_key = '_stock'")
    site.set_price(16, "3")
    undone = hub.command("undo", hub.last_run.id)
    assert "15: _stock changed since" in undone.stdout
    assert [site.meta(15, "_price"), site.meta(15, "_stock"), site.meta(16, "_price")] == ["68.50", "49", "3"]
    assert site.column(created.post_id, "post_status") == "draft"


async def test_undo_leaves_a_taxonomy_that_has_changed_since(hub, site):
    tags = site.terms(15, "product_tag")
    await write(hub, PostChange(id=15, values={"type": "external"}, terms={"product_tag": [path("First")]}))
    first = hub.last_run.id
    await write(hub, PostChange(id=15, values={"type": "grouped"}))
    assert "product_type" in hub.command("undo", first).stdout
    assert site.terms(15, "product_type") == {"grouped"}
    assert site.terms(15, "product_tag") == tags


async def test_chores_stay_with_their_database(hub, site, mariadb):
    await write(hub, price(15, "10", sale_price="1", sale_from=int(time.time()) + 1000))
    hub.store_sql("UPDATE due_work SET due_at = 0 WHERE queue LIKE 'follow-ups:%'")
    assert await hub.service.features.named(MirrorFeature, "blog").mirror.upkeep.has_work()
    other = WritableSite(mariadb)
    assert not await (await hub.mirror_to(other)).service.features.named(MirrorFeature, "blog").mirror.upkeep.has_work()
    other.drop()


async def test_undo_refuses_a_run_that_wrote_nothing_or_wrote_elsewhere(hub, site, shop):
    await write(hub, price(15, "1"))
    assert "wrote nothing" in hub.command("undo", 1).stderr
    hub.settings["mirrors"]["blog"]["table_prefix"] = "other_"
    refused = hub.command("undo", hub.last_run.id)
    assert (refused.returncode, site.meta(15, "_price")) == (2, "1")
    assert "no longer have the database" in refused.stderr
