"""The member's form, over HTTP."""

from html import unescape
from io import BytesIO

import pytest
from PIL import Image

from tests.support.directory import Form, Person
from tests.support.site import picture

NAME, ABOUT = "directory[name]", "directory[about]"
EMAIL, CITY = "directory[field_contact_email]", "directory[field_city]"
WEBSITE, FORMATS = "directory[field_website]", "directory[field_session_formats][]"
PUBLISH = {"directory_button": "publish", EMAIL: "ann@clinic.example"}
PHOTO = picture((40, 30))


@pytest.fixture
def form_of(directory):
    return lambda person: person.form(directory.form_page, NAME)


def photo(data=PHOTO):
    return {"directory_photo": ("me.png", data, "image/png")}


def uploaded(directory):
    return {file for file in directory.uploads.rglob("*") if file.is_file()}


def test_a_member_publishes_their_profile(directory, new_member, form_of):
    member = new_member(then="wp_insert_term('Speech & language', 'specialty');")
    term = directory.run("return get_term_by('slug', 'speech-language', 'specialty')->term_id;")
    typed = {NAME: "Łąka Practice", ABOUT: "One.\r\n\r\nTwo.", WEBSITE: "clinic.example/a%20b", FORMATS: ["online"]}

    page = form_of(member).send(PUBLISH | typed | {"directory[terms_specialty][]": term}, photo())

    assert "Your profile is published." in page.text
    record = Person(directory.address).get(f"/?rest_route=/wp/v2/practitioner/{member.profile}").json()
    assert (record["title"]["rendered"], record["slug"]) == ("Łąka Practice", "laka-practice")
    assert record["content"]["rendered"].split() == ["<p>One.</p>", "<p>Two.</p>"]
    assert (record["meta"]["website"], record["meta"]["session_formats"]) == (
        "https://clinic.example/a%20b",
        ["online"],
    )
    assert record["specialty"] == [term]
    image = Person(directory.address).get(f"/?rest_route=/wp/v2/media/{record['featured_media']}").json()
    assert Image.open(BytesIO(member.get(image["source_url"]).content)).size == (40, 30)
    assert Person(directory.address).get(f"/?attachment_id={image['id']}").status_code == 404
    *_, status, change = directory.logged()
    assert (status["ids"], status["from"], status["to"]) == ([member.profile], "draft", "publish")
    assert (change["ids"], change["user"]) == ([member.profile], member.user)
    assert {"name", "about", "website", "specialty", "photo"} <= set(change["changed"])


def test_a_form_without_its_nonce_changes_nothing(directory, member, form_of):
    before, files, form = directory.stored(member.profile), uploaded(directory), form_of(member)

    for nonce in (None, "0123456789"):
        assert form.send(PUBLISH | {"_wpnonce": nonce}, photo()).status_code == 403

    assert (directory.stored(member.profile), uploaded(directory)) == (before, files)


def test_a_member_cannot_change_another_members_profile(directory, member, published, form_of):
    before = [directory.stored(one.profile) for one in (member, published)]
    own, others = form_of(member), form_of(published)

    for person in (member, Person(directory.address)):
        for form in (own, others):
            assert person.post(others.action, data=form.values | PUBLISH | {CITY: "Oslo"}).status_code == 403

    assert [directory.stored(one.profile) for one in (member, published)] == before


def test_admin_only_fields_are_neither_shown_nor_accepted(directory, published, form_of):
    names = ("directory[field_admin_notes]", "directory[admin_notes]", "admin_notes", "meta_input[admin_notes]")
    extra = dict.fromkeys((*names, "directory[field_billing_email]", "directory[field__directory_end]"), "a@b.example")
    before = directory.stored(published.profile)

    preview = form_of(published).send(extra | {"directory_button": "preview"})
    Form(published, preview, NAME).send(PUBLISH | extra | {CITY: "Oslo"})

    assert "Austin" in preview.text
    assert "late payer" not in unescape(preview.text)
    assert "Admin notes" not in preview.text
    assert directory.stored(published.profile) == before | {"city": "Oslo", "_city": "field_directory_city"}


def test_a_file_that_is_no_fit_image_is_refused(directory, member, form_of):
    huge = BytesIO()
    Image.new("1", (6000, 6000)).save(huge, "PNG")
    refusals = [
        (b"<?php echo 1;", "not a JPEG, PNG or WebP"),
        (b'<svg xmlns="http://www.w3.org/2000/svg"/>', "not a JPEG, PNG or WebP"),
        (PHOTO[:40], "could not be read"),
        (huge.getvalue(), "up to 25 megapixels"),
        (PHOTO + bytes(1_500_000), "too large. It may have up to 1 MB"),
        (PHOTO + bytes(3_000_000), "too large. It may have up to 1 MB"),  # PHP drops the whole request's body
    ]
    before, files, form = directory.stored(member.profile), uploaded(directory), form_of(member)

    for data, message in refusals:
        page = form.send(PUBLISH, photo(data))
        assert page.is_client_error
        assert message in page.text.partition("<form")[0]

    assert (directory.stored(member.profile), uploaded(directory)) == (before, files)


