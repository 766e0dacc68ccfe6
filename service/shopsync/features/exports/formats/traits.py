"""Finds an item's colour, size, brand and other traits among its attributes, by their names."""

import unicodedata
from collections.abc import Mapping
from functools import lru_cache
from urllib.parse import unquote

from shopsync.features.exports.formats.texts import plain_line
from shopsync.settings.exports import TRAIT_WORDS, Trait
from shopsync.wordpress.records import Product, Variation

# The usual names of each trait's attribute, in lower case and with no accents.
_USUAL_NAMES = {
    "color": "color colour colors colours kolor farbe couleur colore cor kleur farg farve barva χρωμα цвет колір renk",
    "size": "size sizes rozmiar grosse groesse taille talla taglia tamanho maat storlek μεγεθος размер",
    "material": "material materials materiał matiere materiau materiale materiaal fabric υλικο материал",
    "pattern": "pattern wzor muster motif estampado patroon μοτιβο",
    "brand": "brand brands marka marke marque marca merk manufacturer producent hersteller μαρκα бренд",
    "mpn": "mpn",
    "gender": "gender",
    "age_group": "age_group",
    "condition": "condition",
}
_SYNONYMS = {"men": "male", "man": "male", "women": "female", "woman": "female", "adults": "adult", "children": "kids"}
# The channels take up to three of these, as "red/green". Any other trait must have a single value.
_MAY_BE_SEVERAL, _MOST_VALUES = ("color", "material"), 3
_plain_name = lru_cache(maxsize=8192)(plain_line)


def _key(name: str) -> str:
    """Reduces an attribute's name or slug to what tells it apart: "Größe" and "pa_grosse" both give "grosse"."""
    letters = unicodedata.normalize("NFKD", unquote(name).casefold().removeprefix("pa_"))
    return "".join(one for one in letters if not unicodedata.combining(one)).replace("-", "_").replace(" ", "_")


class Traits:
    """Reads traits by the usual names of their attributes, or by those that an export's `attributes` gives."""

    def __init__(self, named: Mapping[Trait, str]) -> None:
        usual = {trait: names for trait, names in _USUAL_NAMES.items() if trait not in named}
        self._by_key = {_key(name): trait for trait, names in usual.items() for name in names.split()}
        self._by_key |= {_key(name): trait for trait, name in named.items()}
        self._trait_named = lru_cache(maxsize=1024)(self._find_trait)

    def _find_trait(self, name: str, slug: str) -> str | None:
        return self._by_key.get(_key(name)) or self._by_key.get(_key(slug))

    def of_product(self, product: Product) -> dict[str, str]:
        """Returns the traits that a product and all its variations have."""
        traits = {}
        for attribute in product.attributes:
            if not (trait := self._trait_named(attribute.name, attribute.slug)):
                continue
            is_choice = attribute.variation and product.variations
            most = _MOST_VALUES if trait in _MAY_BE_SEVERAL and not is_choice else 1
            if len(attribute.options) <= most and (value := _value(trait, "/".join(attribute.options))):
                traits[trait] = value
        if product.brands:
            traits["brand"] = _value("brand", product.brands[0].name)
        return traits

    def of_variation(self, variation: Variation, product: Product) -> tuple[dict[str, str], dict[str, str], list[str]]:
        """Returns the traits that a variation's options give, its other options by name, and all its options."""
        traits: dict[str, str] = {}
        others, options = {}, []
        for chosen in variation.attributes:
            name = chosen.option if chosen.slug.isascii() else _option_name(chosen.slug, chosen.option, product)
            if not (option := _plain_name(name)):
                continue
            options.append(option)
            trait = self._trait_named(chosen.name, chosen.slug)
            if trait and trait not in traits and (value := _value(trait, option) if trait in TRAIT_WORDS else option):
                traits[trait] = value
            else:
                others[_plain_name(chosen.name)] = option
        return traits, others, options


@lru_cache(maxsize=8192)
def _value(trait: str, option: str) -> str:
    """Returns a trait's value as plain text, or "" if it is not one of the words that the channels take."""
    text = plain_line(option)
    if trait not in TRAIT_WORDS:
        return text
    word = _SYNONYMS.get(text.casefold(), text.casefold())
    return word if word in TRAIT_WORDS[trait] else ""


def _option_name(attribute_slug: str, option: str, product: Product) -> str:
    """Returns the name of a variation's option in a taxonomy that is not ASCII, for which the record has its slug."""
    for attribute in product.attributes:
        if unquote(attribute.slug) == unquote(attribute_slug) and option not in attribute.options:
            slugs = attribute.option_slugs or [term.slug for term in attribute.terms]
            by_slug = dict(zip(map(unquote, slugs), attribute.options, strict=False))
            return by_slug.get(unquote(option), unquote(option))
    return option
