"""Images and other taxonomies through REST: imports, folders and mirrors on running sites, behind a faulty host."""

import html
import os
import secrets
import shutil
from io import BytesIO
from types import SimpleNamespace

import httpx
import pytest
from PIL import Image

from shopsync.app.cli import importing
from tests.live.conftest import LiveApi
from tests.support.client import eventually
from tests.support.doctor import examine
from tests.support.grocery import Grocer, counts, remarks, table
from tests.support.repricing import Buyer
from tests.support.site import picture
from tests.support.web import Site

pytestmark = pytest.mark.timeout(600)

HAS_PLUGIN = not os.environ.get("LIVE_REST_LACKS_PLUGIN")
needs_plugin = pytest.mark.skipif(not HAS_PLUGIN, reason="it takes the plugin")
TAXONOMIES = ("specialty", "modality", "region", "spoken_language", "age_group", "credential", "insurance", "setting")
# Each picture is known by its width.
WIDTHS = {"front": 701, "back": 702, "side": 703, "red": 704, "inline": 705, "logo": 706, "banner": 707}


class Host(Site):
    """Stands before a running site, as a host's proxy does."""

    def __init__(self, url):
        super().__init__()
        self.url = httpx.URL(url)
        self.settings = {"url": self.address, "username": self.url.username, "application_password": self.url.password}

    def answer(self, request):
        headers = {name: value for name, value in request.headers.items() if name != "host"}
        url = f"{self.url.copy_with(userinfo=b'')}{request.target}"
        reply = httpx.request(request.method, url, headers=headers, content=request.body, timeout=120)
        kept = {name: reply.headers[name] for name in ("Content-Type", "X-WP-Total") if name in reply.headers}
        return reply.status_code, kept, reply.content

    def uploads(self):
        return [one for one in self.requests if "content-disposition" in one.headers]

    def lose_answer_to(self, name, then=lambda: None):
        """The upload of the picture with this name reaches WordPress, whose answer is lost."""

        def interfere(request):
            if name not in request.headers.get("content-disposition", ""):
                return None
            self.answer(request)
            then()
            return 504, {}, b""

        self.interfere = interfere


class Supplier(Site):
    def answer(self, request):
        name = request.path.strip("/").partition(".")[0]
        return 200, {}, picture((WIDTHS[name], 500), "JPEG") if name in WIDTHS else b"<h1>Not found</h1>"


class Api(LiveApi):
    async def json(self, method, route, query=None, **values):
        return (await self.call(method, route, query, **values)).json()

    async def product(self, sku):
        return (await self.json("GET", "wc/v3/products", {"sku": sku, "context": "edit"}))[0]

    async def library(self):
        """The names of the pictures that shopsync has uploaded."""
        listed = await self.json("GET", "wp/v2/media", {"per_page": 100})
        return sorted([await self.name_of(one["source_url"]) for one in listed if "shopsync" in one["slug"]])

    async def name_of(self, url):
        """Fetches a picture, and tells which it is."""
        width = Image.open(BytesIO((await self.get(url)).content)).width
        return next(name for name, own in WIDTHS.items() if own == width)

    async def shown(self, sku):
        return [await self.name_of(image["src"]) for image in (await self.product(sku))["images"]]

    async def terms(self, route, post_id):
        return sorted(html.unescape(one["name"]) for one in await self.json("GET", f"wp/v2/{route}", {"post": post_id}))

    async def upload(self, name):
        headers = {"Content-Disposition": f'attachment; filename="{name}.jpg"', "Content-Type": "image/jpeg"}
        query = {"rest_route": "/wp/v2/media", "alt_text": f"The {name} & more"}
        content = picture((WIDTHS[name], 500), "JPEG")
        return (await self.post("/", params=query, headers=headers, content=content)).raise_for_status().json()

    async def empty(self, *routes):
        for route in (*routes, "wp/v2/media"):
            query = {"per_page": 100} | ({"status": "any"} if route.endswith(("products", "practitioner")) else {})
            for one in await self.json("GET", route, query):
                if one["slug"] != "uncategorized":
                    await self.call("DELETE", f"{route}/{one['id']}", {"force": "true"})


_SHOP_ROUTES = ("wc/v3/products", "wc/v3/products/categories", "wc/v3/products/brands", "wp/v2/origins", "wp/v2/posts")


