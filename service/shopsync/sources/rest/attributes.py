"""Finds the term for each option of a product's attributes. The API gives only names, and terms may share a name."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Iterable
from math import ceil
from typing import NamedTuple

from shopsync.core.tasks import all_of
from shopsync.wordpress.attributes import describe_global
from shopsync.wordpress.records import Attribute, OptionTerm
from shopsync.wordpress.rest.api import Json, RefusedError, ShopApi
from shopsync.wordpress.rest.paging import PAGE_SIZE, page_query
from shopsync.wordpress.rest.products import ATTRIBUTES, terms_of_product
from shopsync.wordpress.rest.replies import TERM_FIELDS, term_values
from shopsync.wordpress.site import GlobalAttribute


class AttributeUse(NamedTuple):
    """One attribute of one product, whose options are to be matched with terms."""

    product_id: int
    is_variable: bool
    attribute: Attribute
    # Only our plugin tells the IDs of the options' terms, and only for a product with a language.
    term_ids: list[int] | None


def _settings_of(reply: Json) -> GlobalAttribute:
    """Converts the API's description of a global attribute into its settings."""
    return GlobalAttribute(reply["id"], reply["name"], reply["order_by"], reply["type"], reply["has_archives"])


class _Listing:
    """The terms of one global attribute that have been fetched so far."""

    def __init__(self) -> None:
        self.by_name: defaultdict[str, list[Json]] = defaultdict(list)
        self.count = 0
        self.total = 1

    @property
    def pages_left(self) -> int:
        return ceil((self.total - self.count) / PAGE_SIZE)

    async def read_next_page(self, api: ShopApi, attribute_id: int) -> None:
        answer = await api.list(f"{ATTRIBUTES}/{attribute_id}/terms", _fields=TERM_FIELDS, **page_query(self.count))
        for term in answer.body:
            self.by_name[term["name"]].append(term)
        self.count += len(answer.body)
        self.total = answer.total if answer.body else self.count

    def terms_named(self, names: list[str], ids: list[int] | None) -> list[Json] | None:
        """Returns the terms with these names, or None if the pages fetched so far are not enough to identify them.

        `ids` are the terms' IDs, if shopsync's WordPress plugin has supplied them.
        """
        found = []
        for name, times in Counter(names).items():
            named = [term for term in self.by_name.get(name, ()) if ids is None or term["id"] in ids]
            if len(named) != times or (self.pages_left > 0 and ids is None):
                return None
            found += named
        return found


class OptionLookups:
    """Looks up and caches the terms and settings of global attributes. Make a new one for each batch of records."""

    def __init__(self, api: ShopApi) -> None:
        self._api = api
        self._lock = asyncio.Lock()
        self._settings: dict[int, GlobalAttribute] | None = None
        self._listings: defaultdict[int, _Listing] = defaultdict(_Listing)

    async def complete(self, uses: Iterable[AttributeUse]) -> None:
        """Gives each global attribute its terms and settings."""
        uses = [use for use in uses if use.attribute.id]
        async with self._lock:
            settings = await self._read_settings() if uses else {}
            uses = [use for use in uses if use.attribute.id in settings]
            for attribute_id, count in Counter(use.attribute.id for use in uses).items():
                listing = self._listings[attribute_id]
                # For an attribute with thousands of terms, asking product by product takes fewer requests.
                while 0 < listing.pages_left <= count:
                    await listing.read_next_page(self._api, attribute_id)
        await all_of(*(self._complete(use, settings[use.attribute.id]) for use in uses))

    async def _read_settings(self) -> dict[int, GlobalAttribute]:
        if self._settings is None:
            try:
                self._settings = {one["id"]: _settings_of(one) for one in await self._api.unpaged(ATTRIBUTES)}
            except RefusedError:  # for a user who may edit products but not their terms, the names must do
                self._settings = {}
        return self._settings

    async def _complete(self, use: AttributeUse, settings: GlobalAttribute) -> None:
        """Fills in the terms and settings of one product's attribute. The terms are put in the order of its options."""
        product_id, is_variable, attribute, term_ids = use
        terms = self._listings[attribute.id].terms_named(attribute.options, term_ids)
        if terms is None:
            terms = await terms_of_product(self._api, attribute.id, product_id)
        # Each term takes the next position that its name has among the options. A term that has just been renamed has
        # none, and comes last.
        positions = defaultdict(list)
        for position, name in reversed(list(enumerate(attribute.options))):
            positions[name].append(position)
        positioned = [
            (positions[term["name"]].pop() if positions[term["name"]] else len(attribute.options), term)
            for term in sorted(terms, key=lambda term: (term["menu_order"], term["id"]))
        ]
        ordered = [OptionTerm(**term_values(term)) for _, term in sorted(positioned, key=lambda pair: pair[0])]
        describe_global(attribute, settings, ordered, is_variable)
