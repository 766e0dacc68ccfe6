"""Applies the include and exclude rules that decide which records a site gets from the feed.

Rules and records are compared by labels. A label is a key of the rules with one value, such as ("tags", "sale").
"""

import html
import zlib
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any
from urllib.parse import unquote

import msgspec

from shopsync.catalogue.term_memory import Label as Label
from shopsync.catalogue.term_memory import TermMatch, recall
from shopsync.settings import Rules, Scope
from shopsync.settings.pricing import PriceRules, Pricing
from shopsync.store.store import Store
from shopsync.wordpress.products import TERM_LISTS
from shopsync.wordpress.records import Ancestor, Term

_LISTED_LABELS = 10


class _Terms(msgspec.Struct, gc=False):
    """The fields of a record that rules look at."""

    categories: list[Term] | None = None
    tags: list[Term] | None = None
    brands: list[Term] | None = None
    terms: dict[str, list[Term]] = {}


class _Item(msgspec.Struct, gc=False):
    """A feed item, decoded only as far as rules need. A removal has no data."""

    id: int
    data: _Terms | None = None


class _Attribute(msgspec.Struct, gc=False):
    """The fields of a product's attribute that a mirror's mapping can rename."""

    slug: str = ""
    options: list[str] = []
    terms: list[Ancestor] = []


class _Attributes(msgspec.Struct, gc=False):
    attributes: list[_Attribute] = []


class _ItemWithAttributes(msgspec.Struct, gc=False):
    data: _Attributes | None = None


_decode = msgspec.json.Decoder(_Item).decode
_decode_attributes = msgspec.json.Decoder(_ItemWithAttributes).decode


class ScopeFilter:
    """The include and exclude rules of one site, for one collection."""

    def __init__(self, scope: Scope, collection: str) -> None:
        include, exclude = scope.include.get(collection), scope.exclude.get(collection)
        self._include = wanted_labels(include) if include else set()
        self._exclude = wanted_labels(exclude) if exclude else set()
        # `follow_renames` adds IDs to those two sets. Messages quote the rules as they were typed.
        self._typed_include, self._typed_exclude = set(self._include), set(self._exclude)
        self._has_names = any(isinstance(key, str) for _, key in self._include | self._exclude)
        # A record that lacks a taxonomy which the exclude rules name can't be judged, so it is excluded.
        self._required: set[Label] = {(group, None) for group, _ in self._exclude}
        rules = [rules and rules.model_dump_json() for rules in (include, exclude)]
        # Cursors carry this hash of the rules. It is 0 only if there are none.
        self.signature = zlib.crc32(str(rules).encode()) | 1 if any(rules) else 0

    async def follow_renames(self, store: Store) -> None:
        """Make each name in the rules match every term that has had it. Call this after reading the items to judge."""
        if self._has_names:
            matches = await recall(store)
            self._include, self._exclude = (
                typed | {(group, term_id) for group, name, term_id in matches if (group, name) in typed}
                for typed in (self._typed_include, self._typed_exclude)
            )

    def admits(self, item: bytes) -> bool:
        """Return whether the rules let the site have this feed item. An item that announces a removal gives False."""
        labels = labels_of(item)
        is_included = bool(labels & self._include if self._include else labels)
        return is_included and self._required <= labels and labels.isdisjoint(self._exclude)

    def objection(self, item: bytes) -> str:
        """Say which rule keeps a record's feed item from the site, or return "" if none does."""
        labels = labels_of(item)
        if excluded := labels & self._typed_exclude or labels & self._exclude:
            return f"it is kept off by the rule to exclude {_listed(excluded)}"
        if self._include and labels.isdisjoint(self._include):
            return f"it is kept off by the rule to include only {_listed(self._typed_include)}"
        if lacking := sorted(group for group, _ in self._required - labels):
            return f"it is kept off since a rule excludes by {', '.join(lacking)}, which the feed does not have"
        return ""


def _listed(labels: set[Label]) -> str:
    named = sorted(f"{group}: {key}" for group, key in labels)
    return ", ".join(named[:_LISTED_LABELS]) + (", …" if named[_LISTED_LABELS:] else "")


