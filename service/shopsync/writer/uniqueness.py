"""Keeps slugs, SKUs and GTINs unique by checking before writing, as WordPress does. No database index enforces it.

A withdrawn post is one that shopsync has made a draft. A post "gives way" if it yields its slug to any other post that
wants it. A slug's scope is the set of posts among which the slug must be unique.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import chain, count
from typing import NamedTuple

from more_itertools import chunked

from shopsync.wordpress import rewrite_rules
from shopsync.wordpress.slugs import numbered
from shopsync.wordpress.sql import Row
from shopsync.writer.aspects import TRASH_KEYS
from shopsync.writer.batch import Batch
from shopsync.writer.changes import KEEPS_SLUG, MOVED_UP, OWN_PREFIX, TIE, WITHDRAWN
from shopsync.writer.gtins import KnownGtins
from shopsync.writer.polylang import language_of
from shopsync.writer.posts import PRODUCT, VARIATION, SitePost
from shopsync.writer.ties import is_copy

_IDENTIFIERS = {"_sku": "SKU", "_global_unique_id": "GTIN"}
_RESERVED_SLUGS = frozenset({"feed", "rdf", "rss", "rss2", "atom", "embed"})
_FLAT_TYPES = ("post", PRODUCT, VARIATION)
_PATTERNS_A_STATEMENT = 200


async def check_identifiers(batch: Batch, gtins: KnownGtins) -> None:
    """Refuses each post that is given a SKU or GTIN which another product has.

    Translations may share a SKU or GTIN, and so may two posts from one source. A post that shopsync has taken off the
    site, by making it a draft, loses its SKU or GTIN to the post that wants it.
    """
    for key, label in _IDENTIFIERS.items():
        claims = [post for post in batch.wide_posts if post.meta.get(key) and _claims_anew(post, key)]
        if not claims:
            continue
        query = f"SELECT product_id FROM {{wc_product_meta_lookup}} WHERE {key[1:]} IN"
        values = {str(post.meta[key]) for post in claims}
        asked = values if key == "_sku" else await gtins.possibly_taken(batch.sql, values)
        await batch.posts.load_wide([row[0] for row in await batch.sql.rows_among(query, asked)])
        holders: defaultdict[str, list[SitePost]] = defaultdict(list)
        claiming = set(claims)
        for post in batch.wide_posts:
            if (value := post.meta.get(key)) and post not in claiming and _holds_identifiers(post):
                holders[value.casefold()].append(post)
        for post in claims:
            others = holders[str(post.meta[key]).casefold()]
            for other in others:
                if _may_be_translations(post, other):
                    continue
                if _is_withdrawn(other.head):
                    other.put(key, None)
                elif not _have_one_source(batch, post, other):
                    owner = "another new product" if other.is_new else f"post {other.id}"
                    batch.refuse(post, f"its {label} {post.meta[key]} belongs to {owner}")
                elif not (batch.schema.shares_codes or other.head.is_named):
                    other.put(key, None)  # Its own change is yet to come. In a swap, each would wait for the other.
            others.append(post)


def _holds_identifiers(post: SitePost) -> bool:
    """Whether the post's SKU and GTIN count as taken."""
    return post.is_merchandise and post.status != "trash"


def _claims_anew(post: SitePost, key: str) -> bool:
    """Whether the post newly claims a SKU or GTIN: the value is new, or the post comes out of the trash."""
    return _holds_identifiers(post) and (post.changes(key) or post.stored_columns.get("post_status") == "trash")


def _is_withdrawn(post: SitePost) -> bool:
    return post.status == "draft" and bool(post.meta.get(WITHDRAWN)) and not is_copy(post)


def _may_be_translations(post: SitePost, other: SitePost) -> bool:
    languages = {language_of(post), language_of(other)}
    return len(languages) == 2 and "" not in languages


