"""Mirrored posts and terms keep their languages and translations, as Polylang stores them."""

import phpserialize
import pytest

from shopsync.app.ops.status import report
from tests.support.client import eventually
from tests.support.erp import add_languages
from tests.support.polylang import LINKED, add_term, set_languages
from tests.support.shop import literal

# Products and profiles of the recorded shop.
KNIFE, NOZ, MESSER, PROFILE, PROFIL = 14, 15, 16, 168, 169


@pytest.fixture
async def hub(embedded, shop, site):
    """The shop has three products, two of which share a SKU and a slug, and two profiles."""
    kept = KNIFE, NOZ, MESSER, PROFILE, PROFIL
    shop.sql(f"DELETE FROM wp_posts WHERE post_type IN ('product', 'practitioner') AND ID NOT IN {kept}")
    for post_id in (KNIFE, NOZ):
        shop.set_meta(post_id, _sku="SHARED")
        shop.set_post(post_id, post_name="shared")
    await embedded.mirror_to(site)
    return embedded


def languages(site, taxonomy="language"):
    rows = site.sql(f"SELECT object_id, slug {LINKED} WHERE taxonomy = '{taxonomy}'")
    assert len(dict(rows)) == len(rows)
    return {int(id_): slug.removeprefix("pll_") for id_, slug in rows}


def groups(site, taxonomy="post_translations"):
    """Those with several members. Each description must agree with its links, its count and its members' languages."""
    rows = site.sql(
        "SELECT description, count, GROUP_CONCAT(object_id) FROM wp_term_taxonomy LEFT JOIN wp_term_relationships"
        f" USING (term_taxonomy_id) WHERE taxonomy = '{taxonomy}' GROUP BY term_taxonomy_id"
    )
    labels = languages(site, "language" if taxonomy == "post_translations" else "term_language")
    found = [phpserialize.loads(row[0].encode(), decode_strings=True) for row in rows]
    for group, (_, count, members) in zip(found, rows, strict=True):
        assert group == {labels[int(id_)]: int(id_) for id_ in members.split(",")}
        assert len(group) == int(count)
    return [group for group in found if len(group) > 1]


def term_of(site, post_id, name):
    return site.value(f"SELECT term_id {LINKED} WHERE object_id = {post_id} AND name = '{name}'")


def notes(hub):
    return "\n".join(row[0] for row in hub.store_sql("SELECT message FROM findings"))


@pytest.fixture
def led(shop, site):
    """Gives both sites languages, and the shop a translated product, profile and category. Returns the category."""
    add_languages(shop, "en", "pl", "de")
    add_languages(site, "pl", "gb", "de")
    site.sql("""UPDATE wp_term_taxonomy SET description = REPLACE(description, 'e";s:2:"gb', 'e";s:2:"en')""")
    translated = {"post_types": ["product", "practitioner"], "taxonomies": ["product_cat"]}
    site.set_option("polylang", {"default_lang": "pl", **translated})
    set_languages(shop, en=KNIFE, pl=NOZ)
    set_languages(shop, en=PROFILE, pl=PROFIL)
    led = {"en": add_term(shop, "product_cat", "led", of=[KNIFE]), "pl": add_term(shop, "product_cat", "led", of=[NOZ])}
    set_languages(shop, "term_language", **led)
    return led


async def test_translations_are_linked_in_any_order(hub, shop, site, led):
    shop.set_post(KNIFE, post_status="draft")
    await hub.sync()
    profiles = site.copies("practitioners")
    assert groups(site) == [linked_profiles := {"gb": profiles[PROFILE], "pl": profiles[PROFIL]}]

    shop.set_post(KNIFE, post_status="publish")
    await hub.sync()
    knife, noz, messer = map(site.copies().get, (KNIFE, NOZ, MESSER))
    assert groups(site) == [linked_profiles, {"gb": knife, "pl": noz}]
    assert languages(site)[messer] == "pl", "the default, for a record that has no language"
    assert [site.meta(post_id, "_sku") for post_id in (knife, noz)] == ["SHARED", "SHARED"]
    first, second = term_of(site, knife, "led"), term_of(site, noz, "led")
    assert {"gb": first, "pl": second} in groups(site, "term_translations")

    before = site.checksums()
    await hub.run("reconcile:blog")
    assert site.checksums() == before


