"""Setting imports up, editing and deleting them, by the requests that a browser with no scripts would send."""

import asyncio
import base64
import time
import tomllib
from contextlib import AsyncExitStack
from io import BytesIO

import pytest
from pydantic import SecretStr

from shopsync.app.dashboard.setup.outline import outline_file
from shopsync.features.imports.feature import ImportFeature
from shopsync.features.imports.saved.feature import with_saved_imports
from shopsync.framework.pruning import Pruning
from shopsync.settings.loading import validate_settings
from shopsync.settings.saved import with_import
from shopsync.store.saved_imports import SavedImports
from tests.support import remote_folders
from tests.support.client import eventually
from tests.support.dashboard import Page, session
from tests.support.files import as_xlsx
from tests.support.modes import thorough
from tests.support.sheets import Office
from tests.support.site import ImageHost
from tests.support.web import Site

CSV = b"SKU,Name,Price,Other,Stock\nNEW-1,Kettle,10.00,12.00,3\n"
PASSWORD, KEY = "a password nobody may see", "k3y-in-the-query"


@pytest.fixture
def supplier():
    login = "Basic " + base64.b64encode(f"shop@example.com:{PASSWORD}".encode()).decode()
    with Site() as site:

        def answer(request):
            is_known = request.headers.get("authorization") == login and request.query == {"key": KEY}
            return (200, {}, CSV) if is_known else (401, {}, b"")

        site.answer = answer
        yield site


@pytest.fixture
async def owner(make_hub, small_shop):
    hub = make_hub(small_shop)
    hub.settings["imports"] = {"till": {"match": {"sku": "Code"}, "creates": False}}
    await hub.start()
    return await Owner.of(hub)


class Owner:
    @classmethod
    async def of(cls, hub):
        owner = cls()
        owner.hub, (owner.browser, owner.csrf) = hub, await session(hub)
        return owner

    async def at(self, path):
        return await Page.at(self.browser, path)

    async def upload(self, content=CSV, name="acme.csv"):
        return await (await self.at("/admin/setup")).press("Upload", files={"file": (name, content)})

    async def fetch(self, **typed):
        return await (await self.at("/admin/setup")).press("Fetch the file", **typed)

    async def edit(self):
        return await (await self.at("/admin/imports")).press("Edit")

    async def dry_run(self, columns, **typed):
        """Gives the page of the dry run, once that has ended."""
        started = await columns.press("Show the dry run", **typed)
        assert started.path.endswith("/dry-run"), started.text
        await self.runs_have_ended()
        return await self.at(started.path)

    async def runs_have_ended(self):
        await eventually(lambda: not self.hub.store_sql("SELECT 1 FROM runs WHERE state IN ('queued', 'running')"))

    async def price_of_the_kettle(self):
        await self.runs_have_ended()
        shop = self.hub.shop
        return shop.meta(shop.value("SELECT post_id FROM wp_postmeta WHERE meta_value = 'NEW-1'"), "_price")

    async def download(self):
        return (await self.browser.get("/admin/imports/acme/settings")).text


