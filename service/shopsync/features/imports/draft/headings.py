"""Tells what a column may mean from its heading, by the words in `headings.toml`."""

import re
import tomllib
import unicodedata
from collections import defaultdict
from functools import cache
from importlib.resources import files
from typing import NamedTuple

_WHOLE_ONLY = "ONLY"
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_WORD = re.compile(r"[^\W\d_]+")
# This is a remark at the end of a heading, as in `Weight (kg)`. An XML test, as in `[@name='Colour']`, is none.
_REMARK = re.compile(r"\s*(\([^()]*\)|\[[^\[\]'=]*\])\s*$")
_TESTED_VALUE = re.compile(r"""=\s*['"]([^'"]+)['"]\s*\]""")
# A heading with more words than this beside a known phrase is about something else.
_MOST_OTHER_WORDS = 2
# A shorter filler, such as `de`, may be just the start or end of another word.
_SHORTEST_JOINED_FILLER = 4


class Guess(NamedTuple):
    """One meaning that a heading may have. Of two guesses, the smaller is the likelier."""

    # How many of the heading's words the known phrase does not cover.
    other_words: int
    # The phrase's position among those with this meaning.
    rank: int
    meaning: str


class _Phrase(NamedTuple):
    meaning: str
    rank: int
    must_be_whole: bool


class _Vocabulary(NamedTuple):
    fillers: set[str]
    other_subjects: set[str]
    # In these three, a phrase is its words with nothing between them.
    in_stock: set[str]
    withdrawn: set[str]
    phrases: dict[str, list[_Phrase]]


def words_of(text: str) -> list[str]:
    """Splits a heading into words in lower case, with no accents or digits: `EAN13_Código` gives `ean` and `codigo`."""
    letters = unicodedata.normalize("NFKD", _CAMEL_HUMP.sub(" ", text)).casefold()
    return _WORD.findall("".join(letter for letter in letters if not unicodedata.combining(letter)))


def label_of(heading: str) -> str:
    """The part of a heading or path that a person would call the column: `Colour` for `param[@name='Colour']`."""
    if tested := _TESTED_VALUE.search(heading):
        return tested[1]
    return re.split(r"[/.:@]", _REMARK.sub("", heading).rstrip("."))[-1].strip()


def guesses_for(heading: str) -> list[Guess]:
    """Lists what a heading may mean. Only its longest known phrase counts, so `Cost price` is not also a price."""
    vocabulary = _vocabulary()
    tested = _TESTED_VALUE.search(heading)
    for text in (tested[1],) if tested else (heading, _REMARK.sub("", heading)):
        all_words = words_of(text)
        words = [word for word in all_words if word not in vocabulary.fillers]
        if whole := _whole_phrases(all_words) or _whole_phrases(words):
            return [Guess(0, phrase.rank, phrase.meaning) for phrase in whole]
    if tested or vocabulary.other_subjects.intersection(words):
        return []
    for length in range(len(words) - 1, max(len(words) - _MOST_OTHER_WORDS - 1, 0), -1):
        runs = ("".join(words[start : start + length]) for start in range(len(words) - length + 1))
        phrases = [phrase for run in runs for phrase in vocabulary.phrases.get(run, []) if not phrase.must_be_whole]
        if phrases:
            return [Guess(len(words) - length, phrase.rank, phrase.meaning) for phrase in phrases]
    return []


def _whole_phrases(words: list[str]) -> list[_Phrase]:
    """Looks up the phrase that these words make. It may run together with a filler, as in `PRODUCTNAME`."""
    vocabulary, text = _vocabulary(), "".join(words)
    fillers = sorted(filler for filler in vocabulary.fillers if len(filler) >= _SHORTEST_JOINED_FILLER)
    readings = [text, *map(text.removeprefix, fillers), *map(text.removesuffix, fillers)]
    return next((vocabulary.phrases[reading] for reading in readings if reading in vocabulary.phrases), [])


def says_in_stock(cell: str) -> bool:
    return cell == "1" or "".join(words_of(cell.rpartition("/")[2])) in _vocabulary().in_stock


def says_withdrawn(cell: str) -> bool:
    return cell == "0" or "".join(words_of(cell)) in _vocabulary().withdrawn


@cache
def _vocabulary() -> _Vocabulary:
    data = tomllib.loads(files(__package__).joinpath("headings.toml").read_text(encoding="utf-8"))
    phrases = defaultdict[str, list[_Phrase]](list)
    for meaning, listed in data["meanings"].items():
        must_be_whole = False
        for rank, phrase in enumerate(listed.split(",")):
            if phrase.strip() == _WHOLE_ONLY:
                must_be_whole = True
            else:
                phrases["".join(words_of(phrase))].append(_Phrase(meaning, rank, must_be_whole))
    return _Vocabulary(
        fillers=set(words_of(data["fillers"])),
        other_subjects=set(words_of(data["other_subjects"])),
        in_stock={"".join(words_of(phrase)) for phrase in data["in_stock"].split(",")},
        withdrawn={"".join(words_of(phrase)) for phrase in data["withdrawn"].split(",")},
        phrases=dict(phrases),
    )
