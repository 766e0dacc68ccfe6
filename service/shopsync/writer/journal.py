"""The journal, which records what each batch of writes changed, with the earlier values. Diffs and undo read it.

For a dry run, it records what would have changed.
"""

import time
import zlib
from collections.abc import AsyncIterator, Iterator
from typing import Any, Literal, NamedTuple

import msgspec
from sqlalchemy import select
from sqlalchemy.ext.asyncio import AsyncConnection

from shopsync.runs.run import Difference
from shopsync.store.store import Store
from shopsync.store.tables import journal
from shopsync.wordpress.clues import clues_of
from shopsync.writer.changes import FORMER_PRICES, OWN_PREFIX
from shopsync.writer.posts import SitePost
from shopsync.writer.terms import SiteTerm
from shopsync.writer.ties import proof_of
from shopsync.writer.values import PRODUCT_DEFAULTS

TERM = "term"
TITLE_LENGTH = 200
_OMITTED_FOR_NEW_POSTS = ("post_type", "post_title", "post_parent", "comment_status", "guid", "_product_version")


class FieldEdit(msgspec.Struct, array_like=True, gc=False):
    """One changed field of a post or term, with its value before and after."""

    part: Literal["column", "meta", "terms", "list", "rows"]
    # For "terms" the name is a taxonomy, and the values are the terms' names by term_taxonomy_id.
    # For "rows" it is a meta key that has several rows, and the values are lists.
    name: str
    before: Any
    after: Any

    @property
    def is_bookkeeping(self) -> bool:
        return self.name.startswith(OWN_PREFIX)


class Revision(msgspec.Struct, array_like=True, gc=False):
    """All that one batch changed about one post or term."""

    # This is a post's ID, or a term's term_taxonomy_id.
    id: int
    type: str
    title: str
    # These are the post's source keys after the write. They prove that the ID still names the same post.
    marks: dict[str, str]
    is_new: bool
    edits: list[FieldEdit]
    # A post with no source key is known by its clues after the write and, if it is new, by the token in its tie.
    clues: str = ""
    token: str = ""
    # This is the product's ID if the shop has deleted this variation for good. The edits then have all its values.
    deleted_from: int = 0

    def differences(self) -> Iterator[Difference]:
        """Yields the changes as they are shown to people, without shopsync's own bookkeeping."""
        post_id = self.id if self.id > 0 else None
        if self.is_new:
            yield Difference(self.type, post_id, self.title, "created", None, None)
        for edit in self.edits:
            if not edit.is_bookkeeping:
                before, after = _shown(edit, edit.before), _shown(edit, edit.after)
                yield Difference(self.type, post_id, self.title, edit.name, before, after)


def _shown(edit: FieldEdit, value: Any) -> Any:
    if edit.part == "terms":
        return ", ".join(sorted(value.values())) or None
    if edit.part == "rows":
        return msgspec.json.encode(value).decode() if value else None
    return value


class JournalEntry(NamedTuple):
    """One row of the journal: the revisions of one batch. `is_written` is false for a dry run."""

    id: int
    site: str
    site_address: str
    is_written: bool
    revisions: list[Revision]
    noted_at: float


def clues_of_post(post: SitePost) -> str:
    return clues_of(post.created_gmt, post.columns["post_title"], post.columns["post_name"], post.meta.get("_sku"))


def creation_of(post: SitePost, source_meta_keys: set[str]) -> Revision:
    """Returns a revision that says only that the post was created, with what undo needs to recognise it."""
    source_keys = {key: value for key in source_meta_keys if (value := post.meta.get(key))}
    revision = Revision(post.id, post.type, post.columns["post_title"][:TITLE_LENGTH], source_keys, True, [])
    if not source_keys:
        revision.clues, revision.token = clues_of_post(post), proof_of(post)
    return revision


def revision_of_post(post: SitePost, source_meta_keys: set[str], *, details_new: bool) -> Revision:
    """Returns the revision for a changed post. A new post's values are listed only with `details_new`."""
    revision = creation_of(post, source_meta_keys)
    if post.is_new and not details_new:
        return revision
    # Former prices are left out, since no undo changes what was once charged.
    keys = (key for key in post.changed_keys() if key != FORMER_PRICES and key not in post.new_rows)
    edits = [FieldEdit("meta", key, post.stored_meta.get(key), post.meta[key]) for key in keys]
    edits += [FieldEdit("rows", key, post.stored_values(key), values) for key, values in post.new_rows.items()]
    if post.columns != post.stored_columns:
        changed = filter(post.changes_column, post.columns)
        edits += [FieldEdit("column", name, post.stored_columns.get(name), post.columns[name]) for name in changed]
    for taxonomy in {term.taxonomy for term, _ in post.changed_links()}:
        linked = post.stored_terms.get(taxonomy, ()), post.terms_in(taxonomy)
        edits.append(FieldEdit("terms", taxonomy, *({term.link: term.name for term in terms} for terms in linked)))
    if (before := post.stored_lists.get("_price", [])) != (after := post.lists.get("_price", [])):
        edits.append(FieldEdit("list", "_price", ", ".join(before) or None, ", ".join(after) or None))
    if post.is_new:
        edits = [edit for edit in edits if edit.after not in ("", 0, PRODUCT_DEFAULTS.get(edit.name))]
        edits = [edit for edit in edits if edit.name not in _OMITTED_FOR_NEW_POSTS]
    else:
        revision.token = ""
    revision.is_new, revision.edits = post.is_new, edits
    return revision


def title_of_term(term: SiteTerm) -> str:
    return f"{term.taxonomy}: {term.name}"


def revision_of_term(term: SiteTerm) -> Revision:
    values = term.values()
    edits = [FieldEdit("column", name, old, values[name]) for name, old in term.stored.items() if old != values[name]]
    return Revision(term.link, TERM, title_of_term(term), {}, not term.stored, edits)


async def note(
    connection: AsyncConnection, run_id: int, site: str, address: str, revisions: list[Revision], *, is_written: bool
) -> None:
    """Adds one batch's revisions to the journal."""
    row = {"run_id": run_id, "site": site, "site_address": address, "is_written": is_written, "noted_at": time.time()}
    await connection.execute(journal.insert(), row | {"revisions": zlib.compress(msgspec.msgpack.encode(revisions), 1)})


async def entries_of(store: Store, run_id: int, *, last_first: bool = False) -> AsyncIterator[JournalEntry]:
    """Yields a run's journal entries, loading one at a time."""
    ids = await store.rows(select(journal.c.id).where(journal.c.run_id == run_id))
    for (entry_id,) in sorted(ids, reverse=last_first):
        for row in await store.rows(select(journal).where(journal.c.id == entry_id)):
            revisions = unpack(row.revisions)
            yield JournalEntry(row.id, row.site, row.site_address, bool(row.is_written), revisions, row.noted_at)


def unpack(packed: bytes) -> list[Revision]:
    return msgspec.msgpack.decode(zlib.decompress(packed), type=list[Revision])
