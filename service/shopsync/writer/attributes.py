"""Writes a product's attributes, and the options and titles of its variations, in memory."""

from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from urllib.parse import unquote

from shopsync.core.errors import UnreadableError
from shopsync.wordpress import php
from shopsync.wordpress.attributes import GLOBAL_PREFIX, VARIATION_KEY_PREFIX, DeclaredAttribute, declared_attributes
from shopsync.wordpress.slugs import LONGEST_ATTRIBUTE_NAME
from shopsync.writer.batch import Batch
from shopsync.writer.changes import OWN_PREFIX, AttributeChange, Choice, TermName
from shopsync.writer.posts import SitePost
from shopsync.writer.term import SiteTerm, folded
from shopsync.writer.terms import Wanted


def declared_on(product: SitePost) -> tuple[DeclaredAttribute, ...]:
    """Returns the attributes that the product lists in `_product_attributes`."""
    return declared_attributes(stored) if (stored := product.meta.get("_product_attributes")) else ()


def wanted_terms(attribute: AttributeChange, options: Iterable[Choice] | None = None) -> Iterator[Wanted]:
    """Yields the term that each option of a global attribute needs. `options` replaces the attribute's own list."""
    for option in attribute.options if options is None else options:
        if isinstance(option, str):
            yield attribute.taxonomy, (TermName(option, language=attribute.language),)
        else:
            yield attribute.taxonomy, (option._replace(language=attribute.language) if option.nth else option,)


def options_of(batch: Batch, attribute: AttributeChange, options: Iterable[Choice] | None = None) -> list[SiteTerm]:
    """Returns the terms for a global attribute's options. First pass `wanted_terms` to `batch.terms.resolve`."""
    found = (batch.terms.for_name(taxonomy, path[0]) for taxonomy, path in wanted_terms(attribute, options))
    return [term for term in found if term]


def _check_taxonomy(taxonomy: str) -> None:
    name = taxonomy.removeprefix(GLOBAL_PREFIX)
    if name == taxonomy or len(name.encode()) > LONGEST_ATTRIBUTE_NAME:
        raise UnreadableError(f"an attribute's taxonomy must be pa_ and at most {LONGEST_ATTRIBUTE_NAME} bytes more")


def apply_attributes(batch: Batch, product: SitePost, given: list[AttributeChange], *, is_whole: bool) -> None:
    """Gives a product these attributes and their terms.

    With `is_whole` they replace all its attributes. Otherwise its other attributes stay, and an attribute that is given
    with no options is removed.
    """
    try:
        before = declared_on(product)
    except UnreadableError:
        if not is_whole:
            raise
        before, product.meta["_product_attributes"] = (), None
    after = {} if is_whole else {declared.key: declared for declared in before}
    # Existing keys are kept, since variations name their attribute by them. Making one again could give another result:
    # it depends on the site's language and plugins at the time.
    keys = {declared.name: key for key, declared in after.items()}
    for one in given:
        if one.taxonomy:
            _check_taxonomy(one.taxonomy)
        name = one.taxonomy or one.label
        key = keys.get(name) or batch.slugify(name)
        position = one.position if one.position is not None else _position_of(key, after)
        text = "" if one.taxonomy else " | ".join(map(str, one.options))
        after[key] = DeclaredAttribute(key, name, text, position, one.visible, one.varies, bool(one.taxonomy))
        if not (one.options or is_whole):
            del after[key]
        if one.taxonomy:
            product.put_terms(one.taxonomy, options_of(batch, one))
    for declared in before:
        if declared.is_global and declared.key not in after:
            product.put_terms(declared.name, ())
    if tuple(after.values()) != before:
        product.put("_product_attributes", _serialised(tuple(after.values())) if after else None)


def _position_of(key: str, present: dict[str, DeclaredAttribute]) -> int:
    """Returns an attribute's position on the product. A new attribute comes last."""
    if key in present:
        return present[key].position
    return max([len(present), *(declared.position + 1 for declared in present.values())])


def put_global_attribute(batch: Batch, product: SitePost, taxonomy: str, terms: list[SiteTerm]) -> None:
    """Sets the options of one global attribute on a product. An empty list removes the attribute."""
    if frozenset(terms) != product.terms_in(taxonomy):
        change = AttributeChange("", [TermName(term.name, link=term.link) for term in terms], taxonomy)
        apply_attributes(batch, product, [change], is_whole=False)


