"""Reads and sends attributes and their options through WooCommerce's API, which knows an option only by its name.

The API looks a name up by the database's collation, to which Rose, ROSE and Rosé are all the same.
"""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Mapping
from urllib.parse import quote, unquote

from shopsync.core.errors import RejectedValueError
from shopsync.wordpress import php
from shopsync.wordpress.attributes import custom_options
from shopsync.wordpress.rest.api import Json, ShopApi
from shopsync.wordpress.rest.products import terms_of_product
from shopsync.wordpress.rest.replies import PLUGIN_FIELD
from shopsync.writer.attributes import declared_on
from shopsync.writer.batch import Batch
from shopsync.writer.polylang import language_of
from shopsync.writer.posts import SitePost
from shopsync.writer.term import SiteTerm

# The database treats these letters as equal to others, though Unicode does not decompose them. It also treats katakana
# as hiragana, and small kana as large ones.
_EQUAL_LETTERS = str.maketrans("øłđħðґぁぃぅぇぉっゃゅょゎゕゖ", "oldhdгあいうえおつやゆよわかけ") | str.maketrans(
    {"æ": "ae", "œ": "oe"}
)
_AS_HIRAGANA = {code: code - 0x60 for code in range(ord("ァ"), ord("ヶ") + 1)}
# Adding this to a slug makes the API's search by name fail. WordPress then makes a slug of the text, which drops it.
_NOT_A_NAME = "!?!"
# The API would clean these out of a variation's option but not its product's, so the variation could not be bought.
_CLEANED = re.compile("<|%[0-9a-fA-F]{2}")


def _as_collated(name: str) -> str:
    """Returns a name without case or accents, which is roughly how the shop's database compares it."""
    letters = unicodedata.normalize("NFKD", name.casefold()).translate(_AS_HIRAGANA).translate(_EQUAL_LETTERS)
    return "".join(str(unicodedata.decimal(letter, letter)) for letter in letters if not unicodedata.combining(letter))


def _as_sought(term: SiteTerm) -> str:
    """Returns a term's name with each backslash written four times, since the API unslashes an option's name twice."""
    return term.name.replace("\\", "\\" * 4)


class Namesakes:
    """Knows which of the shop's options have names that the API can't tell apart, and sends those by ID or slug."""

    def __init__(self, listed: Mapping[str, list[Json]], *, has_plugin: bool) -> None:
        """Indexes the options in `listed`, which has each attribute's terms by ascending ID."""
        self._has_plugin = has_plugin
        # This has the term IDs by taxonomy and exact name.
        self._twins: defaultdict[tuple[str, str], list[int]] = defaultdict(list)
        # For terms whose names the database treats as equal, this maps each one's ID to the lowest ID among them.
        self._firsts: dict[int, int] = {}
        for taxonomy, terms in listed.items():
            alike = defaultdict(list)
            for term in terms:
                self._twins[taxonomy, term["name"]].append(term["id"])
                alike[_as_collated(term["name"])].append(term["id"])
            self._firsts |= {term_id: ids[0] for ids in alike.values() if len(ids) > 1 for term_id in ids}

    async def identify_options(self, api: ShopApi, product: Json) -> None:
        """Adds to a product's reply the term IDs of options that share a name, in the same form as our plugin does."""
        for attribute in product.get("attributes") or ():
            taxonomy, names = attribute.get("slug", ""), Counter(map(str, attribute["options"]))
            ids = [term_id for name in names for term_id in self._twins.get((taxonomy, name), ())]
            has_twins = attribute["id"] and any(len(self._twins.get((taxonomy, name), ())) > 1 for name in names)
            if not has_twins or taxonomy in ((product.get(PLUGIN_FIELD) or {}).get("options") or {}):
                continue
            if len(ids) != names.total():
                ids = [term["id"] for term in await terms_of_product(api, attribute["id"], product["id"])]
            product.setdefault(PLUGIN_FIELD, {}).setdefault("options", {})[taxonomy] = ids

    def add_attributes(self, batch: Batch, product: SitePost, body: Json) -> None:
        """Adds a product's attributes and default options to its request, if they have changed."""
        if product.changes("_product_attributes") or any(term.is_option for term, _ in product.changed_links()):
            body["attributes"] = []
            for one in declared_on(product):
                terms = sorted(product.terms_in(one.name), key=lambda term: term.id)
                options = [_as_sought(term) for term in terms] if one.is_global else custom_options(one)
                shown = {"position": one.position, "visible": one.visible, "variation": one.varies, "options": options}
                known = batch.site.attributes.get(one.name) if one.is_global else None
                body["attributes"].append(({"id": known.id} if known else {"name": one.name}) | shown)
                if one.is_global and (language_of(product) or self._need_ids(terms)):
                    body.setdefault(PLUGIN_FIELD, {}).setdefault("options", {})[one.name] = [term.id for term in terms]
        if product.changes("_default_attributes"):
            defaults, stored = (
                php.stored_array(meta.get("_default_attributes")) for meta in (product.meta, product.stored_meta)
            )
            # The API drops a default of "0", so every run would send it again.
            if (defaults := {key: option for key, option in defaults.items() if option != "0"}) != stored:
                body["default_attributes"] = self.choices(batch, product, defaults)

    def _need_ids(self, terms: list[SiteTerm]) -> bool:
        """Whether these options must be sent by ID, which only our plugin accepts.

        Without the plugin, it raises if the API would confuse an option with another of a similar name.
        """
        if self._has_plugin:
            return any(term.id in self._firsts for term in terms)
        for term in terms:
            if self._firsts.get(term.id, term.id) != term.id:
                raise RejectedValueError(
                    f"WooCommerce's API can't tell the option {term.slug} of {term.taxonomy} from another with such a"
                    " name: install our plugin on the site, or set its database_url"
                )
        return False

    def choices(self, batch: Batch, product: SitePost, chosen: Mapping[str, str]) -> list[Json]:
        """Converts a variation's options, or a product's defaults, to the list that a request takes.

        The API URL-decodes each option and looks it up by name. If no term has that name, it makes a slug of the text.
        """
        found = []
        for declared in declared_on(product):
            naming: Json = {"name": declared.name}
            if not (option := str(chosen.get(declared.key) or "")):
                # This is "any". A variation that has no option's row at all would never be found.
                found += [naming | {"option": ""}] if declared.key in chosen else []
                continue
            if declared.is_global:
                term = batch.terms.with_slug(declared.name, option)
                # An attribute whose taxonomy is not ASCII loses its default if it is sent by ID. However it is sent,
                # the API looks up no option's name in it.
                is_ascii = declared.name.isascii()
                if is_ascii and (known := batch.site.attributes.get(declared.name)):
                    naming = {"id": known.id}
                is_named_alone = (
                    term and term.id not in self._firsts and "\\" not in term.name and not language_of(product)
                )
                option = term.name if term and is_named_alone and is_ascii else unquote(option) + _NOT_A_NAME
            elif _CLEANED.search(option):
                raise RejectedValueError(
                    "through REST, a variation's custom option can't have <, or % before two digits or letters to F"
                )
            found.append(naming | {"option": quote(option, safe=" ")})
        return found
