"""The meta rows in which imports note what they wrote to a product, and the flag for products that a PIM edits.

A PIM is a product information manager.
"""

from typing import TypeVar

import msgspec

from shopsync.settings.imports import Conventions
from shopsync.writer.changes import OWN_PREFIX
from shopsync.writer.posts import SitePost

Kept = TypeVar("Kept")

# This flags a product whose price comes from a supplier's offer, so that repricing leaves it alone.
PRICED_BY_OFFER = f"{OWN_PREFIX}priced_by_offer"
_NOT_ENRICHED = ("", "0", "no", "false")


def from_meta(stored: str | None, kind: type[Kept]) -> Kept:
    """Decodes a JSON meta value into the type `kind`. Returns `kind()` if the value is missing or damaged."""
    try:
        return msgspec.json.decode(stored, type=kind) if stored else kind()
    except msgspec.DecodeError:
        return kind()


def as_meta(kept: object) -> str:
    return msgspec.json.encode(kept).decode()


def ledger_key(import_name: str) -> str:
    """Returns the meta key of an import's notes on a product. Only products that the import wrote have the key."""
    return f"{OWN_PREFIX}import_{import_name}"


def is_enriched(post: SitePost, conventions: Conventions) -> bool:
    """Whether the PIM has flagged the product, so that imports must not change its name and images."""
    return bool(conventions.pim_flag) and says_enriched(post.head.meta.get(conventions.pim_flag or ""))


def says_enriched(flag: str | None) -> bool:
    """Whether a value of the PIM's flag means yes."""
    return (flag or "").casefold() not in _NOT_ENRICHED