@pytest.fixture
async def outlet():
    with Host(os.environ["LIVE_REST_URL"]) as host:
        async with Api(base_url=host.url, timeout=120) as host.api:
            await host.api.empty(*_SHOP_ROUTES)
            yield host


@pytest.fixture
async def showcase():
    with Host(os.environ["LIVE_MIRROR_URL"]) as host:
        async with Api(base_url=host.url, timeout=120) as host.api:
            await host.api.empty("wp/v2/practitioner")
            yield host


@pytest.fixture
async def shop(shop_url):
    async with Api(base_url=shop_url, timeout=120) as api:
        await api.empty(*_SHOP_ROUTES, "wp/v2/practitioner", *(f"wp/v2/{name}" for name in TAXONOMIES))
        yield api


@pytest.fixture
def supplier():
    with Supplier() as supplier:
        yield supplier


@pytest.fixture
def grocer(make_hub, outlet, supplier):
    grocer = Grocer(make_hub(SimpleNamespace(settings=outlet.settings)))
    grocer.hub.settings["shop"]["image_hosts"] = [supplier.address.removeprefix("http://")]
    return grocer


async def lose_the_store(hub):
    await hub.stop()
    shutil.rmtree(hub.folder / ".shopsync")
    hub.settings["admin_token"] += secrets.token_hex(1)  # With other settings, the hub opens another service.


async def test_an_imports_pictures_arrive_once_despite_a_lost_answer_a_crash_and_a_lost_store(grocer, outlet, supplier):
    def urls(*names):
        return ", ".join(f"{supplier.address}/{name}.jpg" for name in names)

    hub, api = grocer.hub, outlet.api
    hub.settings["imports"] = {"goods": {}}
    option = ("Attribute 1 name", "Attribute 1 value(s)", "Attribute 1 global")
    file = table(
        ("Type", "SKU", "Name", "Published", "Regular price", "Images", "Parent", *option),
        ("simple", "MUG", "Mug", 1, 5, urls("front", "back", "missing"), "", "", "", ""),
        ("variable", "TEE", "Tee", 1, "", urls("side", "front"), "", "Tone", "Red, Blue", 0),
        ("variation", "TEE-R", "Tee red", 1, 9, urls("red"), "TEE", "Tone", "Red", 0),
    )
    process = hub.spawn("import", "goods", grocer.save(file))
    outlet.lose_answer_to("front", then=process.kill)
    await eventually(lambda: process.poll() is not None)
    assert process.poll() == -9

    await lose_the_store(hub)
    outlet.lose_answer_to("red")
    (warning,) = remarks(await grocer.run("goods", file), "warning").values()
    assert warning.endswith("it is not a whole JPEG, PNG, GIF, WebP or AVIF image")
    assert (await api.shown("MUG"), await api.shown("TEE")) == (["front", "back"], ["side", "front"])
    (variation,) = await api.json("GET", f"wc/v3/products/{(await api.product('TEE'))['id']}/variations")
    assert await api.name_of(variation["image"]["src"]) == "red"
    assert await api.library() == ["back", "front", "red", "side"]
    assert "woocommerce_thumbnail" in (await api.json("GET", "wp/v2/media"))[0]["media_details"]["sizes"]

    await lose_the_store(hub)
    outlet.requests.clear()
    assert (counts(await grocer.run("goods", file)), outlet.uploads()) == ({"unchanged": 3, "warnings": 1}, [])
    assert (await examine(hub))["shop: uploads"].verdict == "ok"


async def test_a_folders_picture_is_deleted_only_once_nothing_shows_it(grocer, outlet):
    hub, api = grocer.hub, outlet.api
    hub.settings |= {"imports": {}, "images": {"folder": "incoming", "settle_seconds": 0}}
    hub.settings["sync"]["removal_cap_percent"] = 100
    await api.json("POST", "wc/v3/products", name="Mug", sku="MUG")
    (folder := grocer.incoming / "MUG").mkdir()
    for number, name in enumerate(("front", "back", "side", "logo")):
        (folder / f"{number}.jpg").write_bytes(picture((WIDTHS[name], 500), "JPEG"))
    await importing.attach_images(await grocer.service(), dry_run=False)
    assert await api.shown("MUG") == ["front", "back", "side", "logo"]

    _, back, side, _ = (await api.product("MUG"))["images"]
    await api.json("POST", "wc/v3/products/categories", name="Mugs", image={"id": back["id"]})
    await api.json("POST", "wp/v2/posts", title="A draft", content=f'<img src="{side["src"]}">')
    for number in (1, 2, 3):
        (folder / f"{number}.jpg").unlink()
    await lose_the_store(hub)
    await importing.attach_images(await grocer.service(), dry_run=False)
    assert await api.shown("MUG") == ["front"]
    assert await api.library() == ["back", "front", *(() if HAS_PLUGIN else ("logo",)), "side"]


