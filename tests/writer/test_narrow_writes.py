"""A write of prices and stock loads only part of each post, and leaves what it would have left with all loaded."""

from datetime import UTC
from types import SimpleNamespace

import pytest
from hypothesis import Phase, example, given
from hypothesis import strategies as st

from shopsync.runs.gate.limits import Limits
from shopsync.runs.gate.screening import Screening
from shopsync.runs.job import Job
from shopsync.writer.applying import apply_changes
from shopsync.writer.aspects import PRICE, declare
from shopsync.writer.changes import BADGE, FORMER_PRICES, PostChange, StockMode
from shopsync.writer.first_price import AWAITS_PRICE
from shopsync.writer.gating import Gating
from shopsync.writer.mirrored_stock import UNSELLABLE
from shopsync.writer.sales import reprice
from shopsync.writer.values import new_post
from tests.support.erp import add_languages
from tests.support.modes import thorough
from tests.support.polylang import set_languages
from tests.support.records import records_of
from tests.support.seeded import seeded
from tests.support.shop import set_options
from tests.support.site import WritableSite

TRANSLATED, BADGED, UNPRICED, UNSELLABLE_ONE, UNLISTED = (15, 16), 17, 18, 19, 20
ON_SALE, SOLD_OUT, EXTERNAL, GROUPED, VARIABLE = (84, 85, 86), 91, 110, 111, (112, 140)
VARIATIONS = (113, 114, 115, 141, 142)
PRODUCTS = (*TRANSLATED, BADGED, UNPRICED, UNSELLABLE_ONE, UNLISTED, *ON_SALE, SOLD_OUT, EXTERNAL, GROUPED, *VARIABLE)
POSTS = (*PRODUCTS, *VARIATIONS)
PAST, FUTURE = 1_500_000_000, 2_100_000_000
# With the columns to compare, if not all. Rows may be added in any order, so the IDs that they get are left out.
TABLES = {
    "posts": "*",
    "postmeta": "post_id, meta_key, ROW_NUMBER() OVER (PARTITION BY post_id, meta_key ORDER BY meta_id), meta_value",
    "term_relationships": "*",
    "term_taxonomy": "*",
    "termmeta": "term_id, meta_key, meta_value",
    "wc_product_meta_lookup": "*",
    "wc_product_attributes_lookup": "*",
    "actionscheduler_actions": "hook, status, scheduled_date_gmt, args",
}

_prices = st.sampled_from(["", "0", "5", "9.99", "20.50", "300"])
_dates = st.sampled_from([None, PAST, FUTURE])
_PRICE = {"price": _prices, "regular_price": _prices, "sale_price": _prices, "sale_from": _dates, "sale_to": _dates}
_STOCK = {
    "manage_stock": st.booleans(),
    "stock_quantity": st.sampled_from([None, -1, 0, 0.5, 1, 7]),
    "stock_status": st.sampled_from(["instock", "outofstock", "onbackorder"]),
    "backorders": st.sampled_from(["no", "notify"]),
}


def _batches(fields):
    """One change for each of many posts, since a batch costs much the same whatever its size."""
    values = st.fixed_dictionaries({}, optional=fields).filter(bool)
    changes = st.dictionaries(st.sampled_from(POSTS), st.tuples(values, st.sampled_from(StockMode)), min_size=8)
    return changes.map(lambda by_id: [PostChange(id=id_, values=v, stock_mode=m) for id_, (v, m) in by_id.items()])


def for_all(**values):
    return [PostChange(id=id_, values=values) for id_ in POSTS]


def whole(plan):
    async def with_all_loaded(batch, items):
        batch.posts.limit = lambda *footprints: None
        return await plan(batch, items)

    return with_all_loaded


def narrow(plan):
    async def checked(batch, items):
        posts = await plan(batch, items)
        assert all(post.is_narrow for post in posts)
        return posts

    return checked


class WrittenShop:
    """A shop with each kind of product, and a hub that writes to it and has its feed."""

    def __init__(self, site, hub):
        self.site, self.hub = site, hub
        hub.settings |= {"collections": {}, "repricing": {}}  # any writing feature will do

    async def set_up(self, hides_sold_out):
        site = self.site
        site.keep_only(*PRODUCTS)
        site.sql("DELETE FROM wp_postmeta WHERE post_id NOT IN (SELECT ID FROM wp_posts)")
        set_options(site, hide_out_of_stock_items=hides_sold_out)
        add_languages(site, "el", "en")
        set_languages(site, el=TRANSLATED[0], en=TRANSLATED[1])
        badge = site.value("SELECT MIN(term_taxonomy_id) FROM wp_term_taxonomy WHERE taxonomy = 'pa_promo'")
        site.set_meta(BADGED, **{BADGE: badge, FORMER_PRICES: ""})
        site.set_meta(UNPRICED, **{AWAITS_PRICE: 1, "_regular_price": "", "_price": ""})
        site.set_post(UNPRICED, post_status="draft")
        site.set_meta(UNSELLABLE_ONE, **{UNSELLABLE: "download"})
        self.hub.service = await self.hub.open()
        # A whole write mends what the recording has wrong, which a narrow one is not meant to do.
        await self.write(whole(apply_changes), for_all(menu_order=9, backorders="no", sale_from=None))
        site.sql(f"DELETE FROM wp_wc_product_meta_lookup WHERE product_id = {UNLISTED}")
        for name in TABLES:
            site.sql(f"CREATE TABLE first_{name} LIKE wp_{name}; INSERT INTO first_{name} SELECT * FROM wp_{name}")

    async def start_again(self):
        refills = (f"DELETE FROM wp_{name}; INSERT INTO wp_{name} SELECT * FROM first_{name}" for name in TABLES)
        self.site.sql(";".join(refills))
        await self.hub.run()

    async def write(self, plan, items):
        """Writes through a gate with no limits, and brings the changes to the feed as a command does."""
        service, results = self.hub.service, []
        shop = service.parts.shop

        async def step(lease):
            gating = Gating(Screening(shop.writer.gate_for("test", "", Limits({})), lease))
            results.extend(await shop.writer.carry_out(plan, items, lease, gating=gating))
            await shop.upkeep.finish(lease)

        job = service.jobs["test"] = Job("test", step, None, UTC, 1)
        await service.runs.register(job)
        run = await self.hub.run("test")
        assert run.state == "done", run.message
        while await service.hints.process_batch(service.on_hints):
            pass
        return results

    def tables(self):
        return {name: sorted(self.site.sql(f"SELECT {columns} FROM wp_{name}")) for name, columns in TABLES.items()}

    async def feed(self):
        return await records_of(self.hub, "products")


