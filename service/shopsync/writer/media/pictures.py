"""Checks that bytes are an image, and makes the files and metadata of an attachment from them."""

import hashlib
import re
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from io import BytesIO
from typing import Any, NamedTuple

from PIL import Image, ImageOps

from shopsync.core.errors import UnreadableError
from shopsync.wordpress.slugs import slugify
from shopsync.writer.media.decoding import decoded, orientation_of
from shopsync.writer.media.sizes import ResizeRule

MAX_PIXELS = 64_000_000
_EXTENSIONS = {"JPEG": "jpg", "PNG": "png", "GIF": "gif", "WEBP": "webp", "AVIF": "avif"}
_SMALL_PIXELS = 2_000_000
# Larger images are resized one at a time in the whole process. They share a thread, so that each can use the memory
# that the last one freed.
_ONE_AT_A_TIME = ThreadPoolExecutor(1, "large-pictures")
_QUALITY = 82
_SIDEWAYS = (5, 6, 7, 8)


class Picture(NamedTuple):
    """An image that is ready to store: its files in every size, and WordPress's metadata about them."""

    # The full-size file's path. It is relative to the uploads folder, as are the keys of `files`.
    path: str
    mime_type: str
    files: dict[str, bytes]
    metadata: dict[str, Any]


def make_picture(data: bytes, name: str, sizes: Mapping[str, ResizeRule]) -> Picture:
    """Makes an image's files in each size. Raises UnreadableError if the data is not a whole image, or too large."""
    try:
        with Image.open(BytesIO(data), formats=list(_EXTENSIONS)) as image:
            if image.width * image.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            if image.width * image.height <= _SMALL_PIXELS:
                return _picture(image, data, name, sizes)
            return _ONE_AT_A_TIME.submit(_picture, image, data, name, sizes).result()
    except Image.DecompressionBombError:
        raise UnreadableError(f"it has more than {MAX_PIXELS // 10**6} megapixels") from None
    except (OSError, ValueError, SyntaxError):
        raise UnreadableError("it is not a whole JPEG, PNG, GIF, WebP or AVIF image") from None


def _picture(image: Image.Image, data: bytes, name: str, sizes: Mapping[str, ResizeRule]) -> Picture:
    kind = "JPEG" if image.format == "MPO" else str(image.format)
    mime_type, extension = Image.MIME[kind], _EXTENSIONS[kind]
    # The content names the file, so that no other file is overwritten; and its true format gives the extension.
    digest = hashlib.sha256(data).hexdigest()
    folder = f"shopsync/{digest[:2]}"
    stem = f"{re.sub('%..', '', slugify(name))[:60].strip('-') or 'image'}-{digest[2:14]}"
    is_sideways = orientation_of(image) in _SIDEWAYS
    width, height = image.size[::-1] if is_sideways else image.size
    wanted = {label: new for label, size in sizes.items() if (new := size.of(width, height))}
    largest = max((max(across / width, down / height) for across, down in wanted.values()), default=0)
    profile = image.info.get("icc_profile") if image.mode != "CMYK" else None
    upright = decoded(image, largest)

    path = f"{folder}/{stem}.{extension}"
    files, described = {path: data}, {}
    for label, (across, down) in wanted.items():
        file = f"{stem}-{across}x{down}.{extension}"
        if f"{folder}/{file}" not in files:
            resized = BytesIO()
            ImageOps.fit(upright, (across, down)).save(resized, kind, quality=_QUALITY, icc_profile=profile)
            files[f"{folder}/{file}"] = resized.getvalue()
        filesize = len(files[f"{folder}/{file}"])
        described[label] = {"file": file, "width": across, "height": down, "mime-type": mime_type, "filesize": filesize}
    metadata = {"width": width, "height": height, "file": path, "filesize": len(data), "sizes": described}
    return Picture(path, mime_type, files, metadata | {"image_meta": {}})