async def test_an_import_gives_brands_shipping_classes_and_a_sites_own_terms(grocer, outlet):
    hub, api = grocer.hub, outlet.api
    origin = {"column": "Origin", "split": ","}
    fields = {"taxonomy:origin": origin, "brands": "Brand", "taxonomy:product_shipping_class": "Class"}
    hub.settings["imports"] = {"goods": {"match": {"sku": "SKU"}, "fields": fields, "on_create": {"name": "SKU"}}}
    text = '<iframe src="/tour"></iframe> C:\\mugs'

    def file(origin):
        rest = [(f"CUP-{number}", "Asia", "", "") for number in range(30)]
        return table(("SKU", "Origin", "Brand", "Class"), ("MUG", origin, "Łąka", "Fragile"), *rest)

    first = file("Europe > Côte & Sea, A\\B 100%ab")
    assert counts(await grocer.run("goods", first, dry_run=True)) == {"created": 31}
    assert await api.json("GET", "wp/v2/origins") == []
    assert counts(await grocer.run("goods", first)) == {"created": 31}
    mug = await api.product("MUG")
    assert (mug["brands"][0]["name"], mug["shipping_class"]) == ("Łąka", "fragile")
    assert await api.terms("origins", mug["id"]) == ["A\\B 100%ab", "Côte & Sea"]
    origins = {one["slug"]: one for one in await api.json("GET", "wp/v2/origins")}
    assert origins["cote-sea"]["parent"] == origins["europe"]["id"]
    assert counts(await grocer.run("goods", first)) == {"unchanged": 31}

    # What staff have added stays, and so does their description.
    staffs = await api.json("POST", "wp/v2/origins", name="Local")
    own = (await api.json("GET", f"wp/v2/product/{mug['id']}"))["origins"]
    await api.json("POST", f"wp/v2/product/{mug['id']}", origins=[*own, staffs["id"]], content=text, status="publish")
    moved = await grocer.run("goods", file("Asia"))
    assert (counts(moved)["updated"], await api.terms("origins", mug["id"])) == (1, ["Asia", "Local"])
    assert (await api.product("MUG"))["description"] == text
    await grocer.undo(moved)
    assert await api.terms("origins", mug["id"]) == ["A\\B 100%ab", "Côte & Sea", "Local"]
    assert (await examine(hub))["shop: taxonomies"].verdict == "ok"

    fields["taxonomy:vintage"] = "Origin"
    assert "register it for products with show_in_rest" in (await grocer.run("goods", first, state="failed")).message
    assert "the taxonomy vintage" in (await examine(hub))["shop: taxonomies"].message


async def test_repricing_leaves_out_a_term_of_a_sites_own_taxonomy(make_hub, outlet):
    api, buyer = outlet.api, Buyer(make_hub(SimpleNamespace(settings=outlet.settings)))
    buyer.rules["exclude"] = {"terms": {"origin": ["europe"]}}
    europe = await api.json("POST", "wp/v2/origins", name="Europe")
    crete = await api.json("POST", "wp/v2/origins", name="Crete", parent=europe["id"])
    values = {"regular_price": "50", "meta_data": [{"key": "_supplier_cost", "value": "10"}]}
    oil, _ = [await api.json("POST", "wc/v3/products", name=sku, sku=sku, **values) for sku in ("OIL", "TEA")]
    await api.json("POST", f"wp/v2/product/{oil['id']}", origins=[crete["id"]])
    await buyer.reprice()
    assert [(await api.product(sku))["regular_price"] for sku in ("OIL", "TEA")] == ["50", "51.99"]


