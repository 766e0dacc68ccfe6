"""Images and a site's own taxonomies through a real wp/v2. tests/live/test_live_media.py has a real WooCommerce too."""

import shutil

import pytest

from shopsync.app.cli import importing
from shopsync.core.errors import SettingsError
from tests.support.doctor import examine
from tests.support.grocery import Grocer, counts, remarks
from tests.support.media_site import MediaShop
from tests.support.modes import thorough
from tests.support.rest_shop import KEY, SECRET
from tests.support.site import picture
from tests.support.web import Site


class Pictures(Site):
    def answer(self, request):
        kind = request.path.rpartition(".")[2]
        if kind == "svg":
            return 200, {}, b'<svg xmlns="http://www.w3.org/2000/svg"/>'
        return 200, {}, picture((160 + len(request.path), 100), kind) + bytes(2**20 * ("large" in request.path))


@pytest.fixture
def host():
    with Pictures() as host:
        yield host


@pytest.fixture
def shop(tmp_path, mariadb, monkeypatch):
    monkeypatch.setattr("shopsync.writer.rest.media.uploading.SETTLING_SECONDS", 0)
    with MediaShop(tmp_path / "wordpress", mariadb) as shop:
        yield shop


@pytest.fixture
async def grocer(make_hub, shop, host):
    grocer = Grocer(make_hub(shop))
    fields = {"images": "Images", "regular_price": "Price"}
    grocer.hub.settings["imports"] = {
        "goods": {"match": {"sku": "SKU"}, "fields": fields, "on_create": {"name": "SKU"}}
    }
    grocer.hub.settings["shop"]["image_hosts"] = [host.address.removeprefix("http://")]
    return grocer


def goods(host, **images):
    cells = {sku: ", ".join(f"{host.address}/{name}" for name in names.split()) for sku, names in images.items()}
    return "SKU,Price,Images\n" + "".join(f'{sku},5,"{cell}"\n' for sku, cell in cells.items())


async def lose_everything(hub):
    await hub.stop()
    shutil.rmtree(hub.folder / ".shopsync")
    hub.settings["admin_token"] += "x"  # With other settings, the hub opens another service.


async def test_a_picture_is_uploaded_once_despite_a_lost_answer_and_a_lost_store(grocer, shop, host):
    file = goods(host, A="front.png back.jpeg", B="front.png")
    await grocer.run("goods", file, dry_run=True)
    assert (shop.uploads(), host.requests) == ([], [])

    def lose_the_answer(request):
        if "back" in request.headers.get("content-disposition", ""):
            shop.answer(request)
            return 504, {}, b""
        return None

    shop.interfere = lose_the_answer
    assert remarks(await grocer.run("goods", file), "warning") == {}
    assert (shop.shown("A"), shop.shown("B"), len(shop.uploads())) == (["front", "back"], ["front"], 2)
    assert len(shop.files()) == 4, "each with its thumbnail"

    await lose_everything(grocer.hub)
    swapped = await grocer.run("goods", goods(host, A="back.jpeg front.png", B="front.png"))
    assert (counts(swapped), shop.shown("A")) == ({"updated": 1, "unchanged": 1}, ["back", "front"])
    assert (len(shop.uploads()), len(host.requests)) == (2, 2)

    # The undo names an image that has been deleted since.
    (front,) = (id_ for id_, title in shop.attachments().items() if title == "front")
    shortened = await grocer.run("goods", goods(host, A="back.jpeg").replace(",5,", ",6,"))
    shop.site.sql(f"DELETE FROM wp_posts WHERE ID = {front}")
    await grocer.undo(shortened)
    assert (shop.shown("A"), shop.batches[-1][0]["regular_price"]) == (["back"], "5")
    await grocer.run("goods", file)
    assert (shop.shown("A"), shop.shown("B"), len(shop.uploads())) == (["front", "back"], ["front"], 3)


async def test_what_a_host_refuses_is_named_by_the_run_and_the_doctor_and_blocks_no_product(grocer, shop, host):
    shop.add_code("add_filter('upload_mimes', fn($types) => array_diff($types, ['image/webp']));")
    shop.interfere = lambda request: (413, {}, b"<h1>Too Large</h1>") if len(request.body) > 2**20 else None
    file = goods(host, A="good.png new.webp", B="large.png", C="drawing.svg")
    run = await grocer.run("goods", file + 'D,5,"http://localhost:1/elsewhere.png"\n')
    assert (counts(run)["created"], shop.shown("A"), len(shop.attachments())) == (4, ["good"], 1)
    assert [reason.partition("is left out: ")[2] for _, reason in sorted(remarks(run, "warning").items())] == [
        "the shop refuses this image/webp file: Sorry, you are not allowed to upload this file type.",
        "the shop takes no upload of 1 MiB: make the image smaller, or have its host raise the limit",
        "it is not a whole JPEG, PNG, GIF, WebP or AVIF image",
        "localhost:1 is not in image_hosts",
    ]

    results = await examine(grocer.hub)
    assert results["shop: uploads"].message == "the shop takes no upload of 2 MiB, so larger images are left out"
    assert results["shop: image formats"].message == "the shop refuses WebP and AVIF images"
    assert len(shop.attachments()) == 1

    shop.site.sql(
        """UPDATE wp_usermeta SET meta_value = 'a:1:{s:11:"contributor";b:1;}' WHERE meta_key = 'wp_capabilities'"""
    )
    assert "takes no uploads from this user" in (await examine(grocer.hub))["shop: uploads"].message
    run = await grocer.run("goods", goods(host, F="fresh.png"))
    assert (counts(run)["created"], "that the user may upload files" in remarks(run, "warning")[2]) == (1, True)

    grocer.hub.settings["shop"] |= {"application_password": "", "consumer_key": KEY, "consumer_secret": SECRET}
    run = await grocer.run("goods", goods(host, E="other.png"))
    assert counts(run)["created"] == 1
    assert "set username and application_password" in remarks(run, "warning")[2]
    grocer.hub.settings |= {"imports": {}, "images": {"folder": "incoming"}}
    with pytest.raises(SettingsError, match="WooCommerce's keys can't upload"):
        await grocer.service()


