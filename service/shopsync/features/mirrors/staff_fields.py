"""Leaves some fields of mirrored posts to the mirror's staff: they are written when a post is made, and never again.

A new post may lack a part of such a field, such as an image that is yet to arrive. The field is then *unfinished*, and
is written again as long as nobody has edited it.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

import msgspec

from shopsync.features.mirrors.collection import MirroredCollection
from shopsync.features.mirrors.links import CONTENT_REPORT
from shopsync.features.mirrors.record_changes import Record, images_of
from shopsync.features.mirrors.revisits import Revisit
from shopsync.settings.staff_fields import META, TAXONOMY
from shopsync.settings.values import short_digest
from shopsync.wordpress import php
from shopsync.wordpress.price_tag import TAG_KEYS
from shopsync.wordpress.records import Product
from shopsync.wordpress.sql import slots
from shopsync.writer.batch import Batch
from shopsync.writer.changes import OWN_PREFIX, PostChange
from shopsync.writer.media.shown import CONTENT_IMAGES, FIELD_IMAGES, images_in, withdrawn_among
from shopsync.writer.planner import Plan
from shopsync.writer.posts import SitePost
from shopsync.writer.target import Target

# The meta key that has a checksum of each unfinished field, as shopsync left it.
UNFINISHED = f"{OWN_PREFIX}unfinished"
_COLUMNS = {
    "name": "post_title",
    "description": "post_content",
    "short_description": "post_excerpt",
    "menu_order": "menu_order",
}
_META_KEYS = {
    "description": ("_variation_description",),
    "images": ("_thumbnail_id", "_product_image_gallery"),
    "prices": TAG_KEYS,
    "linked_products": ("_upsell_ids", "_crosssell_ids"),
}
_FLAGS = {"featured": ("featured",), "catalog_visibility": ("exclude-from-search", "exclude-from-catalog")}
_TEXTS = ("description", "short_description")
_NUMBER = re.compile(r"\d+")


class StaffFields:
    """The fields of one collection that a mirror leaves to its staff."""

    def __init__(self, collection: MirroredCollection) -> None:
        names = collection.mapping.staff_fields_on_mirror
        self._collection = collection
        self._variation_key = collection.keys.other("variation")
        # Taxonomies are spared by the writer itself, so that it creates no term in vain: see `PostChange.first_terms`.
        self._names = [name for name in names if not name.startswith(TAXONOMY)]
        self.has_prices = "prices" in names

    async def done_with_images(self, target: Target, records: Sequence[Record], adopted: Collection[int]) -> set[int]:
        """Returns the IDs of the records whose posts get no more images, so that none need be fetched for them.

        A post that returns from being a draft still needs the images that were withdrawn with it.
        """
        if "images" not in self._names:
            return set()
        index = await target.post_ids_by_source(self._collection.source_meta_key)
        post_ids = {record.id: index[str(record.id)] for record in records if str(record.id) in index}
        keys = (UNFINISHED, self._collection.source_meta_key, self._variation_key, *_META_KEYS["images"])
        rows = f"meta_key, meta_value FROM {{posts}} JOIN {{postmeta}} ON post_id = ID WHERE meta_key IN {slots(keys)}"
        of_variations = f"SELECT post_parent, {rows} AND post_type = 'product_variation' AND post_parent IN"
        values: defaultdict[tuple[int, str], set[str]] = defaultdict(set)
        shown: defaultdict[int, set[int]] = defaultdict(set)
        async with target.reading() as sql:
            for query in (f"SELECT ID, {rows} AND ID IN", of_variations):
                for post_id, key, value in await sql.rows_among(query, post_ids.values(), *keys):
                    values[post_id, key].add(value)
                    shown[post_id] |= images_in({key: value})
            withdrawn = await withdrawn_among(sql, set[int]().union(*shown.values()))
        done = set()
        for record in records:
            variations = {str(one.id) for one in record.variations} if isinstance(record, Product) else set()
            post_id = post_ids.get(record.id, 0)
            exists = values[post_id, self._collection.source_meta_key] or record.id in adopted
            is_unfinished = any("images" in php.stored_array(one) for one in values[post_id, UNFINISHED])
            has_variations = variations <= values[post_id, self._variation_key]
            if exists and has_variations and not is_unfinished and withdrawn.isdisjoint(shown[post_id]):
                done.add(record.id)
        return done

    def following(
        self, plan: Plan[PostChange], records: Iterable[Record], notes: Iterable[Revisit]
    ) -> Plan[PostChange]:
        """Returns a plan that runs the given one, and then takes back what it did to the staff's fields.

        `notes` are the records' revisits, which tell those that wait for something.
        """
        if not self._names:
            return plan
        by_id = {str(record.id): record for record in records}
        awaited = defaultdict(set)
        for note in notes:
            if not note.post_id:  # A watch with a checksum has its post already.
                awaited[note.record_id].add(note.awaited_id)

        async def sparing_plan(batch: Batch, changes: Sequence[PostChange]) -> list[SitePost | None]:
            posts = await plan(batch, changes)
            successors = set(batch.successors.values())
            for head, change in zip(posts, changes, strict=True):
                if head and change.source_key and (record := by_id.get(change.source_key.value)):
                    lacking = self._lacking(record, awaited[record.id], is_successor=head in successors)
                    for post in (head, *(one for one in head.variations if one.is_named)):
                        self._spare(batch, post, record, lacking)
                    self._keep_image_lists(head, record)
            return posts

        return sparing_plan

    def _lacking(self, record: Record, awaited: set[int | None], *, is_successor: bool) -> set[str]:
        """Returns the fields that may lack a part, since the record waits for these images, records or terms."""
        lacking = set()
        if awaited:
            lacking = {*_TEXTS, "linked_products", *(name for name in self._names if name.startswith(META))}
        # A post that succeeds a retired one gets its images only by its next write.
        if is_successor or (awaited and any(image.id in awaited for image in images_of(record))):
            lacking.add("images")
        return lacking

    def _spare(self, batch: Batch, post: SitePost, record: Record, lacking: set[str]) -> None:
        """Puts back the staff's fields of one post or variation, and notes those that are unfinished."""
        earlier, unfinished = php.stored_array(post.stored_meta.get(UNFINISHED)), {}
        for name in self._names:
            keys = self._keys_of(name, post, record)
            is_ours = post.is_new or (name == "prices" and _has_lost_its_parts(post))
            if name in earlier:
                is_ours |= earlier[name] == _checksum(name, keys, post.stored_columns, post.stored_meta, record)
            if not is_ours:
                _put_back(batch, post, name, keys)
            elif name in lacking or (name == "prices" and not (post.has_parts or post.meta.get("_regular_price"))):
                unfinished[name] = _checksum(name, keys, post.columns, post.meta, record)
        post.put(UNFINISHED, php.to_stored(unfinished) if unfinished else None)

    def _keys_of(self, name: str, post: SitePost, record: Record) -> Sequence[str]:
        """Returns a field's meta keys. Those of the custom field `sizes` include ACF's `_sizes` and `sizes_0_width`."""
        if not name.startswith(META):
            return _META_KEYS.get(name, ())
        if post.parent:
            return ()
        field, renames = name.removeprefix(META), self._collection.mapping.fields
        keys = {key for key in post.meta if key in (field, f"_{field}")}
        is_compound = any(renames.get(key, key) == field for key in record.field_types)
        if is_compound or post.stored_meta.get(f"_{field}"):
            others = [one for key in record.fields if len(one := renames.get(key, key)) > len(field)]
            subfields = (key for key in post.meta if _is_within(key, field))
            keys.update(key for key in subfields if not any(_is_within(key, other) for other in others))
        return sorted(keys)

    def _keep_image_lists(self, post: SitePost, record: Record) -> None:
        """Keeps on our lists the attachments that the staff's fields still name, so that they are not withdrawn."""
        family = (post, *post.variations)
        texts = [post.columns[_COLUMNS[name]] for name in _TEXTS if name in self._names]
        if "description" in self._names:
            texts += (one.meta.get("_variation_description") for one in family)
        custom = (name for name in self._names if name.startswith(META))
        rows = [
            value for name in custom for key in self._keys_of(name, post, record) for value in post.stored_values(key)
        ]
        for key, values in ((CONTENT_IMAGES, texts), (FIELD_IMAGES, rows)):
            if values and post.changes(key):
                named = {int(number) for value in values for number in _NUMBER.findall(value or "") if len(number) < 19}
                kept = images_in({key: post.stored_meta.get(key)}) & named
                post.put(key, ",".join(map(str, sorted(kept | images_in({key: post.meta.get(key)})))))