async def test_an_address_is_fetched_on_a_schedule_by_a_worker_and_its_secrets_are_never_shown(
    make_hub, small_shop, redis, supplier
):
    hub = make_hub(small_shop, redis)
    hub.settings["log_level"] = "debug"
    await hub.spawn_server()
    owner = await Owner.of(hub)
    address = {"url": f"{supplier.address}/acme.csv?key={KEY}", "user": "shop@example.com"}
    refused = await owner.fetch(**address, password=f"not {PASSWORD}")
    assert "answered 401" in refused.text
    assert PASSWORD not in refused.response.text
    columns = await refused.press("Fetch the file", password=PASSWORD)
    dry_run = await owner.dry_run(columns, supplier="on", new="draft")
    stored = hub.store_sql("SELECT * FROM import_setups")
    listed = await dry_run.press("Save", schedule="daily", time="05:30")
    stored += hub.store_sql("SELECT * FROM saved_imports")
    assert f"Every day at 05:30, from {supplier.address}/acme.csv?key=HIDDEN" in listed.text
    assert await owner.price_of_the_kettle() == "10.00"
    assert small_shop.count("product", "draft") == 1
    assert "T05:30" in (await hub.client.status())["jobs"]["import:acme"]["next_due_at"]

    # The form comes back with no secret, and still has the file fetched with them.
    file_page = await owner.at(f"{(await owner.edit()).path}/file")
    edited = await owner.dry_run(await file_page.press("Fetch the file"), regular_price="column:Other")
    assert "Regular price10.00 → 12.00" in edited.text
    await edited.press("Save")
    assert await owner.price_of_the_kettle() == "12.00"

    download = await owner.download()
    one = validate_settings({"shop": hub.settings["shop"], **tomllib.loads(download)}, "").imports["acme"]
    assert (one.schedule, one.supplier, one.fields["regular_price"].column) == ("30 5 * * *", True, "Other")
    pages = (columns, dry_run, listed, file_page, edited, await owner.at("/admin/log"))
    shown = download + hub.log_file.read_text() + str(stored) + "".join(page.response.text for page in pages)
    assert PASSWORD not in shown
    assert KEY not in shown
    assert hub.store_sql("SELECT * FROM import_setups") == []

    # The schedule alone changes with no dry run, and no file fetched.
    fetches, schedule = len(supplier.requests), await owner.at("/admin/imports/acme/schedule")
    assert KEY not in schedule.response.text
    for answer in await asyncio.gather(*(schedule.press("Save", time="07:45") for _ in range(2))):
        assert "Every day at 07:45" in answer.text

    async def is_due_later():
        return "T07:45" in (await hub.client.status())["jobs"]["import:acme"]["next_due_at"]

    await eventually(is_due_later)
    assert await owner.download() == download.replace("30 5 * * *", "45 7 * * *")
    assert len(supplier.requests) == fetches


async def test_under_another_admin_token_a_saved_password_is_asked_for_again(owner, supplier):
    address = {"url": f"{supplier.address}/acme.csv?key={KEY}", "user": "shop@example.com", "password": PASSWORD}
    await (await owner.dry_run(await owner.fetch(**address))).press("Save")
    await owner.runs_have_ended()
    saved = await SavedImports(owner.hub.service.store, SecretStr("another token")).all()
    assert saved["acme"].table["source"] == {
        "url": supplier.address.replace("//", "//shop%40example.com@") + "/acme.csv"
    }
    parts = await with_saved_imports(owner.hub.service.parts, owner.hub.service.file_settings, saved)
    assert "type its address and any password again" in parts.saved_import_faults["acme"]
    assert "acme" not in parts.settings.imports
    # It may soon be mended, so its files are not deleted as a removed import's are.
    await ImportFeature.prune(parts, Pruning(parts.store, parts.settings.sync, time.time() + 400 * 86400))
    assert owner.hub.store_sql("SELECT id FROM import_files WHERE import_name = 'acme'")
    assert "the service's admin_token" in (await SavedImports(parts.store, SecretStr("")).all())["acme"].fault


async def test_someone_at_another_machine_reaches_nothing_on_the_servers_own_network(make_hub, small_shop, tmp_path):
    hub = make_hub(small_shop)
    hub.settings["shop"]["uploads_dir"] = str(tmp_path)
    await hub.start()
    owner = await Owner.of(hub)
    owner.browser.headers["X-Forwarded-Proto"] = "https"  # as a proxy passes a request on
    with ImageHost() as private:
        host = private.address.removeprefix("http://")
        for scheme in ("http", "ftp", "sftp"):
            refused = await owner.fetch(url=f"{scheme}://{host}/acme.csv", user="me")
            assert "is on the server's own network" in refused.text
        columns = await owner.upload(f"SKU,Name,Price,Image\nNEW-1,Kettle,10.00,{private.address}/a.png\n".encode())
        await (await owner.dry_run(columns, **{f"host:{host}": "on"})).press("Save")
        assert await owner.price_of_the_kettle() == "10.00"
        assert not private.requests

    table = hub.service.parts.saved_imports["acme"].table | {"source": {"url": private.address}}
    for is_allowed in (False, True):
        settings = hub.service.file_settings.model_copy(update={"allow_private_addresses": is_allowed})
        assert with_import(settings, "acme", table).imports["acme"].source.public_hosts_only is not is_allowed


