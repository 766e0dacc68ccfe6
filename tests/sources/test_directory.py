"""A collection with `directory = true`: the shop's plugin says what its records hold."""

import json
import time

import pytest
from pydantic import ValidationError

from shopsync.catalogue.readings import ReadingState
from shopsync.settings import Settings
from tests.support.client import eventually
from tests.support.shop import literal
from tests.support.web import Site, json_reply

PROFILES = (168, 169, 170)
DEFINITION = 9000


def definition(*fields, taxonomies=("specialty",)):
    return json.dumps(
        {"taxonomies": {name: {} for name in taxonomies} or [], "fields": {name: {"type": "text"} for name in fields}}
    )


@pytest.fixture
def shop(shop):
    shop.keep_only(15, *PROFILES)
    shop.sql(
        "INSERT INTO wp_posts (ID, post_type, post_name, post_status)"
        f" VALUES ({DEFINITION}, 'shopsync_directory', 'directory', 'publish');"
        "INSERT INTO wp_postmeta (post_id, meta_key, meta_value)"
        f" VALUES ({DEFINITION}, 'definition', {literal(definition('city', 'phone'))})"
    )
    return shop


@pytest.fixture
async def hub(embedded):
    embedded.settings["collections"] = {"practitioners": {"directory": True}}
    await embedded.current()
    return embedded


async def profile(hub, record_id=168):
    return json.loads(await hub.service.feed.item("practitioners", record_id))["data"]


async def test_records_have_the_taxonomies_and_fields_of_the_shops_definition(hub, shop):
    await hub.run()
    record = await profile(hub)
    assert (record["fields"].keys(), record["terms"].keys()) == ({"city", "phone"}, {"specialty"})
    assert record["fields"]["city"] == "Αθήνα"

    shop.set_meta(DEFINITION, definition=definition("city", taxonomies=()))
    await hub.run()
    record = await profile(hub)
    assert (record["fields"], record["terms"]) == ({"city": "Αθήνα"}, {})


async def test_a_field_that_becomes_admin_only_leaves_the_feed_after_the_plugins_notice(hub, shop):
    await hub.start()
    await hub.idle()
    shop.set_meta(DEFINITION, definition=definition("city"))
    await hub.service.hints.add("", [DEFINITION])

    async def has_lost_the_phone():
        return (await profile(hub))["fields"].keys() == {"city"}

    await eventually(has_lost_the_phone)


async def test_the_shop_is_called_when_a_membership_is_due_and_a_wrong_answer_is_a_problem(hub, shop):
    with Site() as home:
        calls, due = [], int(time.time()) + 2
        home.answer = lambda request: calls.append(time.time()) or json_reply({"seconds": 60})
        shop.set_option("home", home.address)
        shop.sql(f"INSERT INTO wp_options (option_name, option_value) VALUES ('shopsync_directory_next_look', {due})")
        client = await hub.start()
        await eventually(lambda: calls)
        assert [(one.method, one.target) for one in home.requests] == [("POST", "/?shopsync-directory-expiry")]
        assert calls[0] >= due

        home.answer = lambda request: (403, {}, b"Blocked")
        await hub.service.hints.add("", [PROFILES[0]])

        async def is_reported():
            return "memberships may end late" in json.dumps(await client.status())

        await eventually(is_reported)


async def test_through_rest_only_the_definitions_fields_are_read_and_an_expiry_takes_one_request(make_hub, rest_shop):
    post = {"id": DEFINITION, "status": "publish", "slug": "definition", "meta": {"definition": definition("city")}}
    rest_shop.lists["wp/v2/shopsync_directory"] = {DEFINITION: post}
    rest_shop.lists["wp/v2/practitioners"][168] |= {"meta": {"city": "Oslo", "admin_notes": "late payer"}, "acf": {}}
    hub = make_hub(rest_shop)
    hub.settings["collections"] = {"practitioners": {"directory": True}}

    source = (await hub.current()).origin.source

    [reading] = await source.read("practitioners", [168])

    record = json.loads(reading.data)
    assert (record["fields"], record["terms"].keys()) == ({"city": "Oslo"}, {"specialty"})
    assert not any("admin_notes" in request.target for request in rest_shop.requests)

    rest_shop.requests.clear()
    rest_shop.lists["wp/v2/practitioners"][168]["status"] = "membership_expired"
    [reading] = await source.read("practitioners", [168])
    assert (reading.state, len(rest_shop.requests)) == (ReadingState.HIDDEN, 1)

    rest_shop.lists["wp/v2/people"] = rest_shop.lists.pop("wp/v2/practitioners")
    rest_shop.objects["wp/v2/types/practitioner"]["rest_base"] = "people"
    readings = await source.read("practitioners", [168, 169])
    assert {one.id: one.state for one in readings} == {168: ReadingState.HIDDEN, 169: ReadingState.PUBLIC}


async def test_without_a_definition_records_stay_as_they_were_but_hidden_ones_leave(hub, shop):
    await hub.run()
    before = await profile(hub)
    shop.set_meta(DEFINITION, definition="{cut")
    shop.set_post(168, post_title="Another name")
    shop.set_post(169, post_status="membership_expired")
    run = await hub.run()
    assert (await profile(hub), run.progress.of("practitioners").removed) == (before, 1)
    status = hub.command("status")
    assert status.returncode == 1
    assert "no definition of its directory" in status.stdout


async def test_the_definition_goes_to_a_mirror_that_lists_only_the_profiles(hub, site):
    await hub.mirror_to(site, collections=["practitioners"])
    await hub.push()
    assert site.meta(site.copies("directory")[DEFINITION], "definition") == definition("city", "phone")
    assert site.meta(site.copies("practitioners")[168], "city") == "Αθήνα"


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        ({"collections": {"people": {"directory": True, "fields": ["admin_notes"]}}}, "takes no fields"),
        ({"collections": {"directory": {"directory": True}}}, "give yours another name"),
        ({"collections": {"products": {"erase": True}}}, "not for products"),
        (
            {
                "collections": {"people": {"directory": True}},
                "mirrors": {"blog": {"database_url": "mysql://a@b/c", "mapping": {"people": {"fields": {"a": "b"}}}}},
            },
            "change it in the directory's definition",
        ),
    ],
)
def test_settings_that_contradict_a_directory_are_refused(tables, message):
    with pytest.raises(ValidationError, match=message):
        Settings.model_validate({"shop": {"database_url": "mysql://a@b/shop"}, **tables})
