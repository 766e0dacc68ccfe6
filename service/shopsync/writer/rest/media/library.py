"""Keeps a site's images through WordPress's media API, which takes an application password."""

import asyncio
import math
import time
from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from contextlib import suppress
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from more_itertools import chunked
from pyroaring import BitMap64

from shopsync.core.errors import UnavailableError
from shopsync.core.tasks import all_of
from shopsync.network.outbound import InternalServerError
from shopsync.runs.lease import Lease
from shopsync.wordpress.rest.api import File, Json, NoRouteError, RefusedError
from shopsync.wordpress.rest.by_id import by_ids
from shopsync.writer.changes import Fate, PostChange, SourceKey, WriteResult
from shopsync.writer.journal import TITLE_LENGTH, Revision
from shopsync.writer.media import mentions
from shopsync.writer.media.library import (
    ALT_KEY,
    ATTACHMENT,
    BeforeRemoval,
    Caption,
    ImageFiles,
    UnknownUsesError,
    WithdrawalError,
    dimensions_of,
)
from shopsync.writer.media.sizes import ResizeRule
from shopsync.writer.rest.media import captions, uses
from shopsync.writer.rest.media.index import MEDIA, MediaIndex
from shopsync.writer.rest.media.slugs import SlugKey, fitted_value, kind_of
from shopsync.writer.rest.media.uploading import upload_once
from shopsync.writer.rest.shadow import Shadow
from shopsync.writer.writer import Writer

if TYPE_CHECKING:
    from shopsync.writer.media.pictures import Picture

NEEDS_PASSWORD = "set username and application_password, since WooCommerce's keys don't open WordPress's media library"
_UNUSED_ROUTE = "wc-shopsync/v1/unused-images"
# The other connections stay free for products, since PHP takes seconds to resize a picture.
_UPLOADS_AT_ONCE = 2
_PAUSE_SECONDS = 30
_REQUESTS_AT_ONCE = 20


