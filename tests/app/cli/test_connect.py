import stat
import tomllib
from functools import partial

import pytest

from shopsync.sources.rest.webhooks import why_undeliverable
from tests.support.commands import run_command, without_a_terminal
from tests.support.modes import thorough
from tests.support.rest_shop import APPLICATION_PASSWORD, KEY, SECRET, USER

HUB = "https://hub.example"
TOPICS = ["product.created", "product.deleted", "product.restored", "product.updated"]


@pytest.fixture
def shopsync(tmp_path):
    def run(*arguments, typed="", variables=None):
        done = run_command(arguments, partial(without_a_terminal, tmp_path, typed), variables)
        assert "Traceback" not in done.stderr
        assert SECRET not in done.stdout + done.stderr
        return done

    return run


def test_connect_writes_working_settings_and_makes_the_webhooks(shopsync, rest_shop, tmp_path):
    assert shopsync("connect", rest_shop.address, "--public-url", HUB, typed=f"{KEY}\n{SECRET}\n").returncode == 0

    file = tmp_path / "shopsync.toml"
    settings = tomllib.loads(file.read_text())
    secrets = {settings["admin_token"], settings["feed"]["tokens"]["site"], settings["shop"]["webhook_secret"]}
    assert ([len(secret) for secret in secrets], stat.S_IMODE(file.stat().st_mode)) == ([48] * 3, 0o600)
    made = sorted((hook["topic"], hook["delivery_url"], hook["secret"]) for hook in rest_shop.webhooks.values())
    assert made == [(topic, f"{HUB}/status-change", settings["shop"]["webhook_secret"]) for topic in TOPICS]
    unread = "warning: products: the shop has not been read in full yet"
    before = shopsync("status")
    assert (before.returncode, unread in before.stdout) == (0, True)
    assert "98 changed" in shopsync("incremental").stdout
    after = shopsync("status")
    assert (after.returncode, unread in after.stdout) == (0, False)


def test_new_credentials_are_saved_once_the_shop_accepts_them(shopsync, rest_shop, tmp_path):
    shopsync("connect", rest_shop.address, typed=f"{KEY}\n{SECRET}\n")
    before = tomllib.loads((file := tmp_path / "shopsync.toml").read_text())
    sign_in = ("connect", rest_shop.address, "--username", USER)

    for beside_it in ((), ("--consumer-key", KEY, "--consumer-secret", SECRET)):
        assert shopsync(*sign_in, *beside_it, typed="mistyped\n").returncode == 1
    assert shopsync(*sign_in, variables={"SHOPSYNC_SHOP__APPLICATION_PASSWORD": APPLICATION_PASSWORD}).returncode == 0
    assert "application_password" not in file.read_text(), "neither a wrong password nor a variable's is saved"

    assert shopsync(*sign_in, typed=f"{APPLICATION_PASSWORD}\n").returncode == 0
    before["shop"] |= {"username": USER, "application_password": APPLICATION_PASSWORD}
    assert tomllib.loads(file.read_text()) == before


@thorough
def test_new_settings_that_take_the_webhooks_over_say_so(shopsync, rest_shop):
    command = ("connect", rest_shop.address, "--public-url", HUB)
    for file, takes_over in (("first.toml", False), ("second.toml", True), ("first.toml", False)):
        done = shopsync("--config", file, *command, typed=f"{KEY}\n{SECRET}\n")
        assert (done.returncode, "an earlier shopsync" in done.stdout) == (0, takes_over)