async def test_an_edited_export_needs_no_columns_chosen(make_hub, small_shop):
    office = Office(make_hub(small_shop), columns={"Code": "sku", "Price": "regular_price"})
    sheet = await office.sheet()
    sheet.rows[0]["Price"] = "231.77"
    await office.hub.start()
    owner = await Owner.of(office.hub)
    columns = await owner.upload(sheet.csv().encode())
    assert "This is a sheet that shopsync has exported" in columns.text
    assert "231.77" in (await owner.dry_run(columns)).text


async def test_two_saves_at_once_save_and_import_once_and_a_deletion_leaves_the_products(owner):
    dry_run = await owner.dry_run(await owner.upload())
    answers = [*await asyncio.gather(dry_run.press("Save"), dry_run.press("Save")), await dry_run.press("Save")]
    assert [(answer.path, answer.response.status_code) for answer in answers] == [("/admin/imports", 200)] * 3
    assert await owner.price_of_the_kettle() == "10.00"
    assert owner.hub.store_sql("SELECT COUNT(*) FROM runs WHERE job = 'import:acme'") == [["1"]]
    for after_going_back in (await owner.at(dry_run.path), await dry_run.press("Discard this setup")):
        assert "acme is saved." in after_going_back.response.text

    await owner.browser.post("/admin/do", data={"csrf": owner.csrf, "action": "pause", "subject": "import:acme"})
    assert "acme is deleted" in (await answers[-1].press("Delete")).text
    assert (await owner.hub.client.status())["imports"].keys() == {"till"}
    assert await owner.price_of_the_kettle() == "10.00"
    assert "someone may have deleted it" in (await answers[-1].press("Edit")).text

    # A new import of that name has nothing of the old one's.
    await (await owner.dry_run(await owner.upload(), regular_price="column:Other")).press("Save")
    assert await owner.price_of_the_kettle() == "12.00"


@thorough
async def test_a_file_is_in_the_shops_currency_and_deleting_says_that_repricing_takes_over(make_hub, small_shop):
    hub = make_hub(small_shop)
    hub.settings |= {"pricing": {"source_currency": "EUR"}, "repricing": {}}
    hub.settings["rates"] = {"provider": "fixed", "fixed": {"EUR": 1, "PLN": 4}}
    await hub.start()
    owner = await Owner.of(hub)
    saved = await (await owner.dry_run(await owner.upload(), percent="25")).press("Save")
    assert await owner.price_of_the_kettle() == "12.50"
    assert "repricing takes them over, with their source prices in the shop&#39;s currency" in saved.response.text

    await (await owner.dry_run(await owner.edit(), currency="source", percent="-70")).press("Save")

    async def is_converted():
        return await owner.price_of_the_kettle() == "12.00"

    await eventually(is_converted)


async def test_of_two_people_who_edit_the_second_is_told_before_replacing_the_first(owner):
    outdated_list = await (await owner.dry_run(await owner.upload())).press("Save")
    await owner.runs_have_ended()
    first = await owner.dry_run(await owner.edit(), percent="10")
    second = await owner.dry_run(await owner.edit(), percent="20")
    await first.press("Save", import_now=None)
    told = await second.press("Save")
    assert "Someone else has changed this import since you began to edit it" in told.text
    assert "so it is not deleted" in (await outdated_list.press("Delete")).text
    assert "percent = 10" in await owner.download()
    assert await owner.price_of_the_kettle() == "10.00"
    await told.press("Save mine anyway")
    assert await owner.price_of_the_kettle() == "12.00"


async def test_only_what_a_dry_run_has_shown_is_saved_and_only_under_a_free_name(owner):
    columns = await owner.upload()
    taken = await columns.press("Show the dry run", import_name="Till")
    assert "There is already an import named till" in taken.text
    dry_run = await owner.dry_run(columns)
    slip = await columns.press("Preview", regular_price="column:Stock")
    assert '“Regular price” is taken from "Stock", as “Stock quantity” is' in slip.text
    assert "Nothing is saved, since the choices have changed" in (await dry_run.press("Save")).text

    failed = await owner.dry_run(columns, regular_price="column:Name")
    assert "has no row that can be used" in failed.text
    assert not failed.html.xpath("//button[. = 'Save']")
    assert await owner.hub.service.saved_imports.versions() == {}


