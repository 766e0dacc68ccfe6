import pickle

import pytest

from shopsync.core.errors import SettingsError
from shopsync.settings import load_settings

SHOP = '[shop]\ndatabase_url = "mysql://reader:hunter2@127.0.0.1/shop"\n'
REST = '[shop]\nurl = "https://shop.example"\nconsumer_key = "ck"\nconsumer_secret = "hunter2"\n'
UPSTREAM = '[upstream]\nurl = "https://hub.example"\ntoken = "hunter2"\n'
SCOPE = '[feed.tokens]\na = "hunter2"\n[feed.scopes.a]\n'


@pytest.fixture
def load(tmp_path):
    def load(text, encoding="utf-8"):
        (tmp_path / "shopsync.toml").write_bytes(text.encode(encoding))
        return load_settings(tmp_path / "shopsync.toml")

    return load


def test_a_shop_is_all_that_is_needed(load, tmp_path):
    settings = load(SHOP)
    assert {name: collection.post_type for name, collection in settings.collections.items()} == {"products": "product"}
    assert settings.data_dir == tmp_path / ".shopsync"
    assert (settings.sync.incremental_schedule, settings.sync.removal_cap_percent) == ("*/15 * * * *", 20)
    assert "hunter2" not in repr(settings)


def test_records_depend_on_the_shops_database_but_not_on_its_password(load):
    first, moved, rotated = (load(text) for text in (SHOP, SHOP.replace("/shop", "/new"), SHOP.replace("hunter", "x")))
    assert moved.record_inputs != first.record_inputs == rotated.record_inputs


def test_variables_override_the_file_and_keep_a_tokens_limits(load, monkeypatch):
    monkeypatch.setenv("SHOPSYNC_FEED__TOKENS__BLOG", "12345")
    monkeypatch.setenv("SHOPSYNC_SHOP__WEBHOOK_SECRET", "[1]")
    monkeypatch.setenv("SHOPSYNC_SHOP__OLD_WEBHOOK_SECRETS", '["old"]')
    monkeypatch.setenv("SHOPSYNC_SYNC__PAGE_SIZE", "7")
    settings = load(SHOP + '[feed.tokens]\nblog = "a"\napp = "b"\n[feed.scopes.blog]\ncollections = ["products"]')
    tokens = {site: token.get_secret_value() for site, token in settings.feed.tokens.items()}
    assert tokens == {"blog": "12345", "app": "b"}
    assert settings.feed.scopes["blog"].collections == ["products"]
    assert (settings.source.webhook_secrets, settings.sync.page_size) == (["[1]", "old"], 7)


def test_variables_alone_are_enough(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SettingsError, match=r"there is no shopsync\.toml.*either .shop. or"):
        load_settings()
    monkeypatch.setenv("SHOPSYNC_SHOP__DATABASE_URL", "sqlite:///shop.db")
    monkeypatch.setenv("SHOPSYNC_COLLECTIONS__VENUES__POST_TYPE", "venue")
    assert list(load_settings().collections) == ["products", "venues"]


