"""Chooses a product's options: the attributes by which a shopper picks one of its variants."""

import re
from collections.abc import Iterable, Sequence

from shopsync.features.imports.map.layout import AttributeCell
from shopsync.features.imports.map.variants.fields import RowFields
from shopsync.settings.fields import ATTRIBUTE
from shopsync.settings.variants import Variants

# This has each option's value for each variant, by the attribute's field.
Options = dict[str, list[AttributeCell]]

_LONGEST_OPTION = 190
_WORDS = re.compile(r"\w+(?:[.,'’]\w+)*|\s+|.")
_PUNCTUATION = " -–—,;:/|#"


def options_of(variants: Sequence[RowFields], settings: Variants) -> Options:
    """Takes the listed options or, with none, each attribute that all the variants have and differ in.

    While two variants are alike, it adds any other attribute that tells them apart, and last one made of their names.
    """
    listed = {name for row in variants for name in row.options}
    examples = {name: cell for row in variants for name, cell in row.attributes.items() if cell.names}
    options, spare = Options(), Options()
    for name, example in examples.items():
        given = [row.attributes[name].names if name in row.attributes else [] for row in variants]
        if name not in listed and all(names == example.names for names in given):
            continue
        texts = [" / ".join(names) or settings.fallback_option for names in given]
        cells = [example._replace(names=[text]) for text in texts]
        if name in listed:
            options[name] = cells
        elif max(map(len, texts)) <= _LONGEST_OPTION:
            is_everywhere = all(len(names) == 1 for names in given)
            (options if is_everywhere and not listed else spare)[name] = cells
    for name, cells in spare.items():
        if _combinations([*options.values(), cells]) > _combinations(options.values()):
            options[name] = cells
    if _combinations(options.values()) < len(variants):
        texts = _own_words(variants, settings.fallback_option)
        options[ATTRIBUTE + settings.fallback_attribute] = [AttributeCell([text], False, True) for text in texts]
    return options


def _combinations(columns: Iterable[list[AttributeCell]]) -> int:
    """Counts the variants that these options tell apart."""
    texts = ([cell.names[0].casefold() for cell in cells] for cells in columns)
    return len(set(zip(*texts, strict=True))) or 1


def _own_words(variants: Sequence[RowFields], for_none: str) -> list[str]:
    """Returns what each variant's name has beyond the others' or, if that does not tell them apart, its code."""
    names = [row.values.get("name", "").split() for row in variants]
    shared = set.intersection(*({word.strip(_PUNCTUATION) for word in name} for name in names))
    texts = [" ".join(word for word in name if word.strip(_PUNCTUATION) not in shared) for name in names]
    texts = [_without_brackets(text.strip(_PUNCTUATION))[:_LONGEST_OPTION] or for_none for text in texts]
    if len({text.casefold() for text in texts}) == len(texts):
        return texts
    return [row.code or for_none for row in variants]


def _without_brackets(text: str) -> str:
    """Drops the brackets that enclose a whole text, or that have lost their partner."""
    is_whole = text.count("(") == text.count(")") and not re.fullmatch(r"\([^()]*\)", text)
    return text if is_whole else text.replace("(", "").replace(")", "")


def shared_name(names: Sequence[str], labels: Iterable[str]) -> str:
    """Names a product whose variants each have a name: `Tee, red (size S)` and `Tee, blue (size M)` give `Tee`.

    It is the words of the first name that all have, less the punctuation and the options' labels before the others.
    """
    shared = set.intersection(*({word.casefold() for word in _WORDS.findall(name)} for name in names))
    leading = {label.casefold() for label in labels}
    kept: list[str] = []
    for word in _WORDS.findall(names[0]):
        if word.casefold() in shared or not word[0].isalnum():
            kept.append(word)
            continue
        while kept and (kept[-1].casefold() in leading or not kept[-1].strip(_PUNCTUATION)):
            kept.pop()
    name = " ".join(re.sub(r"\(\W*\)", "", "".join(kept)).split()).strip(_PUNCTUATION)
    return name if any(map(str.isalpha, name)) else names[0]
