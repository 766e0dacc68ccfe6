"""Takes the terms of a taxonomy off the mirrored posts once it is no longer written, since it may be private."""

from more_itertools import chunked
from msgspec import Struct

from shopsync.features.mirrors.copier import Copier
from shopsync.features.mirrors.loading import newest_taxonomies
from shopsync.features.mirrors.parts import MirrorParts
from shopsync.runs.gate.suspects import WAITING
from shopsync.runs.lease import Lease
from shopsync.settings.sites import PRODUCT_TAXONOMIES
from shopsync.settings.staff_fields import TAXONOMY
from shopsync.store.saved_state import SavedState
from shopsync.writer.changes import Fate, PostChange
from shopsync.writer.planner import BATCH_SIZE


class _Written(Struct, frozen=True):
    """The mirror's taxonomies in which a collection's posts have been given the shop's terms."""

    taxonomies: frozenset[str] = frozenset()


async def clear_dropped_taxonomies(parts: MirrorParts, copier: Copier, lease: Lease) -> None:
    """Empties, on one collection's posts, each taxonomy that the last push wrote and this one does not."""
    collection, mapping = copier.collection, copier.collection.mapping
    # The records tell the taxonomies, since a directory's or a hub's are not in the settings.
    if (in_records := await newest_taxonomies(parts.store, collection.name)) is None:
        return
    built_in = PRODUCT_TAXONOMIES if collection.holds_products else ()
    named = {mapping.taxonomies.get(name, name) for name in (*in_records, *built_in)} - {""}
    saved = SavedState(parts.store, f"mirror_written_taxonomies:{parts.name}:{collection.name}", _Written())
    earlier = await saved.load()
    if dropped := earlier.taxonomies - named:
        if await copier.gates.changes.has(*WAITING):  # The new mapping may yet be rejected.
            return
        is_done = True
        for post_ids in chunked((await copier.posts_by_source_id()).values(), BATCH_SIZE):
            changes = [PostChange(id=post_id, terms={name: [] for name in dropped}) for post_id in post_ids]
            is_done &= all(one.fate is not Fate.BUSY for one in await parts.writer.write(changes, lease))
        if not is_done:
            return
    written = _Written(frozenset(name for name in named if TAXONOMY + name not in mapping.staff_fields_on_mirror))
    if written != earlier and not lease.is_dry:
        await saved.move(earlier, written)
