"""What the folders hold."""

import hashlib
import os
import re
import time
from pathlib import Path
from typing import NamedTuple

from shopsync.errors import UnavailableError, UnreadableError

MAX_IMAGES = 100
_IMAGE = re.compile(r"[^.].*\.(jpe?g|png|gif|webp|avif)", re.IGNORECASE)
_NUMBER = re.compile(r"(\d+)")


class Gallery(NamedTuple):
    folder: Path
    # Each file's size and time, by name, in the order that they are shown.
    stamps: dict[str, str]
    is_settled: bool


def scan(root: Path, settle_seconds: float) -> dict[str, Gallery]:
    """By SKU, in lower case."""
    try:
        with os.scandir(root) as entries:
            folders = sorted(Path(entry.path) for entry in entries if _is_folder(entry))
        return {folder.name.strip().casefold(): _gallery(folder, settle_seconds) for folder in folders}
    except OSError as error:
        raise UnavailableError(f"{error.filename}: {error.strerror}") from None


def _gallery(folder: Path, settle_seconds: float) -> Gallery:
    with os.scandir(folder) as entries:
        files = {entry.name: entry.stat() for entry in entries if _is_image(entry)}
    is_settled = all(facts.st_ctime <= time.time() - settle_seconds for facts in files.values())
    names = sorted(files, key=_natural)[:MAX_IMAGES]
    return Gallery(folder, {name: f"{files[name].st_size} {files[name].st_mtime_ns}" for name in names}, is_settled)


def _is_folder(entry: os.DirEntry[str]) -> bool:
    # A link could bring any picture on this machine onto the web.
    return entry.name[0] != "." and entry.is_dir(follow_symlinks=False)


def _is_image(entry: os.DirEntry[str]) -> bool:
    return bool(_IMAGE.fullmatch(entry.name)) and entry.name.isprintable() and entry.is_file(follow_symlinks=False)


def _natural(name: str) -> list[str | int]:
    """So that 2.jpg comes before 10.jpg."""
    parts = _NUMBER.split(name.rpartition(".")[0].casefold())
    return [int(part) if place % 2 else part for place, part in enumerate(parts)]


def content_of(file: Path, max_bytes: int) -> bytes:
    try:
        if file.stat().st_size > max_bytes:
            raise UnreadableError("it is larger than max_image_bytes")
        return file.read_bytes()
    except OSError as error:
        raise UnreadableError(str(error.strerror)) from None


def digest_of(file: Path, max_bytes: int) -> str:
    return hashlib.sha256(content_of(file, max_bytes)).hexdigest()[:32]
