"""Checks and repairs a site's webhooks through its REST API."""

from collections.abc import Iterable
from itertools import count
from urllib.parse import urlsplit

from shopsync.core.advice import Advice
from shopsync.settings.values import is_loopback
from shopsync.sources.source import webhook_finding
from shopsync.store.findings import Finding
from shopsync.wordpress.rest.api import Json, ShopApi
from shopsync.wordpress.rest.paging import PAGE_SIZE

# This is said of a webhook that was active already, and only got its secret.
IN_PLACE = "in place"
TOPICS = ("product.created", "product.updated", "product.deleted", "product.restored")
# This is where, under shopsync's public address, the shop's webhooks are delivered.
PATH = "/status-change"
_NAME_PREFIX = "shopsync: "
_ROUTE = "wc/v3/webhooks"
_SAFE_PORTS = (None, 80, 443, 8080)


def why_undeliverable(delivery_url: str, site_url: str) -> str | None:
    """Returns why the site will not send webhooks to this address, or None if the address shows no such fault.

    WooCommerce takes any address, but WordPress's `wp_http_validate_url` then drops each delivery without a word.
    """
    target, site = urlsplit(delivery_url), urlsplit(site_url)
    if target.hostname != site.hostname and is_loopback(target.hostname or ""):
        return f"WordPress sends webhooks to {target.hostname} only if that is the host in its own address"
    if target.port not in _SAFE_PORTS and target.netloc != site.netloc:
        return f"by default, WordPress sends webhooks only to ports 80, 443 and 8080, and not to {target.port}"
    return None


async def _our_webhooks(api: ShopApi, delivery_url: str | None, path: str = PATH) -> list[Json]:
    """Fetches the webhooks that deliver to this address or, if none is given, to this path of any shopsync."""
    webhooks: list[Json] = []
    for page in count(1):
        answer = await api.list(_ROUTE, per_page=PAGE_SIZE, page=page, _fields="id,name,topic,status,delivery_url")
        webhooks += answer.body
        if page * PAGE_SIZE >= answer.total:
            break
    if delivery_url:
        return [webhook for webhook in webhooks if webhook["delivery_url"] == delivery_url]
    return [webhook for webhook in webhooks if webhook["delivery_url"].endswith(path)]


async def has_webhooks(api: ShopApi) -> bool:
    """Tells whether the shop has a webhook that delivers to any shopsync."""
    return bool(await _our_webhooks(api, None))


async def webhook_findings(api: ShopApi, delivery_url: str | None) -> list[Finding]:
    """Reports each topic whose webhook is not active.

    A missing webhook is reported only if `delivery_url` is given, or if shopsync created one of the other webhooks.
    """
    webhooks = await _our_webhooks(api, delivery_url)
    was_connected = delivery_url or any(webhook.get("name", "").startswith(_NAME_PREFIX) for webhook in webhooks)
    states = {webhook["topic"]: webhook["status"] for webhook in sorted(webhooks, key=_is_active)}
    states = {**dict.fromkeys(TOPICS if was_connected else (), "missing"), **states}
    repair = Advice("connect URL" if delivery_url else "connect URL --public-url ADDRESS", "repairs it")
    return [webhook_finding(topic, state, repair) for topic, state in states.items() if state != "active"]


async def repair_webhooks(api: ShopApi, delivery_url: str, secret: str, topics: Iterable[str]) -> dict[str, str]:
    """Ensures that each topic has exactly one active webhook, with this secret. Returns what was done, by topic."""
    webhooks, done = await _our_webhooks(api, delivery_url), {}
    for topic in topics:
        found = [webhook for webhook in webhooks if webhook["topic"] == topic]
        kept = next(filter(_is_active, found), None)
        if kept:
            await api.write("PUT", f"{_ROUTE}/{kept['id']}", {"secret": secret})
        else:
            # An old webhook is not switched on again: it would keep its count of failures, and one more would disable
            # it.
            values = {"name": _NAME_PREFIX + topic, "topic": topic, "delivery_url": delivery_url, "secret": secret}
            await api.write("POST", _ROUTE, values)
        for webhook in found:
            if webhook is not kept:
                await api.write("DELETE", f"{_ROUTE}/{webhook['id']}", force="true")
        done[topic] = IN_PLACE if kept else "repaired" if found else "created"
    return done


async def other_addresses(api: ShopApi, delivery_url: str, path: str) -> set[str]:
    """Returns the URLs besides `delivery_url` that shopsync webhooks go to, such as this installation's old URL."""
    return {webhook["delivery_url"] for webhook in await _our_webhooks(api, None, path)} - {delivery_url}


def _is_active(webhook: Json) -> bool:
    return bool(webhook["status"] == "active")
