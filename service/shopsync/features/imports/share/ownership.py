"""Decides which import owns each field of a product that several imports list.

A claim is a field, or a group of fields, that an import keeps up to date. Two imports are rivals if they share a claim,
or are both suppliers. A ledger is what one import remembers of one product. The owner follows from the ledgers alone,
so every import finds the same one, whichever runs first.
"""

from collections.abc import Collection, Mapping
from functools import lru_cache

from shopsync.features.imports.apply.ledger import Ledger
from shopsync.features.imports.map.layout import PROMOTION, Fields
from shopsync.settings import Settings
from shopsync.settings.fields import ANY_ATTRIBUTE, ATTRIBUTE, claim_of
from shopsync.settings.import_mapping import EVERY_FIELD
from shopsync.settings.imports import Import
from shopsync.settings.pricing import Pricing
from shopsync.writer.conventions import from_meta, ledger_key

# These are the ledgers that one product has, by their import's name.
LedgersByImport = dict[str, Ledger]

_PRICE_AND_STOCK = ("regular_price", "stock_quantity")


def _rivals_of(settings: Settings, name: str) -> list[str]:
    """Returns the names of the imports that may want the same field of a product as this one.

    Suppliers all have the same rivals, since any of them writes what another has offered.
    """
    imports = {key: one for key, one in settings.imports.items() if not one.terms}
    claims = {
        key: {claim.partition(" (")[0] for claim in _claims(one, settings.pricing)} for key, one in imports.items()
    }
    allies = settings.suppliers if imports[name].supplier else [name]
    ours = set[str]().union(*(claims[ally] for ally in allies))

    def shares_a_claim(other: str) -> bool:
        pairs = ((ours, claims[other]), (claims[other], ours))
        return any(_covers(some, claim, "") for some, others in pairs for claim in others)

    return [other for other in imports if other != name and (other in allies or shares_a_claim(other))]


def _claims(one: Import, pricing: Pricing) -> set[str]:
    """Returns an import's claims, with what its margin rules write."""
    claims = one.claims
    if one.price:
        sales = {"sale_price", f"meta:{pricing.source_sale_key}"}
        claims |= {"regular_price", f"meta:{pricing.source_key}", *(sales if sales & claims else ())}
    return claims


def _brought_by(supplier: Import, claims: set[str]) -> set[str]:
    """Returns what a supplier keeps from later ones: its claims, and all that it gives a product at creation.

    Attributes go together, or a variation would get both one supplier's "Colour" and another's "Color".
    """
    brought = {*claims, *map(claim_of, supplier.on_create), "sku", "type"}
    return brought | {ANY_ATTRIBUTE for claim in brought if claim.startswith(ATTRIBUTE)}


def _covers(claims: Collection[str], claim: str, language: str) -> bool:
    if claim in claims or EVERY_FIELD in claims or f"{claim} ({language})" in claims:
        return True
    return ANY_ATTRIBUTE in claims and claim.startswith(ATTRIBUTE)


class Ownership:
    """One import's view of the fields that it shares with its rivals.

    A field belongs to the import that has listed the product for longest. Suppliers own prices and stock together,
    since their offers are combined. Among them, any other field stays with the first that ever listed the product.
    """

    def __init__(self, settings: Settings, name: str, offered_fields: Collection[str]) -> None:
        self._name = name
        self._import = settings.imports[name]
        self._offered = frozenset(offered_fields)
        self.keys = {rival: ledger_key(rival) for rival in _rivals_of(settings, name)}
        imports = {one: settings.imports[one] for one in (name, *self.keys)}
        self._claims = {one: _claims(imports[one], settings.pricing) for one in imports}
        self.suppliers = frozenset(one for one in imports if imports[one].supplier)
        self._brought = {one: _brought_by(imports[one], self._claims[one]) for one in self.suppliers}
        self._plain = imports.keys() - self.suppliers
        # A product that one of these rivals lists is still for sale, whatever this import's file says.
        self.other_sellers = frozenset(rival for rival in self.keys if self._sells_too(rival))
        self._claimants = lru_cache(maxsize=1024)(self._find_claimants)

    def _sells_too(self, rival: str) -> bool:
        both = (self._name, rival)
        is_shared = (all(_covers(self._claims[one], claim, "") for one in both) for claim in _PRICE_AND_STOCK)
        return self.suppliers.issuperset(both) or any(is_shared)

    def ledgers_in(self, meta: Mapping[str, str | None]) -> LedgersByImport:
        """Returns the rivals' ledgers among a product's meta."""
        return {rival: from_meta(stored, Ledger) for rival, key in self.keys.items() if (stored := meta.get(key))}

    def take_turn(self, ledger: Ledger, rivals: LedgersByImport, left: str = "") -> None:
        """Notes in this import's ledger that it has a row for the product, and in `left` why that is no listing.

        An import that did not list the product before goes behind its rivals.
        """
        if not ledger.key or (ledger.left and not left):
            ledger.turn = max((rival.turn + 1 for rival in rivals.values()), default=ledger.turn)
        if not ledger.key:
            ledger.first_turn = ledger.turn
        ledger.left = left

    def owners(self, fields: Fields, language: str, ledger: Ledger, rivals: LedgersByImport) -> dict[str, str]:
        """Returns those of a row's fields that this import may not write, each with the rival that owns it."""
        if self._import.supplier and not self._plain and self._offered.issuperset(fields):
            return {}  # This is the usual price list, and a quick answer.
        found = ((field, self.rival_owning(field, language, ledger, rivals)) for field in fields)
        return {field: owner for field, owner in found if owner}

    def rival_owning(self, field: str, language: str, ledger: Ledger, rivals: LedgersByImport) -> str:
        """Returns the rival that owns a field of a product, or "" if this import may write it."""
        is_offered = field in self._offered and self._import.supplier
        if not rivals or (is_offered and not self._plain):
            return ""
        claimants, bringers = self._claimants(field, language)
        ledgers = rivals | {self._name: ledger}
        listing = [(one.turn, name) for name, one in ledgers.items() if name in claimants and not one.left]
        owner = min(listing)[1] if listing else self._name
        if self._import.supplier and owner in self.suppliers:
            earlier = [(one.first_turn, name) for name, one in ledgers.items() if name in bringers]
            owner = self._name if is_offered or not earlier else min(earlier)[1]
        return "" if owner == self._name else owner

    def _find_claimants(self, field: str, language: str) -> tuple[set[str], set[str]]:
        """Returns the imports that claim a field, and the suppliers that claim it or give it at creation."""
        wanted = self._import.claims_of_promotion if field == PROMOTION else {claim_of(field)}

        def among(claims: Mapping[str, set[str]]) -> set[str]:
            return {name for name in claims if any(_covers(claims[name], claim, language) for claim in wanted)}

        return among(self._claims), among(self._brought)