async def test_a_saved_import_whose_name_the_file_has_taken_can_be_saved_under_another(owner):
    table = {"match": {"sku": "SKU"}, "fields": {"regular_price": "Price"}, "on_create": {"name": "Name"}}
    await owner.hub.service.saved_imports.save("till", table, "first", replaces=None)
    listed = await owner.at("/admin/imports")
    assert "It does not run: the settings file has an import of the same name" in listed.text
    assert "import of that name goes on" in listed.html.xpath("//*[@name='ask']/@value")[0]
    columns = await (await listed.press("Edit")).press("Upload", files={"file": ("prices.csv", CSV)})
    await (await owner.dry_run(columns, import_name="acme")).press("Save")
    assert await owner.price_of_the_kettle() == "10.00"
    assert (await owner.hub.service.saved_imports.versions()).keys() == {"acme"}
    assert not (await owner.hub.client.status())["problems"]


async def test_what_cannot_be_used_is_explained_and_no_form_works_without_its_token(owner):
    unreadable = await owner.upload(b"%PDF-1.7 ...", "list.pdf")
    assert "is a PDF" in unreadable.text
    assert '"list.csv" is empty' in (await owner.upload(b"", "list.csv")).text
    for url in ("/etc/passwd", "file:///etc/passwd", "~/prices"):
        assert "That is not an address" in (await owner.fetch(url=url)).text
    columns = await (await owner.at(f"{unreadable.path}/file")).press("Upload", files={"file": ("acme.csv", CSV)})
    assert columns.html.get_element_by_id("import_name").value == "acme"
    mistaken = await columns.press("Preview", **{"regular_price": "formula", "regular_price.text": "{Price} *"})
    assert "Preview Regular price: is not a formula" in mistaken.text

    setup = columns.path
    for path in (
        "/admin/setup",
        setup,
        f"{setup}/file",
        f"{setup}/save",
        f"{setup}/discard",
        "/admin/imports/a/delete",
    ):
        assert (await owner.browser.post(path, data={"csrf": "another"})).status_code == 403
    await columns.press("Discard this setup")
    assert (await owner.at(setup)).response.status_code == 404
    assert owner.hub.store_sql("SELECT COUNT(*) FROM import_files") == [["0"]]
    owner.browser.cookies.clear()
    for path in ("/admin/imports", "/admin/setup", "/admin/imports/acme/settings"):
        assert (await owner.browser.get(path)).status_code == 401


async def test_an_sftp_servers_key_is_shown_before_it_gets_the_password(owner, tmp_path, monkeypatch):
    (root := tmp_path / "out").mkdir()
    (root / "stock-1.csv").write_bytes(CSV)
    async with AsyncExitStack() as stack:
        server = await remote_folders.serve("sftp", root, stack, monkeypatch)
        asked = await owner.fetch(url=f"{server['url']}/stock-*.csv", password=server["password"])
        assert "Its fingerprint is SHA256:" in asked.text
        assert asked.html.get_element_by_id("host_key").value == server["host_key"]
        assert "Kettle" in (await asked.press("Fetch the file", password=server["password"])).text


async def test_a_known_layout_needs_no_columns_chosen_but_they_can_be_changed(owner):
    export = b"Handle,Title,Vendor,Variant SKU,Variant Price,Other\nkettle,Kettle,Acme,NEW-1,10.00,12.00\n"
    columns = await owner.upload(export)
    assert "This is Shopify's product export" in columns.text
    assert "The file names no currency, so its prices are taken as" in columns.text
    await (await owner.dry_run(columns, updates="offers")).press("Save")
    assert await owner.price_of_the_kettle() == "10.00"
    renamed = await owner.at(f"{(await owner.edit()).path}/file")
    renamed = await renamed.press("Upload", files={"file": ("acme.csv", export.replace(b"Kettle", b"Pot"))})
    assert "Unchanged1" in (await owner.dry_run(renamed)).text

    unfolded = await renamed.press("Change the columns")
    await (await owner.dry_run(unfolded, regular_price="column:Other")).press("Save")
    assert tomllib.loads(await owner.download())["imports"]["acme"]["on_create"]["brands"] == "Vendor"
    assert await owner.price_of_the_kettle() == "12.00"


