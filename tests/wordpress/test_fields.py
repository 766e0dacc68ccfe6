"""Custom fields: the allow-list, ACF's layouts and PHP-serialised values."""

import json

import phpserialize
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shopsync.core.errors import UnreadableError
from shopsync.wordpress.php import unserialise
from tests.support.shop import literal, recording

PLAIN = ["city", "website", "amenities", "booking", "logo", "photos", "related", "accessible"]


async def venues(hub, fields, *, defined):
    hub.shop.load("corners.sql")
    if not defined:  # as on a site that declares its fields in PHP or JSON files
        hub.shop.sql("DELETE FROM x7_posts WHERE post_type LIKE 'acf-%'")
    hub.settings["shop"]["table_prefix"] = "x7_"
    hub.settings["collections"] = {"venues": {"post_type": "venue", "fields": fields}}
    follower = await (await hub.start()).follower("venues")
    assert "ADMIN-ONLY" not in json.dumps(follower.records)
    return {venue_id: record["fields"] for venue_id, record in follower.records.items()}


async def test_fields_agree_with_what_acf_itself_gives(embedded):
    allowed = [*PLAIN, "address", "hours", "blocks"]
    expected = {
        int(venue_id): {name: fields[name] for name in allowed}
        for venue_id, fields in recording("corners.acf.json").items()
    }
    # ACF has two ways of saying that there are no rows.
    expected[100]["hours"][1]["breaks"] = expected[101]["hours"] = expected[101]["blocks"] = expected[102][
        "blocks"
    ] = []
    assert await venues(embedded, allowed, defined=True) == expected


async def test_rows_are_put_together_without_definitions_and_groups_by_naming_their_members(embedded):
    acf = recording("corners.acf.json")["100"]
    members = ["address.street", "address.zip", "address.geo.lat", "address.geo.lng"]
    found = (await venues(embedded, [*PLAIN, *members, "hours", "blocks"], defined=False))[100]
    acf["hours"][1]["breaks"] = ""
    assert found == {name: acf[name] for name in (*PLAIN, "address", "hours", "blocks")}


async def test_an_undefined_group_never_takes_in_its_neighbours(embedded):
    assert (await venues(embedded, ["address", "website"], defined=False))[100] == {"address": "", "website": ""}


@pytest.mark.parametrize("defined", [True, False])
async def test_a_dotted_name_allows_only_that_part(embedded, defined):
    found = await venues(embedded, ["address.zip", "hours.day", "booking.url", "blocks.author"], defined=defined)
    assert found[100] == {
        "address": {"zip": "01234"},
        "hours": [{"day": "Monday"}, {"day": "Tuesday"}, {"day": "Saturday"}],
        "booking": {"url": "https://tickets.example/hall?a=1&b=2"},
        "blocks": [
            {"acf_fc_layout": "quote", "author": "A. Guest"},
            {"acf_fc_layout": "photo"},
            {"acf_fc_layout": "quote", "author": ""},
        ],
    }


async def test_a_changed_cell_is_found_and_rows_past_the_count_are_left_out(embedded):
    await venues(embedded, ["hours.day"], defined=True)
    for key, value, days in [
        ("hours_1_day", "Friday", ["Monday", "Friday", "Saturday"]),
        ("hours", "2", ["Monday", "Friday"]),
    ]:
        embedded.shop.sql(f"UPDATE x7_postmeta SET meta_value = '{value}' WHERE post_id = 100 AND meta_key = '{key}'")
        await embedded.run()
        assert [row["day"] for row in (await embedded.client.data(100, "venues"))["fields"]["hours"]] == days


async def test_products_take_an_allow_list_too(embedded):
    odd_name = "100% o'dd :name"
    embedded.settings["collections"]["products"] = {"fields": [odd_name, "unset"], "taxonomies": ["pa_color"]}
    embedded.shop.set_meta(14, **{odd_name: {"a": [1, 2]}})
    product = await (await embedded.start()).data(14)
    assert product["fields"] == {odd_name: {"a": [1, 2]}, "unset": None}
    assert [term["name"] for term in product["terms"]["pa_color"]] == ["Blue"]


@pytest.mark.parametrize(
    ("stored", "value"),
    [
        ("a: not serialised;", "a: not serialised;"),
        ("i:5", "i:5"),
        ('s:4:"żó";', "żó"),
        ("b:0;", False),
        ("N;", None),
        ('a:2:{i:1;s:1:"x";i:3;d:0.5;}', {"1": "x", "3": 0.5}),
        ('O:4:"Card":2:{s:4:"name";s:1:"A";s:9:"\0Card\0pin";i:1234;}', {"name": "A"}),
    ],
)
def test_stored_values_read_as_php_reads_them(stored, value):
    assert unserialise(stored, "x") == value


@pytest.mark.parametrize(
    "stored",
    [
        's:2:"żó";',
        'a:2:{i:0;s:6:"onl',
        "a:999999999:{}",
        "a:1:{a:0:{}i:1;}",
        "a:1:{i:0;R:1;}",
        "a:1:{i:0;" * 5000 + "N;" + "}" * 5000,
    ],
    ids=range(6),
)
def test_damaged_values_are_refused_without_being_quoted(stored):
    with pytest.raises(UnreadableError, match=r"^the field x is (not valid PHP-serialised data|nested .*)$"):
        unserialise(stored, "the field x")


@given(
    st.recursive(
        st.none() | st.booleans() | st.integers() | st.text(),
        lambda members: st.lists(members) | st.dictionaries(st.text("abż_ ", min_size=1), members, min_size=1),
        max_leaves=15,
    )
)
def test_what_php_serialises_comes_back(value):
    assert unserialise(phpserialize.dumps(value).decode(), "x") == value


@pytest.mark.parametrize("defined", [True, False])
async def test_a_number_is_not_taken_for_a_repeater_of_its_neighbours(embedded, defined):
    shop = embedded.shop
    neighbours = {
        "fee_30_min": "ADMIN-ONLY",
        "_fee_30_min": "field_b",
        "fee_0_min": "ADMIN-ONLY",
        "_fee_0_min": "field_c",
    }
    shop.set_meta(168, fee="31" if defined else "80", _fee="field_a", **neighbours)
    if defined:
        shop.sql(
            "INSERT INTO wp_posts (post_type, post_name, post_excerpt, post_content)"
            f" VALUES ('acf-field', 'field_a', 'fee', {literal({'type': 'number'})})"
        )
    embedded.settings["collections"]["practitioners"]["fields"] = ["fee"]
    fields = (await (await embedded.start()).data(168, "practitioners"))["fields"]
    assert fields == {"fee": "31" if defined else "80"}


async def test_an_unreadable_record_loses_a_field_that_is_no_longer_allowed(embedded):
    await embedded.start()
    await embedded.stop()
    embedded.shop.set_meta(168, city='s:99:"damaged";')
    embedded.settings["collections"]["practitioners"] |= {"fields": ["city"], "taxonomies": []}
    record = await (await embedded.start()).data(168, "practitioners")
    assert (record["fields"], record["terms"]) == ({"city": "Αθήνα"}, {})
