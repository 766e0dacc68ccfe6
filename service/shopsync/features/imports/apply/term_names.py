"""Finds which of the shop's terms a cell means, when the name alone may be ambiguous.

If several terms share a name, the cell means those that its product already has. A cell can also name a term by slug.
Any other name is left for the writer to match or create.
"""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

from shopsync.core.display import quoted
from shopsync.core.errors import UnreadableError
from shopsync.features.imports.map.layout import AttributeCell, Fields
from shopsync.settings.imports import Import
from shopsync.writer.batch import Batch
from shopsync.writer.changes import TermName, TermPath
from shopsync.writer.posts import SitePost
from shopsync.writer.term import SiteTerm, plain_name

PERCENT_ENCODED = re.compile(r"[a-z0-9_-]*(%[89a-f][0-9a-f][a-z0-9_-]*){2,}")
# WooCommerce's export puts this between the levels of a path, and does not escape it in a name.
_LEVELS = ">"
_SHIPPING_CLASSES = "product_shipping_class"
_FLAT = ("product_tag", _SHIPPING_CLASSES)

Names = tuple[str, ...]


class AmbiguousCellError(UnreadableError):
    """A cell could mean several things."""


def pointer_to(term: SiteTerm) -> TermName:
    """Makes a `TermName` that means exactly this term, even if others share its name."""
    return TermName(term.name, link=term.link)


def ambiguity(name: str, terms: Sequence[SiteTerm]) -> AmbiguousCellError:
    """Makes the error for a name that several terms share, with the slugs that tell them apart."""
    slugs = ", ".join(sorted(term.slug for term in terms)[:5])
    return AmbiguousCellError(
        f"{len(terms)} terms of {terms[0].taxonomy} are named {quoted(name)}: give the slug of one instead ({slugs})"
    )


@lru_cache(maxsize=4096)
def _pieces(names: Names) -> Names:
    """Splits a path's names at each `>`, so that paths compare equal if WooCommerce's export writes them the same."""
    return tuple(filter(None, (piece.strip() for name in names for piece in plain_name(name).split(_LEVELS))))


