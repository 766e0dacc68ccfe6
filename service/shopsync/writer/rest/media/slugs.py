"""Keeps an attachment's source key in its slug, such as `shopsync-412-9f3a61c07d2e-k5e1b7a90`.

Without a plugin the API takes no meta. The slug is saved with the attachment itself, is indexed, and is left alone by
staff and plugins that rewrite titles and descriptions. It has the words of the key's value and then its *kind*, which
is a digest of the meta key.
"""

import re
from typing import NamedTuple

from shopsync.settings.values import short_digest
from shopsync.writer.changes import SourceKey

_WHOLE_WORD = re.compile("[0-9a-f]{1,32}")
# WordPress adds a number to a slug that is taken.
_OUR_SLUG = re.compile(r"shopsync-([0-9a-f-]+)-k([0-9a-f]{8})(?:-\d+)?")


class SlugKey(NamedTuple):
    """A source key as a slug has it. Both parts are empty for an attachment that shopsync did not upload."""

    kind: str
    value: str

    @classmethod
    def of(cls, source_key: SourceKey) -> "SlugKey":
        return cls(kind_of(source_key.key), source_key.value)

    @classmethod
    def read(cls, slug: str) -> "SlugKey":
        found = _OUR_SLUG.fullmatch(slug)
        return cls(found[2], found[1].replace("-", " ")) if found else cls("", "")

    @property
    def slug(self) -> str:
        return f"shopsync-{self.value.replace(' ', '-')}-k{self.kind}"


def kind_of(meta_key: str) -> str:
    return short_digest(meta_key)[:8]


def fitted_value(value: str) -> str:
    """Shortens a source key's value to fit a slug: "412 Blue mug.jpg" becomes "412 9f3a61c07d2e"."""
    first, _, rest = value.partition(" ")
    if not _WHOLE_WORD.fullmatch(first):
        return short_digest(value)
    return f"{first} {short_digest(rest)[:12]}" if rest else first
