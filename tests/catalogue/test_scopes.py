"""Include and exclude rules on a feed token."""

import shutil

import pytest

from tests.support.web import Site


def limit(hub, **scope):
    hub.settings["feed"]["scopes"] = {"blog": scope}


def having(shop, *term_ids, post_type="product"):
    rows = shop.sql(f"SELECT object_id FROM wp_term_relationships WHERE term_taxonomy_id IN {(0, *term_ids)}")
    return {int(row[0]) for row in rows} & shop.public_ids(post_type)


@pytest.mark.parametrize(
    ("rules", "term_ids"),
    [
        ({"categories": ["zywnosc"]}, (16, 17, 18, 19)),
        ({"categories": ["nabiał & jaja", 20]}, (17, 18, 20)),
        ({"categories": ["καφές"], "tags": ["18+"]}, (21, 24)),
        ({"brands": ["laka"]}, (26,)),
    ],
)
async def test_a_term_is_named_by_id_slug_or_name_and_brings_those_below_it(embedded, rules, term_ids):
    limit(embedded, include={"products": rules})
    client = await embedded.start()
    assert (await client.follower(limit=7)).records.keys() == having(embedded.shop, *term_ids) != set()
    assert len((await client.follower("practitioners")).records) == 34


async def test_a_token_with_no_scope_has_the_rules_of_the_subscriber_of_its_name(embedded):
    rules = {"include": {"products": {"ids": [14]}}, "collections": ["products"]}
    with Site() as blog:
        embedded.settings["subscribers"] = {"blog": {"url": blog.address, "secret": "a secret"} | rules}
        client = await embedded.start()
        assert (await client.follower()).records.keys() == {14}
        assert (await client.follower("practitioners")).records


async def test_exclusion_wins_and_holds_for_single_records_too(embedded):
    include = {"products": {"ids": [14, 15, 16]}}
    limit(embedded, include=include, exclude={"products": {"ids": [15]}, "practitioners": {"terms": {"region": [42]}}})
    client, shop = await embedded.start(), embedded.shop
    assert (await client.follower()).records.keys() == {14, 16}
    assert [bool(await client.data(product_id)) for product_id in (14, 15, 17)] == [True, False, False]
    expected = shop.public_ids("practitioner") - having(shop, 42, 44, post_type="practitioner")
    assert (await client.follower("practitioners")).records.keys() == expected


async def test_leaving_the_scope_is_a_removal_and_coming_back_restores(hub):
    limit(hub, exclude={"products": {"tags": ["vegan"]}})
    follower = await (await hub.start()).follower()
    whole = follower.records[14]
    hub.shop.sql("INSERT INTO wp_term_relationships VALUES (14, 25, 0)")
    await hub.run()
    assert await follower.news() == [-14]
    hub.shop.sql("DELETE FROM wp_term_relationships WHERE object_id = 14 AND term_taxonomy_id = 25")
    await hub.run()
    assert (await follower.news(), follower.records[14]) == ([14], whole)


async def test_an_exclusion_outlasts_a_rename_of_its_term_for_every_kind_of_reader(embedded, site):
    shop, adult = embedded.shop, {"products": {"tags": ["18+"]}}
    shop.keep_only(14, 15)
    shop.sql("DELETE FROM wp_term_relationships WHERE term_taxonomy_id IN (24, 25)")
    shop.sql("INSERT INTO wp_term_relationships VALUES (14, 24, 0), (15, 25, 0)")
    await embedded.start()
    await embedded.stop()
    # The first run under these rules already reads the new names.
    shop.sql("UPDATE wp_terms SET name = 'Adults', slug = 'adults' WHERE term_id = 24")
    shop.sql("UPDATE wp_terms SET name = 'Plants', slug = 'plants' WHERE term_id = 25")
    limit(embedded, exclude=adult)
    embedded.settings["exports"] = {"list": {"format": "jsonl", "exclude": adult}}
    terms = {"product_tag": {"vegan": "", "internl": ""}}
    await embedded.mirror_to(site, collections=["products"], exclude=adult, mapping={"products": {"terms": terms}})
    await embedded.sync()
    assert site.copies().keys() == {15}
    assert "Plants" not in site.terms(site.copies()[15], "product_tag")
    assert (await embedded.run("export:list")).progress.counts["products"].created == 1

    client = await embedded.start()
    assert (await client.follower()).records.keys() == {15}
    assert not await client.data(14)
    assert [one for one in (await client.status())["warnings"] if "matches no" in one] == [
        "mirrors.blog.mapping.products.terms: tags = 'internl' matches no public record"
    ]


async def test_a_change_of_rules_reaches_a_reader_that_keeps_its_cursor(embedded):
    follower = await (await embedded.start()).follower()
    for ids in ([14, 15], [15, 16], None):
        await embedded.stop()
        limit(embedded, include={"products": {"ids": ids}} if ids else {})
        follower.client = await embedded.start()
        await follower.poll()
        assert follower.records.keys() == set(ids or embedded.shop.public_ids())


async def test_a_cursor_from_a_lost_history_gets_410_under_new_rules_too(embedded):
    follower = await (await embedded.start()).follower()
    await embedded.stop()
    shutil.rmtree(embedded.folder / ".shopsync")
    limit(embedded, exclude={"products": {"ids": [14]}})
    follower.client = await embedded.start()
    assert (await follower.request()).status_code == 410


async def test_an_exclusion_that_cannot_be_judged_excludes(embedded, make_hub):
    await embedded.start()
    follower = make_hub(embedded.shop).follow(embedded.address)
    limit(follower, exclude={"practitioners": {"terms": {"modality": ["modality-1"]}}})
    assert (await (await follower.start()).follower("practitioners")).records == {}


async def test_a_rule_that_matches_nothing_is_warned_of(embedded):
    limit(embedded, exclude={"products": {"tags": ["18plus", 18, "18"], "ids": [113, 14]}})
    assert (await (await embedded.start()).status())["warnings"] == [
        f"feed.scopes.blog.exclude.products: {rule} matches no public record"
        for rule in ("ids = 113", "tags = '18plus'", "tags = 18")
    ]
