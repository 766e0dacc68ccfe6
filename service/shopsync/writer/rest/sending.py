"""Sends posts and terms to a site in batch requests. Each member of a request succeeds or fails alone."""

from collections import defaultdict

from shopsync.core.errors import RejectedValueError
from shopsync.wordpress.rest.api import Json
from shopsync.wordpress.rest.products import ATTRIBUTES
from shopsync.wordpress.rest.replies import PLUGIN_FIELD
from shopsync.writer.batch import Batch
from shopsync.writer.polylang import language_of
from shopsync.writer.posts import SitePost
from shopsync.writer.rest.batches import MAX_MEMBERS, send_members
from shopsync.writer.rest.other_taxonomies import OTHER_TERMS
from shopsync.writer.rest.shadow import Shadow
from shopsync.writer.rest.shadow_rows import ROW
from shopsync.writer.schema import UnsafeSiteError
from shopsync.writer.term import SiteTerm


async def _send(shadow: Shadow, route: str, bodies: list[Json], at_once: int = MAX_MEMBERS) -> list[Json]:
    if not shadow.has_plugin and any(PLUGIN_FIELD in body for body in bodies):
        raise UnsafeSiteError(
            f"through REST, languages and the codes of terms take our plugin: install it on {shadow.what}"
        )
    return await send_members(shadow.api, route, bodies, at_once)


def _refusal(shadow: Shadow, reply: Json) -> str:
    """Returns why the site refused a member, or an empty string if it did not."""
    if not (error := reply.get("error")):
        return ""
    return f"{shadow.what} refuses it: {''.join(filter(str.isprintable, str(error.get('message'))))[:200]}"


def refusals_in(shadow: Shadow, replies: dict[SitePost, Json]) -> dict[SitePost, str]:
    """Returns the reason for each post that the site refused."""
    return {post: reason for post, reply in replies.items() if (reason := _refusal(shadow, reply))}


def _above(post: SitePost) -> SitePost | None:
    """Returns a variation's product, or the parent of a page if the same batch creates that."""
    return post.parent or post.new_parent


def _depth(post: SitePost) -> int:
    return 1 + _depth(above) if (above := _above(post)) else 0


async def send_posts(shadow: Shadow, bodies: dict[SitePost, Json]) -> dict[SitePost, Json]:
    """Sends each post's request, and gives new posts their IDs. Returns the site's reply for each.

    Parents go first, since the others need their IDs, and a variation's options must be among its product's.
    """
    # What a product's meta notes as written must not get ahead of the terms that go apart, if it can be helped.
    replies = await shadow.other_taxonomies.send({post: body for post, body in bodies.items() if post.id > 0})
    bodies = {post: body for post, body in bodies.items() if post not in replies}
    new = [post for post in bodies if post.id < 0]
    for depth in sorted(set(map(_depth, bodies))):
        by_route: defaultdict[str, list[SitePost]] = defaultdict(list)
        for post in (one for one in bodies if _depth(one) == depth):
            if (above := _above(post)) and above.id < 0:
                replies[post] = replies.get(above) or {"error": {"message": "its parent was not created"}}
            else:
                by_route[shadow.route_of(post)].append(post)
        for route, posts in by_route.items():
            members = [_with_ids(post, bodies[post]) for post in posts]
            for post, reply in zip(posts, await _send(shadow, route, members), strict=True):
                replies[post] = reply
                if not reply.get("error"):
                    post.id = reply["id"]
    return replies | await shadow.other_taxonomies.send({post: bodies[post] for post in new if post.id > 0})


def _with_ids(post: SitePost, body: Json) -> Json:
    if post.new_parent:
        body[ROW]["columns"]["post_parent"] = post.columns["post_parent"] = post.new_parent.id
    fields = {name: value for name, value in body.items() if name != OTHER_TERMS}
    return fields | ({"id": post.id} if post.id > 0 else {})


def link_requests(batch: Batch, relinked: set[SitePost], real_ids: dict[int, int]) -> dict[SitePost, Json]:
    """Returns requests for the changed translations. `real_ids` maps new posts' temporary IDs to the site's."""
    by_id, links, grouped = {post.id: post for post in relinked}, {}, set[int]()
    for group in batch.translations.of_posts.changed:
        members = {key: id_ for key, own in group.translations.items() if (id_ := real_ids.get(own, own)) > 0}
        if len(members) > 1 and (post := next(filter(None, map(by_id.get, members.values())), None)):
            links[post] = members
            grouped.update(members.values())
    alone = (post for post in relinked if not post.is_new and post.id not in grouped and language_of(post))
    links |= {post: {language_of(post): post.id} for post in alone}
    return {post: {PLUGIN_FIELD: {"translations": members}} for post, members in links.items()}


def attribute_requests(batch: Batch) -> list[Json]:
    """Returns a request for each global attribute that the batch adds or edits."""
    requests = []
    for taxonomy, former in batch.former_attributes.items():
        one = batch.site.attributes[taxonomy]
        body = {"name": one.label, "slug": taxonomy, "type": one.type, "order_by": one.order_by}
        requests.append(body | {"has_archives": one.has_archives} | ({"id": former.id} if former else {}))
    return requests


def add_term_links(batch: Batch, bodies: dict[SiteTerm, Json]) -> None:
    """Adds each changed group of translations to the request of one of its terms, once all of them exist."""
    terms = {term.id: term for term in batch.terms.by_link.values()}
    for group in batch.translations.of_terms.changed:
        members = group.translations
        term = next(filter(None, map(terms.get, members.values())), None)
        if term and len(members) > 1 and min(members.values()) > 0:
            bodies.setdefault(term, {}).setdefault(PLUGIN_FIELD, {})["translations"] = members


async def send_attributes(shadow: Shadow, bodies: list[Json]) -> None:
    replies = await _send(shadow, ATTRIBUTES, bodies)
    await shadow.read_terms(["pa_*"])
    _raise_refusals(shadow, replies)


async def send_terms(shadow: Shadow, batch: Batch, bodies: dict[SiteTerm, Json], at_once: int) -> None:
    replies = []
    for taxonomy in (taxonomies := {term.taxonomy for term in bodies}):
        known = batch.site.attributes.get(taxonomy)
        route = f"{ATTRIBUTES}/{known.id}/terms" if known else shadow.term_routes[taxonomy]
        terms = [term for term in bodies if term.taxonomy == taxonomy]
        own = [bodies[term] | ({"id": term.id} if term.stored else {}) for term in terms]
        replies += await _send(shadow, route, own, at_once)
    await shadow.read_terms(taxonomies)
    _raise_refusals(shadow, replies)


def _raise_refusals(shadow: Shadow, replies: list[Json]) -> None:
    for reply in replies:
        # Someone else may have made the same term a moment ago.
        if "error" in reply and reply["error"].get("code") != "term_exists":
            raise RejectedValueError(f"of a term or attribute, {_refusal(shadow, reply)}")
