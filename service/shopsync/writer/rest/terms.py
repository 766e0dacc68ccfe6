"""Lists a shop's attributes and terms through its REST API, and tells whether a product has one that was not listed."""

from collections.abc import Collection, Mapping, Sequence
from fnmatch import fnmatchcase

from msgspec import Struct

from shopsync.core.tasks import all_of
from shopsync.wordpress.products import TERM_LISTS
from shopsync.wordpress.rest.api import Json, ShopApi
from shopsync.wordpress.rest.products import ATTRIBUTES
from shopsync.wordpress.rest.replies import PLUGIN_FIELD
from shopsync.writer.rest import listing
from shopsync.writer.rest.replies import term_ids

TERM_FIELDS = ("id", "name", "slug", "parent", "menu_order", PLUGIN_FIELD)

# This is how a product's reply refers to a term: ("term", 7, "Soups"), ("term", 7, None) where it gives no name, or
# ("option", 2, "Red") for an option of the attribute 2. ("option", 2, None) stands for that attribute itself.
TermMention = tuple[str, int, str | None]


class ListedTerms(Struct, frozen=True):
    """The shop's attributes and terms, as the API last listed them."""

    attributes: list[Json] = []
    by_taxonomy: dict[str, list[Json]] = {}

    @property
    def options(self) -> dict[str, list[Json]]:
        """The terms of each attribute, by its taxonomy."""
        return {one["slug"]: self.by_taxonomy[one["slug"]] for one in self.attributes}

    async def listed_again(
        self, api: ShopApi, taxonomies: Collection[str], routes: Mapping[str, str], fields: Sequence[str]
    ) -> "ListedTerms":
        """Returns a copy in which these taxonomies are current, and so is any that was never listed.

        A name may end in `*`. Terms have no modified time, so only a listing shows that one was renamed or moved.
        `routes` has the route of each taxonomy that is no attribute's.
        """

        def is_wanted(taxonomy: str) -> bool:
            return taxonomy not in self.by_taxonomy or any(fnmatchcase(taxonomy, name) for name in taxonomies)

        attributes = self.attributes
        if listing.TERM_ROUTES["product_cat"] not in routes.values():  # The site has no products.
            attributes = []
        elif "product_cat" not in self.by_taxonomy or any(name.startswith(("pa_", "*")) for name in taxonomies):
            attributes = await api.unpaged(ATTRIBUTES)
        routes = dict(routes) | {one["slug"]: f"{ATTRIBUTES}/{one['id']}/terms" for one in attributes}
        wanted = list(filter(is_wanted, routes))
        listed = await all_of(*(listing.everything(api, routes[taxonomy], fields) for taxonomy in wanted))
        current = dict(zip(wanted, listed, strict=True))
        ids = {term["id"] for terms in listed for term in terms}
        # A restored shop may have given a term's ID to one of another taxonomy.
        others = {
            name: [one for one in self.by_taxonomy[name] if one["id"] not in ids]
            for name in routes.keys() - current.keys()
        }
        return ListedTerms(attributes, others | current)

    def mentions(self) -> set[TermMention]:
        """Returns every way in which a product's reply may refer to one of these terms."""
        terms = [term for terms in self.by_taxonomy.values() for term in terms]
        found: set[TermMention] = {("term", term["id"], name) for term in terms for name in (term["name"], None)}
        for one in self.attributes:
            found.add(("option", one["id"], None))
            found.update(("option", one["id"], term["name"]) for term in self.by_taxonomy[one["slug"]])
        return found


def mentioned_terms(replies: list[Json]) -> set[TermMention]:
    """Returns the terms and attributes that these products have. A variation's options are among its product's."""
    found: set[TermMention] = set()
    for reply in replies:
        found.update(("term", id_, None) for ids in term_ids(reply).values() for id_ in ids)
        if reply["type"] == "variation":
            continue
        for field in TERM_LISTS.values():
            found.update(("term", term["id"], term.get("name")) for term in reply.get(field) or ())
        for one in reply.get("attributes") or ():
            if one["id"]:
                found.update(("option", one["id"], name) for name in (None, *map(str, one["options"])))
    return found