def test_a_file_saved_by_notepad_reads_the_same(load):
    assert load(SHOP.replace("\n", "\r\n"), "utf-8-sig") == load(SHOP)
    with pytest.raises(SettingsError, match="save it as UTF-8"):
        load(SHOP, "utf-16")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('admin_tokn = "hunter2"\n' + SHOP, "admin_tokn: unknown key"),
        (SHOP + 'webhook_secrets = "hunter2"', "shop.webhook_secrets: unknown key"),
        (SHOP + "webhook_secret = hunter2", "not valid TOML.*line 3"),
        (SHOP + 'webhook_secret = "whsec_hunter2xx"', "shop.webhook_secret: must be base64"),
        (SHOP + 'table_prefix = "wp`; --"', "shop.table_prefix"),
        (SHOP.replace("mysql", "postgres"), "shop.database_url: must be mysql://"),
        (SHOP.replace("hunter2", "p@hunter2"), "%40"),
        (SHOP.replace("hunter2", "p@hunter2/x"), "%40"),
        (SHOP + '[feed.tokens]\nMy-Blog = "a"\nmy_blog = "hunter2"', "differ only in case"),
        (SHOP.replace('/shop"', '/shop?sslmode=hunter2"'), "takes only the options"),
        (SHOP.replace('/shop"', '/shop?ssl=required"'), "true or false"),
        ('redis_url = "redis://:hunter2/x@host"\n' + SHOP, "redis_url: must be"),
        (SHOP + "[collections.people]", "collections.people.post_type: required"),
        (SHOP + '[collections.v]\npost_type = "product_variation"', "inside their product"),
        (SHOP + '[feed.tokens]\na = "hunter2"\nb = "hunter2"', "same token"),
        (SHOP + '[feed.tokens]\na = "hunter2"\n[feed.scopes.b]\ncollections = []', "scopes.b"),
        (SHOP + '[feed.tokens]\na = "hunter2"\n[feed.scopes.a]\ncollections = ["x"]', "unknown collection, x"),
        ('admin_token = "hunter2"\n' + SHOP + '[feed.tokens]\na = "hunter2"', "also a feed token"),
        (SHOP + '[feed.tokens]\nredis_url = "redis://hunter2"', "move it to the top"),
        (SHOP + 'url = "https://shop.example"', "either database_url or url"),
        ('[shop]\nurl = "https://shop.example"\nconsumer_key = "hunter2"', "needs consumer_key and consumer_secret"),
        (REST + '[collections.people]\npost_type = "person"', "needs shop.username and shop.application_password"),
        (REST.replace("https://", "https://a:hunter2@"), "with no password"),
        (SHOP + UPSTREAM, ".shop. and .upstream. exclude each other"),
        (UPSTREAM.replace("https", "http"), "upstream.url must be https"),
        (UPSTREAM.replace('"hunter2"', '""'), "upstream.token"),
        (SHOP + '[subscribers.a]\nurl = "http://a.example/?hunter2"\nsecret = "x"', "subscribers.a.url must be https"),
        (SHOP + '[subscribers.a]\nurl = "https://a.example"\nsecret = ""', "subscribers.a.secret"),
        (SHOP + SCOPE + "include.products = {}", "names no ids"),
        (SHOP + SCOPE + 'exclude.product.tags = ["x"]', "unknown collection, product"),
        (SHOP + SCOPE + 'exclude.products.terms.region = ["x"]', "not in collections.products.taxonomies"),
        (SHOP + '[sync]\nreconcile_schedule = "daily"', "cron expression"),
        (SHOP + '[sync]\ntime_zone = "Mars/Olympus"', "sync.time_zone"),
        (SHOP + '[http]\ntrusted_proxies = ["*"]', "http.trusted_proxies"),
    ],
)
def test_a_fault_is_named_and_no_secret_is_quoted(load, text, message):
    with pytest.raises(SettingsError, match=message) as error:
        load(text)
    assert "hunter2" not in str(error.value)


@pytest.mark.parametrize(("name", "message"), [("ADMIN_TOKN", "SHOPSYNC_ADMIN_TOKN"), ("SHOP__PREFX", "shop.prefx")])
def test_an_unknown_variable_is_named(load, monkeypatch, name, message):
    monkeypatch.setenv(f"SHOPSYNC_{name}", "x")
    with pytest.raises(SettingsError, match=f"{message}: unknown"):
        load(SHOP)


@pytest.fixture
def secrets(tmp_path, monkeypatch):
    (folder := tmp_path / "secrets").mkdir()
    monkeypatch.setenv("SHOPSYNC_SECRETS_DIR", str(folder))
    return folder


@pytest.mark.parametrize("written", ["{}", "{}\n", "{}\r\n", "\N{BYTE ORDER MARK}{}\r\n"])
def test_any_setting_can_come_from_a_file(load, secrets, written):
    files = {
        "admin_token": "admin",
        "SHOPSYNC_SHOP__WEBHOOK_SECRET": "[1]",
        "shop__old_webhook_secrets": '["old"]',
        "feed__tokens__my-blog": "12345",
        "mirrors__blog__database_url": "mysql://writer:hunter2@127.0.0.1/blog",
        "sync__page_size": "7",
    }
    for name, text in files.items():
        (secrets / name).write_bytes(written.format(text).encode())
    settings = load(SHOP + '[feed.scopes.my-blog]\ncollections = ["products"]\n[mirrors.blog]\ntable_prefix = "b_"')
    assert settings.admin_token.get_secret_value() == "admin"
    assert (settings.source.webhook_secrets, settings.sync.page_size) == (["[1]", "old"], 7)
    assert settings.feed.tokens["my-blog"].get_secret_value() == "12345"
    mirror = settings.mirrors["blog"]
    assert (mirror.database_url.get_secret_value(), mirror.table_prefix) == (files["mirrors__blog__database_url"], "b_")
    assert pickle.loads(pickle.dumps(settings)) == settings, "as a command hands them to its second process"


