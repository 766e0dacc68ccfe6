"""Sends many creations or updates in one request, in WooCommerce's form or WordPress's. Each may fail alone."""

import asyncio

from more_itertools import chunked

from shopsync.network.outbound import ATTEMPTS, BACKOFF, LONGEST_PAUSE_SECONDS, TransientError
from shopsync.wordpress.rest.api import Json, NoRouteError, RefusedError, ShopApi

MAX_MEMBERS = 100
TOO_MANY_REQUESTS = 429
_MAX_WORDPRESS_MEMBERS = 25
# Our plugin refuses a member with this code if a later request may have taken its place.
_OLD_TOKEN = "shopsync_old_token"
# With these, a host's firewall or web server turns a request away for its content or its size.
_BLOCKING_STATUSES = (403, 406, 413)


class BlockedError(TransientError):
    """The site's host did not let a request reach WordPress. It may pass the other members without one of them."""


async def send_members(api: ShopApi, route: str, bodies: list[Json], at_once: int = MAX_MEMBERS) -> list[Json]:
    """Sends the bodies to a route, and returns a reply for each. A body with an `id` is an update.

    The reply for a member that the site refused has `error`, with a code and a message.
    """
    is_woocommerces = route.startswith("wc/")
    replies: list[Json] = []
    for some in chunked(bodies, at_once if is_woocommerces else min(at_once, _MAX_WORDPRESS_MEMBERS)):
        answered = await (_to_woocommerce if is_woocommerces else _to_wordpress)(api, route, some)
        if len(answered) != len(some):
            raise TransientError(f"{api.what} did not answer for every member of a batch")
        if any(_error_code(reply) == _OLD_TOKEN for reply in answered):
            raise TransientError(f"{api.what} has been restored, or another installation of shopsync writes to it")
        replies += answered
    return replies


def _error_code(reply: Json) -> object:
    return (reply.get("error") or {}).get("code")


async def _to_woocommerce(api: ShopApi, route: str, bodies: list[Json]) -> list[Json]:
    request = {"create": [one for one in bodies if "id" not in one], "update": [one for one in bodies if "id" in one]}
    answer = await _post(api, f"{route}/batch", request)
    if any(len(answer.get(kind, ())) != len(members) for kind, members in request.items()):
        return []
    answers = {kind: iter(answer.get(kind, ())) for kind in request}
    return [next(answers["update" if "id" in body else "create"]) for body in bodies]


async def _to_wordpress(api: ShopApi, route: str, bodies: list[Json]) -> list[Json]:
    """Sends members singly if there is only one, or if the site or the route takes no batches."""
    if bodies[1:]:
        requests = [{"method": "POST", "path": f"/{_address(route, body)}", "body": body} for body in bodies]
        try:
            responses = (await _post(api, "batch/v1", {"requests": requests})).get("responses", ())
        except RefusedError:
            pass
        else:
            replies = [one["body"] if one["status"] < 300 else {"error": one["body"]} for one in responses]
            if not any(_error_code(reply) == "rest_batch_not_allowed" for reply in replies):
                return replies
    return [await _send_singly(api, route, body) for body in bodies]


async def _send_singly(api: ShopApi, route: str, body: Json) -> Json:
    try:
        return await _post(api, _address(route, body), body)
    except RefusedError as error:
        if error.status == 401 or isinstance(error, NoRouteError):
            raise
        return {"error": {"code": error.error_code, "message": error.error_code}}


def _address(route: str, body: Json) -> str:
    return f"{route}/{body['id']}" if "id" in body else route


async def _post(api: ShopApi, route: str, body: Json) -> Json:
    """Sends a request, and repeats it only if the host's rate limit turned it away before PHP had seen it."""
    attempt = 1
    while True:
        try:
            return dict((await api.write("POST", route, body)).body)
        except TransientError as error:
            if error.status in _BLOCKING_STATUSES:
                raise BlockedError(f"the firewall or size limit of {api.what} answered {error.status}") from None
            if error.status != TOO_MANY_REQUESTS or error.retry_after > LONGEST_PAUSE_SECONDS or attempt == ATTEMPTS:
                raise
            await asyncio.sleep(BACKOFF.after(attempt, error))
            attempt += 1