def _have_one_source(batch: Batch, post: SitePost, other: SitePost) -> bool:
    """Whether both posts come from one source, which is then responsible for their SKUs being unique.

    Two of its records may be swapping SKUs, and arrive in different batches.
    """
    meta_keys = (key for key in batch.source_meta_keys if key.startswith(OWN_PREFIX))
    return not is_copy(other.head) and any(post.head.meta.get(key) and other.head.meta.get(key) for key in meta_keys)


class _SlugScope(NamedTuple):
    """The posts among which a slug has to be unique: those of one type and, if it is hierarchical, of one parent."""

    post_type: str
    # This is the parent's ID, or the parent itself if it is new. It is always 0 for a type that is not hierarchical.
    parent: int | SitePost


class _SlugScopes:
    """Tells the scope of a post's slug, by knowing which post types are not hierarchical."""

    def __init__(self, flat_types: set[str]) -> None:
        self._flat_types = flat_types

    @classmethod
    async def among(cls, batch: Batch, types_with_parents: set[str]) -> "_SlugScopes":
        """Finds out which of these types are hierarchical.

        A custom type counts as hierarchical unless the site's rewrite rules show otherwise.
        """
        flat_types = set(_FLAT_TYPES)
        if types_with_parents - {*_FLAT_TYPES, "page", "attachment", "revision"}:
            stored = (await batch.sql.options([rewrite_rules.OPTION])).get(rewrite_rules.OPTION)
            flat_types |= {name for name, rule in rewrite_rules.type_rules(stored).items() if not rule.is_hierarchical}
        return cls(flat_types)

    def at(self, post_type: str, parent: int | SitePost) -> _SlugScope:
        return _SlugScope(post_type, 0 if post_type in self._flat_types else parent)

    def of(self, post: SitePost) -> _SlugScope:
        return self.at(post.type, post.new_parent or post.columns["post_parent"])


async def assign_slugs(batch: Batch) -> None:
    """Gives a free slug to each of the changes' posts that needs one: "shirt-2" if "shirt" is taken, and so on."""
    wanted = {post: slug for post in batch.wide_posts if post.is_named and (slug := _slug_to_get(batch, post))}
    if not wanted:
        return
    select = "SELECT ID, post_type, post_name, post_status, post_parent FROM {posts} WHERE"
    rows = await batch.sql.rows_among(f"{select} post_name IN", set(wanted.values()))
    with_parents = {post.type for post in wanted if post.columns["post_parent"]} | {row[1] for row in rows if row[4]}
    scopes = await _SlugScopes.among(batch, with_parents)
    await _make_room(batch, scopes, rows, wanted)
    taken = _taken(batch, scopes, rows, wanted)
    contested = [slug for slug, claimants in Counter(wanted.values()).items() if claimants > 1 or slug in taken]
    for some in chunked(contested, _PATTERNS_A_STATEMENT):
        patterns = [slug[:150].replace("%", "_") + ("%" if len(slug) > 150 else "-%") for slug in some]
        rows += await batch.sql.rows(f"{select} {' OR '.join(['post_name LIKE ?'] * len(some))}", *patterns)
    taken = _taken(batch, scopes, rows, wanted)
    # Posts share a counter, so that a thousand with one title do not each count up from 2.
    numbers: defaultdict[tuple[_SlugScope, str], Iterator[int]] = defaultdict(lambda: count(2))
    for post, slug in sorted(wanted.items(), key=_precedence):
        current, scope = post.columns["post_name"], scopes.of(post)
        preferred = [slug, current] if current.removeprefix(f"{slug}-").isdecimal() else [slug]
        candidates = chain(preferred, (numbered(slug, number) for number in numbers[scope, slug]))
        free = next(one for one in candidates if one not in _RESERVED_SLUGS and not _is_taken(scope, taken.get(one)))
        taken[free].add(scope)
        _rename(post, free)


def _precedence(claim: tuple[SitePost, str]) -> tuple[bool, bool]:
    """Returns the sort key that decides which post chooses its slug first.

    Posts that give way come last. Among the rest, one that has a numbered slug gets the first chance to keep it.
    """
    post, slug = claim
    return _gives_way(post), not post.columns["post_name"].startswith(slug)


