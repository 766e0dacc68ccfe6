"""Profiles in wp-admin and the REST API."""

import re

import pytest

from tests.support.directory import Person

EXPIRED = "membership_expired"
CITY, NOTES, GRANTED = "directory[field_city]", "directory[field_admin_notes]", "directory[granted]"


@pytest.fixture
def editor_of(admin):
    return lambda profile: admin.form(f"/wp-admin/post.php?action=edit&post={profile}", "post_title")


def through_rest(person, method, route, **values):
    nonce = person.get("/wp-admin/admin-ajax.php?action=rest-nonce").text
    return person.request(method, f"/?rest_route=/wp/v2/{route}", headers={"X-WP-Nonce": nonce}, json=values or None)


def test_staff_save_only_the_fields_that_they_edit(directory, published, editor_of):
    editor = editor_of(published.profile)
    assert (editor.values[CITY], editor.values[NOTES]) == (["Austin"], ["late payer"])
    directory.run("update_post_meta($id, 'city', 'Oslo');", id=published.profile)

    page = editor.send({NOTES: "paid up", "directory[field_website]": "javascript:alert(1)"})

    stored = directory.stored(published.profile)
    assert (stored["status"], stored["city"], stored["admin_notes"]) == ("publish", "Oslo", "paid up")
    assert "website" not in stored
    assert "Website was not changed to &quot;javascript:alert(1)&quot;." in page.text


def test_an_editor_that_was_left_open_keeps_what_the_member_did_meanwhile(directory, new_member, editor_of):
    term = "wp_insert_term(\"Place $user\", 'region')['term_id']"
    member = new_member(then="wp_update_post(['ID' => $id, 'post_status' => 'publish', 'post_content' => 'Old']);")
    editor = editor_of(member.profile)
    newer = "['ID' => $id, 'post_status' => 'draft', 'post_title' => 'Hers', 'post_content' => 'New']"
    change = f"wp_update_post({newer}); wp_set_object_terms($id, {term}, 'region');"
    directory.run(change, id=member.profile, user=member.user)

    editor.send({"post_title": "By staff", "save": "Update"})

    assert (
        directory.stored(member.profile).items() >= {"status": "draft", "title": "By staff", "content": "New"}.items()
    )
    assert directory.run("return has_term('', 'region', $id);", id=member.profile)


def test_an_editor_that_decodes_a_members_text_does_not_arm_it(directory, published, editor_of):
    editor_of(published.profile).send({"post_title": "<script>A & B", "content": "<b>Hi</b> [gallery]"})
    stored = directory.stored(published.profile)
    assert (stored["title"], stored["content"]) == ("&lt;script&gt;A &amp; B", "<b>Hi</b> &#091;gallery&#093;")


def test_no_editor_publishes_an_expired_profile_until_staff_grant_time(directory, published, admin, editor_of):
    profile = published.profile
    directory.run('set_grant("order_$user", $user, null);', user=published.user)
    listing = admin.get("/wp-admin/edit.php?post_type=practitioner").text
    quick_edit = {"action": "inline-save", "post_ID": profile, "post_type": "practitioner", "_status": "publish"}
    quick_edit |= {"_inline_edit": re.search(r'name="_inline_edit" value="(\w+)"', listing)[1], "post_title": "Quick"}
    quick_edit |= {"screen": "edit-practitioner", "post_view": "list"}
    saves = {
        "Quick": lambda: admin.post("/wp-admin/admin-ajax.php", data=quick_edit),
        "Classic": lambda: editor_of(profile).send({"post_title": "Classic", "publish": "Publish"}),
        "Block": lambda: through_rest(admin, "POST", f"practitioner/{profile}", title="Block", status="draft"),
    }

    assert f'id="post-{profile}"' in listing
    for title, save in saves.items():
        save()
        assert directory.stored(profile).items() >= {"status": EXPIRED, "title": title}.items()

    assert "Enter a date such as" in editor_of(profile).send({GRANTED: "2099-02-30"}).text
    editor_of(profile).send({GRANTED: "2099-12-31"})
    assert directory.stored(profile)["status"] == "publish"


def test_staff_give_a_profile_to_an_account_that_has_none(directory, member, editor_of):
    newcomer = directory.person()
    profile = directory.run("return wp_insert_post(['post_type' => 'practitioner', 'post_title' => 'By staff']);")

    assert "That account has another profile" in editor_of(profile).send({"directory[member]": member.email}).text
    editor_of(profile).send({"directory[member]": newcomer.email})

    assert newcomer.form(directory.form_page, "directory[name]").values["directory[name]"] == ["By staff"]


def test_a_member_who_may_edit_posts_is_no_staff(directory, new_member, published):
    member = new_member("editor")

    for profile in (member.profile, published.profile):
        assert member.get(f"/wp-admin/post.php?action=edit&post={profile}").is_error
        assert through_rest(member, "POST", f"practitioner/{profile}", status="pending").status_code == 403
    assert through_rest(member, "POST", "practitioner", title="Free", status="publish").status_code == 403
    assert through_rest(member, "POST", "specialty", name="Mine").status_code == 403


def test_rest_has_no_admin_only_field_even_if_the_site_registers_it(directory, published, admin):
    own_code = directory.must_use / "own.php"
    own_code.write_text("<?php register_post_meta('practitioner', 'admin_notes', ['show_in_rest' => true]);")
    route = f"practitioner/{published.profile}&context=edit"
    answers = [through_rest(admin, "GET", route), Person(directory.address).get("/?rest_route=/wp/v2/practitioner")]
    own_code.unlink()

    assert all("Austin" in answer.text and "late payer" not in answer.text for answer in answers)
