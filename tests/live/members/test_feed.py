"""What shopsync makes of the shop's profiles, from its database and from its REST API."""

import asyncio
import json
import os
import time
from contextlib import suppress

import pytest

from shopsync.catalogue.feed import NoRecordError, RemovedError
from tests.live.members.people import ACF, EXPIRED, PROFILE_PAGE
from tests.support.client import eventually

SETTINGS = "/wp-admin/options-general.php?page=shopsync-directory"


@pytest.fixture(params=["by_database", "by_rest"])
def reader(request):
    hub = request.getfixturevalue(request.param)
    hub.listen_on(int(os.environ["LIVE_WEBHOOK_PORT"]))
    hub.settings["shop"]["webhook_secret"] = os.environ["LIVE_PLUGIN_SECRET"]
    hub.settings["collections"] = {"practitioners": {"directory": True}}
    return hub


async def record(hub, profile):
    with suppress(NoRecordError, RemovedError):
        return json.loads(await hub.service.feed.item("practitioners", profile))["data"]


@pytest.mark.parametrize("has_acf", [True, False], ids=["with-acf", "without-acf"])
async def test_both_sources_give_the_recorded_profiles_and_nothing_private(
    live, recorded, by_database, by_rest, has_acf
):
    live.use_plugin(ACF, has_acf)
    feeds = []
    for hub in (by_database, by_rest):
        hub.settings["collections"] = {"practitioners": {"directory": True}}
        await hub.current()
        assert (await hub.run()).state == "done"
        feeds.append({one: data for one in recorded if (data := await record(hub, one))})

    for data in feeds[0].values():  # the API gives "" for a field with no value
        data["fields"] = {name: value or "" for name, value in data["fields"].items()}
    assert feeds[0] == feeds[1]
    assert len(feeds[0]) == 34
    first = feeds[0][recorded[0]]
    assert (first["fields"]["city"], first["fields"]["session_formats"]) == ("Αθήνα", ["online", "in person"])
    assert len(first["terms"]) == 8
    public = json.dumps([feeds, live.get("wp/v2/practitioner", context="edit", per_page=100)]).lower()
    assert not any(text in public for text in ("admin-only", "not-public", "admin_notes", "billing_email"))


async def test_a_field_that_staff_make_admin_only_leaves_the_feed_and_the_form(live, ann, reader):
    ann.buy(live.membership())
    ann.publish(field_city="Oslo", field_phone="555 0100")
    await reader.start()
    assert (await record(reader, ann.profile_id))["fields"]["phone"] == "555 0100"
    form = live.staff().form(SETTINGS, "definition")
    definition = json.loads(form.values["definition"][0])
    definition["fields"]["phone"]["admin_only"] = True

    async def has_only_the_city():
        fields = (await record(reader, ann.profile_id))["fields"]
        return "phone" not in fields and fields["city"] == "Oslo"

    try:
        await asyncio.to_thread(form.send, {"definition": json.dumps(definition)})
        await eventually(has_only_the_city)
        assert "field_phone" not in ann.get(PROFILE_PAGE).text
    finally:
        await asyncio.to_thread(form.send, {"definition": ""})


async def test_a_profile_leaves_the_feed_at_its_end_with_no_cron_and_no_visitor(live, ann, reader):
    order = ann.buy(live.membership("1 day"))
    ann.publish()
    profile = ann.profile_id
    await reader.start()
    await asyncio.to_thread(live.post, "live/paid-at", id=order, time=int(time.time()) - 86400 + 6)
    # Reading a record through REST takes several requests.
    end, patience = ann.end, 1 if "database_url" in reader.settings["shop"] else 3

    while await record(reader, profile):
        assert time.time() < end + patience
        await asyncio.sleep(0.02)

    print(f"off the feed {time.time() - end:.2f} s after its end")
    assert time.time() >= end
    assert ann.status == EXPIRED
