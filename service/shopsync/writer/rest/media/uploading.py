"""Uploads one picture to WordPress, at most once, and says plainly why a site refuses it."""

import asyncio
from contextlib import suppress

from shopsync.core.errors import UnavailableError, UnreadableError, one_line
from shopsync.network.outbound import TransientError
from shopsync.wordpress.rest.api import File, FileRefusedError, Json, RefusedError, ShopApi
from shopsync.writer.rest.media.index import MEDIA

# PHP goes on after a request has timed out. It gets this long to save the attachment, which it does before resizing.
SETTLING_SECONDS = 3.0
# Each of these requests makes more of the sizes that PHP ran out of time or memory for.
_TRIES_AT_SIZES = 3
_FIELDS = ("id", "slug", "missing_image_sizes")


async def upload_once(api: ShopApi, what: str, file: File, slug: str, title: str) -> int:
    """Returns the ID of the attachment with this slug, after uploading the file if the site has none.

    `what` is the site's name in messages.
    """
    if found := await _with_slug(api, slug):
        return await _with_all_sizes(api, found)
    try:
        made = (await api.upload(MEDIA, file, slug=slug, title=title, _fields="id,slug")).body
    except FileRefusedError as error:
        raise refusal(what, file, error) from None
    except TransientError as error:
        await asyncio.sleep(SETTLING_SECONDS)
        if found := await _with_slug(api, slug):
            return await _with_all_sizes(api, found)
        raise UnreadableError(f"its upload of {_size(file)} failed: {error}") from None
    if made["slug"] != slug and (found := await _with_slug(api, slug)):  # An earlier upload has arrived meanwhile.
        await api.write("DELETE", f"{MEDIA}/{made['id']}", force="true", _fields="deleted")
        return int(found["id"])
    return int(made["id"])


async def _with_slug(api: ShopApi, slug: str) -> Json | None:
    found: list[Json] = (await api.list(MEDIA, slug=slug, context="edit", _fields=_FIELDS)).body
    return min(found, key=lambda one: one["id"], default=None)


async def _with_all_sizes(api: ShopApi, attachment: Json) -> int:
    """Has the site finish an upload that broke off, and returns its ID. Without sizes it shows the whole picture."""
    for _ in range(_TRIES_AT_SIZES):
        if attachment.get("missing_image_sizes"):
            with suppress(TransientError, RefusedError):
                route, body = f"{MEDIA}/{attachment['id']}/post-process", {"action": "create-image-subsizes"}
                attachment = (await api.write("POST", route, body, _fields=_FIELDS)).body
    return int(attachment["id"])


def refusal(what: str, file: File, error: FileRefusedError) -> UnavailableError | UnreadableError:
    """Returns the error to raise for a refused upload. It is an UnreadableError if another file might be taken."""
    if error.status == 401 or error.error_code in ("rest_cannot_create", "rest_forbidden"):
        return UnavailableError(
            f"{what} takes no uploads from this user: check username and application_password, and that the user may"
            " upload files"
        )
    if is_too_large(error):
        return UnreadableError(
            f"{what} takes no upload of {_size(file)}: make the image smaller, or have its host raise the limit"
        )
    if not error.error_code:
        return UnreadableError(f"{what} answered {error.status} to its upload: let its firewall pass /{MEDIA}")
    return UnreadableError(f"{what} refuses this {file.mime_type} file: {one_line(error.explanation, 200)}")


def is_too_large(error: FileRefusedError) -> bool:
    """Whether the web server, PHP or a multisite network refused an upload for its size. PHP just drops the data."""
    return error.status == 413 or error.error_code in ("rest_upload_no_data", "rest_upload_file_too_big")


def _size(file: File) -> str:
    return f"{len(file.data) / 2**20:.2g} MiB" if len(file.data) < 10 * 2**20 else f"{len(file.data) // 2**20} MiB"
