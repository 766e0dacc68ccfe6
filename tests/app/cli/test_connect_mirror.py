"""`shopsync connect --mirror`. tests/live/test_live_outlet.py tries it on running sites."""

import stat
import tomllib
from functools import partial

import pytest
import tomli_w
from sqlalchemy import make_url

from shopsync.app.cli import settings_file
from shopsync.app.cli.connect_mirror import plan_mirror
from shopsync.app.cli.connect_sales import sales_url, set_up_sales
from shopsync.core.errors import ShopsyncError
from shopsync.settings.loading import validate_settings
from tests.support.commands import run_command, without_a_terminal
from tests.support.shop import set_options

RATES = '[rates]\nprovider = "fixed"  # until the bank answers\nfixed = { EUR = 1, PLN = 4 }\n'
SIGN_IN = {"username": "editor", "application_password": "made up"}


def write_settings(folder, shop, more=""):
    file = folder / "shopsync.toml"
    file.write_text(f"# The main shop\n{tomli_w.dumps({'shop': shop})}\n{RATES}{more}")
    return file


@pytest.fixture
def connect(tmp_path):
    def run(address, name, *options, typed="", variables=None):
        arguments = "connect", address, "--mirror", name, *options
        done = run_command(arguments, partial(without_a_terminal, tmp_path, typed), variables)
        assert "Traceback" not in done.stderr
        return done.returncode, done.stdout + done.stderr

    return run


def test_a_database_is_checked_and_added_once_with_converted_prices(connect, writable_shop, site, tmp_path):
    before = (file := write_settings(tmp_path, writable_shop.settings)).read_text()
    set_options(site, currency="EUR")
    url = make_url(site.url)
    address = site.url.replace(f":{url.password}@", "@")
    code, said = connect(address, "outlet", typed="wrong\n")
    assert (code, "Access denied" in said, file.read_text()) == (1, True, before), said

    shops_key = {"SHOPSYNC_SHOP__CONSUMER_KEY": "ck_of_the_shop"}
    code, said = connect(address, "outlet", typed=f"{url.password}\n", variables=shops_key)
    assert (code, "is 25.00 EUR" in said, url.password in said) == (0, True, False), said
    assert (written := file.read_text()).startswith(before)
    assert tomllib.loads(written)["mirrors"] == {"outlet": {"database_url": site.url, "price": {}}}
    assert (connect(address, "outlet")[0], file.read_text()) == (0, written)

    preview = run_command(("push", "outlet", "--dry-run"), partial(without_a_terminal, tmp_path, ""))
    assert "98 created" in preview.stdout, "the command that `connect` advises reads the shop first"


def test_a_mirror_can_be_given_only_some_collections(tmp_path):
    directory = "[collections.practitioners]\ndirectory = true\n"
    file = write_settings(tmp_path, {"url": "https://shop.example", **SIGN_IN}, directory)
    plan_mirror(file, "showcase", "https://showcase.example", SIGN_IN, ["practitioners"]).save()
    assert tomllib.loads(file.read_text())["mirrors"]["showcase"]["collections"] == ["practitioners"]
    with pytest.raises(ShopsyncError, match="teachers"):
        plan_mirror(file, "showcase", "https://showcase.example", {}, ["teachers"])


def test_the_shop_is_no_mirror_by_whichever_way_it_is_reached(connect, make_hub, rest_shop, writable_shop, tmp_path):
    rest_shop.objects[""] = {"home": "http://www.shop.example/"}
    before = (file := write_settings(tmp_path, rest_shop.settings)).read_text()
    code, said = connect(writable_shop.url, "outlet")
    assert (code, "is the shop itself" in said, file.read_text()) == (2, True, before), said

    for shop, mirror in ((rest_shop, writable_shop), (writable_shop, rest_shop)):
        hub = make_hub(shop)
        hub.settings |= {"collections": {}, "mirrors": {"outlet": mirror.settings}}
        assert "is the shop itself" in hub.command("push").stdout


