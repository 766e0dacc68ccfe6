"""Tokens, HTTPS and proxies."""

import asyncio
import ssl
from contextlib import closing

import httpx
import pytest

from shopsync.app.api.access import MAX_GUESSES
from shopsync.app.api.app import ROUTERS, create_app
from shopsync.app.api.server import Server
from shopsync.core.tasks import in_background
from tests.support.client import ADMIN_TOKEN, FEED_TOKEN, Client, bearer
from tests.support.web import certificate


async def test_each_door_opens_only_to_its_own_token(embedded):
    client = await embedded.start()
    del client.headers["Authorization"]
    doors = {
        ("GET", "/feed/products"): FEED_TOKEN,
        ("GET", "/feed/products/15"): FEED_TOKEN,
        ("GET", "/status"): ADMIN_TOKEN,
        ("POST", "/jobs/reconcile"): ADMIN_TOKEN,
    }
    for (method, path), token in doors.items():
        assert (await client.request(method, path, headers=bearer(token))).is_success
        others = ({FEED_TOKEN, ADMIN_TOKEN} - {token}) | {token[:-1], token + "x"}
        for header in (None, "Bearer", token, f"Basic {token}", b"Bearer \xff", *(f"Bearer {t}" for t in others)):
            response = await client.request(method, path, headers={"Authorization": header} if header else {})
            assert (response.status_code, response.headers["www-authenticate"]) == (401, "Bearer"), (path, header)
    assert (await client.get("/feed/nothing?limit=0")).status_code == 401, "a stranger learns nothing"
    assert (await client.get("/ping")).json() == {"status": "ok"}


async def test_every_route_but_ping_and_sign_in_refuses_a_caller_without_the_right_credential(embedded):
    client = await embedded.start()
    del client.headers["Authorization"]
    (cookie,) = (await client.post("/admin/sign-in", data={"token": ADMIN_TOKEN})).cookies
    client.cookies.clear()
    routes = {(method, route.path) for router in ROUTERS for route in router.routes for method in route.methods}
    assert {("GET", "/metrics"), ("POST", "/admin/do"), ("POST", "/status-change")} < routes
    for method, path in routes - {("GET", "/ping"), ("POST", "/admin/sign-in")}:
        wrong = ADMIN_TOKEN if path.startswith("/feed") else FEED_TOKEN
        address = path.format(name="incremental", id=1, collection="products", mirror="blog", subject="source")
        for headers in ({}, bearer(wrong), bearer(""), {"Cookie": f"{cookie}=x"}):
            headers = {name: value.strip() for name, value in headers.items()}
            response = await client.request(method, address, headers=headers, data={"action": "clear"})
            assert response.status_code == 401, (method, path, headers)
    assert embedded.store_sql("SELECT action FROM actions") == [["sign in"]]


async def test_an_empty_token_closes_its_door(embedded):
    embedded.settings |= {"admin_token": "", "feed": {"tokens": {"blog": ""}}}
    client = await embedded.spawn_server()
    for path in ("/status", "/feed/products"):
        assert (await client.get(path, headers={"Authorization": "Bearer"})).status_code == 401


async def test_guessing_shuts_an_address_out_of_short_tokens_alone_and_for_a_while(embedded):
    embedded.settings["feed"]["tokens"]["app"] = "short"
    app = create_app(await embedded.open())

    async def ask(address, *tokens):
        async with Client("https://hub", transport=httpx.ASGITransport(app, client=(address, 1))) as client:
            return [(await client.get("/feed/products", headers=bearer(token))).status_code for token in tokens]

    guesses = [f"guess {number}" for number in range(MAX_GUESSES)]
    assert (await ask("192.0.2.1", *["outdated"] * MAX_GUESSES, "short"))[-1] == 200
    assert await ask("2001:db8::1", *guesses) == [401] * MAX_GUESSES
    assert await ask("2001:db8::2", "short", FEED_TOKEN) == [401, 200]
    assert await ask("192.0.2.1", "short") == [200]
    assert (await ask("127.0.0.1", *guesses, "short", FEED_TOKEN))[-2:] == [401, 200]
    app.state.context.tokens._guesses._until = 0
    assert await ask("2001:db8::2", "short") == [200]


async def test_a_limited_token_reads_only_its_collections(embedded):
    embedded.settings["feed"]["scopes"] = {"blog": {"collections": ["practitioners"]}}
    client = await embedded.start()
    paths = ("practitioners", "practitioners/168", "products", "products/15", "nothing")
    assert [(await client.get(f"/feed/{path}")).status_code for path in paths] == [200, 200, 403, 403, 403]


async def test_plain_http_is_refused_unless_the_caller_is_on_loopback(embedded):
    app = create_app(await embedded.open())
    for caller, status in (("192.0.2.1", 403), ("::ffff:192.0.2.1", 403), ("::1", 200), ("::ffff:127.0.0.1", 200)):
        async with Client("http://localhost", transport=httpx.ASGITransport(app, client=(caller, 1))) as client:
            assert (await client.get("/feed/products")).status_code == status
            assert (await client.deliver({"id": 15})).status_code in (status, status + 2)
            assert (await client.get("/ping")).status_code == 200


async def test_a_proxy_on_this_machine_that_adds_no_header_is_not_a_local_caller(embedded):
    address = (await embedded.start()).base_url

    async def status(version, host):
        reader, writer = await asyncio.open_connection(address.host, address.port)
        with closing(writer):
            headers = f"Host: {host}\r\nAuthorization: Bearer {FEED_TOKEN}\r\n"
            writer.write(f"GET /feed/products/15 HTTP/{version}\r\n{headers}\r\n".encode())
            return int((await reader.readline()).split()[1])

    assert [await status("1.1", host) for host in ("127.0.0.1:8001", "LocalHost:8001", "[::1]:8001")] == [200] * 3
    assert await status("1.1", "sync.shop.example") == 403
    assert await status("1.0", "127.0.0.1:8001") == 403


@pytest.mark.parametrize(
    ("proxy", "headers", "status"),
    [
        ("127.0.0.1", {"X-Forwarded-For": "192.0.2.1", "X-Forwarded-Proto": "https"}, 200),
        ("127.0.0.1", {"X-Forwarded-For": "192.0.2.1", "X-Forwarded-Proto": "http"}, 403),
        ("127.0.0.1", {"X-Forwarded-For": "127.0.0.1"}, 403),
        ("127.0.0.2", {"X-Forwarded-For": "192.0.2.1", "X-Forwarded-Proto": "https"}, 200),
        ("127.0.0.9", {"X-Forwarded-For": "192.0.2.1", "X-Forwarded-Proto": "https"}, 403),
    ],
)
async def test_only_a_trusted_proxy_can_vouch_for_https(embedded, proxy, headers, status):
    embedded.settings["http"] = {"trusted_proxies": ["127.0.0.2/31"]}
    address = (await embedded.start()).base_url
    async with Client(address, transport=httpx.AsyncHTTPTransport(local_address=proxy)) as client:
        assert (await client.get("/feed/products", headers=headers)).status_code == status


async def test_it_can_serve_tls_itself(embedded, tmp_path):
    cert, key = certificate(tmp_path)
    embedded.settings["http"] = {"tls_certificate": cert, "tls_key": key}
    server = Server(await embedded.open(), "127.0.0.1", 0)
    trust = ssl.create_default_context(cafile=cert)
    async with in_background(server.run()), Client(server.address, verify=trust) as client:
        response = await client.get("/feed/products", headers={"X-Forwarded-For": "192.0.2.1"})
    assert (response.url.scheme, response.status_code) == ("https", 200)