def _gives_way(post: SitePost) -> bool:
    """Whether a post keeps its slug only while no other post wants it.

    That is true of images that shopsync added, and of a post that was moved up the tree because its parent is not
    published. The other post then gets the slug, whichever of the two was written first.
    """
    is_our_image = post.type == "attachment" and post.meta.get(TIE) and not is_copy(post)
    return bool(is_our_image or (post.meta.get(MOVED_UP) and not post.meta.get(KEEPS_SLUG)))


async def _make_room(batch: Batch, scopes: _SlugScopes, rows: list[Row], wanted: dict[SitePost, str]) -> None:
    """Frees each wanted slug whose present owner has a weaker claim to it.

    A post that shopsync has taken off the site, by making it a draft, loses its slug. A post for which `_gives_way` is
    true is added to `wanted`, to get a numbered slug.
    """
    claims: defaultdict[str, list[SitePost]] = defaultdict(list)
    for post, slug in wanted.items():
        claims[slug].append(post)
    rivals = {
        post_id: claimants
        for post_id, post_type, slug, _, parent in rows
        if (claimants := [one for one in claims[slug] if _is_taken(scopes.of(one), {scopes.at(post_type, parent)})])
    }
    await batch.posts.load_wide(
        [row[0] for row in rows if row[0] in rivals and (row[3] == "draft" or row[1] not in (PRODUCT, VARIATION))]
    )
    for post_id, claimants in rivals.items():
        if not (holder := batch.posts.by_id.get(post_id)) or holder in wanted:
            continue
        if _is_withdrawn(holder) and any(one.type == holder.type for one in claimants):
            holder.columns["post_name"] = ""
        elif _gives_way(holder) and not all(map(_gives_way, claimants)):
            wanted[holder] = holder.columns["post_name"]


def _slug_to_get(batch: Batch, post: SitePost) -> str | None:
    """Returns the slug to try for a post, or None if its slug is to stay as it is."""
    current, wanted = post.columns["post_name"], post.wanted_slug
    if post.status == "trash":
        return None
    if post.stored_columns.get("post_status") == "trash":
        wanted = wanted or post.meta.get("_wp_desired_post_slug") or current.removesuffix("__trashed")
        for key in TRASH_KEYS:
            post.put(key, None)
    if current and wanted in ("", current):
        # Under another parent, the same slug may be taken.
        return current if post.changes_column("post_parent") else None
    if not (wanted or post.is_new) and post.status in ("draft", "pending"):
        return None
    return batch.slugify(wanted) or batch.slugify(post.columns["post_title"]) or batch.slugify(post.type)


def _taken(
    batch: Batch, scopes: _SlugScopes, rows: list[Row], wanted: dict[SitePost, str]
) -> defaultdict[str, set[_SlugScope]]:
    """Returns, for each slug, the scopes in which a post has it and is keeping it."""
    taken = defaultdict(set)
    for post_id, post_type, slug, _, parent in rows:
        post = batch.posts.by_id.get(post_id)
        if not post or (post not in wanted and post.columns["post_name"]):
            taken[slug.lower()].add(scopes.at(post_type, parent))
    return taken


def _is_taken(scope: _SlugScope, holders: set[_SlugScope] | None) -> bool:
    """Whether a slug that is in use in the scopes `holders` is unavailable to a post in `scope`.

    An attachment's slug must differ from every other post's. A page's slug must also differ from those of the
    attachments with the same parent.
    """
    if not holders:
        return False
    if scope in holders or scope.post_type == "attachment":
        return True
    return scope.post_type == "page" and _SlugScope("attachment", scope.parent) in holders


def _rename(post: SitePost, slug: str) -> None:
    old, post.columns["post_name"] = post.columns["post_name"], slug
    if old and old != slug and post.status == "publish" and not old.endswith("__trashed") and not post.parent:
        # WordPress redirects from a post's old slugs.
        former = dict.fromkeys([*post.lists.get("_wp_old_slug", ()), old])
        post.put_list("_wp_old_slug", [one for one in former if one != slug])
