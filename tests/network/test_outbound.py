"""The one HTTP client policy."""

import asyncio
import gzip
import threading
import time
import tracemalloc

import pytest

from shopsync.core.errors import UnavailableError
from shopsync.network import outbound
from shopsync.network.outbound import HttpClient
from tests.support.web import Site

pytestmark = pytest.mark.usefixtures("quick_retries")


@pytest.fixture
def site():
    with Site() as site:
        yield site


@pytest.fixture
async def get(site):
    client = HttpClient("the site", site.address, connections=2, max_bytes=2**20)

    def prepare():
        return client.build_request("GET", f"{site.address}/?secret=hunter2", headers={"Authorization": "hunter2"})

    yield lambda: client.send(prepare, lambda reply: reply.body)
    await client.aclose()


async def test_passing_failures_are_retried_a_few_times(site, get):
    site.interfere = lambda _: len(site.requests) < 4 and (502, {}, b"")
    assert await get() == b"{}"
    site.interfere = lambda _: (500, {}, b"")
    with pytest.raises(UnavailableError, match=r"^the site answered 500$"):
        await get()
    assert len(site.requests) == 8


async def test_retry_after_holds_back_every_request_to_the_site(site, get):
    times = []
    site.interfere = lambda _: times.append(time.monotonic()) or (len(times) == 1 and (429, {"Retry-After": 1}, b""))
    first = asyncio.create_task(get())
    await asyncio.sleep(0.5)
    await asyncio.gather(first, get())
    assert min(times[1:]) >= times[0] + 1


async def test_a_long_retry_after_is_passed_on_and_respected(site, get):
    site.interfere = lambda _: (503, {"Retry-After": 3600}, b"")
    for _ in range(2):
        with pytest.raises(UnavailableError) as error:
            await get()
        assert error.value.retry_after > 3500
    assert len(site.requests) == 1


async def test_a_redirect_is_not_followed_and_its_secrets_are_not_quoted(site, get):
    with Site() as other:
        site.interfere = lambda _: (307, {"Location": f"{other.address}/hunter2/?secret=hunter2"}, b"")
        with pytest.raises(UnavailableError, match="redirects to") as error:
            await get()
    assert (other.requests, "hunter2" in str(error.value)) == ([], False)


async def test_a_slow_drip_meets_the_deadline(site, get, monkeypatch):
    monkeypatch.setattr(outbound, "DEADLINE_SECONDS", 0.2)
    site.interfere = lambda _: (200, {}, (time.sleep(0.05) or b" " for _ in range(100)))
    with pytest.raises(UnavailableError, match="did not answer within"):
        await get()


async def test_gzip_is_inflated_whole_and_only_up_to_the_cap(site, get):
    zipped = {"Content-Encoding": "gzip"}
    site.interfere = lambda _: (200, zipped, gzip.compress(b"whole"))
    assert await get() == b"whole"
    site.interfere = lambda _: (200, zipped, gzip.compress(b"whole")[:-4])
    with pytest.raises(UnavailableError, match="broke off"):
        await get()

    bomb = gzip.compress(bytes(50 * 2**20))
    tracemalloc.start()
    for reply in ((200, zipped, bomb), (200, {}, bytes(2**20 + 1))):
        site.interfere = lambda _, reply=reply: reply
        with pytest.raises(UnavailableError, match="more than 1 MiB"):
            await get()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20 * 2**20


async def test_only_a_few_requests_are_under_way_at_once_and_none_keeps_a_cookie(site, get):
    turns, refused = threading.Semaphore(2), []

    def slowly(_):
        refused.append(not turns.acquire(blocking=False))
        time.sleep(0.05)
        turns.release()
        return 200, {"Set-Cookie": "session=1"}, b""

    site.interfere = slowly
    await asyncio.gather(*(get() for _ in range(8)))
    assert refused == [False] * 8
    assert not any("cookie" in request.headers for request in site.requests)


def test_a_file_of_authorities_that_is_missing_or_damaged_is_named(tmp_path, monkeypatch):
    (tmp_path / "damaged.pem").write_text("not a certificate")
    for name in ("missing.pem", "damaged.pem"):
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / name))
        with pytest.raises(UnavailableError, match=f"SSL_CERT_FILE, .*{name}, can't be loaded"):
            HttpClient("the site", "https://127.0.0.1", 1)
