"""Works out what the changed rows of the shop's tables mean: which posts to read again, or that a scan is needed.

Only IDs and post types are kept. A row's other values may be private, and go no further than this module.
"""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from shopsync.settings import Settings
from shopsync.wordpress.builder import record_meta_keys
from shopsync.wordpress.language_addresses import LANGUAGE_ADDRESS_OPTIONS
from shopsync.wordpress.offloading import OFFLOADING_OPTIONS, Offloading
from shopsync.wordpress.rows import TERM_IMAGE_KEY
from shopsync.wordpress.site import OPTIONS
from shopsync.wordpress.units import PRICE_DIGITS

# A row by column name. Its text has one character for each stored byte, whatever the character set.
Row = Mapping[str, Any]

POST_TABLES = ("posts", "postmeta", "term_relationships")
TABLES = (*POST_TABLES, "terms", "term_taxonomy", "termmeta", "options", "woocommerce_attribute_taxonomies")
# Posts of these types are no records, but records show them: images and synced patterns.
SHOWN_TYPES = ("attachment", "wp_block")
# If more posts than this wait for their hints, a scan is asked for instead.
MOST_POSTS = 10_000

_OPTIONS = {*OPTIONS, *OFFLOADING_OPTIONS, *LANGUAGE_ADDRESS_OPTIONS, PRICE_DIGITS}
_UNUSED_COLUMNS = {"post_modified", "post_modified_gmt", "comment_count", "count", "autoload"}
# These columns of a post matter to other records too, such as its children and those that link to it.
_SHARED_COLUMNS = {"post_type", "post_status", "post_password", "post_name", "post_parent"}
_NOT_ASCII = re.compile(r"[^\x00-\x7f]+")


@dataclass
class Changes:
    """What some transactions have changed, as far as records, prices and listings depend on it."""

    # The post type and ID of each record whose own row, or whose variation's row, has changed.
    records: set[tuple[str, int]] = field(default_factory=set)
    # The posts whose meta or term links have changed. Those rows don't tell a product from an order.
    posts: set[int] = field(default_factory=set)
    # The posts that other records may depend on, and whose rows have changed in a way that matters to those.
    shared: set[int] = field(default_factory=set)
    # The images and patterns that are new, so that no record depends on them yet.
    created: set[int] = field(default_factory=set)
    # The terms that have changed. A scan is needed too, since price rules and listings may name them.
    terms: set[int] = field(default_factory=set)
    # Why a scan is needed, or "" if the IDs above cover everything.
    scan_reason: str = ""

    def __bool__(self) -> bool:
        return bool(self.records or self.posts or self.shared or self.created or self.terms or self.scan_reason)

    def add(self, other: "Changes") -> None:
        self.scan_reason = self.scan_reason or other.scan_reason
        if max(len(self.records), len(self.posts), len(self.shared), len(self.created), len(self.terms)) > MOST_POSTS:
            self.scan_reason = f"over {MOST_POSTS:,} posts changed at once"
            return
        self.records |= other.records
        self.posts |= other.posts
        self.shared |= other.shared
        self.created |= other.created
        self.terms |= other.terms


class RowFilter:
    """Picks the changed rows that matter, by the settings' post types and the meta keys that are in use."""

    def __init__(self, settings: Settings, other_keys: Iterable[str]) -> None:
        """`other_keys` are the meta keys that features read from the shop although no record has them."""
        collections = settings.collections.values()
        self._types = {one.post_type for one in collections}
        self._has_fields = any(one.fields or one.directory for one in collections)
        # A directory's fields are defined in the shop, so any key may be one of them.
        self._uses_any_key = any(one.directory for one in collections)
        keys = [record_meta_keys(one, Offloading(by_media_cloud=True)) for one in collections]
        self._names = {_in_any_charset(name) for names in (other_keys, *(one.names for one in keys)) for name in names}
        self._prefixes = tuple(_in_any_charset(prefix) for one in keys for prefix in one.prefixes)

    def note(self, changes: Changes, table: str, before: Row | None, after: Row | None) -> None:
        """Adds one row's change to `changes`. A new row has no `before`, and a deleted one no `after`."""
        rows = [row for row in (before, after) if row]
        columns = {name for name in rows[0] if len(rows) == 1 or rows[0][name] != rows[1][name]}
        if columns <= _UNUSED_COLUMNS:
            return
        for row in rows:
            if table == "posts":
                self._note_post(changes, row, columns, is_new=not before)
            elif table == "postmeta":
                if self._is_used(row["meta_key"]):
                    changes.posts.add(row["post_id"])
            elif table == "term_relationships":
                changes.posts.add(row["object_id"])
            elif _affects_many(table, row, is_new=not before):
                changes.scan_reason = f"a row of {table} changed"
                if "term_id" in row:
                    changes.terms.add(row["term_id"])

    def _note_post(self, changes: Changes, row: Row, columns: set[str], *, is_new: bool) -> None:
        post_type, post_id = row["post_type"], row["ID"]
        if post_type in self._types:
            changes.records.add((post_type, post_id))
            if not is_new and columns & _SHARED_COLUMNS:
                changes.shared.add(post_id)
        if post_type in SHOWN_TYPES:
            (changes.created if is_new else changes.shared).add(post_id)
        elif post_type == "product_variation" and row["post_parent"]:
            changes.records.add(("product", row["post_parent"]))
        elif post_type == "acf-field" and self._has_fields:
            changes.scan_reason = "a custom field's definition changed"

    def _is_used(self, meta_key: str | None) -> bool:
        key = _in_any_charset(meta_key or "")
        return self._uses_any_key or key in self._names or key.startswith(self._prefixes)


def _affects_many(table: str, row: Row, *, is_new: bool) -> bool:
    """Tells whether a row of terms, options or attributes is one that any number of records may depend on."""
    if table == "options":
        return row["option_name"] in _OPTIONS
    if table == "termmeta":
        return row["meta_key"] in ("order", TERM_IMAGE_KEY)
    return not is_new or table == "woocommerce_attribute_taxonomies"  # no post has a new term yet


def _in_any_charset(key: str) -> str:
    """Returns a form of a meta key that is the same however it is encoded: "größe" and its bytes both give "gr?e"."""
    return _NOT_ASCII.sub("?", key)
