"""Lists the IDs, URLs, synced patterns and galleries in a record's texts, such as a product's description."""

from collections.abc import Iterable, Mapping

from shopsync.wordpress.content.patterns import PatternExpansion
from shopsync.wordpress.content.rewriting import Reference, Rewriter, may_refer
from shopsync.wordpress.content.rules import ReferenceKind
from shopsync.wordpress.records import Post, Product


def texts_of(record: Product | Post) -> list[str]:
    """Returns those of a record's texts, such as its description, that may have IDs or addresses in them."""
    if isinstance(record, Post):
        texts = [record.content, record.excerpt]
    else:
        texts = [record.description, record.short_description, *(one.description for one in record.variations)]
    return [text for text in texts if text and may_refer(text)]


class ContentSurvey:
    """The IDs, addresses, patterns and galleries that one record's texts refer to.

    It runs a `Rewriter` with itself as the resolver, and notes each ID and URL without changing it. It also searches
    the contents of the `patterns` and `galleries` that are passed in.
    """

    def __init__(
        self, record_id: int, texts: Iterable[str], patterns: Mapping[int, str], galleries: Mapping[int, list[int]]
    ) -> None:
        self._record_id = record_id
        self._known_galleries = galleries
        self.references: set[Reference] = set()
        self.addresses: set[str] = set()
        self.patterns: set[int] = set()
        # These are the IDs of the posts whose uploads a gallery shows.
        self.galleries: set[int] = set()
        for text in texts:
            expansion = PatternExpansion(text, patterns)
            self.patterns |= expansion.sought
            Rewriter(self).rewrite(expansion.text)

    def ids(self, *kinds: ReferenceKind) -> set[int]:
        return {reference.id for reference in self.references if reference.kind in kinds}

    def own_id(self, reference: Reference) -> int:
        self.references.add(reference)
        return reference.id

    def attached_images(self, post_id: int) -> list[int]:
        self.galleries.add(post_id or self._record_id)
        return self._known_galleries.get(post_id or self._record_id, [])

    def own_address(self, address: str) -> str:
        self.addresses.add(address)
        return address