@pytest.fixture
def new_shop(mariadb, make_hub, monkeypatch):
    # Both shops must get the same modified times.
    monkeypatch.setattr("shopsync.writer.batch.time", SimpleNamespace(time=lambda: 1_790_000_000))
    mariadb.start()
    sites = []

    async def make(hides_sold_out="no"):
        sites.append(site := WritableSite(mariadb, "shop.sql"))
        await (shop := WrittenShop(site, make_hub(site))).set_up(hides_sold_out)
        return shop

    yield make
    for site in sites:
        site.drop()


@pytest.fixture(params=["no", pytest.param("yes", marks=thorough)], ids=["showing what is sold out", "hiding it"])
async def twins(new_shop, request):
    return await new_shop(request.param), await new_shop(request.param)


@seeded(7, phases=[Phase.explicit, Phase.generate])
@given(st.lists(st.one_of(*map(_batches, (_PRICE | _STOCK, _PRICE, _STOCK))), min_size=2, max_size=3))
@example(
    [
        for_all(regular_price="8", sale_price="6", sale_to=FUTURE),
        for_all(manage_stock=True, stock_quantity=0),
        for_all(stock_quantity=3, sale_to=PAST),
    ]
)
async def test_narrow_and_whole_writes_leave_the_same_tables_and_the_feed_of_a_full_read(twins, batches):
    one, other = twins
    for shop in twins:
        await shop.start_again()
    for plan, items in [*((apply_changes, changes) for changes in batches), (reprice, POSTS)]:
        assert await one.write(narrow(plan), items) == await other.write(whole(plan), items)
        assert one.tables() == other.tables()
        assert await one.feed() == await other.feed()
    await other.hub.run("reconcile")
    assert await one.feed() == await other.feed()


async def test_a_narrow_write_audits_only_its_own_columns_and_a_wider_one_the_rest(new_shop):
    shop = await new_shop()
    looked_up = "SELECT sku, min_price + 0e0 FROM wp_wc_product_meta_lookup WHERE product_id = 15"
    shop.site.sql("UPDATE wp_wc_product_meta_lookup SET sku = 'WRONG', min_price = 1 WHERE product_id = 15")
    await shop.write(apply_changes, [PostChange(id=15, values={"sale_price": ""})])
    assert shop.site.sql(looked_up) == [["WRONG", "68.5"]]
    await shop.write(apply_changes, [PostChange(id=15, values={"menu_order": 9})])
    assert shop.site.sql(looked_up) == [["SKU-0002", "68.5"]]


async def test_a_sku_that_a_narrow_plan_gives_is_checked_and_looked_up(new_shop):
    shop = await new_shop()
    changes = [
        PostChange(id=id_, values={"regular_price": "7"}, meta={"_sku": sku})
        for id_, sku in ((15, "NEW"), (16, shop.site.meta(17, "_sku")))
    ]
    assert [bool(result.reason) for result in await shop.write(narrow(apply_changes), changes)] == [False, True]
    assert shop.site.value("SELECT product_id FROM wp_wc_product_meta_lookup WHERE sku = 'NEW'") == 15


async def test_a_variation_that_a_narrow_plan_adds_is_named_and_looked_up(new_shop):
    async def add_one(batch, ids):
        declare(batch, [PRICE])
        await batch.posts.load(ids)
        variation = new_post(batch, "product_variation", PostChange(), batch.posts.by_id[112])
        variation.is_named = True
        return [variation]

    shop = await new_shop()
    (added,) = await shop.write(add_one, [112])
    assert shop.site.column(added.post_id, "post_title") == shop.site.column(112, "post_title")
    rows = "SELECT COUNT(DISTINCT product_id) FROM wp_wc_product_attributes_lookup WHERE product_or_parent_id = 112"
    assert shop.site.value(rows) == 7


async def test_only_batches_that_lock_stock_are_kept_small(new_shop, monkeypatch):
    shop = await new_shop()
    monkeypatch.setattr("shopsync.writer.sql_sink._LOCKED_AT_ONCE", 2)
    for values, batches in (({"regular_price": "999"}, "1"), ({"manage_stock": True, "stock_quantity": 999}, "2")):
        shop.hub.store_sql("DELETE FROM journal")
        await shop.write(apply_changes, [PostChange(id=id_, values=values) for id_ in (15, *ON_SALE)])
        assert shop.hub.store_sql("SELECT COUNT(*) FROM journal") == [[batches]]


async def test_in_tests_a_plan_that_reads_what_it_has_not_declared_fails(new_shop):
    async def careless(batch, ids):
        declare(batch, [PRICE])
        await batch.posts.load(ids)
        return [post for post in batch.posts.by_id.values() if post.meta.get("_stock")]

    with pytest.raises(AssertionError, match="UndeclaredError"):
        await (await new_shop()).write(careless, [15])