class RestLibrary:
    """The images of a site that is reached through REST. It is a `MediaLibrary`, which describes the methods.

    The API can't remove an attachment's files alone, so a withdrawn attachment is deleted. When its picture is needed
    again, it is uploaded as a new one.
    """

    def __init__(self, writer: Writer, shadow: Shadow, refresh_shadow: Callable[[], Awaitable[object]]) -> None:
        self._writer = writer
        self._shadow, self._api = shadow, shadow.api
        self._refresh_shadow = refresh_shadow
        self._index = MediaIndex(shadow)
        self._uploading = asyncio.Semaphore(min(_UPLOADS_AT_ONCE, shadow.api.connections - 1))
        # This is why the site refused the last listing of its library, if it did.
        self._refusal, self._refused_at = "", 0.0
        self.obstacle = "" if shadow.api.has_password else NEEDS_PASSWORD

    @property
    def sees_all_uses(self) -> bool:
        return self._shadow.has_plugin

    async def aclose(self) -> None:
        """Does nothing, since the API's client is the shadow's."""

    def source_key(self, meta_key: str, value: str) -> SourceKey:
        return SourceKey(meta_key, fitted_value(value))

    async def _refresh_index(self) -> None:
        """Refreshes the index. If the site has closed its library, products go on with the images last seen."""
        await self._index.open()
        if self._refusal and time.monotonic() < self._refused_at + _PAUSE_SECONDS:
            return
        try:
            await self._index.refresh()
            self._refusal = ""
        except UnavailableError as error:
            self._refusal = f"its media library can't be listed: {error}"
            # A firewall's page costs seconds of retries, which each batch of products would otherwise wait for.
            self._refused_at = -math.inf if isinstance(error, RefusedError) else time.monotonic()

    async def by_source(self, meta_key: str, *, afresh: bool = False) -> Mapping[str, int]:
        await self._refresh_index()
        return await self._index.by_value(kind_of(meta_key))

    async def public_ones(self, meta_key: str, values: Collection[str]) -> dict[str, int]:
        if not values:
            return {}
        await self._refresh_index()
        return await self._index.by_value(kind_of(meta_key), set(values))

    async def addresses(self) -> list[tuple[str, int]]:
        await self._refresh_index()
        return [(url, attachment_id) for attachment_id, url in (await self._index.urls()).items()]

    async def files_of(self, ids: Collection[int]) -> dict[int, ImageFiles]:
        found = {id_: ImageFiles(url, {}) for id_, url in (await self._index.urls(ids)).items()} if ids else {}
        if not self._refusal:  # Otherwise the whole picture stands in for its sizes.
            for id_, reply in (await by_ids(self._api, MEDIA, found, ("id", "source_url", "media_details"))).items():
                sizes = ((reply["media_details"] or {}).get("sizes") or {}).values()
                urls = {dimensions_of(one): one["source_url"] for one in sizes if "source_url" in one}
                found[id_] = ImageFiles(reply["source_url"], urls)
        return found

    async def sizes(self) -> Mapping[str, ResizeRule]:
        if self._refusal:  # More pictures are about to be stored.
            await self._refresh_index()
        return {}

    async def store(self, picture: "Picture", title: str, source_key: SourceKey) -> PostChange:
        if self._refusal:  # The site may have the picture already.
            raise UnavailableError(f"{self._shadow.what}: {self._refusal}")
        file = File(PurePosixPath(picture.path).name, picture.mime_type, picture.files[picture.path])
        async with self._uploading:
            made = await upload_once(self._api, self._shadow.what, file, SlugKey.of(source_key).slug, title)
        return PostChange(id=made, source_key=source_key, values={"name": title})

    async def attach(self, stored: Sequence[PostChange], lease: Lease) -> list[WriteResult]:
        made = [Revision(one.id or 0, ATTACHMENT, one.values["name"][:TITLE_LENGTH], {}, True, []) for one in stored]
        await self._writer.note(made, lease)
        return [WriteResult(Fate.CREATED, revision.id) for revision in made]

    async def write_captions(self, wanted: Sequence[Caption], lease: Lease) -> list[WriteResult]:
        ids: dict[SourceKey, int] = {}
        for meta_key in {one.source_key.key for one in wanted}:
            found = await self.public_ones(meta_key, [one.source_key.value for one in wanted])
            ids |= {SourceKey(meta_key, value): id_ for value, id_ in found.items()}
        try:
            replies = await self._read_ours(() if self._refusal else ids.values(), captions.FIELDS)
        except RefusedError as error:
            return [WriteResult(Fate.REFUSED, reason=str(error)) for _ in wanted]
        revisions = []
        for source_key, title, alt in wanted:
            if reply := replies.get(ids.get(source_key, 0)):
                texts = {ALT_KEY: alt} | ({captions.TITLE: title} if title else {})
                revisions.append(_revision(reply, texts))
        results = await self._edit(revisions, lease)
        return [results.get(ids.get(one.source_key, 0), WriteResult(Fate.ABSENT)) for one in wanted]

    async def write_alt_texts(self, texts: Mapping[int, str], lease: Lease) -> list[WriteResult]:
        obstacle = self.obstacle or self._refusal
        try:
            replies = {} if obstacle else await by_ids(self._api, MEDIA, texts, captions.FIELDS)
        except RefusedError as error:
            obstacle = str(error)
        if obstacle:
            return [WriteResult(Fate.REFUSED, image_id, obstacle) for image_id in texts]
        revisions = [_revision(reply, {ALT_KEY: texts[image_id]}) for image_id, reply in replies.items()]
        return list((await self._edit(revisions, lease)).values())

    async def undo(self, revisions: list[Revision], lease: Lease) -> list[Revision]:
        ours, name = [one for one in revisions if one.type == ATTACHMENT], self._writer.name
        replies = await by_ids(self._api, MEDIA, (one.id for one in ours), captions.FIELDS)
        reversals = []
        for revision in ours:
            reply = replies.get(revision.id)
            if not reply or reply["slug"] != revision.token:
                lease.progress.skip(name, revision.id, "it is deleted or no longer mirrored")
                continue
            texts, stored = {}, captions.texts_in(reply)
            for edit in revision.edits:
                if any(captions.is_same_text(edit.name, stored[edit.name], one) for one in (edit.after, edit.before)):
                    texts[edit.name] = edit.before
                else:
                    lease.progress.skip(name, revision.id, f"{edit.name} changed since")
            reversals.append(_revision(reply, texts))
        for attachment_id, result in (await self._edit(reversals, lease)).items():
            lease.progress.of(name).changed += result.fate is Fate.CHANGED
            if result.reason:
                lease.progress.skip(name, attachment_id, result.reason)
        return [one for one in revisions if one.type != ATTACHMENT]

    async def _edit(self, revisions: list[Revision], lease: Lease) -> dict[int, WriteResult]:
        """Notes edits of titles and alt texts in the journal, and then sends them. Returns the results by ID."""

        async def send(revision: Revision) -> WriteResult:
            try:
                if not lease.is_dry:
                    body = captions.request_for(revision.edits)
                    await self._api.write("PUT", f"{MEDIA}/{revision.id}", body, _fields="id")
            except (RefusedError, InternalServerError) as error:
                return WriteResult(Fate.REFUSED, revision.id, str(error))
            return WriteResult(Fate.CHANGED, revision.id, overwrites=True)

        results = {one.id: WriteResult(Fate.UNCHANGED, one.id) for one in revisions}
        for some in chunked((one for one in revisions if one.edits), _REQUESTS_AT_ONCE):
            await self._writer.note(some, lease)
            results |= {result.post_id: result for result in await all_of(*map(send, some))}
        return results

    async def _read_ours(self, ids: Collection[int], fields: Sequence[str]) -> dict[int, Json]:
        """Reads those of the attachments that still have the source keys that the index has for them."""
        if not ids:
            return {}
        keys, replies = await self._index.keys_of(ids), await by_ids(self._api, MEDIA, ids, fields)
        now = {id_: SlugKey.read(one["slug"]) for id_, one in replies.items()}
        ours = {id_: replies[id_] for id_, key in keys.items() if key.kind and key == now.get(id_)}
        if gone := keys.keys() - ours.keys():
            await self._index.forget(gone, were_counted=False)
        return ours

    async def unshown_among(self, ids: BitMap64) -> BitMap64:
        if not ids:
            return ids
        unshown = uses.Unshown(await self._index.urls(list(ids)))
        await self._refresh_shadow()
        await uses.drop_shown_in_shadow(self._shadow, unshown)
        if unshown.ids and not (self.obstacle or self._refusal):
            with suppress(RefusedError):  # A site that does not tell its post types shows us no use of its own.
                await uses.drop_shown_elsewhere(self._shadow, unshown)
                if self._shadow.has_plugin:
                    await uses.drop_shown_by_settings(self._api, unshown)
        return unshown.ids

    async def withdraw(self, ids: Sequence[int], lease: Lease) -> int:
        if self.obstacle or self._refusal:
            raise WithdrawalError(self.obstacle or self._refusal)
        try:
            ours = list(await self._read_ours(ids, ("id", "slug")))
            for some in chunked(ours, _REQUESTS_AT_ONCE):
                await lease.renew()
                await all_of(*(self._api.delete_post(MEDIA, one) for one in some))
                await self._index.forget(some, were_counted=True)
        except RefusedError as error:
            raise WithdrawalError(str(error)) from None
        return len(ours)

    async def finish_withdrawals(self, meta_key: str, lease: Lease, before_removal: BeforeRemoval) -> None:
        """WordPress deletes an attachment's files with it. But while its library is closed, any may be left."""
        if self._refusal and not self.obstacle:
            raise WithdrawalError(self._refusal)

    async def unmentioned_among(self, ids: Collection[int]) -> set[int]:
        await self._refresh_shadow()
        async with self._shadow.reading() as sql:
            unpicked = set(ids) - await mentions.picked(sql)
        unused: set[int] = set()
        try:
            for some in chunked(sorted(unpicked), mentions.SEARCHED_AT_ONCE):
                unused.update(await self._api.unpaged(_UNUSED_ROUTE, ids=some, numeric_keys=mentions.NUMERIC_KEYS))
        except NoRouteError:
            raise UnknownUsesError(
                f"{len(unpicked)} images that no product shows stay in the media library: through REST, only our plugin"
                " can tell that nothing else uses them"
            ) from None
        return unused & unpicked

    async def delete(self, ids: Collection[int], lease: Lease) -> None:
        await self.withdraw(sorted(await self.unmentioned_among(ids)), lease)


def _revision(reply: Json, texts: Mapping[str, str | None]) -> Revision:
    """Returns the revision that gives an attachment these texts. Undo knows the post by its slug, the token."""
    title = (texts.get(captions.TITLE) or reply["title"]["raw"])[:TITLE_LENGTH]
    return Revision(reply["id"], ATTACHMENT, title, {}, False, captions.edits_of(reply, texts), token=reply["slug"])