async def test_a_mirror_gets_one_webhook_for_each_topic_at_the_address_of_the_shops(rest_shop, capsys):
    shop = {"url": "https://shop.example", "webhook_url": "https://hub.example/status-change", **SIGN_IN}
    outlet = rest_shop.settings | {"webhook_secret": "made up"}
    settings = validate_settings({"shop": shop, "mirrors": {"outlet": outlet}}, "test")
    with pytest.raises(ShopsyncError, match="customer's address"):
        sales_url(settings, "outlet", "http://hub.example")
    url = sales_url(settings, "outlet", None)
    await set_up_sales(settings, "outlet", url)
    rest_shop.webhooks[1]["status"] = "disabled"
    await set_up_sales(settings, "outlet", url)
    made = sorted(
        (one["topic"], one["status"], one["delivery_url"], one["secret"]) for one in rest_shop.webhooks.values()
    )
    wanted = "active", "https://hub.example/sales/outlet", "made up"
    assert made == [("order.created", *wanted), ("order.updated", *wanted)]
    assert "install the plugin" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("name", "address", "options", "message"),
    [
        ("new", "https://shop.example/", SIGN_IN, "same url as shop"),
        ("new", "https://blog.example", SIGN_IN, "same url as mirrors.blog"),
        ("blog", "https://other.example", {}, "has another address"),
        ("blog", "mysql://user:secret@db/blog", {}, "has another address"),
        ("blog", "https://blog.example", {"source": "b"}, "another source"),
        ("blog", "https://blog.example", {"username": "new"}, "set by a variable"),
        ("new", "http://outlet.example", SIGN_IN, "must be https://"),
        ("new", "outlet.example", SIGN_IN, "must be an address"),
        ("new", "mysql://user:p@secret@db/outlet", {}, "written as %40"),
        ("new", "https://outlet.example", {"table_prefix": "b_"}, "--table-prefix goes with a database"),
        ("My outlet", "https://outlet.example", SIGN_IN, "should match pattern"),
    ],
)
def test_a_mistake_is_named_before_any_site_is_asked(tmp_path, monkeypatch, name, address, options, message):
    blog = '[mirrors.blog]\nurl = "https://blog.example"\napplication_password = "made up"\n'
    monkeypatch.setenv("SHOPSYNC_MIRRORS__BLOG__USERNAME", "editor")
    file = write_settings(tmp_path, {"url": "https://shop.example", **SIGN_IN}, blog)
    with pytest.raises(ShopsyncError, match=message) as raised:
        plan_mirror(file, name, address, options)
    assert "secret@" not in str(raised.value)


@pytest.mark.parametrize(
    "text",
    [
        '[mirrors.blog]\nurl = "a"  # ours\n[mirrors.blog.price]\nbase = "cost"\n[sync]\n[mirrors.old]\nurl = "b"',
        '[mirrors.blog]\nurl = "a"  # ours\n[sync]\npage_size = 1\n[mirrors.blog.price]\nbase = "cost"\n',
        'mirrors = { blog = { url = "a" } }  # ours\r\n[sync]\r\n',
        '[mirrors]\nblog.url = "a"  # ours\nold = { url = "b" }\n',
    ],
)
@pytest.mark.parametrize("name", ["blog", "new"])
def test_the_rest_of_the_file_stays_however_it_is_laid_out(tmp_path, text, name):
    (file := tmp_path / "shopsync.toml").write_text(text)
    expected, values = tomllib.loads(text), {"webhook_secret": 'a "b"\n[c]'}
    expected["mirrors"].setdefault(name, {}).update(values)
    edited = settings_file.with_values(file, f"mirrors.{name}", values)
    assert (tomllib.loads(edited), "# ours" in edited) == (expected, True)


def test_a_layout_that_an_edit_would_spoil_is_refused(tmp_path):
    (file := tmp_path / "shopsync.toml").write_text('mirrors.blog.url = "a"\nlog_level = "info"\n')
    with pytest.raises(ShopsyncError, match="give each table a heading"):
        settings_file.with_values(file, "mirrors.new", {"url": "b"})


def test_a_file_that_gains_secrets_is_closed_only_if_others_can_reach_it(tmp_path, monkeypatch):
    (file := tmp_path / "real.toml").touch()
    file.chmod(0o664)
    (link := tmp_path / "shopsync.toml").symlink_to(file)
    tmp_path.chmod(0o750)
    assert (settings_file.replace(link, "a"), stat.S_IMODE(file.stat().st_mode)) == (False, 0o664)
    monkeypatch.setattr(type(file), "parents", ())  # as if every folder above it were open
    assert (settings_file.replace(link, "b"), stat.S_IMODE(file.stat().st_mode)) == (True, 0o660)
    assert (link.is_symlink(), file.read_text(), len(list(tmp_path.iterdir()))) == (True, "b", 2)
