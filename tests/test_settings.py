import pytest

from shopsync.errors import SettingsError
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
        (SHOP + UPSTREAM, "either .shop. or .upstream."),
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
