"""Makes slugs from titles, as WordPress does."""

import re
import unicodedata
from functools import lru_cache
from urllib.parse import quote, unquote, unquote_plus

MAX_LENGTH = 200
# A global attribute's name may have this many bytes, not counting its `pa_`.
LONGEST_ATTRIBUTE_NAME = 28

# Unicode does not split these Latin letters and signs into a base and an accent.
_PLAIN_LETTERS = str.maketrans(
    dict(zip("ßøđðħıĸłŀŉŋŧſǝɑªº", "soddhikllnntseaao", strict=True))
    | {"æ": "ae", "œ": "oe", "þ": "th", "ĳ": "ij", "€": "e", "£": "", "×": "x"}
)
_BY_LANGUAGE = {
    "de": {"ä": "ae", "ö": "oe", "ü": "ue", "ß": "ss"},
    "da": {"ø": "oe", "å": "aa"},
    "ca": {"l·l": "ll"},
    "sr": {"đ": "dj"},
    "bs": {"đ": "dj"},
}
_LATIN = re.compile("[\u00c0-\u01dc\u0218-\u021b\u1ea0-\u1ef9]")
_BREAKS = re.compile(r"&(nbsp|#8209|#160|ndash|#8211|mdash|#8212);|[\s/\u2011\u2013\u2014]")
_MARKUP = re.compile(r"<[^\s][^>]*>?|&.+?;")
_DROPPED = re.compile(
    "%(?![0-9a-f]{2})|[^%a-z0-9_\x80-\U0010ffff-]"
    "|[\u00ad¡¿«»‹›\u2018-\u201f•©®°…™´\u02ca\u0300\u0301\u0304\u030c\u0341\u200b-\u200f\u202a-\u202e\ufeff\ufffc]"
)
_FINISHED = re.compile("[a-z0-9_]+(-[a-z0-9_]+)*")
_DASHES = re.compile("-{2,}")


@lru_cache(maxsize=8192)
def slugify(title: str, locale: str = "") -> str:
    """Converts a title into a slug. The locale matters: "Größe" is "groesse" in German, otherwise "grose"."""
    if _FINISHED.fullmatch(title) and len(title) <= MAX_LENGTH:
        return title
    text = unicodedata.normalize("NFC", title).replace("İ", "i").lower()
    for letters, spelling in _BY_LANGUAGE.get(locale.partition("_")[0], {}).items():
        text = text.replace(letters, spelling)
    text = _LATIN.sub(_without_accent, text.translate(_PLAIN_LETTERS))
    text = _DROPPED.sub("", _MARKUP.sub("", _BREAKS.sub("-", text)).replace(".", "-"))
    return shortened(_DASHES.sub("-", quote(text, safe="%").lower()).strip("-"), MAX_LENGTH)


def _without_accent(letter: re.Match[str]) -> str:
    base = unicodedata.normalize("NFD", letter[0])[0]
    return base if base.isascii() else letter[0]


def shortened(slug: str, length: int) -> str:
    """Cuts a slug to at most `length` characters, but never through the middle of a percent-encoded letter."""
    if len(slug) <= length:
        return slug
    whole_octets = re.sub("%.?$", "", slug[:length])
    return quote(unquote(whole_octets, errors="ignore")).lower().rstrip("-")


def numbered(slug: str, number: int) -> str:
    """Returns the slug for the nth post or term that wants it: "boots" for the first, "boots-2" for the second."""
    suffix = f"-{number}"
    return slug if number == 1 else shortened(slug, MAX_LENGTH - len(suffix)) + suffix


def attribute_name(label: str, locale: str = "") -> str:
    """Converts a label into a global attribute's slug, as WooCommerce does.

    The result is not percent-encoded, and may be longer than `LONGEST_ATTRIBUTE_NAME`.
    """
    return unquote(slugify(unquote_plus(label), locale), errors="ignore")
