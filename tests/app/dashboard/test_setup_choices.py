"""What the choices on a setup's forms make of an import's settings, and how settings are shown on them."""

import pytest

from shopsync.app.dashboard.setup.address import Address, checked_source, shown_address, source_from
from shopsync.app.dashboard.setup.columns import column_choices, with_columns
from shopsync.app.dashboard.setup.options import option_choices, with_options
from shopsync.app.dashboard.setup.schedule import schedule_choices, with_schedule
from shopsync.app.dashboard.setup.wording import import_name, in_plain_words
from shopsync.core.errors import PausedError, UsageError
from shopsync.settings.loading import validate_settings

COST = "_cogs_total_value"
BASE = {
    "item": "offer",
    "match": {"sku": "Code", "gtin": "EAN"},
    "variants": {"group": "Model"},
    "fields": {
        "regular_price": {"formula": "{Old} if {Old} > {Price} else {Price}"},
        "sale_price": {"column": "Sale", "clears": True},
        f"meta:{COST}": {"column": "Cost", "number": True},
        "backorders": {"value": "notify"},
    },
    "on_create": {
        "name": "{Brand} {Title}",
        "categories": {"column": "Path", "levels": "/", "split": "|"},
        "attribute:Size": "Size",
        "attribute:{Option name}": "Option value",
        "meta:origin": "Made\nin",
    },
}
SOURCE = {"url": "https://me@acme.test/list.csv?key=secret", "password": "private"}


def chosen(base=BASE, /, **changes):
    choices = column_choices(base, COST) | option_choices(base) | changes
    return with_options(with_columns(base, choices, COST), choices, COST)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"supplier": True, "archive": [], "priority": 2, "create_as": "draft", "decimal_mark": ","},
        {"image_hosts": ["cdn.acme.test", "img.acme.test:8443"]},
        {"creates": False, "archive": ["missing"], "date_format": "%d/%m/%Y"},
        {"price": {"base": "cost", "markup": {"percent": 12.5}, "rounding": {"ending": 0.9, "direction": "up"}}},
        {"price": {"markup": {"percent": 25}, "in_shop_currency": True}},
    ],
)
def test_a_form_that_is_left_as_it_is_changes_nothing(options):
    assert chosen(BASE | options) == BASE | options


@pytest.mark.parametrize(
    ("changes", "section", "name", "spec"),
    [
        ({"regular_price": "column:Net%20price"}, "fields", "regular_price", "Net price"),
        ({"regular_price": "column:%7BNet%7D"}, "fields", "regular_price", {"column": "{Net}"}),
        ({"sale_price": "column:Promo"}, "fields", "sale_price", {"column": "Promo", "clears": True}),
        ({"sale_price": ""}, "fields", "sale_price", None),
        ({"name.updated": "on"}, "fields", "name", "{Brand} {Title}"),
        ({"name.updated": "on"}, "on_create", "name", None),
        ({"brands": "text", "brands.text": "Acme"}, "on_create", "brands", {"template": "Acme"}),
        ({"categories.split": ""}, "on_create", "categories", {"column": "Path", "levels": "/"}),
        ({"attribute0.name": "Rozmiar"}, "on_create", "attribute:Rozmiar", "Size"),
        ({"attribute0.name": "Rozmiar"}, "on_create", "attribute:Size", None),
        ({"attribute2": "column:Colour"}, "on_create", "attribute:Colour", "Colour"),
        ({"group": ""}, "variants", "group", None),
        ({"percent": " 12,5 %"}, "price", "markup", {"percent": 12.5}),
        ({"percent": "25"}, "price", "in_shop_currency", True),
        ({"percent": "0", "currency": "source"}, "price", "in_shop_currency", None),
        ({"base": "cost"}, "price", "base", None),
        ({"source.folder": "/etc", "source": "column:x"}, "source", "folder", None),
    ],
)
def test_a_choice_changes_its_own_setting(changes, section, name, spec):
    assert chosen(**changes).get(section, {}).get(name) == spec


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"sku": "", "gtin": ""}, "the SKU or the barcode"),
        ({"name": ""}, "Choose the column with the name"),
        ({"attribute2": "column:Size"}, "Attribute Size is there twice"),
        ({"attribute2": "text", "attribute2.text": "Red"}, "Give each attribute a name"),
        ({"percent": "a fifth"}, "must be a number"),
        ({"currency": "source"}, "give a percentage"),
        ({"other_hosts": "*.acme.test"}, "is not a host for images"),
        ({"fixed": "1,000"}, "two decimals at most"),
    ],
)
def test_a_choice_that_makes_no_sense_is_refused(changes, reason):
    with pytest.raises(UsageError, match=reason):
        chosen(**changes)