def test_a_refused_form_keeps_what_was_typed_and_the_photo(directory, member, form_of):
    form = form_of(member)
    mistakes = [
        {EMAIL: ""},
        {EMAIL: "ann@"},
        {NAME: ""},
        {WEBSITE: "javascript:alert(1)//a.example"},
        {CITY: "x" * 201},
    ]

    for mistake in mistakes:
        page = form.send(PUBLISH | {ABOUT: "A long story."} | mistake, photo() if mistake == {EMAIL: ""} else None)
        again = Form(member, page, NAME)
        assert page.status_code == 422
        assert all(again.values[name] == [text] for name, text in (mistake | {ABOUT: "A long story."}).items())
    assert form.send(PUBLISH | {FORMATS: ["by pigeon"]}).status_code == 422
    assert form.send(PUBLISH | {"directory[field_accepting_clients]": "perhaps"}).status_code == 422
    assert directory.stored(member.profile)["status"] == "draft"

    again.send(PUBLISH | {CITY: "Oslo"})
    stored = directory.stored(member.profile)
    assert (stored["status"], stored["content"]) == ("publish", "<p>A long story.</p>")
    assert "_thumbnail_id" in stored


def test_a_draft_needs_no_email(directory, member, form_of):
    assert "Your draft is saved." in form_of(member).send({CITY: "Oslo"}).text
    assert directory.stored(member.profile).items() >= {"status": "draft", "city": "Oslo"}.items()


def test_a_draft_over_a_published_profile_is_seen_only_by_its_member(directory, published, form_of):
    visitor, record = Person(directory.address), f"/?rest_route=/wp/v2/practitioner/{published.profile}"
    before, images = visitor.get(record).json(), visitor.get("/?rest_route=/wp/v2/media").json()

    page = form_of(published).send({"directory_button": "preview", CITY: "Oslo"}, photo())

    assert "<dd>Oslo</dd>" in page.text
    assert (visitor.get(record).json(), visitor.get("/?rest_route=/wp/v2/media").json()) == (before, images)

    directory.run("update_post_meta($id, 'phone', '555 0100');", id=published.profile)
    form_of(published).send(PUBLISH)
    assert visitor.get(record).json()["meta"].items() >= {"city": "Oslo", "phone": "555 0100"}.items()


def test_a_discarded_draft_takes_its_photo_with_it(directory, published, form_of):
    before, files = directory.stored(published.profile), uploaded(directory)

    page = form_of(published).send({CITY: "Oslo"}, photo())
    Form(published, page, NAME).send({"directory_button": "discard"})

    assert (directory.stored(published.profile), uploaded(directory)) == (before, files)


def test_a_member_hides_their_profile(directory, published, form_of):
    form_of(published).send({"directory_button": "unpublish"})
    assert directory.stored(published.profile)["status"] == "draft"


def test_only_a_members_own_photos_are_deleted_when_replaced_or_with_the_profile(directory, new_member, form_of):
    shared = directory.uploads / "shared.png"
    shared.write_bytes(PHOTO)
    attachment = "wp_insert_attachment(['post_mime_type' => 'image/png'], 'shared.png')"
    member = new_member(then=f"set_post_thumbnail($id, {attachment});")
    files, form, place = uploaded(directory), form_of(member), Image.Exif()
    place[0x010F] = "A phone at home"

    form.send(PUBLISH, photo())
    form.send(PUBLISH, photo(picture((40, 30), "JPEG", exif=place)))

    [kept] = uploaded(directory) - files
    assert kept.suffix == ".jpg"
    assert b"A phone at home" not in kept.read_bytes()
    directory.run("wp_delete_post($id, true);", id=member.profile)
    assert uploaded(directory) == files
    assert directory.logged()[-1].items() >= {"event": "profile.deleted", "ids": [member.profile]}.items()


def test_an_expired_member_cannot_publish_and_their_draft_stays_a_draft(directory, published, form_of):
    form = form_of(published)
    directory.run('set_grant("order_$user", $user, null);', user=published.user)

    assert form.send(PUBLISH | {CITY: "Oslo"}).status_code == 403
    assert "Your draft is saved." in form.send({CITY: "Oslo"}).text
    assert directory.stored(published.profile)["status"] == "membership_expired"

    directory.run("set_grant(\"order_$user\", $user, ['start' => time(), 'until' => FOREVER]);", user=published.user)
    assert directory.stored(published.profile).items() >= {"status": "publish", "city": "Austin"}.items()


def test_a_member_cannot_publish_what_staff_have_made_private(directory, new_member, form_of):
    member = new_member(then="wp_update_post(['ID' => $id, 'post_status' => 'private']);")
    assert form_of(member).send(PUBLISH).status_code == 403
    assert directory.stored(member.profile)["status"] == "private"


def test_a_members_text_stays_text(directory, member, form_of):
    line = r"""<script>alert(1)</script> [gallery] <!-- wp:search /--> "it's" -- &amp; 3x4 :) <3 C:\new 100%25"""
    about = f"{line}\n</textarea>\n\nhttps://video.example/watch\n\nThe end."

    page = form_of(member).send(PUBLISH | {NAME: line, ABOUT: about, CITY: line})

    values = Form(member, page, NAME).values
    assert (values[NAME], values[ABOUT], values[CITY]) == ([line], [about], [line])
    stored = directory.stored(member.profile)
    for html in (stored["title"], stored["content"].replace("<p>", "").replace("</p>", "").replace("<br />", "")):
        assert not any(part in html for part in ("<", "[", "https://"))
        assert unescape(html).startswith(line)