async def test_a_folders_images_are_shared_and_deleted_only_once_nothing_uses_them(grocer, shop):
    grocer.hub.settings |= {"imports": {}, "images": {"folder": "incoming", "settle_seconds": 0}}
    grocer.hub.settings.setdefault("sync", {})["removal_cap_percent"] = 50
    first, second = (shop.products[id_]["sku"] for id_ in (15, 16))
    for sku, name, width in ((first, "1", 21), (first, "2", 22), (first, "3", 23), (second, "1", 21)):
        (grocer.incoming / sku).mkdir(exist_ok=True)
        (grocer.incoming / sku / f"{name}.png").write_bytes(picture((width, 20)))

    async def attach(dry_run=False):
        run = await importing.attach_images(await grocer.service(), dry_run=dry_run)
        assert run.state == "done", run.message
        return run

    assert ((await attach(dry_run=True)).progress.counts["images"].created, shop.uploads()) == (3, [])
    await attach()
    ids = [image["id"] for image in shop.products[15]["images"]]
    assert (shop.shown(first)[1:], shop.products[16]["images"]) == ([f"{first} 2", f"{first} 3"], [{"id": ids[0]}])

    await lose_everything(grocer.hub)
    shop.site.set_option("site_icon", str(ids[1]))
    for name in ("2", "3"):
        (grocer.incoming / first / f"{name}.png").unlink()
    no_plugin = (404, {}, b'{"code": "rest_no_route"}')
    shop.interfere = lambda request: no_plugin if "unused-images" in request.path else None
    assert "only our plugin can tell" in (await attach()).progress.notes[0]
    assert (len(shop.shown(first)), len(shop.attachments())) == (1, 3)

    shop.interfere = lambda request: None
    await attach()
    assert (sorted(shop.attachments()), len(shop.files()), len(shop.uploads())) == (sorted(ids[:2]), 2, 3)


@thorough
def test_the_plugin_finds_an_image_whose_name_has_an_underscore_in_a_text(shop):
    """It matters on MySQL, where the tests' sql_mode leaves LIKE with no escape character."""
    unused = shop.wordpress.php("""
        $add = fn($name) => wp_insert_attachment(['post_title' => $name], "2027/$name.png");
        $request = new WP_REST_Request();
        $request['ids'] = [$add('red_mug'), $add('blue_mug')];
        wp_insert_post(['post_content' => 'See /2027/red_mug.png']);
        wp_set_current_user(1);
        echo implode(',', array_map('get_the_title', Shopsync\\unused_images($request)));
    """)
    assert unused == "blue_mug"


async def test_an_import_gives_terms_of_a_sites_own_taxonomy_or_says_what_it_lacks(grocer, shop):
    def origins():
        return sorted(name for (name,) in shop.site.sql(f"SELECT name FROM {linked} WHERE taxonomy = 'origin'"))

    linked = "wp_term_relationships JOIN wp_term_taxonomy USING (term_taxonomy_id) JOIN wp_terms USING (term_id)"
    grocer.hub.settings["imports"]["goods"]["fields"] = {"taxonomy:origin": "Origin"}
    file = "SKU,Origin\nA,Europe > Crete\nB,Asia\n"
    assert "register it for products with show_in_rest" in (await grocer.run("goods", file, state="failed")).message

    shop.add_taxonomy()
    await lose_everything(grocer.hub)
    assert (counts(await grocer.run("goods", file)), origins()) == ({"created": 2}, ["Asia", "Crete"])
    moved = await grocer.run("goods", file.replace("Asia", "Europe"))
    assert (counts(moved), origins()) == ({"updated": 1, "unchanged": 1}, ["Crete", "Europe"])
    await grocer.undo(moved)
    assert origins() == ["Asia", "Crete"]

    shop.wordpress.php("get_role('administrator')->remove_cap('unfiltered_html');")
    assert "WordPress would filter the HTML" in (await examine(grocer.hub))["shop: taxonomies"].message


async def test_an_alt_text_is_sent_once_and_undone(grocer, shop, host):
    grocer.hub.settings["imports"]["goods"]["fields"]["image_alt"] = "Alt"
    first, second = (f"SKU,Price,Images,Alt\nA,5,{host.address}/front.png,{alt}\n" for alt in ("Red \\ 1%ab", "Blue"))
    query = "SELECT meta_value FROM wp_postmeta WHERE meta_key = '_wp_attachment_image_alt'"
    await grocer.run("goods", first)
    assert counts(await grocer.run("goods", first)) == {"unchanged": 1}
    red = shop.site.sql(query)
    run = await grocer.run("goods", second)
    assert (counts(run), shop.site.value(query)) == ({"updated": 1}, "Blue")
    await grocer.undo(run)
    assert shop.site.sql(query) == red
