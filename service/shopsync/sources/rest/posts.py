"""Reads posts other than products from the wp/v2 API, and builds the same records as reading the database would."""

from collections.abc import Sequence
from typing import Any

from shopsync.catalogue.readings import Reading
from shopsync.settings import Collection
from shopsync.sources.references import ContentLibrary
from shopsync.sources.rest.reader import DraftRecord, RestReader
from shopsync.sources.source import checksum, unreadable_reading
from shopsync.wordpress.ancestors import ancestor_ids
from shopsync.wordpress.directory import require_definition
from shopsync.wordpress.fields import CustomFields, pick_fields, select_fields
from shopsync.wordpress.records import Post
from shopsync.wordpress.rest.api import Json, RefusedError, ShopApi, gmt
from shopsync.wordpress.rest.by_id import by_ids
from shopsync.wordpress.rest.replies import PLUGIN_FIELD, language_values

_POSITION_AND_DATE = ("parent", "menu_order", "date", "date_gmt")
_LIGHT_FIELDS = ("id", "status", "password", *_POSITION_AND_DATE, "modified_gmt", "featured_media", PLUGIN_FIELD)
# The API filters by local time, which runs back by up to this much when the clocks change.
_CLOCK_CHANGE_SECONDS = 2 * 3600


class PostReader(RestReader):
    """Reads posts of any type but products through the shop's REST API. It is a `RestReader`."""

    password_field = "password"
    no_such_id = "rest_post_invalid_id"

    def __init__(self, api: ShopApi, collection: Collection, library: ContentLibrary) -> None:
        super().__init__(api, collection, library)
        self._keys_of_many_rows: set[str] | None = None
        # This is what `listing` returns, once the shop has been asked.
        self.known_listing: tuple[str, Json] | None = None

    async def listing(self) -> tuple[str, Json]:
        if not self.known_listing:
            route, _ = await self.lookups.route_of("types", self.collection.post_type)
            # "any" leaves out the trash, and statuses such as a membership plugin's.
            self.known_listing = route, {"status": ["any", *await self.lookups.describe("wp/v2/statuses")]}
        return self.known_listing

    async def hidden_among(self, ids: Sequence[int]) -> dict[int, Reading]:
        """Returns the readings of those posts, among up to a page of IDs, that the shop lists as not public."""
        answer = await self._list(0, ["id", "status", self.password_field], {"include": list(ids)})
        return await self._readings([reply for reply in answer.body if self._why_hidden(reply)], answer.served_at)

    async def fields(self, *, light: bool) -> Sequence[str]:
        custom = [f"{holder}.{name}" for holder in ("acf", "meta") for name in select_fields(self.collection.fields)]
        texts = () if light else ("slug", "title.raw", "content.raw", "excerpt.raw")
        return (*_LIGHT_FIELDS, *texts, *custom, *await self.term_fields())

    def modified_after(self, moment: float) -> Json:
        return {"modified_after": f"{gmt(moment - _CLOCK_CHANGE_SECONDS)}Z"}

    def is_modified_since(self, reply: Json, moment: float) -> bool:
        return bool((reply.get("modified_gmt") or "9") >= gmt(moment))

    async def light_checksums(self, replies: list[Json]) -> list[int]:
        names = (*_LIGHT_FIELDS, "acf", "meta", *await self.term_fields())
        return [checksum([reply.get(name) for name in names]) for reply in replies]

    async def public_readings(self, replies: list[Json], served_at: float) -> list[Reading]:
        terms = await self.terms_of({reply["id"]: reply for reply in replies})
        parents = await self._parents(replies)
        await self._learn_keys_of_many_rows(replies)
        featured = filter(None, (reply.get("featured_media") for reply in replies))
        images = await self.lookups.images([*featured, *self.field_images(replies)])
        drafts, readings = [], []
        for reply, light_checksum in zip(replies, await self.light_checksums(replies), strict=True):
            try:
                require_definition(self.collection)
                fields, field_types = self.typed_fields(reply, images.get)
                post = Post(
                    id=reply["id"],
                    title=_raw(reply, "title"),
                    slug=reply["slug"],
                    content=_raw(reply, "content"),
                    excerpt=_raw(reply, "excerpt"),
                    terms=terms[reply["id"]],
                    image=images.get(reply.get("featured_media", 0)),
                    date_created=_time(reply, "date"),
                    date_created_gmt=_time(reply, "date_gmt"),
                    menu_order=reply.get("menu_order", 0),
                    parent_id=reply.get("parent", 0),
                    ancestor_ids=ancestor_ids(reply["id"], reply.get("parent", 0), parents.get),
                    fields=fields.values,
                    repeated_fields=fields.repeated,
                    field_types=field_types,
                    **language_values(reply),
                )
                drafts.append(DraftRecord(post, light_checksum))
            except Exception as error:
                readings.append(unreadable_reading(reply["id"], error))
        return readings + await self.finish(drafts)

    async def _parents(self, replies: list[Json]) -> dict[int, int]:
        """Returns the parent's ID for each of these posts and each of their ancestors, whatever their status."""
        route, every_status = await self.listing()
        parents = {reply["id"]: reply.get("parent", 0) for reply in replies}
        while unknown := set(parents.values()) - parents.keys() - {0}:
            found = await by_ids(self.api, route, unknown, ("id", "parent"), **every_status)
            parents |= {post_id: found.get(post_id, {}).get("parent", 0) for post_id in unknown}
        return parents

    async def _learn_keys_of_many_rows(self, replies: list[Json]) -> None:
        """Finds out which meta keys are registered with several rows per post. It asks once, if a meta value is a list.

        The API gives a list both for such a key, and for a single row that holds an array. Only the route's schema
        tells them apart: it has a `default` for a single-row key, and none for a key with several rows.
        """
        has_lists = any(isinstance(value, list) for reply in replies for value in (reply.get("meta") or {}).values())
        if has_lists and self._keys_of_many_rows is None:
            schemas = await self._meta_schemas()
            self._keys_of_many_rows = {key for key, schema in schemas.items() if "default" not in schema}

    async def _meta_schemas(self) -> Json:
        """Fetches the schema of each meta key, from the index of the route's namespace."""
        route, _ = await self.listing()
        path = ("routes", f"/{route}", "schema", "properties", "meta", "properties")
        try:
            found: Json = (
                await self.api.get(route.rpartition("/")[0], context="help", _fields=f"namespace,{'.'.join(path)}")
            ).body
        except RefusedError:  # some security plugins close the API's indexes
            return {}
        for name in path:
            found = found.get(name) or {}
        return found

    async def unexposed_fields(self) -> list[str]:
        """Returns the custom fields that the settings list, but that no post on the API's first page has."""
        names = select_fields(self.collection.fields)
        replies = (await self._list(0, await self.fields(light=True), {})).body if names else []
        return [name for name in names if replies and not any(name in _exposed(reply) for reply in replies)]

    def custom_fields(self, reply: Json) -> CustomFields:
        exposed, fields = _exposed(reply), CustomFields({}, {}, [])
        for name, wanted in select_fields(self.collection.fields).items():
            rows = [exposed[name]] if name in exposed else []
            if rows and name in (self._keys_of_many_rows or ()) and name not in (reply.get("acf") or {}):
                rows = exposed[name]
            values = [pick_fields(_as_stored(row), wanted) for row in rows]
            if len(values) > 1:
                fields.values[name] = values
                fields.repeated.append(name)
            else:
                fields.values[name] = values[0] if values else None
        return fields


def _time(reply: Json, name: str) -> str | None:
    """Returns a date from a reply, or None for WordPress's zero date, which comes as null or as a day in year -1."""
    time = reply.get(name)
    return time if time and not time.startswith(("-", "0000")) else None


def _raw(reply: Json, name: str) -> str:
    """Returns a post's raw title, content or excerpt. It is empty if the post type does not support that field."""
    return str(reply[name]["raw"]) if reply.get(name) else ""


def _exposed(reply: Json) -> Json:
    """Returns the custom fields in a reply, from both its `meta` and its `acf`."""
    # PHP writes an empty map as a list.
    return {**(reply.get("meta") or {}), **(reply.get("acf") or {})}


def _as_stored(value: Any) -> Any:
    """Converts a field's typed value from the API into the text that the database has: true is "1", and 5 is "5"."""
    match value:
        case list():
            return [_as_stored(member) for member in value]
        case dict():
            return {name: _as_stored(member) for name, member in value.items()}
        case bool():
            return str(int(value))
    return "" if value is None else str(value)
