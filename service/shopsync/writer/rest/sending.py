"""Sends posts and terms to WooCommerce in batch requests. Each member of a request succeeds or fails alone."""

from collections import defaultdict

from more_itertools import chunked

from shopsync.core.errors import RejectedValueError
from shopsync.network.outbound import TransientError
from shopsync.wordpress.rest.api import Json
from shopsync.wordpress.rest.products import ATTRIBUTES, PRODUCTS
from shopsync.wordpress.rest.replies import PLUGIN_FIELD
from shopsync.writer.batch import Batch
from shopsync.writer.posts import SitePost
from shopsync.writer.rest.images import without_refused_image
from shopsync.writer.rest.listing import TERM_ROUTES
from shopsync.writer.rest.requests import term_request
from shopsync.writer.rest.shadow import Shadow
from shopsync.writer.schema import UnsafeSiteError

MAX_MEMBERS = 100


async def _send(shadow: Shadow, route: str, bodies: list[Json], at_once: int = MAX_MEMBERS) -> list[Json]:
    """Sends the bodies to a route's batch endpoint, and returns a reply for each. A body with an `id` is an update."""
    if not shadow.has_plugin and any(PLUGIN_FIELD in body for body in bodies):
        raise UnsafeSiteError(
            f"through REST, languages and the codes of terms take our plugin: install it on {shadow.what}"
        )
    replies: list[Json] = []
    for some in chunked(bodies, at_once):
        request = {"create": [one for one in some if "id" not in one], "update": [one for one in some if "id" in one]}
        answer = (await shadow.api.write("POST", f"{route}/batch", request)).body
        if any(len(answer.get(kind, ())) != len(members) for kind, members in request.items()):
            raise TransientError(f"{shadow.what} did not answer for every member of a batch")
        answers = {kind: iter(answer.get(kind, ())) for kind in request}
        replies += [next(answers["update" if "id" in body else "create"]) for body in some]
    return replies


async def _send_posts(shadow: Shadow, route: str, bodies: list[Json]) -> list[Json]:
    """Does as `_send`, but sends a post again without any image that has been deleted, for which it was refused."""
    replies = await _send(shadow, route, bodies)
    again = {at: body for at, reply in enumerate(replies) if (body := without_refused_image(bodies[at], reply))}
    if again:
        for at, reply in zip(again, await _send_posts(shadow, route, list(again.values())), strict=True):
            replies[at] = reply
    return replies


def _refusal(shadow: Shadow, reply: Json) -> str:
    """Returns why the site refused a member, or an empty string if it did not."""
    if not (error := reply.get("error")):
        return ""
    return f"{shadow.what} refuses it: {''.join(filter(str.isprintable, str(error.get('message'))))[:200]}"


async def send_posts(shadow: Shadow, bodies: dict[SitePost, Json]) -> dict[SitePost, str]:
    """Sends each post's request, and gives new posts their IDs. Returns the reason for each post that was refused."""
    by_route: defaultdict[str, list[SitePost]] = defaultdict(list)
    # Products go first, since a variation's options must already be among its product's.
    for post in sorted(bodies, key=lambda post: bool(post.parent)):
        by_route[f"{PRODUCTS}/{post.parent.id}/variations" if post.parent else PRODUCTS].append(post)
    refusals = {}
    for route, posts in by_route.items():
        members = [bodies[post] | ({"id": post.id} if post.id > 0 else {}) for post in posts]
        for post, reply in zip(posts, await _send_posts(shadow, route, members), strict=True):
            if reason := _refusal(shadow, reply):
                refusals[post] = reason
            else:
                post.id = reply["id"]
    return refusals


async def send_links(shadow: Shadow, batch: Batch, relinked: set[SitePost], real_ids: dict[int, int]) -> None:
    """Sends the posts' changed groups of translations. `real_ids` maps new posts' temporary IDs to the site's."""
    by_id, links = {post.id: post for post in relinked}, {}
    for group in batch.translations.of_posts.changed:
        members = {key: id_ for key, own in group.translations.items() if (id_ := real_ids.get(own, own)) > 0}
        if len(members) > 1 and (post := next(filter(None, map(by_id.get, members.values())), None)):
            links[post] = {PLUGIN_FIELD: {"translations": members}}
    await send_posts(shadow, links)


async def send_terms(shadow: Shadow, batch: Batch, at_once: int) -> bool:
    """Sends one round of new attributes or changed terms, and returns whether there was anything to send.

    A term that needs an ID which is not known yet, such as the child of a new term, is left for a later round.
    """
    if new := {name: one for name, one in batch.site.attributes.items() if not one.id}:
        replies = await _send(shadow, ATTRIBUTES, [{"name": one.label, "slug": name} for name, one in new.items()])
    else:
        terms = {term.id: term for term in batch.terms.by_link.values()}
        bodies = {term: term_request(batch, term) for term in batch.terms.changed if term.parent >= 0}
        for group in batch.translations.of_terms.changed:
            members = group.translations
            term = next(filter(None, map(terms.get, members.values())), None)
            if term and len(members) > 1 and min(members.values()) > 0:
                bodies.setdefault(term, {}).setdefault(PLUGIN_FIELD, {})["translations"] = members
        replies = []
        for taxonomy in {term.taxonomy for term in bodies}:
            known = batch.site.attributes.get(taxonomy)
            route = f"{ATTRIBUTES}/{known.id}/terms" if known else TERM_ROUTES[taxonomy]
            own = [
                body | ({"id": term.id} if term.stored else {})
                for term, body in bodies.items()
                if term.taxonomy == taxonomy
            ]
            replies += await _send(shadow, route, own, at_once)
    if not replies:
        return False
    await shadow.read_terms()
    for reply in replies:
        # Someone else may have made the same term a moment ago.
        if "error" in reply and reply["error"].get("code") != "term_exists":
            raise RejectedValueError(f"of a term or attribute, {_refusal(shadow, reply)}")
    return True
