"""Converts a row's attributes to changes to its product or variation.

A product offers options for each attribute, such as S, M and L. A variation chooses one of its parent's options, and so
does the product's default selection. A column is the part of a row that describes one attribute.
"""

import html
import re
from collections import Counter
from collections.abc import Iterator, Sequence

from shopsync.core.display import quoted
from shopsync.features.imports.apply.attribute_labels import AttributeMatcher, gives_slugs
from shopsync.features.imports.apply.term_names import (
    PERCENT_ENCODED,
    AmbiguousCellError,
    TermMatcher,
    ambiguity,
    pointer_to,
)
from shopsync.features.imports.map.layout import AttributeCell
from shopsync.features.imports.map.rows import Row
from shopsync.wordpress import php
from shopsync.wordpress.attributes import GLOBAL_PREFIX, DeclaredAttribute, custom_options
from shopsync.wordpress.slugs import numbered
from shopsync.writer.attributes import chosen_options, declared_on
from shopsync.writer.batch import Batch
from shopsync.writer.changes import AttributeChange, Choice, PostChange, TermName
from shopsync.writer.posts import SitePost
from shopsync.writer.term import SiteTerm, folded, plain_name

# WooCommerce cuts a custom option in two at a bar, even an escaped one. The sign for "divides" looks the same.
_BAR, _LIKE_A_BAR = re.compile(r"\||&#0*124;|&#x0*7c;", re.IGNORECASE), "\u2223"
_TAG = re.compile(r"<[a-z/!?]", re.IGNORECASE)


def _declared(product: SitePost, name: str) -> DeclaredAttribute | None:
    return next((one for one in declared_on(product) if one.name == name), None)


def _text_of(option: Choice) -> str:
    return option.name if isinstance(option, TermName) else option


def _custom_option(name: str, present: Sequence[Choice], *, minds_case: bool = False) -> str:
    """The text to store for a custom option. An existing option keeps the spelling that the variations use."""
    name, texts = _BAR.sub(_LIKE_A_BAR, name), list(map(_text_of, present))
    spelt = [text for text in texts if plain_name(text) == plain_name(name)]
    alike = [] if minds_case else [text for text in texts if folded(text) == folded(name)]
    return (spelt or alike or [name])[0]


def custom_choice(option: str) -> str:
    """The text that a variation stores for a custom option. HTML entities are decoded, unless that makes a tag.

    The storefront decodes the option, and offers it only if a variation has exactly that text.
    """
    decoded = html.unescape(option)
    return option if _TAG.search(decoded) else decoded


def _as_stored(value: str, is_global: bool) -> Choice:
    """Converts the stored option of a variation or default to a `Choice` that would store the same value."""
    return TermName("", value) if is_global and value else value


