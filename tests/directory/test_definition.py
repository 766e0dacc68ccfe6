"""How a site changes the definition, and what of it is published."""

import json

import pytest

from tests.support.directory import Form, Person

SETTINGS = "/wp-admin/options-general.php?page=shopsync-directory"
OWN = {
    "labels": {"about": "Biography"},
    "taxonomies": {"instrument": {"label": "Instrument"}},
    "fields": {"fee": {"label": "Fee", "type": "number"}, "city": {"label": "City", "admin_only": True}},
}


@pytest.fixture
def settings(directory, admin):
    yield admin.form(SETTINGS, "definition")
    directory.run("delete_option(DEFINITION_OPTION);")


def public_part(directory):
    [post] = Person(directory.address).get("/?rest_route=/wp/v2/shopsync_directory").json()
    return json.loads(post["meta"]["definition"])


def test_a_changed_definition_serves_the_form_and_the_published_part(directory, published, settings):
    assert len(public_part(directory)["taxonomies"]) == 8
    assert not {"admin_notes", "billing_email"} & set(public_part(directory)["fields"])

    settings.send({"definition": json.dumps(OWN)})

    public = public_part(directory)
    assert (list(public["taxonomies"]), list(public["fields"])) == (["instrument"], ["fee"])
    page = published.get(directory.form_page)
    assert "Biography" in page.text
    form = Form(published, page, "directory[field_fee]")
    assert [name for name in form.values if "field_" in name] == ["directory[field_fee]"]
    form.send({"directory_button": "publish", "directory[field_fee]": "80"})
    kept = {"fee": "80", "city": "Austin", "contact_email": "ann@clinic.example"}
    assert directory.stored(published.profile).items() >= kept.items()


def test_a_bad_definition_is_shown_again_with_its_error_and_is_not_saved(directory, admin, settings):
    before, typed = public_part(directory), '{"fields": {"notes": {"label": "Notes", "admin-only": true}}}'

    page = settings.send({"definition": typed})

    assert "fields.notes.admin-only: There is no such key." in page.text
    assert Form(admin, page, "definition").values["definition"] == [typed]
    assert public_part(directory) == before


def test_each_mistake_in_a_definition_is_named(directory):
    mistakes = {
        '{"fields": {},}': "It is not valid JSON",
        '"fields"': "definition: It must be an object",
        '{"feilds": {}}': "definition.feilds: There is no such key",
        '{"fields": ["city"]}': "fields.0: A name begins with a letter",
        '{"fields": {"_price": {"label": "A"}}}': "fields._price: A name begins with a letter",
        '{"fields": {"a": {}}}': "fields.a.label: It needs a label",
        '{"fields": {"a": {"label": "A", "type": "colour"}}}': "fields.a.type: It must be one of",
        '{"fields": {"a": {"label": "A", "admin_only": "yes"}}}': "fields.a.admin_only: It must be true or false",
        '{"fields": {"a": {"label": "A", "type": "select", "choices": ["x"]}}}': "fields.a.choices: Give each value",
        '{"taxonomies": {"year": {"label": "Year"}}}': "taxonomies.year: WordPress or a plugin uses this name",
    }
    check = """foreach ($texts as $text) {
        try { $said[] = check_definition(parse_definition($text)); }
        catch (BadDefinition $bad) { $said[] = $bad->getMessage(); }
    } return $said;"""
    for said, expected in zip(directory.run(check, texts=list(mistakes)), mistakes.values(), strict=True):
        assert said.startswith(expected)


def test_a_filter_that_breaks_the_definition_leaves_the_last_good_one(directory, admin, settings):
    settings.send({"definition": json.dumps(OWN)})
    own_code = directory.must_use / "own.php"
    own_code.write_text("<?php add_filter('shopsync_directory_definition', '__return_null');")
    public, page = public_part(directory), admin.get(SETTINGS)
    own_code.unlink()

    assert list(public["fields"]) == ["fee"]
    assert "so the last good one is in use. definition: It must be an object" in page.text


def test_a_deleted_definition_post_is_written_again(directory):
    before = public_part(directory)
    directory.run("wp_delete_post(get_posts(['post_type' => DEFINITION_TYPE])[0]->ID, true);")
    assert public_part(directory) == before
