"""A term in memory, and the ways in which its name is stored and compared."""

import html
import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from shopsync.wordpress.attributes import GLOBAL_PREFIX
from shopsync.wordpress.rows import TERM_IMAGE_KEY

# This meta key holds a term's position in WooCommerce's custom order.
ORDER = "order"
# A meta key of ours that ends in this holds the ID of the image that a mirror has copied for a term.
TERM_IMAGE_SUFFIX = "_image"
_BARE_AMPERSAND = re.compile(r"&(?!#?\w+;)")
# Names are compared without these invisible characters: imports strip them, and staff paste them in unawares.
_INVISIBLE = dict.fromkeys(map(ord, "\u200b\ufeff"))


@dataclass(eq=False)
class SiteTerm:
    """A term in memory, such as a category, a tag or an attribute's option. `stored` has the values on the site."""

    # `link` is the term_taxonomy_id, which is what posts are linked to.
    link: int
    id: int
    taxonomy: str
    parent: int
    name: str
    slug: str
    description: str = ""
    order: int | None = None
    # The language is empty if the term has none, and also until `Terms.load_languages` has run.
    language: str = ""

    def __post_init__(self) -> None:
        # This is empty for a term that the batch creates.
        self.stored = self.values() if self.link else {}
        # Notes are the meta rows of our own bookkeeping and of the image, as far as they have been loaded.
        self.notes: dict[str, str] = {}
        self.stored_notes: dict[str, str] = {}

    def values(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "slug": self.slug,
            "parent": self.parent,
            "language": self.language,
            "description": self.description,
            "order": self.order,
        }

    def edits(self, *names: str) -> dict[str, Any]:
        """Returns those of the named fields that differ from what is stored, with their new values."""
        return {name: getattr(self, name) for name in names if getattr(self, name) != self.stored.get(name)}

    def meta_edits(self) -> dict[str, str | None]:
        """Returns the meta rows to replace, by key. None deletes a row."""
        keys = self.notes.keys() | self.stored_notes.keys()
        edits = {key: self.notes.get(key) for key in keys if self.notes.get(key) != self.stored_notes.get(key)}
        if self.edits("order"):
            edits[ORDER] = None if self.order is None else str(self.order)
        return edits

    def is_spelt(self, name: str) -> bool:
        """Whether the term's name reads exactly like this one, case included."""
        return plain_name(self.name) == plain_name(name)

    @property
    def differs(self) -> bool:
        return self.stored != self.values() or self.notes != self.stored_notes

    @property
    def is_option(self) -> bool:
        """Whether the term is an option of a global attribute."""
        return self.taxonomy.startswith(GLOBAL_PREFIX)

    @property
    def looks_different(self) -> bool:
        """Whether an existing term has changed in a way that shows on the pages of its posts."""
        edits = self.edits("name", "slug", "parent", "description", "order")
        return bool(self.stored and (edits or TERM_IMAGE_KEY in self.meta_edits()))

    @property
    def gives_up_an_image(self) -> bool:
        return any(key.endswith(TERM_IMAGE_SUFFIX) and key in self.stored_notes for key in self.meta_edits())

    @property
    def is_newly_labelled(self) -> bool:
        """Whether the batch gives the term a language that it did not have."""
        return bool(self.language and self.language != self.stored.get("language"))


@lru_cache(maxsize=16384)
def stored_name(name: str) -> str:
    """Returns a name as WordPress stores it: with single spaces, and with `&`, `<` and `>` escaped."""
    return _BARE_AMPERSAND.sub("&amp;", " ".join(name.split())).replace("<", "&lt;").replace(">", "&gt;")


@lru_cache(maxsize=16384)
def plain_name(name: str) -> str:
    """Returns a name as a shopper reads it: unescaped, with single spaces and no invisible characters."""
    return unicodedata.normalize("NFC", " ".join(html.unescape(name).translate(_INVISIBLE).split()))


@lru_cache(maxsize=16384)
def folded(name: str) -> str:
    """Returns a name in a form for comparing without case. Accents still count, whatever the database's collation."""
    return plain_name(name).casefold()
