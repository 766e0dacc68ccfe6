"""Looks after the marketplace accounts that the settings no longer have, whose listings nothing updates.

An account is a marketplace's name, kind, URL and seller. `Channel.identity` is its key in the store.
"""

from typing import NamedTuple

import msgspec
from msgspec.structs import replace
from sqlalchemy import select

from shopsync.core.advice import Advice, Button
from shopsync.core.errors import NotFoundError
from shopsync.features.marketplaces.facts import SAVED_STATE_PREFIX, MarketplaceFacts
from shopsync.features.marketplaces.feature import MarketplaceFeature
from shopsync.features.marketplaces.unbooked import UnbookedSales
from shopsync.framework.feature import Feature
from shopsync.framework.parts import Parts
from shopsync.framework.pruning import Pruning
from shopsync.framework.sheet import StatusSheet
from shopsync.store.findings import Kind
from shopsync.store.saved_state import SavedState
from shopsync.store.tables import listings, places

_DELETED_AT_ONCE = 2000
_QUESTION = "Have you ended these listings, or does something else keep them current?"


class _Account(NamedTuple):
    identity: str
    facts: MarketplaceFacts

    @property
    def name(self) -> str:
        return self.identity.rpartition(":")[0]


class FormerMarketplacesFeature(Feature):
    """Raises a problem for a former account's listings that are on sale, until a person acknowledges it."""

    subject = "former-marketplaces"

    def __init__(self, parts: Parts) -> None:
        super().__init__(parts)
        # How many listings are on sale, by an account's identity and last pass. Counting reads them all.
        self._counts: dict[tuple[str, float], int] = {}

    async def _accounts(self) -> list[_Account]:
        in_use = {one.marketplace.channel.identity for one in self.parts.features.of(MarketplaceFeature)}
        rows = await self.parts.store.rows(select(places).where(places.c.name.startswith(SAVED_STATE_PREFIX)))
        states = {name.removeprefix(SAVED_STATE_PREFIX): state for name, state in rows}
        return [
            _Account(identity, msgspec.json.decode(state, type=MarketplaceFacts))
            for identity, state in states.items()
            if identity not in in_use
        ]

    async def _left_on_sale(self, account: _Account) -> int:
        """Returns how many of an account's listings are on sale with a product, or 0 if that is acknowledged."""
        from shopsync.features.marketplaces.stored_listings import count_on_sale

        if account.facts.is_given_up:
            return 0
        if (key := (account.identity, account.facts.derived_at)) not in self._counts:
            self._counts[key] = await count_on_sale(self.parts.store, account.identity)
        return self._counts[key]

    async def inspect(self, sheet: StatusSheet) -> None:
        for account in await self._accounts():
            if count := await self._left_on_sale(account):
                name = account.name
                cause = "has left the settings"
                if name in self.parts.settings.marketplaces:
                    cause = "has another kind, url or seller"
                message = f"{name} {cause}, and listings that are no longer updated are still on sale: {count:,}"
                button = Button("I have dealt with them", "acknowledge", self.subject, _QUESTION, name)
                advice = Advice(f"listings {name} --ended", "says that you have done so", button)
                sheet.problem(Kind.ABANDONED, f"{message}. End them there", account.identity, advice=advice)

    async def acknowledge(self, choice: str) -> str:
        """Ends the problem of each former account that had the name `choice`."""
        store, accounts = self.parts.store, [one for one in await self._accounts() if one.name == choice]
        if not accounts:
            raise NotFoundError(f"no marketplace named {choice!r} has left the settings, or changed its url or seller")
        for identity, facts in accounts:
            saved = SavedState(store, SAVED_STATE_PREFIX + identity, MarketplaceFacts())
            await saved.move(facts, replace(facts, is_given_up=True))
        return f"the former listings of {choice} are no longer a problem"

    @classmethod
    async def prune(cls, parts: Parts, pruning: Pruning) -> None:
        """Deletes the old data of former accounts, unless their listings are still a problem."""
        (feature,) = parts.features.of(cls)
        for account in await feature._accounts():
            is_old = max(account.facts.checked_at, account.facts.derived_at) < pruning.history_from
            if is_old and not await feature._left_on_sale(account):
                await _delete(parts, pruning, account)


async def _delete(parts: Parts, pruning: Pruning, account: _Account) -> None:
    from shopsync.features.marketplaces.late_calls import late_call_queue
    from shopsync.features.marketplaces.saved_products import SavedProducts

    store, identity = parts.store, account.identity
    of_account = listings.c.destination == identity
    while page := await store.rows(select(listings.c.ref).where(of_account).limit(_DELETED_AT_ONCE)):
        await pruning.delete(listings, of_account, listings.c.ref.in_([row.ref for row in page]))
    await late_call_queue(store, identity).clear()
    await SavedProducts(store, identity).clear()
    if account.name not in parts.settings.marketplaces:
        await UnbookedSales(store, account.name).clear()
    await pruning.delete(places, places.c.name == SAVED_STATE_PREFIX + identity)
