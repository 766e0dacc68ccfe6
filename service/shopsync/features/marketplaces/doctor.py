"""Checks each marketplace's address and account, through its adapter."""

from collections.abc import Iterator
from contextlib import aclosing
from functools import partial

from shopsync.core.advice import with_advice
from shopsync.features.marketplaces.channel import open_channel
from shopsync.features.marketplaces.client import NotYetError
from shopsync.framework.doctor.check import SECONDS, SETTINGS_FIX, Check, ResultSheet
from shopsync.framework.doctor.reach import check_reach, reach_fix
from shopsync.framework.doctor.stores import ready_store, scratch_store
from shopsync.framework.moves import CONFIRM_MOVE, MoveGuard
from shopsync.network import outbound
from shopsync.settings import Settings
from shopsync.sources.origin import open_source
from shopsync.store.store import Store


def checks(settings: Settings) -> Iterator[Check]:
    for name in settings.marketplaces:
        # The time limit outlasts a request, since hanging up on a sign-in could lose a token that is given only once.
        yield Check(f"marketplaces.{name}", partial(_check, settings, name), SECONDS + outbound.DEADLINE_SECONDS)


async def _refusal(settings: Settings, store: Store) -> str | None:
    """Return why no marketplace may be called, if the shop seems to be a copy such as a staging site, or else None.

    A copy must not sign in, since that can use up the token that the live installation needs next.
    """
    async with aclosing(open_source(settings)) as source:
        refusal = await MoveGuard(settings, store, source).refusal()
    return refusal and with_advice(refusal, CONFIRM_MOVE)


async def _check(settings: Settings, name: str, sheet: ResultSheet) -> None:
    table = f"marketplaces.{name}"
    # The real store is used if it is ready, since it has the workers' tokens and the state of their rate limits.
    async with ready_store(settings) as store, scratch_store() as scratch:
        with sheet.step("account", SETTINGS_FIX, is_vital=True):
            channel = open_channel(name, settings.marketplaces[name], store or scratch)
        async with aclosing(channel):
            await check_reach(sheet, f"{table}.url", channel.url)
            fixes = {
                "refresh_token": f"check client_id and client_secret in {table}.account, or get a new refresh_token",
                "dev_key is refused for": "ask GunBroker's API support to grant the key those endpoints",
                "answered 40": f"correct {table}.account; docs/marketplaces.md lists its keys",
            }
            with sheet.step("account", reach_fix(f"{table}.url", fixes)):
                # This may not be the store that the service uses, which would then never get the next token.
                if await channel.would_spend_first_token():
                    fix = f"run `shopsync push {name}` or start the service, and then run this again"
                    sheet.warn("not tried: its refresh_token works only once, and is left for the first run", fix)
                    return
                if store and (refusal := await _refusal(settings, store)):
                    sheet.fail(f"not tried: {refusal}", "see docs/identity.md")
                    return
                try:
                    is_tried = await channel.probe()
                except NotYetError as error:
                    sheet.warn(f"not tried: {error}", "run this again after that")
                else:
                    sheet.ok("it is accepted" if is_tried else "it is untried, since every call would change listings")
