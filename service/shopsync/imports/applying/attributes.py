"""A row's attributes: a product's options, or a variation's choice among its parent's."""

from collections.abc import Mapping
from urllib.parse import unquote

from shopsync.imports.mapping.layout import Option
from shopsync.writer.attributes import chosen_by, declared_on
from shopsync.writer.batch import Batch
from shopsync.writer.changes import AttributeChange, Change
from shopsync.writer.polylang import language_of
from shopsync.writer.posts import Post
from shopsync.writer.terms import folded

_LONGEST_NAME_BYTES = 28


def taxonomy_called(batch: Batch, label: str) -> str:
    known, name = batch.site.attributes, f"pa_{label.removeprefix('pa_')}"
    if name in known:
        return name
    slug = unquote(batch.slugify(label.removeprefix("pa_"))).encode()[:_LONGEST_NAME_BYTES].decode(errors="ignore")
    return next((taxonomy for taxonomy, one in known.items() if folded(one.label) == folded(label)), f"pa_{slug}")


def _present(batch: Batch, product: Post, label: str, option: Option) -> AttributeChange:
    """The attribute as the product has it now."""
    taxonomy = taxonomy_called(batch, label) if option.is_global else ""
    key = batch.slugify(taxonomy or label)
    declared = next((one for one in declared_on(product) if one.key == key), None)
    if not declared:
        return AttributeChange(label.removeprefix("pa_"), [], taxonomy, option.visible)
    names = sorted(term.name for term in product.terms_in(taxonomy))
    names = names if taxonomy else [name.strip() for name in declared.values.split("|") if name.strip()]
    return AttributeChange(label if taxonomy else declared.name, names, taxonomy, declared.visible, declared.varies)


def _among(name: str, names: list[str]) -> str | None:
    return next((one for one in names if folded(one) == folded(name)), None)


def _in_use(batch: Batch, product: Post, attribute: AttributeChange) -> list[str]:
    """The options that its variations choose: by slug or, of a local attribute, by name."""
    if not attribute.varies:
        return []
    key = batch.slugify(attribute.taxonomy or attribute.label)
    chosen = {folded(chosen_by(variation).get(key, "")) for variation in product.variations}
    slugs = {term.name: term.slug for term in product.terms_in(attribute.taxonomy)}
    return [name for name in attribute.options if chosen & {folded(name), slugs.get(name) or batch.slugify(name)}]


def give_options(batch: Batch, product: Post, options: Mapping[str, Option], change: Change) -> None:
    change.attributes, defaults = [], {}
    for label, option in options.items():
        attribute = _present(batch, product, label, option)
        kept = [name for name in _in_use(batch, product, attribute) if not _among(name, option.names)]
        attribute.options = [*(_among(name, attribute.options) or name for name in option.names), *kept]
        attribute.visible, attribute.varies = option.visible, attribute.varies or bool(option.default)
        change.attributes.append(attribute)
        if option.default:
            defaults[attribute.taxonomy or attribute.label] = (
                _among(option.default, attribute.options) or option.default
            )
    change.options = defaults or None


class ParentOptions:
    """Gathers, over a batch, what the parents must offer for their variations' choices to count."""

    def __init__(self, batch: Batch) -> None:
        self._batch = batch
        self._wanted: dict[Post, dict[str, AttributeChange]] = {}

    def choose(self, variation: Post, options: Mapping[str, Option], change: Change) -> None:
        parent, chosen = variation.head, chosen_by(variation)
        change.options = {one.name: chosen.get(one.key, "") for one in declared_on(parent)}
        for label, option in options.items():
            attribute = _present(self._batch, parent, label, option)
            name = attribute.taxonomy or attribute.label
            attribute = self._wanted.setdefault(parent, {}).setdefault(name.casefold(), attribute)
            attribute.varies = True
            choice = option.names[0] if option.names else ""
            if choice and not _among(choice, attribute.options):
                attribute.options.append(choice)
            change.options[attribute.taxonomy or attribute.label] = _among(choice, attribute.options) or ""

    def by_language(self) -> list[tuple[str, list[AttributeChange]]]:
        return [(language_of(parent), list(wanted.values())) for parent, wanted in self._wanted.items()]

    def changes(self) -> list[tuple[Post, Change]]:
        return [(parent, Change(attributes=list(wanted.values()))) for parent, wanted in self._wanted.items()]
