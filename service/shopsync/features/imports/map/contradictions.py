"""Finds rows whose codes (GTIN, SKU or ID) belong to different products. Such a row is rejected."""

from collections.abc import Callable, Collection, Sequence
from itertools import combinations
from typing import NamedTuple

from shopsync.features.imports.faults import BadRowError

_LISTED_POSTS = 5


class AmbiguousRowError(BadRowError):
    """Rejects a row that could be about several products. None of those products counts as missing from the file."""

    def __init__(self, message: str, post_ids: Collection[int]) -> None:
        self.post_ids = sorted(post_ids)
        super().__init__(message)

    @classmethod
    def of_shared_code(cls, code: str, post_ids: Collection[int]) -> "AmbiguousRowError":
        return cls(f"{code} belongs to several products: {_listed(post_ids)}", post_ids)


class KnownCode(NamedTuple):
    """A row's GTIN, SKU or ID that the shop knows, with the products that it names."""

    # This is the code as a message shows it, such as `SKU "A-1"`.
    label: str
    # These products have the code, or are linked as translations to one that has it.
    post_ids: set[int]

    def __str__(self) -> str:
        return f"its {self.label} belongs to product {_listed(self.post_ids)}"


def check_agreement(codes: Sequence[KnownCode], language_of: Callable[[int], str]) -> None:
    """Raises AmbiguousRowError if two of a row's codes name different products in the same language.

    Products in different languages may be translations that are yet to be linked, so they do not conflict.
    """
    for one, other in combinations(codes, 2):
        if one.post_ids.isdisjoint(other.post_ids):
            languages = set(map(language_of, one.post_ids))
            if not languages.isdisjoint(map(language_of, other.post_ids)):
                raise AmbiguousRowError(f"{one}, but {other}", all_named_by(codes))


def all_named_by(codes: Sequence[KnownCode]) -> set[int]:
    return {post_id for code in codes for post_id in code.post_ids}


def _listed(post_ids: Collection[int]) -> str:
    return ", ".join(map(str, sorted(post_ids)[:_LISTED_POSTS]))