class TermMatcher:
    """Matches the term names in one batch's rows to the shop's terms."""

    def __init__(self, batch: Batch, settings: Import, *, has_languages: bool) -> None:
        self._terms = batch.terms
        self._settings = settings
        # Whether the file has the layout of WooCommerce's export.
        self.is_export = not settings.match
        self._has_languages = has_languages
        # This is set for a row whose names had one meaning before this file made namesakes: they still mean the oldest.
        self.takes_oldest = False
        self._by_id: dict[int, SiteTerm] = {}
        self._paths: dict[SiteTerm, Names] = {}
        # By taxonomy, the terms whose own name looks like a path.
        self._pathlike: dict[str, list[SiteTerm]] = {}
        # Most rows ask what another row of the batch has asked.
        self._answers: dict[tuple[str, tuple[Names, ...], str, frozenset[SiteTerm], bool], list[TermPath]] = {}
        self._walks: dict[tuple[str, Names, str], tuple[list[SiteTerm], int, bool]] = {}

    async def load(self, rows: Iterable[Fields]) -> None:
        """Loads every term that these rows' fields could mean, with its ancestors."""
        terms, coded = self._terms, set(self._settings.coded_fields)
        names, trees = set[str](), set[str]()
        for fields in rows:
            for field, value in fields.items():
                if field.startswith("attribute:") and (option := AttributeCell(*value)).is_global:
                    names.update(option.names, [option.default])
                elif field.startswith("taxonomy:") and field not in coded:
                    names.update(*value)
                    if any(len(path) > 1 for path in value):
                        trees.add(field.removeprefix("taxonomy:"))
        if not names:
            return
        await terms.load_candidates(map(TermName, names - {""}))
        await terms.load_candidates([TermName(term.name) for term in terms.by_link.values() if term.slug in names])
        for taxonomy in trees:
            self._pathlike[taxonomy] = await terms.load_containing(taxonomy, _LEVELS, "&gt;")
        self._by_id = {term.id: term for term in terms.by_link.values()}
        sought = {0}
        while parents := {term.parent for term in self._by_id.values()} - self._by_id.keys() - sought:
            sought |= parents
            self._by_id |= await terms.with_ids(parents)
        if self._has_languages:
            await terms.load_languages()

    def may_keep(self, term: SiteTerm, language: str) -> bool:
        """Whether a product in this language may keep the term as it is.

        An import that has `languages` replaces a term of another language, and sets the language of a term with none.
        """
        return not self._settings.languages or term.language == language

    def paths(self, post: SitePost, taxonomy: str, given: Iterable[Sequence[str]], language: str) -> list[TermPath]:
        """Converts a cell's paths of names to the paths that the writer is to find or create.

        A path that the cell repeats may mean several terms with the same name. Raises AmbiguousCellError if a path
        matches more terms than the cell has copies of that path.
        """
        paths = tuple(map(tuple, given))
        key = taxonomy, paths, language, post.terms_in(taxonomy), self.takes_oldest
        if key not in self._answers:
            self._answers[key] = self._find_paths(post, taxonomy, paths, language)
        return self._answers[key].copy()

    def _find_paths(self, post: SitePost, taxonomy: str, paths: Sequence[Names], language: str) -> list[TermPath]:
        found: list[TermPath] = []
        for names in dict.fromkeys(paths):
            times = paths.count(names)
            terms, depth = self.candidates(post, taxonomy, names, language, times)
            are_all_meant = depth == len(names) and (len(terms) <= times or post.terms_in(taxonomy).issuperset(terms))
            if len(terms) > 1 and not are_all_meant:
                if not self.takes_oldest:
                    raise ambiguity(names[depth - 1], terms)
                terms = sorted(terms, key=lambda term: term.id)[: times if depth == len(names) else 1]
            rest = tuple(map(TermName, names[depth:]))
            found += [(pointer_to(term), *rest) for term in terms] or [rest]
        return found

    def candidates(
        self, post: SitePost, taxonomy: str, names: Names, language: str, times: int = 1
    ) -> tuple[list[SiteTerm], int]:
        """Returns the existing terms that the first names of a path may mean, and the number of names that matched.

        The list is empty if the names are unambiguous, so that the writer can find the terms itself. `times` is how
        often the cell gives this path.
        """
        present = sorted(post.terms_in(taxonomy), key=lambda term: term.id)
        own = [term for term in present if self._is_at(term, names) and self.may_keep(term, language)]
        if len(own) >= times:
            return own, len(names)
        if (key := (taxonomy, names, language)) not in self._walks:
            self._walks[key] = self._walk(*key)
        terms, depth, is_plain = self._walks[key]
        if is_plain:
            return [], 0
        own = [term for term in terms if term in present]
        return own if len(own) >= times and depth == len(names) else terms, depth

    def _walk(self, taxonomy: str, names: Names, language: str) -> tuple[list[SiteTerm], int, bool]:
        """Follows a path down from the root, as far as its terms exist.

        Returns the terms that were reached, their depth, and whether every level matched exactly one term by its name.
        """
        terms: list[SiteTerm] = []
        depth, is_plain = 0, True
        for name in names:
            parents = {term.id for term in terms} or {0}
            named = [term for term in self._terms.named(taxonomy, name) if term.is_option or term.parent in parents]
            if not (level := self._fitting(taxonomy, name, named, parents, language)):
                break
            terms, depth = level, depth + 1
            is_plain &= len(level) == 1 and level[0] in named and level[0].parent in parents
            is_plain &= len(named) == 1 or bool(level[0].language) or level[0].is_spelt(name)
        if depth < len(names) and len(names) == len(pieces := _pieces(names)):
            for term in self._pathlike.get(taxonomy, ()):
                path = self._path_of(term)
                if len(path) > depth and path == pieces[: len(path)] and term.language in (language, ""):
                    terms, depth, is_plain = [term], len(path), False
        return terms, depth, is_plain

    def _fitting(
        self, taxonomy: str, name: str, named: list[SiteTerm], parents: set[int], language: str
    ) -> list[SiteTerm]:
        """Narrows one level's terms to those that a name means: by language, then exact spelling, then slug."""
        named = [term for term in named if term.language == language] or [term for term in named if not term.language]
        if spelt := [term for term in named if term.is_spelt(name)]:
            return spelt
        # "1-2" is also the slug of "1/2", so a slug counts only where no name will do.
        term = self._terms.with_slug(taxonomy, name.replace(" ", "-") if taxonomy == _SHIPPING_CLASSES else name)
        if term and (term.is_option or term.parent in parents):
            namesakes = [one for one in self._terms.named(taxonomy, term.name) if one.parent == term.parent]
            if taxonomy == _SHIPPING_CLASSES and not named:  # WooCommerce's API gives a slug, and our export its words
                return [term]
            if PERCENT_ENCODED.fullmatch(name) or sum(one.language == term.language for one in namesakes) > 1:
                return [term]
        return named

    def _is_at(self, term: SiteTerm, names: Names) -> bool:
        """Whether these names are the term's own path."""
        if term.is_option or term.taxonomy in _FLAT:
            return len(names) == 1 and term.is_spelt(names[0])
        return self._path_of(term) == _pieces(names)

    def _path_of(self, term: SiteTerm) -> Names:
        if term not in self._paths:
            lineage = [term]
            while (parent := self._by_id.get(lineage[0].parent)) and parent not in lineage:
                lineage.insert(0, parent)
            self._paths[term] = _pieces(tuple(one.name for one in lineage))
        return self._paths[term]
