"""Reads a list of categories or other terms that a file has beside its products, which name them by their codes."""

from typing import IO

from shopsync.features.imports.faults import BadFileError
from shopsync.features.imports.map.kinds import LONGEST_TERM, MAX_LEVELS
from shopsync.features.imports.read.formats import side_list
from shopsync.settings.fields import TermList
from shopsync.settings.imports import Import

# This stands between the levels of a path, since a name may have any character that can be typed.
LEVELS = "\x1e"
MAX_TERMS = 100_000
_MAX_CHARACTERS = 16 * 2**20


def term_paths(file: IO[bytes], settings: Import, tree: TermList) -> dict[str, str]:
    """Returns each term's path by its code. A path starts at a term whose parent the list lacks."""
    columns = [tree.code, tree.name, *filter(None, [tree.parent])]
    terms: dict[str, tuple[str, str]] = {}
    for code, name, *parent in side_list(file, settings, tree.item, columns):
        # A name that is too long stays so, and rejects the rows that use it.
        terms.setdefault(code[:LONGEST_TERM], (name[: LONGEST_TERM + 1], "".join(parent)[:LONGEST_TERM]))
        if len(terms) > MAX_TERMS:
            raise BadFileError(f"lists more than {MAX_TERMS:,} terms at {tree.item}")
    paths, length = {}, 0
    for code in terms:
        paths[code] = path = _path_of(code, terms)
        length += len(path)
        if length > _MAX_CHARACTERS:
            raise BadFileError(f"lists terms at {tree.item} whose paths have more than {_MAX_CHARACTERS:,} characters")
    return paths


def _path_of(code: str, terms: dict[str, tuple[str, str]]) -> str:
    """Follows a term's parents until one is unknown or comes again. A path that is too deep rejects its rows."""
    names: dict[str, str] = {}
    while code and code in terms and code not in names and len(names) <= MAX_LEVELS:
        names[code], parent = terms[code]
        code = parent
    return LEVELS.join(filter(None, reversed(names.values())))