@lru_cache(maxsize=2048)
def _serialised(attributes: tuple[DeclaredAttribute, ...]) -> str:
    return php.to_stored(
        {
            one.key: {
                "name": one.name,
                "value": one.values,
                "position": one.position,
                "is_visible": int(one.visible),
                "is_variation": int(one.varies),
                "is_taxonomy": int(one.is_global),
            }
            for one in attributes
        }
    )


def stored_options(batch: Batch, product: SitePost, options: Mapping[str, Choice]) -> dict[str, str]:
    """Converts chosen options to the form that WooCommerce stores, by the key of each attribute that varies.

    A value is a term's slug, a custom attribute's text, or empty for "any".
    """
    stored = {}
    for declared in declared_on(product):
        if declared.varies:
            option = options.get(declared.name, "")
            is_term = option and declared.is_global
            stored[declared.key] = _term_slug(batch, product, declared.name, option) if is_term else str(option)
    return stored


def _term_slug(batch: Batch, product: SitePost, taxonomy: str, option: Choice) -> str:
    """Returns the slug for a chosen option. A plain name is looked up among the product's terms, exact case first."""
    if isinstance(option, TermName):
        term = batch.terms.for_name(taxonomy, option)
        return term.slug if term else option.slug
    named = [term for term in product.terms_in(taxonomy) if folded(term.name) == folded(option)]
    spelt = [term for term in named if term.is_spelt(option)]
    return min((term.slug for term in spelt or named), default=batch.slugify(option))


def chosen_options(variation: SitePost) -> dict[str, str]:
    """Returns the options that a variation has, by attribute key, such as `{"pa_color": "red"}`."""
    assert not variation.is_narrow
    start = len(VARIATION_KEY_PREFIX)
    return {
        key[start:]: value
        for key, value in variation.meta.items()
        if value is not None and key and key.startswith(VARIATION_KEY_PREFIX)
    }


def apply_options(batch: Batch, post: SitePost, options: Mapping[str, Choice]) -> None:
    """Sets a variation's options or, on a product, the options that are selected by default."""
    stored = stored_options(batch, post.head, options)
    if post.parent:
        stale = dict.fromkeys(() if post.is_new else chosen_options(post))
        for key, value in (stale | stored).items():
            post.meta[VARIATION_KEY_PREFIX + key] = value and php.to_stored(value)
    else:
        defaults = {key: value for key, value in stored.items() if value}
        if defaults != php.stored_array(post.meta.get("_default_attributes")):
            post.put("_default_attributes", php.to_stored(defaults) if defaults else None)


def needs_new_title(variation: SitePost) -> bool:
    """Whether the variation needs its title rebuilt, since the variation changed or an option was renamed.

    WooCommerce titles a variation whenever it saves it. A change to shopsync's own meta does not count as a save.
    """
    if variation.columns != variation.stored_columns or variation.terms != variation.stored_terms:
        return True
    if any(not key.startswith(OWN_PREFIX) for key in variation.changed_keys()):
        return True
    options = (term for terms in variation.head.terms.values() for term in terms if term.is_option)
    return any(term.stored.get("name") != term.name for term in options)


def name_variation(batch: Batch, variation: SitePost, product: SitePost) -> None:
    """Sets a variation's title and excerpt as WooCommerce does: "Shirt - Red, M" and "Color: Red, Size: M"."""
    varying = [declared for declared in declared_on(product) if declared.varies]
    pairs = []
    for declared in varying:
        if value := variation.meta.get(VARIATION_KEY_PREFIX + declared.key):
            # WooCommerce looks the attribute up by its key. If that is percent-encoded, it shows the slugs instead.
            known = batch.site.attributes.get(declared.key) if declared.is_global else None
            term = batch.terms.with_slug(declared.name, value) if known else None
            pairs.append((known.label if known else declared.name, unquote(term.name if term else value)))
    title = product.columns["post_title"]
    # WooCommerce leaves the options out where they would make a long or unclear title.
    if pairs and (len(varying) == 1 or (len(varying) == 2 and all("-" not in one.key for one in varying))):
        title += " - " + ", ".join(option for _, option in pairs)
    variation.columns["post_title"] = title
    variation.columns["post_excerpt"] = ", ".join(f"{label}: {option}" for label, option in pairs)