async def test_links_between_translations_follow_the_shop(hub, shop, site, led):
    await hub.sync()
    profiles, (knife, noz, messer) = site.copies("practitioners"), map(site.copies().get, (KNIFE, NOZ, MESSER))
    first, second = term_of(site, knife, "led"), term_of(site, noz, "led")
    set_languages(shop, de=KNIFE, pl=NOZ, en=MESSER)
    set_languages(shop, "term_language", de=led["en"], pl=led["pl"])
    await hub.sync()
    linked_profiles = {"gb": profiles[PROFILE], "pl": profiles[PROFIL]}
    assert sorted(groups(site), key=len) == [linked_profiles, {"de": knife, "pl": noz, "gb": messer}]
    assert {"de": first, "pl": second} in groups(site, "term_translations")

    shop.set_post(NOZ, post_status="draft")
    set_languages(shop, en=PROFILE)
    set_languages(shop, pl=PROFIL)
    await hub.sync()
    assert groups(site) == [{"de": knife, "gb": messer}]
    assert "language" not in notes(hub)


async def test_what_the_mirror_lacks_is_named_and_mended_by_the_next_push(hub, shop, site):
    add_languages(shop, "en", "pl")
    set_languages(shop, en=KNIFE, pl=NOZ)
    await hub.sync()
    assert "products in the languages en, pl side by side, because it has no Polylang" in notes(hub)
    assert (await report(hub.service)).problems == []
    knife, noz, messer = map(site.copies().get, (KNIFE, NOZ, MESSER))

    add_languages(site, "en")
    await hub.push()
    assert [languages(site).get(post_id) for post_id in (knife, noz, messer)] == ["en", None, "en"]
    (problem,) = (await report(hub.service)).problems
    assert "1 published posts of products are listed nowhere" in problem

    add_languages(site, "pl")
    site.set_option("polylang", {"default_lang": "en", "post_types": []})
    await hub.push()
    assert groups(site) == [{"en": knife, "pl": noz}]
    assert "its Polylang does not translate product" in notes(hub)

    noted = literal({"post_types": ["product"]})
    site.sql(f"INSERT INTO wp_options (option_name, option_value) VALUES ('shopsync_translated', {noted})")
    await hub.push()
    assert "language" not in notes(hub)
    assert (await report(hub.service)).problems == []


async def test_a_webhook_that_brings_a_language_which_the_mirror_lacks_makes_it_unhealthy(hub, shop, site):
    add_languages(shop, "en", "pl")
    add_languages(site, "en")
    set_languages(shop, en=KNIFE)
    await hub.sync()
    client = await hub.start()
    assert (await report(hub.service)).healthy

    set_languages(shop, pl=NOZ)
    await client.deliver({"id": NOZ})

    async def names_the_language():
        status = await report(hub.service)
        return not status.healthy and "Polylang lacks their language (pl" in status.problems[0]

    await eventually(names_the_language)


async def test_a_term_that_the_shop_does_not_translate_gets_a_twin_where_the_mirror_does(hub, shop, site):
    add_languages(shop, "en", "pl")
    add_languages(site, "en", "pl")
    set_languages(shop, pl=KNIFE, en=NOZ)
    add_term(shop, "product_cat", "steel", of=[KNIFE, NOZ])
    await hub.sync()
    polish, english = (term_of(site, site.copies()[record], "steel") for record in (KNIFE, NOZ))
    assert {"en": english, "pl": polish} in groups(site, "term_translations")
    assert site.sql("SELECT term_id, slug FROM wp_terms WHERE name = 'steel' ORDER BY slug") == [
        [str(english), "steel"],
        [str(polish), "steel-pl"],
    ]
    before = site.checksums()
    await hub.run("reconcile:blog")
    assert site.checksums() == before