def test_variables_override_secrets_then_credentials_then_the_file(load, secrets, tmp_path, monkeypatch):
    (credentials := tmp_path / "credentials").mkdir()
    monkeypatch.setenv("CREDENTIALS_DIRECTORY", str(credentials))
    monkeypatch.setenv("SHOPSYNC_FEED__TOKENS__A", "variable")
    for site in "ab":
        (secrets / f"feed__tokens__{site}").write_text("secret")
    for site in "abc":
        (credentials / f"shopsync_feed__tokens__{site}").write_text("credential")
    tokens = load(SHOP + "[feed.tokens]\n" + "".join(f'{site} = "file"\n' for site in "abcd")).feed.tokens
    assert [tokens[site].get_secret_value() for site in "abcd"] == ["variable", "secret", "credential", "file"]


def test_a_kubernetes_volume_is_read_and_its_keys_are_left_alone(load, secrets):
    (version := secrets / "..2027_01_01").mkdir()
    (secrets / "..data").symlink_to(version.name)
    for name in ("admin_token", "sftp.pem"):
        (version / name).write_text("hunter2")
        (secrets / name).symlink_to(f"..data/{name}")
    assert load(SHOP).admin_token.get_secret_value() == "hunter2"


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("admin_tokn", b"hunter2", "admin_tokn: no setting has this name"),
        ("admin_token.txt", b"hunter2", "admin_token.txt: no setting has this name"),
        ("admin_token__blog", b"hunter2", "admin_token__blog: no setting has this name"),
        ("shop_webhook_secret", b"hunter2", "shop_webhook_secret: no setting has this name"),
        ("shop__webhook_secrets", b"hunter2", "secrets/shop__webhook_secrets: shop.webhook_secrets: unknown key"),
        ("store_url", b"postgres://a:hunter2@host/b", "secrets/store_url: store_url: must be mysql://"),
        ("shop__old_webhook_secrets", b"hunter2", "shop__old_webhook_secrets sets a list"),
        ("shop", b"hunter2", "shop"),
        ("admin_token", b"\n", "admin_token: is empty"),
        ("admin_token", "hunter2".encode("utf-16"), "UTF-8"),
    ],
)
def test_a_faulty_secret_file_is_named_and_not_quoted(load, secrets, name, content, message):
    (secrets / name).write_bytes(content)
    with pytest.raises(SettingsError, match=message) as error:
        load(SHOP)
    assert "hunter2" not in str(error.value)


@pytest.mark.parametrize("link", [None, "nowhere", "../shopsync.toml"])
def test_a_secret_that_is_no_file_is_not_passed_over(load, secrets, link):
    """Mounting a file that does not exist makes a folder."""
    (secrets / "admin_token").symlink_to(link) if link else (secrets / "admin_token").mkdir()
    with pytest.raises(SettingsError, match="admin_token: not a file"):
        load(SHOP)


@pytest.mark.parametrize("ending", ["~", ".bak", ".OLD"])
def test_a_backup_of_a_token_makes_no_second_token(load, secrets, ending):
    (secrets / f"feed__tokens__blog{ending}").write_text("the token that was revoked")
    with pytest.raises(SettingsError, match="looks like a backup"):
        load(SHOP)


def test_two_files_for_one_setting_are_refused(load, secrets):
    for name in ("admin_token", "SHOPSYNC_ADMIN_TOKEN"):
        (secrets / name).write_text(name)
    with pytest.raises(SettingsError, match="SHOPSYNC_ADMIN_TOKEN is for the same setting"):
        load(SHOP)


@pytest.mark.parametrize(
    ("variable", "folder", "message"),
    [
        ("SHOPSYNC_SECRETS_DIR", "missing", "missing: No such file"),
        ("CREDENTIALS_DIRECTORY", "missing", "missing: No such file"),
        ("SHOPSYNC_SECRETS_DIR", "shopsync.toml", "Not a directory"),
        ("SHOPSYNC_SECRETS_DIR", "", "SHOPSYNC_SECRETS_DIR: is empty"),
    ],
)
def test_a_folder_of_secrets_must_exist(load, tmp_path, monkeypatch, variable, folder, message):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv(variable, folder)
    with pytest.raises(SettingsError, match=message):
        load(SHOP)