class RowAttributes:
    """Works out the attribute changes for one batch's rows.

    A method that raises AmbiguousCellError has changed nothing.
    """

    def __init__(self, batch: Batch, terms: TermMatcher) -> None:
        self._batch = batch
        self._terms = terms
        self._labels = AttributeMatcher(batch)
        self._is_export = terms.is_export
        # What the parents must offer for their variations' choices to count, by each attribute's name.
        self._offers: dict[SitePost, dict[str, AttributeChange]] = {}
        # The choices of the variations that this batch's rows have named.
        self._chosen: dict[SitePost, dict[str, str]] = {}

    def give_options(self, product: SitePost, columns: Sequence[AttributeCell], row: Row, change: PostChange) -> None:
        """Adds a product's options and defaults to its change. An option that a variation still uses is kept."""
        attributes, defaults, language = [], {}, row.language
        stored_defaults = php.stored_array(product.meta.get("_default_attributes"))
        for name, column in self._named(product, columns):
            present, declared = self._present(product, name, column, language), _declared(product, name)
            given = self._options(product, present, column, row)
            stored = str(stored_defaults.get(declared.key, "")) if declared else ""
            has_new_default = bool(column.default) and not self._means_stored(present, column.default, stored)
            attribute = AttributeChange(present.label, given, present.taxonomy, column.visible, sequence=given)
            attribute.options = [*given, *self._in_use(product, present, given)]
            attribute.varies = present.varies or has_new_default
            if has_new_default:
                found = self._choices(product, attribute, column.default, language)
                defaults[name] = found[0] if attribute.taxonomy else custom_choice(_text_of(found[0]))
            if not declared or _differs(attribute, present):
                attributes.append(attribute)
        change.attributes = attributes
        if defaults:
            change.options = self._kept(product, stored_defaults) | defaults

    def choose(self, variation: SitePost, columns: Sequence[AttributeCell], row: Row, change: PostChange) -> None:
        """Adds a variation's choices to its change, and notes the options that its parent must offer for them."""
        parent, stored, language = variation.head, chosen_options(variation), row.language
        offers = self._offers.get(parent, {})
        attributes: dict[str, AttributeChange] = {}
        candidates: dict[str, list[Choice]] = {}
        for name, column in self._named(variation, columns):
            if column.only_describes and not ((declared := _declared(parent, name)) and declared.varies):
                continue
            attributes[name] = attribute = offers.get(name) or self._present(parent, name, column, language)
            text, declared = column.names[0] if column.names else "", _declared(parent, name)
            if not (declared and declared.varies and self._means_stored(attribute, text, stored.get(declared.key, ""))):
                candidates[name] = self._choices(parent, attribute, text, language) if text else [""]
                self._refuse_stray_slug(column, candidates[name][0], attribute)
        options = self._kept(parent, stored) | {name: found[0] for name, found in candidates.items()}
        for name, found in candidates.items():
            if len(found) > 1:
                options[name] = self._free_namesake(variation, options, name, found)
        self._chosen[variation] = {name: self._identity(choice) for name, choice in options.items()}
        for name, attribute in attributes.items():
            self._offer(parent, name, attribute, options[name], is_new=name in candidates)
            if name in candidates and not attribute.taxonomy:
                options[name] = custom_choice(_text_of(options[name]))
        change.options = options if candidates or variation.is_new else None

    def parent_changes(self) -> list[tuple[SitePost, PostChange]]:
        """Lists the changes that make parents offer the options that their variations have chosen."""
        changes = []
        for parent, offers in self._offers.items():
            if changed := [one for name, one in offers.items() if _offers_more(parent, name, one)]:
                changes.append((parent, PostChange(attributes=changed)))
        return changes

    def _named(self, post: SitePost, columns: Sequence[AttributeCell]) -> Iterator[tuple[str, AttributeCell]]:
        """Pairs each column with the name of the attribute that it means."""
        return zip(self._labels.names(post, columns, takes_oldest=self._terms.takes_oldest), columns, strict=True)

    def _offer(self, parent: SitePost, name: str, attribute: AttributeChange, choice: Choice, *, is_new: bool) -> None:
        """Notes that a parent must use this attribute for variations, and must have `choice` among its options."""
        self._offers.setdefault(parent, {})[name] = attribute
        attribute.varies = True
        if is_new and choice and choice not in attribute.options:
            attribute.options.append(choice)
        if not is_new and isinstance(choice, TermName) and (term := self._batch.terms.with_slug(name, choice.slug)):
            choice = pointer_to(term)
        if choice in attribute.options:
            attribute.sequence = [*(attribute.sequence or ()), choice]

    def _present(self, product: SitePost, name: str, column: AttributeCell, language: str) -> AttributeChange:
        """Describes the attribute as the product has it now, with no options if the product lacks it."""
        taxonomy = name if column.is_global else ""
        label = column.label.removeprefix(GLOBAL_PREFIX) if taxonomy else name
        if not (declared := _declared(product, name)):
            return AttributeChange(label, [], taxonomy, column.visible, sequence=[])
        terms = sorted(product.terms_in(taxonomy), key=lambda term: term.id)
        options: list[Choice] = [pointer_to(one) if self._terms.may_keep(one, language) else one.name for one in terms]
        if not taxonomy:
            options += custom_options(declared)
        return AttributeChange(label, options, taxonomy, declared.visible, declared.varies, sequence=[])

    def _options(self, product: SitePost, present: AttributeChange, column: AttributeCell, row: Row) -> list[Choice]:
        """Converts the names in a product's cell to options, reusing the terms and spellings that exist."""
        counts, alike = Counter(column.names), Counter(map(folded, set(column.names)))
        present_texts = map(_text_of, present.options)
        if not present.taxonomy and list(map(plain_name, column.names)) == list(map(plain_name, present_texts)):
            return present.options
        options: list[Choice] = []
        for name, times in counts.items():
            # A row with an ID was written by WooCommerce, so two similar names are two options, not a typo.
            minds_case = bool(row.file_id) and alike[folded(name)] > 1
            if not present.taxonomy:
                options.append(_custom_option(name, present.options, minds_case=minds_case))
                continue
            spelt = [term for term in self._batch.terms.named(present.taxonomy, name) if term.is_spelt(name)]
            if len(spelt) < times and (minds_case or (times > 1 and row.file_id)):
                options += (TermName(name, nth=nth) for nth in range(1, times + 1))
            else:
                paths = self._terms.paths(product, present.taxonomy, [[name]] * times, row.language)
                options += (path[0] if path[0].link else name for path in paths)
        return list(dict.fromkeys(options))

    def _in_use(self, product: SitePost, present: AttributeChange, given: list[Choice]) -> list[Choice]:
        """Lists the options that the row lacks, but that one of the product's variations chooses."""
        declared = _declared(product, present.taxonomy or present.label)
        if not (declared and declared.varies):
            return []
        texts = {folded(option) for option in given if isinstance(option, str)} if present.taxonomy else set()
        lacking = [one for one in present.options if one not in given and folded(_text_of(one)) not in texts]
        chosen = {folded(chosen_options(variation).get(declared.key, "")) for variation in product.variations}
        slugs = {term.name: term.slug for term in product.terms_in(present.taxonomy)}

        def stored_forms(option: Choice) -> set[str]:
            if isinstance(option, TermName):
                return {self._identity(option)}
            return {folded(option), slugs.get(option) or self._batch.slugify(option)}

        return [option for option in lacking if chosen & stored_forms(option)]

    def _may_be_slug(self, attribute: AttributeChange) -> bool:
        """Whether a variation's or default's cell might hold a slug, as in an export of a non-ASCII taxonomy."""
        return self._is_export and not attribute.taxonomy.isascii()

    def _means_stored(self, attribute: AttributeChange, text: str, stored: str) -> bool:
        """Whether a cell's text means the option that the variation or default has already stored."""
        if not (attribute.taxonomy and text and stored):
            is_offerable = custom_choice(stored) == stored or self._is_export
            return is_offerable and plain_name(text) == plain_name(stored)
        if self._may_be_slug(attribute) and self._batch.terms.with_slug(attribute.taxonomy, text):
            return text == stored
        term = self._batch.terms.with_slug(attribute.taxonomy, stored)
        if self._is_export and not term:  # it has been deleted, and the export gives the slug
            return text == stored
        return bool(term and term.is_spelt(text) and (self._is_export or pointer_to(term) in attribute.options))

    def _choices(self, product: SitePost, attribute: AttributeChange, text: str, language: str) -> list[Choice]:
        """The options that a variation's or a default's cell may mean."""
        if not attribute.taxonomy:
            return [_custom_option(text, attribute.options)]
        if self._may_be_slug(attribute) and (term := self._batch.terms.with_slug(attribute.taxonomy, text)):
            return [pointer_to(term)]
        if terms := self._terms.candidates(product, attribute.taxonomy, (text,), language)[0]:
            return list(map(pointer_to, terms))
        offered = attribute.options
        alike = [one for one in offered if plain_name(_text_of(one)) == plain_name(text)]
        if not any(term.is_spelt(text) for term in self._batch.terms.named(attribute.taxonomy, text)):
            alike = alike or [one for one in offered if folded(_text_of(one)) == folded(text)]
        if self._may_be_slug(attribute) or PERCENT_ENCODED.fullmatch(text):
            alike = alike or [one for one in offered if self._batch.slugify(_text_of(one)) == text]
        return alike[:1] or [text]

    def _refuse_stray_slug(self, column: AttributeCell, choice: Choice, attribute: AttributeChange) -> None:
        """Raises AmbiguousCellError for a slug that matches no option. Shoppers would see it as a new option."""
        if not (attribute.taxonomy and choice and isinstance(choice, str)) or choice in attribute.options:
            return
        if (self._is_export and gives_slugs(column)) or PERCENT_ENCODED.fullmatch(choice):
            raise AmbiguousCellError(
                f"{quoted(choice)} is the slug of no option of {attribute.taxonomy}: give its name"
            )

    def _free_namesake(self, variation: SitePost, options: dict[str, Choice], name: str, found: list[Choice]) -> Choice:
        """Picks, among terms with the same name, one that does not make this variation a duplicate of a sibling."""
        others = {key: self._identity(choice) for key, choice in options.items() if key != name}
        taken = set()
        for sibling in variation.head.variations:
            if sibling is not variation and sibling.status != "trash":
                chosen = self._chosen.get(sibling) or self._identities(sibling)
                if all(chosen.get(key, "") == value for key, value in others.items()):
                    taken.add(chosen.get(name))
        terms = [self._term(choice) for choice in found]
        free = [term for term in terms if term.slug not in taken]
        # Namesakes that only a number tells apart are those that an import has made, in the order of its rows.
        slug = self._batch.slugify(terms[0].name)
        are_numbered = all(term.slug == numbered(slug, number) for number, term in enumerate(terms, 1))
        if len(free) == 1 or (free and are_numbered and self._is_export):
            return pointer_to(free[0])
        raise ambiguity(plain_name(terms[0].name), terms)

    def _kept(self, product: SitePost, stored: dict[str, str]) -> dict[str, Choice]:
        """Returns, by attribute name, the choices that leave a variation's or the defaults' stored values unchanged."""
        return {one.name: _as_stored(str(stored.get(one.key, "")), one.is_global) for one in declared_on(product)}

    def _identities(self, variation: SitePost) -> dict[str, str]:
        kept = self._kept(variation.head, chosen_options(variation))
        return {name: self._identity(choice) for name, choice in kept.items()}

    def _identity(self, choice: Choice) -> str:
        """The text by which choices are compared: a term's slug, or a custom option's plain name."""
        if isinstance(choice, TermName):
            return self._term(choice).slug if choice.link else choice.slug
        return plain_name(choice)

    def _term(self, pointer: Choice) -> SiteTerm:
        assert isinstance(pointer, TermName)
        return self._batch.terms.by_link[pointer.link]


def _differs(attribute: AttributeChange, present: AttributeChange) -> bool:
    if (attribute.visible, attribute.varies) != (present.visible, present.varies):
        return True
    if not attribute.taxonomy:
        return attribute.options != present.options
    # An option that is given by its name has yet to be found, or to get its language.
    return set(attribute.options) != set(present.options) or any(isinstance(one, str) for one in attribute.options)


def _offers_more(parent: SitePost, name: str, attribute: AttributeChange) -> bool:
    """Whether the parent must change in order to offer this attribute's options to its variations."""
    declared = _declared(parent, name)
    if not (declared and declared.varies):
        return True
    if not attribute.taxonomy:
        return attribute.options != custom_options(declared)
    return set(attribute.options) != set(map(pointer_to, parent.terms_in(name)))