async def test_an_older_syncs_translations_are_adopted_by_their_shared_sku(hub, shop, site):
    add_languages(shop, "en", "pl")
    add_languages(site, "en", "pl", "de")
    set_languages(shop, en=KNIFE, pl=NOZ)
    old = {code: site.add_post("product", code, _sku="SHARED") for code in ("pl", "de", "en")}
    set_languages(site, **old)
    site.sql("UPDATE wp_term_taxonomy SET count = 3 WHERE taxonomy = 'post_translations'")
    await hub.mirror_to(site, mapping={"products": {"adopt_by": ["sku"]}})
    await hub.sync()
    assert (site.copies()[KNIFE], site.copies()[NOZ]) == (old["en"], old["pl"])
    assert groups(site) == [old], "the site's own translation stays linked"


async def test_a_mirror_that_was_written_without_languages_is_mended(hub, shop, site):
    """Its staff have had Polylang give everything the default language, as its wizard offers."""
    add_languages(shop, "en", "pl")
    set_languages(shop, en=KNIFE, pl=NOZ)
    knives = {"en": add_term(shop, "product_cat", "knives", of=[KNIFE])}
    set_languages(shop, "term_language", **knives, pl=add_term(shop, "product_cat", "noze", of=[NOZ]))
    await hub.sync()
    site.sql("DELETE FROM wp_postmeta WHERE meta_key = '_shopsync_language'")
    add_languages(site, "en", "pl")
    knife, noz = map(site.copies().get, (KNIFE, NOZ))
    terms = {"en": term_of(site, knife, "knives"), "pl": term_of(site, noz, "noze")}
    for post_id, term_id in zip((knife, noz), terms.values(), strict=True):
        set_languages(site, en=post_id)
        set_languages(site, "term_language", en=term_id)
    site.sql("UPDATE wp_term_taxonomy SET count = 1 WHERE taxonomy LIKE '%_translations'")
    await hub.run("reconcile:blog")
    assert groups(site) == [{"en": knife, "pl": noz}]
    assert terms in groups(site, "term_translations")


async def test_through_rest_the_plugin_tells_the_languages(make_hub, rest_shop, site):
    """What the plugin adds to replies is as it was seen on WordPress with Polylang 3.8."""
    add_languages(site, "en", "pl")
    profiles, tags = rest_shop.lists["wp/v2/practitioners"], {}
    for code, post_id, profile_id, tag_id in (("en", KNIFE, PROFILE, 901), ("pl", NOZ, PROFIL, 902)):
        tag = {"id": tag_id, "name": "LED", "slug": f"led-{code}"}
        tags[tag_id] = tag | {"shopsync": {"language": code, "translations": {"en": 901, "pl": 902}}}
        rest_shop.products[post_id]["tags"] = [tag]
        for reply, ids in ((rest_shop.products[post_id], (KNIFE, NOZ)), (profiles[profile_id], (PROFILE, PROFIL))):
            others = {other: id_ for other, id_ in zip(("en", "pl"), ids, strict=True) if other != code}
            reply["shopsync"] = {"language": code, "locale": code, "public_translations": others}
    rest_shop.lists.setdefault("wc/v3/products/tags", {}).update(tags)
    scope = {"products": {"ids": [KNIFE, NOZ]}, "practitioners": {"ids": [PROFILE, PROFIL]}}
    await (await make_hub(rest_shop).mirror_to(site, include=scope)).sync()
    products, copies = site.copies(), site.copies("practitioners")
    assert groups(site) == [{"en": products[KNIFE], "pl": products[NOZ]}, {"en": copies[PROFILE], "pl": copies[PROFIL]}]
    led = {"en": term_of(site, products[KNIFE], "LED"), "pl": term_of(site, products[NOZ], "LED")}
    assert led in groups(site, "term_translations")


async def test_a_new_price_leaves_languages_and_translations_as_they_are(hub, shop, site, led):
    await hub.sync()
    before = languages(site), groups(site), groups(site, "term_translations")
    shop.set_price(NOZ, "70")
    assert (await hub.sync()).progress.counts["products"].changed == 1
    assert site.meta(site.copies()[NOZ], "_regular_price") == "70"
    assert (languages(site), groups(site), groups(site, "term_translations")) == before
