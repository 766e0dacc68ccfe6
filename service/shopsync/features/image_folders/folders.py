"""Lists and reads the image files in each SKU's folder."""

import hashlib
import os
import re
import time
from pathlib import Path
from typing import NamedTuple

from shopsync.core.display import readable_name
from shopsync.core.errors import UnavailableError, UnreadableError

MAX_IMAGES = 100
_IMAGE = re.compile(r"[^.].*\.(jpe?g|png|gif|webp|avif)", re.IGNORECASE)
_NUMBER = re.compile(r"(\d+)")


class Gallery(NamedTuple):
    """The images in one SKU's folder. It `is_settled` once none has changed for `settle_seconds`."""

    folder: Path
    # These have each file's path and its stamp (size and time), by readable name, in the order that they are shown.
    files: dict[str, Path]
    stamps: dict[str, str]
    is_settled: bool


def scan(root: Path, settle_seconds: float) -> dict[str, Gallery]:
    """Returns the gallery of each folder under `root`, by SKU in lower case."""
    try:
        with os.scandir(root) as entries:
            folders = sorted(Path(entry.path) for entry in entries if _is_folder(entry))
        return {folder.name.strip().casefold(): _gallery(folder, settle_seconds) for folder in folders}
    except OSError as error:
        raise UnavailableError(f"{readable_name(os.fsencode(error.filename or root))}: {error.strerror}") from None


def _gallery(folder: Path, settle_seconds: float) -> Gallery:
    with os.scandir(folder) as entries:
        images = sorted(filter(_is_image, entries), key=lambda entry: _natural_sort_key(entry.name))
    is_settled = all(image.stat().st_ctime <= time.time() - settle_seconds for image in images)
    shown = {readable_name(os.fsencode(image.name)): image for image in images[:MAX_IMAGES]}
    files = {name: Path(image.path) for name, image in shown.items()}
    stamps = {name: f"{image.stat().st_size} {image.stat().st_mtime_ns}" for name, image in shown.items()}
    return Gallery(folder, files, stamps, is_settled)


def _is_folder(entry: os.DirEntry[str]) -> bool:
    # A link could bring any picture on this machine onto the web.
    return entry.name[0] != "." and entry.is_dir(follow_symlinks=False)


def _is_image(entry: os.DirEntry[str]) -> bool:
    return bool(_IMAGE.fullmatch(entry.name)) and entry.is_file(follow_symlinks=False)


def _natural_sort_key(name: str) -> list[str | int]:
    """Returns a sort key that puts 2.jpg before 10.jpg."""
    parts = _NUMBER.split(name.rpartition(".")[0].casefold())
    return [int(part) if position % 2 else part for position, part in enumerate(parts)]


def content_of(file: Path, max_bytes: int) -> bytes:
    try:
        if file.stat().st_size > max_bytes:
            raise UnreadableError("it is larger than max_image_bytes")
        return file.read_bytes()
    except OSError as error:
        raise UnreadableError(str(error.strerror)) from None


def digest_of(file: Path, max_bytes: int) -> str:
    return hashlib.sha256(content_of(file, max_bytes)).hexdigest()[:32]