@needs_plugin
async def test_a_sites_own_terms_follow_their_codes(grocer, outlet):
    tree = {"taxonomy": "origin", "code": "Code", "parent": "Parent", "name": "Name"}
    goods = {"match": {"sku": "SKU"}, "fields": {"taxonomy:origin": {"column": "Origin", "by_code": True}}}
    grocer.hub.settings["imports"] = {"tree": {"terms": tree}, "goods": goods | {"on_create": {"name": "SKU"}}}
    await grocer.run("tree", "Code,Parent,Name\n1,,Europe\n2,1,Crete\n3,,Islands\n")
    await grocer.run("goods", "SKU,Origin\nOIL,2\n")
    assert counts(await grocer.run("tree", "Code,Parent,Name\n1,,Europe\n2,3,Kriti\n3,,Islands\n"))["updated"] == 1
    listed = {one["name"]: one for one in await outlet.api.json("GET", "wp/v2/origins")}
    assert (len(listed), listed["Kriti"]["parent"]) == (3, listed["Islands"]["id"])
    assert "shopsync" not in listed["Kriti"], "visitors see no codes"
    assert await outlet.api.terms("origins", (await outlet.api.product("OIL"))["id"]) == ["Kriti"]


async def push(hub):
    await hub.current()
    await hub.run("reconcile")
    run = await hub.run("push:second")
    assert (run.state, run.progress.skips) == ("done", []), run.message
    return run


def mirror_to(hub, host, collections):
    hub.settings["sync"]["removal_cap_percent"] = 100
    hub.settings["collections"] = collections
    # An earlier test's source may have claimed the site.
    own = {"collections": list(collections), "source": f"s{secrets.token_hex(3)}"}
    hub.settings["mirrors"] = {"second": host.settings | own}
    return hub


async def test_a_mirrors_pictures_arrive_once_and_leave_when_nothing_shows_them(by_database, shop, outlet):
    hub, api = mirror_to(by_database, outlet, {"products": {"taxonomies": ["origin"]}}), outlet.api
    front, back, side, red, inline = [await shop.upload(name) for name in ("front", "back", "side", "red", "inline")]
    europe = await shop.json("POST", "wp/v2/origins", name="Europe")
    crete = await shop.json("POST", "wp/v2/origins", name="Crete", parent=europe["id"], description="A\\B")
    thumbnail = inline["media_details"]["sizes"]["thumbnail"]["source_url"]
    values = {"regular_price": "5", "description": f'<img class="wp-image-{inline["id"]}" src="{thumbnail}" />'}
    images = [{"id": one["id"]} for one in (front, back, side)]
    mug = await shop.json("POST", "wc/v3/products", name="Mug", sku="MUG", images=images, **values)
    await shop.json("POST", f"wp/v2/product/{mug['id']}", origins=[crete["id"]])
    values = {"type": "variable", "attributes": [{"name": "Tone", "options": ["Red"], "variation": True}]}
    tee = await shop.json("POST", "wc/v3/products", name="Tee", sku="TEE", images=images[:1], **values)
    values = {"regular_price": "9", "attributes": [{"name": "Tone", "option": "Red"}], "image": {"id": red["id"]}}
    await shop.json("POST", f"wc/v3/products/{tee['id']}/variations", **values)

    await hub.current()
    await hub.run("reconcile")
    process = hub.spawn("run", "push:second")
    outlet.lose_answer_to("front", then=process.kill)
    await eventually(lambda: process.poll() is not None)
    assert process.poll() == -9
    outlet.lose_answer_to("red")
    await push(hub)
    assert (await api.shown("MUG"), await api.shown("TEE")) == (["front", "back", "side"], ["front"])
    (variation,) = await api.json("GET", f"wc/v3/products/{(await api.product('TEE'))['id']}/variations")
    assert (await api.name_of(variation["image"]["src"]), variation["image"]["alt"]) == ("red", "The red & more")
    copy = await api.product("MUG")
    own = next(one for one in await api.json("GET", "wp/v2/media") if one["title"]["rendered"] == "inline")
    thumbnail = own["media_details"]["sizes"]["thumbnail"]["source_url"]
    assert copy["description"] == f'<img class="wp-image-{own["id"]}" src="{thumbnail}" />'
    (origin,) = await api.json("GET", "wp/v2/origins", {"post": copy["id"]})
    assert (origin["name"], origin["description"], bool(origin["parent"])) == ("Crete", "A\\B", True)
    assert await api.library() == ["back", "front", "inline", "red", "side"]

    await lose_the_store(hub)
    outlet.requests.clear()
    await shop.json("POST", f"wp/v2/media/{front['id']}", alt_text="New")
    await shop.json("POST", f"wp/v2/product/{mug['id']}", origins=[europe["id"]])
    await push(hub)
    assert (outlet.uploads(), (await api.product("TEE"))["images"][0]["alt"]) == ([], "New")
    assert await api.terms("origins", copy["id"]) == ["Europe"]
    repair = await hub.run("reconcile:second")
    assert not any(one.created or one.changed or one.removed for one in repair.progress.counts.values())

    # The tee keeps the front, and the site's own page the back.
    await api.json("POST", "wp/v2/pages", title="About", status="publish", featured_media=copy["images"][1]["id"])
    await shop.json("PUT", f"wc/v3/products/{mug['id']}", status="draft")
    await push(hub)
    assert await api.library() == ["back", "front", "red"]
    assert not (await api.get(thumbnail)).headers["Content-Type"].startswith("image/")

    await shop.json("PUT", f"wc/v3/products/{mug['id']}", status="publish")
    await push(hub)
    assert await api.shown("MUG") == ["front", "back", "side"]
    assert await api.library() == ["back", "front", "inline", "red", "side"]


