"""Checks that a site which is reached through REST takes images, without uploading one."""

from collections.abc import Iterator
from contextlib import aclosing
from functools import partial

from shopsync.core.errors import UnavailableError
from shopsync.framework.doctor.check import Check, ResultSheet
from shopsync.settings.sections import RestSite, WriteOptions
from shopsync.wordpress.rest.api import File, FileRefusedError, ShopApi
from shopsync.writer.rest.media.index import MEDIA
from shopsync.writer.rest.media.uploading import is_too_large, refusal

_SECONDS = 120
# These are tried from the top. The last is under nginx's default limit.
_PROBE_BYTES = (8 * 2**20, 2 * 2**20 - 2**10, 2**20 - 2**10, 2**10)
# WordPress says this of a file with no name, once it has the whole file and has checked the user's rights.
_HAS_NO_NAME = "rest_upload_invalid_disposition"
_FORMATS = {"image/jpeg": "JPEG", "image/png": "PNG", "image/gif": "GIF", "image/webp": "WebP", "image/avif": "AVIF"}


def checks(table: str, what: str, site: RestSite, options: WriteOptions) -> Iterator[Check]:
    """`table` is the site's key in the settings, and `what` its name in messages."""
    yield Check(table, partial(_check, table, what, site, options.max_image_bytes), _SECONDS)


async def _check(table: str, what: str, site: RestSite, max_bytes: int, sheet: ResultSheet) -> None:
    password = f"set {table}.username and application_password, of a shop manager or an administrator"
    async with aclosing(ShopApi(site, what)) as api:
        api.may_lack_woocommerce = True
        with sheet.step("uploads", f"{password}; and let any firewall pass /wp-json/{MEDIA}", is_vital=True):
            if not site.has_password:
                sheet.warn("no image can be added, since WooCommerce's keys don't open the media library", password)
                return
            await api.list(MEDIA, per_page=1, context="edit", _fields="id")
            await _check_sizes(sheet, api, what, max_bytes)
        with sheet.step("image formats"):
            if refused := await _refused_formats(api):
                fix = "allow them with WordPress's filter upload_mimes, or use JPEG and PNG; AVIF takes WordPress 6.5"
                sheet.warn(f"{what} refuses {' and '.join(refused)} images", fix)


async def _check_sizes(sheet: ResultSheet, api: ShopApi, what: str, max_bytes: int) -> None:
    """Finds how large a file gets through to WordPress, by sending files that it must refuse."""
    too_large = 0
    for size in (min(size, max_bytes) for size in _PROBE_BYTES):
        file = File("", "image/jpeg", bytes(size))
        try:
            await api.upload(MEDIA, file)
        except FileRefusedError as error:
            if error.error_code == _HAS_NO_NAME:
                break
            if not is_too_large(error):
                raise refusal(what, file, error) from None
            too_large = size
    else:
        raise UnavailableError(f"no upload gets through to WordPress on {what}")
    if too_large:
        fix = "have its host raise the limit on a request's size: client_max_body_size, LimitRequestBody, post_max_size"
        sheet.warn(f"{what} takes no upload of {too_large / 2**20:.2g} MiB, so larger images are left out", fix)
    else:
        sheet.ok(f"the user may add images, and an upload of {size / 2**20:.2g} MiB gets through")


async def _refused_formats(api: ShopApi) -> list[str]:
    """Returns the formats that the site is seen not to allow.

    Asked for files of such a format, WordPress lists all files. So this needs a file of another format in the library.
    """
    refused = []
    for mime_type, name in _FORMATS.items():
        listed = await api.list(MEDIA, mime_type=mime_type, per_page=20, _fields="id,mime_type")
        if any(one["mime_type"] != mime_type for one in listed.body):
            refused.append(name)
    return refused