def test_a_disabled_webhook_shows_in_status_until_connect_repairs_it(shopsync, rest_shop, tmp_path):
    theirs = {"id": 1, "topic": "product.updated", "status": "disabled", "delivery_url": "https://erp.example/hook"}
    rest_shop.webhooks[1] = dict(theirs)
    shopsync("connect", rest_shop.address, "--public-url", HUB, "--username", USER, typed=f"{APPLICATION_PASSWORD}\n")
    written = (tmp_path / "shopsync.toml").read_text()
    secret = rest_shop.webhooks[2]["secret"]
    rest_shop.webhooks[2]["secret"] = "changed"
    rest_shop.webhooks[3]["status"] = "disabled"
    del rest_shop.webhooks[4]
    rest_shop.webhooks[9] = rest_shop.webhooks[5] | {"id": 9}

    shopsync("incremental")
    status = shopsync("status")
    assert status.returncode == 1
    assert "product.updated webhook is disabled" in status.stdout
    assert "product.deleted webhook is missing" in status.stdout

    assert shopsync("connect", rest_shop.address + "/").returncode == 0
    assert rest_shop.webhooks.pop(1) == theirs
    repaired = sorted((hook["topic"], hook["status"], hook["secret"]) for hook in rest_shop.webhooks.values())
    assert repaired == [(topic, "active", secret) for topic in TOPICS]
    assert 3 not in rest_shop.webhooks, "switched on again, it would keep its count of failures"
    assert (tmp_path / "shopsync.toml").read_text() == written
    shopsync("incremental")
    assert shopsync("status").returncode == 0


def test_a_public_address_that_is_given_later_or_corrected_is_saved(shopsync, rest_shop, tmp_path):
    shopsync("connect", rest_shop.address, typed=f"{KEY}\n{SECRET}\n")
    (file := tmp_path / "shopsync.toml").chmod(0o644)
    for address, is_warned_of in (("http://127.0.0.1:8000", True), (HUB, False)):
        done = shopsync("connect", rest_shop.address, "--public-url", address)
        assert (done.returncode, "only to ports 80, 443 and 8080" in done.stdout) == (0, is_warned_of)
        assert tomllib.loads(file.read_text())["shop"]["webhook_url"] == f"{address}/status-change"
    assert stat.S_IMODE(file.stat().st_mode) == 0o644


@pytest.mark.parametrize(
    ("site", "address", "reason"),
    [
        ("https://shop.example", HUB, None),
        ("https://shop.example", f"{HUB}:8443", "not to 8443"),
        ("https://shop.example:8443", "https://shop.example:8443/hub", None),
        ("https://shop.example", "http://127.0.0.1:8080", "its own address"),
        ("http://localhost:8090", "http://127.0.0.1:8080", "its own address"),
        ("http://127.0.0.1:8090", "http://127.0.0.1:8080", None),
    ],
)
def test_an_address_that_wordpress_will_not_call_is_named(site, address, reason):
    found = why_undeliverable(f"{address}/status-change", site)
    assert reason in found if reason else found is None


def test_a_wrong_key_or_address_writes_nothing_and_says_why(shopsync, rest_shop, tmp_path):
    for address, secret, code, cause in [
        (rest_shop.address, "cs_wrong", 1, "check the key"),
        (f"{rest_shop.address}/elsewhere", SECRET, 1, "no WordPress at this address"),
        ("shop.example", SECRET, 2, "must be an address like https://"),
        ("http://shop.example", SECRET, 2, "must be https://"),
    ]:
        done = shopsync("connect", address, "--consumer-key", KEY, "--consumer-secret", secret)
        assert (done.returncode, cause in done.stderr) == (code, True), done.stderr
    assert list(tmp_path.iterdir()) == []


def test_a_key_that_only_reads_still_gives_settings(shopsync, rest_shop):
    rest_shop.key_can_write = False
    done = shopsync("connect", rest_shop.address, "--public-url", HUB, typed=f"{KEY}\n{SECRET}\n")
    assert (done.returncode, "Read/Write" in done.stderr) == (1, True)
    assert shopsync("incremental").returncode == 0
    sign_in = ("--username", USER, "--application-password", APPLICATION_PASSWORD)
    assert shopsync("connect", rest_shop.address, *sign_in).returncode == 0
    assert len(rest_shop.webhooks) == 4


def test_another_shops_settings_are_not_overwritten(shopsync, rest_shop, tmp_path):
    (file := tmp_path / "shopsync.toml").write_text(text := '[shop]\ndatabase_url = "sqlite:///shop.db"\n')
    done = shopsync("connect", rest_shop.address)
    assert (done.returncode, "is not for this shop" in done.stderr, file.read_text()) == (2, True, text)
