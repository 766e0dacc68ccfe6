"""What visitors see of a showcase."""

import html

import pytest

from tests.support.showcase import Showcase

MARKUP = '<img src=x onerror="alert(1)"> [shopsync_directory] [caption]x[/caption] &amp;'
ANNA, BEN, CARA, SEAN = "Anna Nowak", "Ben Lee", "Cara Smith", "Sean O'Brien"
PROFILES = (
    {
        "name": ANNA,
        "text": "<p>I treat stammering in children.</p>",
        "meta": {"city": "Gdańsk", "contact_email": "anna@clinic.example", "phone": "+48 600 100 200"}
        | {"session_formats": ["phone"], "accepting_clients": "1", "admin_notes": "overdue"},
        "terms": {"specialty": "Therapy > Speech & language", "region": "North"},
    },
    {"name": BEN, "meta": {"city": "Cork"}, "terms": {"specialty": "Therapy", "region": "Αττική"}},
    {"name": CARA, "text": "<p>For children, 100% online.</p>", "terms": {"specialty": "Diet", "region": "North"}},
    {"name": SEAN},
    {"name": "Dora Hidden", "slug": "dora", "status": "draft", "terms": {"specialty": "Therapy > Reiki"}},
    {"name": "Emil Hidden", "status": "membership_expired", "terms": {"region": "North", "setting": "Clinic"}},
)
EVERYONE = [ANNA, BEN, CARA, SEAN]
ARCHIVE = "/practitioners/"


@pytest.fixture(scope="module")
def seeded(tmp_path_factory, mariadb):
    mariadb.start()
    showcase = Showcase(tmp_path_factory.mktemp("showcase"), mariadb)
    showcase.site.set_option("permalink_structure", "/%postname%/")
    showcase.ids = showcase.add(*PROFILES)
    showcase.last_id = showcase.site.value("SELECT MAX(ID) FROM wp_posts")
    showcase.start()
    yield showcase
    showcase.stop()
    showcase.site.drop()


@pytest.fixture
def showcase(seeded):
    yield seeded
    seeded.use_theme("classic")
    seeded.site.set_option("permalink_structure", "/%postname%/")
    seeded.site.sql(f"DELETE FROM wp_posts WHERE ID > {seeded.last_id}")
    assert not seeded.php_errors()


@pytest.fixture(params=["classic", "blocks"])
def themed(showcase, request):
    showcase.use_theme(request.param)
    return showcase


def test_the_archive_a_term_and_a_profile_need_no_set_up(themed):
    archive = themed.visit(ARCHIVE)
    assert (archive.texts("//h1"), archive.names, archive.count) == (["Practitioners"], EVERYONE, "4 results")

    profile = themed.visit(archive.link(ANNA))
    assert profile.texts("//h1") == [ANNA]
    assert dict(zip(profile.texts("//dt"), profile.texts("//dd"), strict=True)) == {
        "Contact email": "anna@clinic.example",
        "Phone": "+48 600 100 200",
        "City": "Gdańsk",
        "Session formats": "By phone",
        "Accepting new clients": "Yes",
        "Specialty": "Speech & language",
        "Region": "North",
    }
    assert profile.tree.xpath("//dd/a/@href")[:2] == ["mailto:anna@clinic.example", "tel:+48600100200"]

    term = themed.visit(profile.link("North"))
    assert (term.texts("//h1"), term.names) == (["North"], [ANNA, CARA])
    assert themed.visit(term.address, by_specialty="therapy").names == [ANNA]
    for page in (archive, profile, term):
        assert "The header" in page.source
        assert "The footer" in page.source
        assert page.tree.xpath("//head/link[contains(@href, 'directory.css')]")


def test_a_themes_own_template_comes_first(showcase):
    template = showcase.folder / "wp-content/themes/classic/single-practitioner.php"
    template.write_text("<p>The theme's own</p><?php echo do_shortcode('[shopsync_profile heading=3]');")
    page = showcase.visit("/practitioner/ben-lee/")
    template.unlink()
    assert (page.texts("//p")[0], page.texts("//h3")) == ("The theme's own", [BEN])


def test_a_page_may_take_the_archives_address(showcase):
    showcase.add_page("Welcome. [shopsync_directory]", slug="practitioners")
    page = showcase.visit(ARCHIVE)
    assert ("Welcome." in page.source, page.names) == (True, EVERYONE)


@pytest.mark.parametrize(
    ("words", "found"),
    [
        ("nowak", [ANNA]),
        ("children", [ANNA, CARA]),
        ("gdansk", [ANNA]),
        ("by phone", [ANNA]),
        ("therapy", [ANNA, BEN]),
        ("speech & language", [ANNA]),
        ("children, north diet", [CARA]),
        ("o\N{RIGHT SINGLE QUOTATION MARK}brien", [SEAN]),
        ("%", [CARA]),
        ("overdue", []),
        ("hidden", []),
    ],
)
def test_a_search_finds_each_word_in_names_texts_public_fields_and_terms(showcase, words, found):
    assert showcase.visit(ARCHIVE, find=words).names == found


