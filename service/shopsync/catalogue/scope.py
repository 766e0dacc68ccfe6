"""Include and exclude rules: which of a collection's records one reader gets."""

import html
import zlib
from urllib.parse import unquote

import msgspec

from shopsync.settings import Rules, Scope
from shopsync.wordpress.records import Ancestor, Term


class _Labels(msgspec.Struct, gc=False):
    categories: list[Term] | None = None
    tags: list[Term] | None = None
    brands: list[Term] | None = None
    terms: dict[str, list[Term]] = {}


class _Item(msgspec.Struct, gc=False):
    id: int
    data: _Labels | None = None


_decode = msgspec.json.Decoder(_Item).decode


class Filter:
    def __init__(self, scope: Scope, collection: str) -> None:
        include, exclude = scope.include.get(collection), scope.exclude.get(collection)
        self._include = include and _Matcher(include)
        self._exclude = exclude and _Matcher(exclude)
        rules = [rules and rules.model_dump_json() for rules in (include, exclude)]
        # 0 for no rules.
        self.signature = zlib.crc32(str(rules).encode()) | 1 if any(rules) else 0

    def admits(self, item: bytes) -> bool:
        """Never a removal."""
        found = _decode(item)
        if not found.data or (self._include and not self._include.matches(found.id, found.data, if_unknown=False)):
            return False
        return not (self._exclude and self._exclude.matches(found.id, found.data, if_unknown=True))


class _Matcher:
    def __init__(self, rules: Rules) -> None:
        self._ids = set(rules.ids)
        self._categories, self._tags, self._brands = map(_keys, (rules.categories, rules.tags, rules.brands))
        self._terms = {taxonomy: _keys(wanted) for taxonomy, wanted in rules.terms.items()}

    def matches(self, record_id: int, labels: _Labels, *, if_unknown: bool) -> bool:
        """`if_unknown` is the answer for a record that does not carry a taxonomy that the rules name."""
        return record_id in self._ids or any(
            if_unknown
            if terms is None
            else any(_is_named(one, wanted) for term in terms for one in (term, *term.ancestors))
            for terms, wanted in (
                (labels.categories, self._categories),
                (labels.tags, self._tags),
                (labels.brands, self._brands),
                *((labels.terms.get(taxonomy), wanted) for taxonomy, wanted in self._terms.items()),
            )
            if wanted
        )


def _keys(wanted: list[int | str]) -> set[int | str]:
    return {key if isinstance(key, int) else _folded(key) for key in wanted}


def _folded(text: str) -> str:
    """Slugs are stored percent-encoded, and names with entities."""
    return html.unescape(unquote(text)).casefold()


def _is_named(term: Ancestor, wanted: set[int | str]) -> bool:
    return term.id in wanted or _folded(term.slug) in wanted or _folded(term.name) in wanted