def test_other_hosts_may_be_typed_as_hosts_or_pasted_as_addresses():
    typed = chosen(other_hosts=" CDN.acme.test, https://img.acme.test/a.png;cdn.acme.test/ ")
    assert typed["image_hosts"] == ["cdn.acme.test", "img.acme.test"]


def test_a_schedule_comes_back_as_it_was_chosen_and_only_an_address_has_one():
    choices = {"schedule": "daily", "time": "05:07", "silence": "0"}
    table = with_schedule({"source": SOURCE}, choices)
    assert (table["schedule"], table["max_silence_hours"], schedule_choices(table)) == ("7 5 * * *", 0, choices)
    assert with_schedule({"schedule": "7 5 * * *"}, choices) == {}
    with pytest.raises(UsageError, match="a time such as"):
        with_schedule(table, choices | {"time": ""})


@pytest.mark.parametrize(
    ("typed", "source"),
    [
        (Address("acme.test/list.csv#top"), {"url": "https://acme.test/list.csv"}),
        (Address("https://me:p%40ss@acme.test/a"), {"url": "https://me@acme.test/a", "password": "p@ss"}),
        (Address("ftps://acme.test/out/st*.csv", "a@b"), {"url": "ftps://a%40b@acme.test/out/", "pattern": "st*.csv"}),
        (Address("ftp://acme.test/out"), {"url": "ftp://acme.test/out"}),
    ],
)
def test_an_address_is_taken_as_people_paste_it_and_survives_an_edit(typed, source):
    assert source_from(typed, None) == source
    assert source_from(shown_address(source), source) == source


def test_hidden_secrets_are_kept_only_for_the_same_place_and_user():
    shown = shown_address(SOURCE)
    assert shown == Address("https://acme.test/list.csv?key=HIDDEN", "me")
    assert source_from(shown, SOURCE) == SOURCE
    for other in ("other.test/list.csv", "ftp://acme.test/list.csv", "acme.test:8443/list.csv", "acme.test/x/list.csv"):
        assert "password" not in source_from(Address(f"{other}?key=secret", "me"), SOURCE)
        with pytest.raises(UsageError, match="type the whole address again"):
            source_from(Address(f"{other}?key=HIDDEN", "me"), SOURCE)
    assert "password" not in source_from(Address("acme.test/list.csv?key=secret&to=other.test", "me"), SOURCE)

    sftp = {"url": "sftp://me@acme.test/out/", "password": "private", "host_key": "ssh-ed25519 AAAA"}
    assert source_from(shown_address(sftp)._replace(url="sftp://acme.test/new/"), sftp)["password"] == "private"
    assert "password" not in source_from(shown_address(sftp)._replace(host_key="ssh-ed25519 BBBB"), sftp)


def test_plain_http_to_another_machine_is_refused_before_any_request(monkeypatch):
    monkeypatch.delattr("shopsync.app.dashboard.setup.address.Inbox")
    settings = validate_settings({"shop": {"database_url": "sqlite:///shop.db"}}, "")
    with pytest.raises(UsageError, match="starts with https://"):
        checked_source(settings, {"source": {"url": "http://acme.test/list.csv"}})


@pytest.mark.parametrize(
    ("message", "plain"),
    [
        ("imports.acme.fields.regular_price: is not a formula", "Regular price: is not a formula"),
        ("imports.acme.on_create.taxonomy:product_cat: is not a formula", "Categories: is not a formula"),
        ("acme.on_create.meta:_price: is a key that WooCommerce keeps", "_price: is a key that WooCommerce keeps"),
        ('stock_quantity: "a, sale_price: b" is not a number', 'Stock quantity: "a, sale_price: b" is not a number'),
        ("is a zip of several files: name one in `member`", "is a zip of several files: name one in “File in the zip”"),
        ('could have its day first: set date_format = "%d/%m/%Y"', "could have its day first: set “Dates”"),
        (PausedError("preview"), "preview is paused"),
    ],
)
def test_messages_name_what_the_form_shows(message, plain):
    assert in_plain_words(message, COST) == plain


def test_a_typed_name_is_made_fit_for_an_import():
    assert [import_name(text) for text in ("Müller & Co.", "_a/../b", "Склад")] == ["muller-co", "a-b", ""]