@pytest.mark.parametrize("source", ["by_database", "by_rest"])
async def test_a_mirrors_categories_and_brands_follow_the_shops_images(by_database, by_rest, source, shop, outlet):
    hub, api = mirror_to(by_rest if source == "by_rest" else by_database, outlet, {"products": {}}), outlet.api
    categories, brands = "wc/v3/products/categories", "wc/v3/products/brands"
    banner, logo, side, red = [{"id": (await shop.upload(name))["id"]} for name in ("banner", "logo", "side", "red")]
    home = await shop.json("POST", categories, name="Home", image=banner)
    mugs = await shop.json("POST", categories, name="Mugs", image=side, parent=home["id"])
    brand = await shop.json("POST", brands, name="Łąka", image=logo)
    terms = {"categories": [{"id": mugs["id"]}], "brands": [{"id": brand["id"]}]}
    await shop.json("POST", "wc/v3/products", name="Mug", sku="MUG", regular_price="5", **terms)

    async def shown():
        listed = await api.json("GET", categories) + await api.json("GET", brands)
        return {one["name"]: await api.name_of(one["image"]["src"]) for one in listed if one["image"]}

    await push(hub)
    assert await shown() == {"Home": "banner", "Mugs": "side", "Łąka": "logo"}
    await shop.json("PUT", f"{categories}/{mugs['id']}", image=red)
    await shop.json("PUT", f"{brands}/{brand['id']}", image={"id": 0})
    await push(hub)
    assert (await shown(), await api.library()) == ({"Home": "banner", "Mugs": "red"}, ["banner", "red"])
    assert len(outlet.uploads()) == 4


async def test_a_showcase_has_a_profiles_photo_and_terms_until_it_is_erased(by_database, shop, showcase):
    hub, api = mirror_to(by_database, showcase, {"practitioners": {"directory": True}}), showcase.api
    terms = {name: [(await shop.json("POST", f"wp/v2/{name}", name=f"{name} & co"))["id"]] for name in TAXONOMIES}
    front, back = [(await shop.upload(name))["id"] for name in ("front", "back")]
    values = {"status": "publish", "meta": {"contact_email": "hello@clinic.example"}, **terms}
    anna, ben, _ = [
        await shop.json("POST", "wp/v2/practitioner", title=name, featured_media=photo, **values)
        for name, photo in (("Anna", front), ("Ben", back), ("Cara", back))
    ]
    showcase.lose_answer_to("front")
    await push(hub)
    (copy,) = await api.json("GET", "wp/v2/practitioner", {"slug": "anna"})
    photo = await api.json("GET", f"wp/v2/media/{copy['featured_media']}")
    assert (await api.name_of(photo["source_url"]), await api.library()) == ("front", ["back", "front"])
    assert [await api.terms(name, copy["id"]) for name in TAXONOMIES] == [[f"{name} & co"] for name in TAXONOMIES]

    for profile in (anna, ben):
        await shop.json("DELETE", f"wp/v2/practitioner/{profile['id']}", {"force": "true"})
    await push(hub)
    left = await api.json("GET", "wp/v2/practitioner", {"status": "any"})
    assert ([one["slug"] for one in left], await api.library()) == (["cara"], ["back"])
    assert not (await api.get(photo["source_url"])).headers["Content-Type"].startswith("image/")
