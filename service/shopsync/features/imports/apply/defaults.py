"""Sets the options that a variable product's page has selected at first, from `default_attribute:NAME` fields."""

from collections.abc import Mapping

from shopsync.core.display import quoted
from shopsync.features.imports.apply.attributes import custom_choice
from shopsync.settings.fields import DEFAULT_ATTRIBUTE
from shopsync.wordpress import php
from shopsync.wordpress.attributes import GLOBAL_PREFIX, DeclaredAttribute, custom_options
from shopsync.writer.attributes import declared_on
from shopsync.writer.batch import Batch
from shopsync.writer.changes import PostChange
from shopsync.writer.posts import SitePost
from shopsync.writer.term import folded, plain_name

DEFAULTS_KEY = "_default_attributes"


def choose_defaults(batch: Batch, product: SitePost, wanted: Mapping[str, str], change: PostChange) -> dict[str, str]:
    """Adds the options that are `wanted`, by their attributes' labels, to a change. A blank option selects none.

    Only an option that the product offers can be its default. Returns a warning for each other, by its field.
    """
    if product.parent or product.product_type != "variable":
        return {}
    stored, warnings = php.stored_array(product.meta.get(DEFAULTS_KEY)), {}
    defaults = dict(stored)
    for label, text in wanted.items():
        attribute = _attribute_called(batch, product, label)
        if attribute and not text:
            defaults.pop(attribute.key, None)
        elif attribute and (option := _stored_option(product, attribute, text)):
            defaults[attribute.key] = option
        elif text:
            field = DEFAULT_ATTRIBUTE + label
            warnings[field] = f"{field}: {quoted(text)} is not an option of its variations"
    if defaults != stored:
        change.meta[DEFAULTS_KEY] = defaults or None
    return warnings


def _attribute_called(batch: Batch, product: SitePost, label: str) -> DeclaredAttribute | None:
    """Finds the attribute with this label or slug, among those that the product's variations choose from."""
    for attribute in declared_on(product):
        names = [attribute.name]
        if known := attribute.is_global and batch.site.attributes.get(attribute.name):
            names += [known.label, attribute.name.removeprefix(GLOBAL_PREFIX)]
        if attribute.varies and folded(label) in map(folded, names):
            return attribute
    return None


def _stored_option(product: SitePost, attribute: DeclaredAttribute, text: str) -> str:
    """What WooCommerce stores for the option that a text names: a term's slug, or a custom option's text."""
    if attribute.is_global:
        options = sorted((term.name, term.slug) for term in product.terms_in(attribute.name))
    else:
        options = [(option, custom_choice(option)) for option in custom_options(attribute)]
    spelt = [stored for name, stored in options if plain_name(name) == plain_name(text)]
    alike = [stored for name, stored in options if folded(text) in (folded(name), stored)]
    return next(iter(spelt or alike), "")