def test_filters_narrow_each_other_and_take_in_the_terms_below(showcase):
    assert showcase.visit(ARCHIVE, by_specialty="therapy").names == [ANNA, BEN]
    assert showcase.visit(ARCHIVE, by_specialty="speech-language").names == [ANNA]
    assert showcase.visit(ARCHIVE, by_region="nowhere").count.startswith("No results")
    # WordPress puts a Greek slug into lower case only where PHP has mbstring.
    (attica,) = showcase.visit(ARCHIVE).tree.xpath("//option[. = 'Αττική']/@value")
    assert attica.lower() == "αττική"
    page = showcase.visit(ARCHIVE, by_specialty="therapy", by_region=attica)
    assert (page.names, page.texts("//option[@selected]")) == ([BEN], ["Therapy", "Αττική"])
    assert showcase.visit(page.link("Clear all")).names == EVERYONE


def test_hidden_profiles_are_in_no_list_filter_count_or_block(showcase):
    page = showcase.visit(ARCHIVE, by_region="north")
    assert page.count == "2 results"
    assert page.texts("//label") == ["Search", "Specialty", "Region"]
    specialties = page.texts("//select[@name='by_specialty']/option")
    assert specialties == ["All", "Diet", "Therapy", "\N{NO-BREAK SPACE}" * 3 + "Speech & language"]
    assert showcase.visit("/practitioner/dora/").status == 404

    blocks = f'[shopsync_profile slug="dora"] <!-- wp:shopsync/profile {{"profileId":{showcase.ids[5]}}} /-->'
    address = showcase.add_page(f"{blocks} [shopsync_directory]")
    for person in (showcase.visitor, showcase.person("administrator")):
        assert "Hidden" not in person.get(address).text


def test_pages_keep_the_search_and_need_no_permalinks(themed):
    themed.site.set_option("permalink_structure", "")
    address = themed.add_page('<!-- wp:shopsync/directory {"perPage":1,"hiddenFilters":["specialty"]} /-->')
    form = themed.visitor.form(address, "find")
    assert form.values.keys() == {"find", "by_region", "page_id"}
    first = themed.visit(form.action, page_id=form.values["page_id"][0], find="children", by_region="north")
    second = themed.visit(first.link("Next"))
    assert (first.names, second.names, second.count) == ([ANNA], [CARA], "2 results")
    assert second.texts("//nav/a") == ["Previous", "1", "2"]
    assert themed.visit(address, profiles_page=99).names == [SEAN]
    assert themed.visit(address, **{"profiles_page": "-1", "find[]": "x", "by_region[a]": "x"}).names == [ANNA]


def test_shortcodes_show_a_part_of_the_directory_and_one_profile(showcase):
    shortcodes = '[shopsync_directory region="north" filters="specialty" search="no"] [shopsync_profile slug="ben-lee"]'
    page = showcase.visit(showcase.add_page(shortcodes))
    assert (page.names, page.texts("//label")) == ([ANNA, CARA], ["Specialty"])
    assert page.texts("//h2[@class='shopsync-profile__name']") == [BEN]


def test_members_and_visitors_text_stays_text(themed):
    meta = {"city": MARKUP, "website": "javascript:alert(1)", "phone": MARKUP, "contact_email": MARKUP}
    text = f"<script>alert(1)</script>{MARKUP}"
    (post_id,) = themed.add({"name": html.escape(MARKUP), "slug": "markup", "text": text, "meta": meta})
    blocks = f'<!-- wp:shopsync/directory /--><!-- wp:shopsync/profile {{"profileId":{post_id}}} /-->'
    page = themed.visit(themed.add_page(blocks), find=MARKUP)
    assert page.tree.xpath("//input[@name='find']/@value") == [MARKUP]
    assert (len(page.tree.xpath("//form")), len(page.names)) == (1, 1)
    for shown in (page, themed.visit("/practitioner/markup/")):
        texts = shown.texts("//*[@class='shopsync-profile__name'] | //dd[not(contains(., 'javascript'))]")
        assert texts == [MARKUP] * 4
        assert not shown.tree.xpath("//*[@onerror] | //dd/a | //script[contains(., 'alert(1)')]")
        assert "[caption]x[/caption]" in shown.texts("//*[@class='shopsync-profile__text']/p")[0]


def test_a_page_takes_no_more_queries_for_many_profiles_than_for_one(showcase):
    counting = """
    $before = get_num_queries();
    do_shortcode("[shopsync_directory per_page=$size]");
    return get_num_queries() - $before;
    """
    assert showcase.run(counting, size=1) >= showcase.run(counting, size=4)
