"""Finds which product attribute a label in an import's file means. Several attributes may share one label."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import count

from shopsync.core.display import quoted
from shopsync.features.imports.apply.term_names import AmbiguousCellError
from shopsync.features.imports.map.layout import AttributeCell
from shopsync.wordpress.attributes import GLOBAL_PREFIX
from shopsync.wordpress.slugs import LONGEST_ATTRIBUTE_NAME
from shopsync.writer.attributes import declared_on
from shopsync.writer.batch import Batch
from shopsync.writer.posts import SitePost
from shopsync.writer.term import folded, plain_name

_SLUG = re.compile(r"[a-z0-9_%-]+")


def gives_slugs(column: AttributeCell) -> bool:
    """Whether a column's label is a taxonomy's name, and its options are slugs.

    WooCommerce's export writes a variation's option that way when the taxonomy's name is not ASCII.
    """
    is_taxonomy = column.label.startswith(GLOBAL_PREFIX) and not column.label.isascii()
    return is_taxonomy and all(map(_SLUG.fullmatch, column.names))


def _taxonomy_from(batch: Batch, label: str, suffix: str = "") -> str:
    """Makes a taxonomy's name from a label, cut to the length that WooCommerce allows."""
    name = batch.attribute_name(label.removeprefix(GLOBAL_PREFIX)) or "attribute"
    shortened = name.encode()[: LONGEST_ATTRIBUTE_NAME - len(suffix)].decode(errors="ignore").rstrip("-")
    return f"{GLOBAL_PREFIX}{shortened}{suffix}"


def _candidates(batch: Batch, labels: Mapping[str, str], own: Sequence[str], label: str) -> Iterator[list[str]]:
    """Yields lists of the taxonomies that a label may mean, the likeliest first.

    `labels` has the label of every taxonomy, and `own` has the taxonomies that the product already uses.
    """
    name = label.removeprefix(GLOBAL_PREFIX)
    by_slug = [taxonomy for taxonomy in labels if taxonomy == GLOBAL_PREFIX + name]
    alike = [taxonomy for taxonomy in labels if folded(labels[taxonomy]) == folded(label)]
    spelt = [taxonomy for taxonomy in alike if plain_name(labels[taxonomy]) == plain_name(label)]
    yield [taxonomy for taxonomy in own if taxonomy in spelt]
    yield by_slug
    yield [taxonomy for taxonomy in own if taxonomy in alike]
    yield spelt
    yield alike
    # Staff may have given it another label since an import made it. But two long labels may just begin alike.
    made = _taxonomy_from(batch, label)
    is_cut = made != GLOBAL_PREFIX + batch.attribute_name(name)
    if made in labels and not (is_cut and _taxonomy_from(batch, labels[made]) == made):
        yield [made]


def _free_taxonomy(batch: Batch, labels: Mapping[str, str], label: str) -> str:
    """Makes an unused taxonomy name for a new attribute: `pa_size`, or else `pa_size-2`, and so on."""
    numbered = (_taxonomy_from(batch, label, f"-{number}" if number > 1 else "") for number in count(1))
    return next(taxonomy for taxonomy in numbered if taxonomy not in labels)


def taxonomy_called(batch: Batch, label: str) -> str:
    """Finds the taxonomy that a label in the settings means, or an unused name if there is none yet."""
    labels = {taxonomy: one.label for taxonomy, one in batch.site.attributes.items()}
    found = next(filter(None, _candidates(batch, labels, (), label)), None)
    return found[0] if found else _free_taxonomy(batch, labels, label)


class AttributeMatcher:
    """Matches the attribute labels in one batch's rows to the shop's attributes."""

    def __init__(self, batch: Batch) -> None:
        self._batch = batch
        # The labels by taxonomy, including the attributes that earlier rows of this batch are about to make.
        self._labels = {taxonomy: one.label for taxonomy, one in batch.site.attributes.items()}
        self._given: defaultdict[str, set[str]] = defaultdict(set)
        self._known: dict[tuple[str, tuple[str, ...]], list[list[str]]] = {}

    def names(self, post: SitePost, columns: Sequence[AttributeCell], *, takes_oldest: bool) -> list[str]:
        """Names each of a row's attributes: a global one by its taxonomy, and a custom one by its name.

        If a label fits several attributes equally well, this raises AmbiguousCellError, unless `takes_oldest` is set.
        """
        names: list[str] = []
        for position, column in enumerate(columns):
            if not column.is_global:
                names.append(self._custom_name(post.head, column.label, names))
                continue
            to_come = sum(one.is_global and one.label == column.label for one in columns[position:])
            names.append(taxonomy := self._taxonomy(post, column, names, to_come, takes_oldest))
            self._given[taxonomy].update(map(folded, column.names))
        return names

    def _custom_name(self, product: SitePost, label: str, taken: list[str]) -> str:
        """The name for a custom attribute: that of the product's matching attribute, or else the label."""
        key = self._batch.slugify(label)
        if key in map(self._batch.slugify, taken):
            raise AmbiguousCellError(
                f"WooCommerce can't tell the custom attribute {quoted(label)} from another in its row"
            )
        custom = [one for one in declared_on(product) if not one.is_global]
        alike = [one for one in custom if folded(one.name) == folded(label)] or [o for o in custom if o.key == key]
        return alike[0].name if alike else label

    def _taxonomy(
        self, post: SitePost, column: AttributeCell, taken: list[str], to_come: int, takes_oldest: bool
    ) -> str:
        """Chooses a column's taxonomy. `to_come` counts the row's columns with this label, from this one on."""
        declared = sorted(declared_on(post.head), key=lambda one: one.position)
        own = tuple(one.name for one in declared if one.is_global)
        if (column.label, own) not in self._known:
            self._known[column.label, own] = list(_candidates(self._batch, self._labels, own, column.label))
        lists = ([one for one in some if one not in taken] for some in self._known[column.label, own])
        found = next(filter(None, lists), [])
        if post.parent and len(found) > 1:
            found = [one.name for one in declared if one.varies and one.name in found] or found
        if post.parent and not found and gives_slugs(column):
            # Another shop's export has that shop's taxonomy here, and only the label in the product's row.
            others = [one for one in own if one not in taken]
            found = sorted(others, key=lambda taxonomy: self._fit(post.head, taxonomy, column), reverse=True)[:1]
        if len(found) > 1:
            fits = {taxonomy: self._fit(post.head, taxonomy, column) for taxonomy in found}
            found = [taxonomy for taxonomy in found if fits[taxonomy] == max(fits.values())]
        if len(found) > to_come and not takes_oldest:
            raise AmbiguousCellError(
                f"{len(found)} attributes are labelled {quoted(column.label)}:"
                f" give the slug of one instead ({', '.join(found[:5])})"
            )
        if found:
            return found[0]
        taxonomy = _free_taxonomy(self._batch, self._labels, column.label)
        self._labels[taxonomy] = column.label.removeprefix(GLOBAL_PREFIX)
        self._known.clear()
        return taxonomy

    def _fit(self, product: SitePost, taxonomy: str, column: AttributeCell) -> tuple[int, int]:
        """Counts the column's options that the product has in this taxonomy, and those that the shop has in it."""
        own = {text for term in product.terms_in(taxonomy) for text in (folded(term.name), term.slug)}
        known = (
            self._batch.terms.named(taxonomy, name) or folded(name) in self._given[taxonomy] for name in column.names
        )
        return sum(folded(name) in own for name in column.names), sum(map(bool, known))