def wanted_labels(rules: Rules) -> set[Label]:
    """Return the labels that a set of include or exclude rules names."""
    groups: dict[str, Sequence[int | str]] = {"ids": rules.ids, **_by_group(rules)}
    return {
        (group, key if isinstance(key, int) else _normalised(key)) for group, keys in groups.items() for key in keys
    }


def price_labels(pricing: Pricing, rules: PriceRules | None) -> set[Label]:
    """Return the labels that a price goes by: those in the rules' `markups`, and in `advertised_by_brand`."""
    markups = rules.markups if rules else []
    categories = [name for markup in markups for name in markup.categories]
    brands = [*pricing.advertised_by_brand, *(name for markup in markups for name in markup.brands)]
    return wanted_labels(Rules(categories=categories, brands=brands)) if categories or brands else set()


def labels_of(item: bytes) -> set[Label]:
    """Return every label of a feed item: its ID, its terms and their ancestors. A removal has none."""
    found = _decode(item)
    if not found.data:
        return set()
    labels: set[Label] = {("ids", None), ("ids", found.id)}
    for group, terms in _by_group(found.data).items():
        if terms is not None:
            labels.add((group, None))
            for term in (one for attached in terms for one in (attached, *attached.ancestors)):
                labels.update(term_labels(group, term.id, term.slug, term.name))
    return labels


def option_labels(item: bytes) -> set[Label]:
    """Return the labels of the options of a feed item's attributes, which only a mirror's mapping goes by."""
    labels: set[Label] = set()
    for attribute in _attributes(item):
        labels.update(mapping_label(attribute.slug, option) for option in attribute.options)
        for term in attribute.terms:
            labels.update(term_labels(group_of(attribute.slug), term.id, term.slug, term.name))
    return labels


def matches_in(item: bytes) -> Iterator[TermMatch]:
    """Yield the slug and the name of each term in a feed item, with ancestors and attributes' options."""
    if not (data := _decode(item).data):
        return
    terms: list[tuple[str, Ancestor]] = [
        (group, one)
        for group, some in _by_group(data).items()
        for term in some or ()
        for one in (term, *term.ancestors)
    ]
    terms += [(group_of(attribute.slug), term) for attribute in _attributes(item) for term in attribute.terms]
    for group, term in terms:
        yield TermMatch(group, _normalised(term.slug), term.id)
        yield TermMatch(group, _normalised(term.name), term.id)


def _attributes(item: bytes) -> list[_Attribute]:
    data = _decode_attributes(item).data
    return data.attributes if data else []


def group_of(taxonomy: str) -> str:
    """Return the key of the rules for a taxonomy, such as "tags" or "terms.region"."""
    return TERM_LISTS.get(taxonomy, f"terms.{taxonomy}")


def taxonomy_of(group: str) -> str:
    """Return the taxonomy for a key of the rules. It is the reverse of `group_of`."""
    return next((taxonomy for taxonomy, one in TERM_LISTS.items() if one == group), group.removeprefix("terms."))


def mapping_label(taxonomy: str, name: str) -> tuple[str, str]:
    """Return the label of a slug or name in a mirror's `mapping.terms`."""
    return group_of(taxonomy), _normalised(name.strip())


def term_labels(group: str, term_id: int, slug: str, name: str) -> tuple[Label, ...]:
    """Return the three labels by which a rule can name a term: its ID, its slug and its name."""
    return (group, term_id), (group, _normalised(slug)), (group, _normalised(name))


def _by_group(holder: Rules | _Terms) -> dict[str, Any]:
    """Return the terms of a record, or the values of some rules, by key: "tags", "terms.pa_color" and so on."""
    built_in = {"categories": holder.categories, "tags": holder.tags, "brands": holder.brands}
    return {**built_in, **{f"terms.{taxonomy}": members for taxonomy, members in holder.terms.items()}}


@lru_cache(maxsize=16384)
def _normalised(text: str) -> str:
    """Decode and case-fold a slug or name. WordPress stores slugs percent-encoded, and names with HTML entities."""
    return html.unescape(unquote(text)).casefold()
