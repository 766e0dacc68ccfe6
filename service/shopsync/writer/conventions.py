"""The meta rows by which a feature sees that a product's field belongs to someone else."""

from shopsync.settings.imports import Conventions
from shopsync.writer.changes import OWN_PREFIX
from shopsync.writer.posts import SitePost

_NOT_ENRICHED = ("", "0", "no", "false")


def ledger_key(import_name: str) -> str:
    """The meta key of what an import remembers of a product. A product that has it was written by that import."""
    return f"{OWN_PREFIX}import_{import_name}"


def is_enriched(post: SitePost, conventions: Conventions) -> bool:
    """Whether a product information manager (PIM) has flagged the product, so imports leave its name and images."""
    return bool(conventions.pim_flag) and says_enriched(post.head.meta.get(conventions.pim_flag or ""))


def says_enriched(flag: str | None) -> bool:
    """Whether a value of the PIM's flag means yes."""
    return (flag or "").casefold() not in _NOT_ENRICHED
