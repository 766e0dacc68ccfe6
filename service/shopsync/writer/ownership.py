"""Tracks which shop a mirror (a site that copies a shop) belongs to.

Two shops may use the same post IDs, so a second shop would otherwise overwrite the posts copied from the first.
"""

from typing import NamedTuple

from shopsync.core.advice import Advice
from shopsync.settings import Settings
from shopsync.settings.values import short_digest
from shopsync.writer.schema import UnsafeSiteError
from shopsync.writer.target import Target


class Owner(NamedTuple):
    """The shop that has claimed a mirror, as noted in the mirror's options."""

    # The signature of the shop's address in the settings. Empty for a site that no shop has claimed.
    address: str
    # The shop's home address, where it is known.
    home: str


class Ownership:
    """Reads and writes the options in which a mirror names the shop that it copies."""

    def __init__(self, settings: Settings, name: str, target: Target, home: str = "") -> None:
        self._name = name
        self._target = target
        source = settings.mirrors[name].source
        suffix = f"_{source}" if source else ""
        self._options = (f"shopsync_source{suffix}".rstrip("_"), f"shopsync_home{suffix}")
        self._ours = Owner(short_digest(settings.source.address), home)
        self._is_claimed = False

    async def owner(self) -> Owner:
        async with self._target.own_options(self._options, is_dry=True) as options:
            return Owner(*map(options.__getitem__, self._options))

    async def is_taken_over(self) -> bool:
        """Returns whether the mirror names exactly this shop as its owner."""
        return await self.owner() == self._ours

    async def refusal(self) -> str | None:
        """Returns why this shop may not write to the mirror, or None if it may."""
        return self._refusal(await self.owner())

    async def claim(self, *, is_dry: bool = False, by_force: bool = False) -> None:
        """Notes this shop as the mirror's owner.

        Raises `UnsafeSiteError` if another shop owns it, unless `by_force`.
        """
        if self._is_claimed:
            return
        async with self._target.own_options(self._options, is_dry=is_dry) as options:
            owner = Owner(*map(options.__getitem__, self._options))
            if not by_force and (refusal := self._refusal(owner)):
                raise UnsafeSiteError(refusal, advice=Advice(f"push {self._name} --force", "does that"))
            if owner.address != self._ours.address or self._ours.home not in ("", owner.home):
                options.update(zip(self._options, self._ours, strict=True))
        self._is_claimed = not is_dry

    def _refusal(self, owner: Owner) -> str | None:
        if not any(theirs and ours and theirs != ours for theirs, ours in zip(owner, self._ours, strict=True)):
            return None
        return (
            f"{self._target.what} holds records from another source. For a second shop, set"
            f" mirrors.{self._name}.source. Or take only this site over, by a forced push"
        )
