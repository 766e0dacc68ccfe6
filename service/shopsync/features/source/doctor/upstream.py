"""Checks the upstream: another shopsync, whose feed this one reads in place of a shop."""

from collections.abc import Iterator, Mapping
from contextlib import aclosing
from functools import partial

from shopsync.framework.doctor.check import Check, ResultSheet
from shopsync.framework.doctor.clock import check_clock
from shopsync.framework.doctor.reach import check_reach, reach_fix
from shopsync.network.outbound import HttpClient, http_time
from shopsync.settings import Collection, Settings, Upstream
from shopsync.sources.upstream.source import UpstreamSource


def checks(settings: Settings) -> Iterator[Check]:
    if settings.upstream:
        yield Check("upstream", partial(_check_upstream, settings.upstream, settings.collections))


async def _check_upstream(upstream: Upstream, collections: Mapping[str, Collection], sheet: ResultSheet) -> None:
    await check_reach(sheet, "upstream.url", upstream.url)
    await check_clock(sheet, partial(_time_at, f"{upstream.url.rstrip('/')}/ping"))
    async with aclosing(UpstreamSource(upstream, collections)) as source:
        for name in collections:
            fixes = {
                "not a shopsync feed": "set upstream.url to the hub's address, without /feed",
                "answered 401": "set upstream.token to one of the hub's feed.tokens",
                "https_required": "let the hub's proxy send X-Forwarded-Proto, and list it in http.trusted_proxies",
                "answered 403": f"add {name} to this token's scope on the hub, or take it out of upstream.collections",
                "answered 404": f"add {name} to the hub's collections, or take it out of upstream.collections",
            }
            with sheet.step(f"collection {name}", reach_fix("upstream.url", fixes)):
                sheet.ok("it can be read" + ", and is empty" * await source.is_empty(name))


async def _time_at(url: str) -> float | None:
    """Return the time in the Date header of the URL's answer, or None if there is none."""
    async with aclosing(HttpClient("the upstream", url, 1, passes_redirects=True)) as http:
        reply = await http.send(lambda: http.build_request("GET", url), lambda reply: reply, retry=False)
    return http_time(reply.headers.get("Date", ""))
