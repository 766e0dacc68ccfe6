"""Slugs, SKUs and GTINs. No index keeps them unique: WordPress and WooCommerce look before they write."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import chain, count

from shopsync.chunks import chunks
from shopsync.wordpress.slugs import numbered
from shopsync.writer.batch import Batch
from shopsync.writer.changes import OWN_PREFIX, WITHDRAWN
from shopsync.writer.gtins import KnownGtins
from shopsync.writer.polylang import language_of
from shopsync.writer.posts import Post
from shopsync.writer.rules import TRASH_KEYS
from shopsync.writer.ties import is_copy

_IDENTIFIERS = {"_sku": "SKU", "_global_unique_id": "GTIN"}
_RESERVED_SLUGS = frozenset({"feed", "rdf", "rss", "rss2", "atom", "embed"})
_PATTERNS_A_STATEMENT = 200


async def check_identifiers(batch: Batch, gtins: KnownGtins) -> None:
    for key, label in _IDENTIFIERS.items():
        claims = [post for post in batch.all_posts if post.meta.get(key) and _claims_anew(post, key)]
        if not claims:
            continue
        query = f"SELECT product_id FROM {{wc_product_meta_lookup}} WHERE {key[1:]} IN"
        values = {str(post.meta[key]) for post in claims}
        asked = values if key == "_sku" else await gtins.possibly_taken(batch.sql, values)
        await batch.posts.load([row[0] for row in await batch.sql.rows_among(query, asked)])
        holders: defaultdict[str, list[Post]] = defaultdict(list)
        claiming = set(claims)
        for post in batch.all_posts:
            if (value := post.meta.get(key)) and post not in claiming and _counts(post):
                holders[value.casefold()].append(post)
        for post in claims:
            others = holders[str(post.meta[key]).casefold()]
            for other in others:
                if _is_withdrawn(other.head):
                    other.put(key, None)
                elif not (_have_one_source(batch, post, other) or _may_be_translations(post, other)):
                    owner = "another new product" if other.is_new else f"post {other.id}"
                    batch.refuse(post, f"its {label} {post.meta[key]} belongs to {owner}")
            others.append(post)


def _counts(post: Post) -> bool:
    return post.is_merchandise and post.status != "trash"


def _claims_anew(post: Post, key: str) -> bool:
    return _counts(post) and (post.changes(key) or post.stored_columns.get("post_status") == "trash")


def _is_withdrawn(post: Post) -> bool:
    return post.status == "draft" and bool(post.meta.get(WITHDRAWN)) and not is_copy(post)


def _may_be_translations(post: Post, other: Post) -> bool:
    return language_of(post) not in ("", language_of(other))


def _have_one_source(batch: Batch, post: Post, other: Post) -> bool:
    """Then the source answers for it: two of its records may be swapping SKUs, a batch apart."""
    marks = (key for key in batch.mark_keys if key.startswith(OWN_PREFIX))
    return not is_copy(other.head) and any(post.head.meta.get(key) and other.head.meta.get(key) for key in marks)


async def assign_slugs(batch: Batch) -> None:
    wanted = {post: slug for post in batch.all_posts if post.is_named and (slug := _slug_to_get(batch, post))}
    if not wanted:
        return
    select = "SELECT ID, post_type, post_name, post_status FROM {posts} WHERE"
    rows = await batch.sql.rows_among(f"{select} post_name IN", set(wanted.values()))
    await batch.posts.load([post_id for post_id, _, _, status in rows if status == "draft"])
    claims = {(post.type, slug) for post, slug in wanted.items()}
    for post_id, post_type, slug, _ in rows:
        if (holder := batch.posts.by_id.get(post_id)) and _is_withdrawn(holder) and (post_type, slug) in claims:
            holder.columns["post_name"] = ""
    taken = _taken(batch, rows, wanted)
    contested = [slug for slug, claimants in Counter(wanted.values()).items() if claimants > 1 or slug in taken]
    for some in chunks(contested, _PATTERNS_A_STATEMENT):
        patterns = [slug[:150].replace("%", "_") + ("%" if len(slug) > 150 else "-%") for slug in some]
        rows += await batch.sql.rows(f"{select} {' OR '.join(['post_name LIKE ?'] * len(some))}", *patterns)
    taken = _taken(batch, rows, wanted)
    # Shared, so that a thousand posts of one title do not each count up from 2.
    numbers: defaultdict[tuple[str, str], Iterator[int]] = defaultdict(lambda: count(2))
    # A post that has a number already gets the first chance to keep it.
    for post, slug in sorted(wanted.items(), key=lambda claim: not claim[0].columns["post_name"].startswith(claim[1])):
        current = post.columns["post_name"]
        preferred = [slug, current] if current.removeprefix(f"{slug}-").isdecimal() else [slug]
        candidates = chain(preferred, (numbered(slug, number) for number in numbers[post.type, slug]))
        free = next(one for one in candidates if one not in _RESERVED_SLUGS and not _is_taken(post, taken.get(one)))
        taken[free].add(post.type)
        _rename(post, free)


def _slug_to_get(batch: Batch, post: Post) -> str | None:
    current, wanted = post.columns["post_name"], post.wanted_slug
    if post.status == "trash":
        return None
    if post.stored_columns.get("post_status") == "trash":
        wanted = wanted or post.meta.get("_wp_desired_post_slug") or current.removesuffix("__trashed")
        for key in TRASH_KEYS:
            post.put(key, None)
    if current and wanted in ("", current):
        return None
    if not (wanted or post.is_new) and post.status in ("draft", "pending"):
        return None
    return batch.slugify(wanted) or batch.slugify(post.columns["post_title"]) or batch.slugify(post.type)


def _taken(batch: Batch, rows: list[tuple[int, str, str, str]], wanted: dict[Post, str]) -> defaultdict[str, set[str]]:
    """The post types that have each slug."""
    taken = defaultdict(set)
    for post_id, post_type, slug, _ in rows:
        post = batch.posts.by_id.get(post_id)
        if not post or (post not in wanted and post.columns["post_name"]):
            taken[slug.lower()].add(post_type)
    return taken


def _is_taken(post: Post, holders: set[str] | None) -> bool:
    """Attachments share their addresses with everything, and pages with attachments."""
    if not holders:
        return False
    return post.type in holders or post.type == "attachment" or (post.type == "page" and "attachment" in holders)


def _rename(post: Post, slug: str) -> None:
    old, post.columns["post_name"] = post.columns["post_name"], slug
    if old and old != slug and post.status == "publish" and not old.endswith("__trashed") and not post.parent:
        # WordPress redirects from these.
        post.put_list(
            "_wp_old_slug", [one for one in dict.fromkeys([*post.lists.get("_wp_old_slug", ()), old]) if one != slug]
        )
