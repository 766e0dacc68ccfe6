"""The meta rows in which features note what they have done to a product, and which fields others own."""

from typing import TypeVar

import msgspec

from shopsync.settings.imports import Conventions
from shopsync.writer.changes import OWN_PREFIX
from shopsync.writer.posts import SitePost

Kept = TypeVar("Kept")

_NOT_ENRICHED = ("", "0", "no", "false")


def from_meta(stored: str | None, kind: type[Kept]) -> Kept:
    """Decodes a meta value that is JSON as a `kind`. A value that is missing or damaged gives an empty one."""
    try:
        return msgspec.json.decode(stored, type=kind) if stored else kind()
    except msgspec.DecodeError:
        return kind()


def as_meta(kept: object) -> str:
    return msgspec.json.encode(kept).decode()


def ledger_key(import_name: str) -> str:
    """The meta key of what an import remembers of a product. A product that has it was written by that import."""
    return f"{OWN_PREFIX}import_{import_name}"


def is_enriched(post: SitePost, conventions: Conventions) -> bool:
    """Whether a product information manager (PIM) has flagged the product, so imports leave its name and images."""
    return bool(conventions.pim_flag) and says_enriched(post.head.meta.get(conventions.pim_flag or ""))


def says_enriched(flag: str | None) -> bool:
    """Whether a value of the PIM's flag means yes."""
    return (flag or "").casefold() not in _NOT_ENRICHED