def keep_prices(post: SitePost) -> None:
    """Sets a post's prices back to those that the mirror has stored."""
    post.meta.update((key, post.stored_meta.get(key)) for key in TAG_KEYS)
    post.price_override = post.stored_price


def _is_within(key: str, field: str) -> bool:
    return f"{key}_".startswith((f"{field}_", f"_{field}_"))


def _has_lost_its_parts(product: SitePost) -> bool:
    """Whether a product has just stopped being variable or grouped, and so has never had a price of its own."""
    was = product.stored_product_type
    return not product.has_parts and ("variable" in was or was == "grouped")


def _checksum(
    name: str, keys: Sequence[str], columns: Mapping[str, object], meta: Mapping[str, str | None], record: Record
) -> str:
    """Returns a checksum of a field's value on the mirror.

    For texts, custom fields and linked products it covers the shop's value too. So they are only completed, and do not
    follow the shop's edits, however long a link lacks its target.
    """
    value = [columns.get(_COLUMNS.get(name, "")), {key: meta[key] for key in keys if meta.get(key)}]
    if name in ("images", "prices"):
        return short_digest(repr(value))
    if isinstance(record, Product):
        texts = [record.description, record.short_description, *(one.description for one in record.variations)]
        source = msgspec.json.encode((texts, record.fields, record.upsell_ids, record.cross_sell_ids))
    else:
        source = msgspec.json.encode((record.content, record.excerpt, record.fields))
    return short_digest(repr((value, source)))


def _put_back(batch: Batch, post: SitePost, name: str, keys: Sequence[str]) -> None:
    """Discards the changes that were made in memory to one field."""
    if column := _COLUMNS.get(name):
        post.columns[column] = post.stored_columns[column]
    for key in keys:
        post.meta[key] = post.stored_meta.get(key)
        post.new_rows.pop(key, None)
    for flag in map(batch.terms.flag, _FLAGS.get(name, ())):
        post.link(flag, flag in post.stored_terms.get(flag.taxonomy, ()))
    if name == "prices":
        keep_prices(post)
    elif name == "slug" and post.stored_columns["post_name"]:
        post.wanted_slug = ""
    elif name == "description":
        post.put(CONTENT_REPORT, post.stored_meta.get(CONTENT_REPORT))