async def test_corrections_outlast_another_file_while_their_columns_do_and_drafts_always(owner):
    columns = await (await owner.upload()).press("Preview", regular_price="column:Other", new="draft")
    for content, price in (
        (b"SKU,Name,Price,Other,Stock,More\nA,Pot,1,2,3,4\n", "Other"),
        (b"SKU,Name,RRP\nA,Pot,1\n", "RRP"),
    ):
        columns = await (await owner.at(f"{columns.path}/file")).press("Upload", files={"file": ("b.csv", content)})
        chosen = columns.html.get_element_by_id("choices").fields
        assert (chosen["regular_price"], chosen["new"]) == (f"column:{price}", "draft")


async def test_images_come_from_the_hosts_that_are_ticked_and_for_that_import_alone(make_hub, small_shop, tmp_path):
    hub = make_hub(small_shop)
    hub.settings["shop"]["uploads_dir"] = str(tmp_path)
    await hub.start()
    owner = await Owner.of(hub)

    def has_image(sku):
        post_id = small_shop.value(f"SELECT post_id FROM wp_postmeta WHERE meta_key = '_sku' AND meta_value = '{sku}'")
        return bool(small_shop.meta(post_id, "_thumbnail_id"))

    with ImageHost() as first, ImageHost() as second:
        ticked, other = (host.address.removeprefix("http://") for host in (first, second))
        first.interfere = lambda request: request.path == "/moved.png" and (302, {"Location": second.address}, b"")
        file = f"SKU,Name,Price,Image\nA,Pot,1,{first.address}/a.png\nB,Pan,1,{second.address}/b.png\n"
        columns = await owner.upload(f"{file}C,Cup,1,{first.address}/moved.png\n".encode())
        boxes = columns.html.xpath("//*[@id = 'hosts']//input")
        assert {box.name: box.checked for box in boxes} == {f"host:{ticked}": False, f"host:{other}": False}
        dry_run = await owner.dry_run(columns, **{f"host:{ticked}": "on"})
        assert f"the images on {other} would be left out" in dry_run.text
        assert f"the images on {ticked}" not in dry_run.text
        assert not first.requests
        await dry_run.press("Save")
        await owner.runs_have_ended()
        assert ([has_image(sku) for sku in "ABC"], second.requests) == ([True, False, False], [])

        rival = await owner.upload(f"SKU,Name,Price,Image\nD,Jug,1,{first.address}/d.png\n".encode(), "rival.csv")
        await (await owner.dry_run(rival)).press("Save")
        await owner.runs_have_ended()
        assert not has_image("D")

        # A host that is allowed later brings the images that were left out.
        edited = await owner.browser.post("/admin/imports/acme/edit", data={"csrf": owner.csrf})
        await (await owner.dry_run(await owner.at(edited.headers["location"]), other_hosts=other)).press("Save")
        await owner.runs_have_ended()
        assert [has_image(sku) for sku in "ABC"] == [True, True, True]
    assert tomllib.loads(await owner.download())["imports"]["acme"]["image_hosts"] == sorted([ticked, other])


async def test_a_table_with_no_header_is_saved_as_it_is_shown_and_the_guess_can_be_overruled(owner):
    columns = await owner.upload(b"NEW-1,Kettle,10.00\nNEW-2,Pot,12.00\n")
    assert columns.html.get_element_by_id("has_header").value == "no"
    overruled = await columns.press("Preview", has_header="yes")
    assert "Kettle (Pot)" in overruled.text
    columns = await overruled.press("Preview", has_header="no")
    await (await owner.dry_run(columns, regular_price="column:C")).press("Save")
    assert await owner.price_of_the_kettle() == "10.00"
    assert "Unchanged2" in (await owner.dry_run(await owner.edit())).text


def test_a_workbook_with_several_lists_is_suggested_with_every_sheet_that_later_files_may_have():
    sheets = {name: [["SKU", "Name", "Price"], [f"{name}-1", name, 5]] for name in ("Cups", "Pots")}
    assert outline_file(BytesIO(as_xlsx(sheets)), {}, "_cost")[1]["sheet"] == "*"
