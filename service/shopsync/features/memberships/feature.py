"""Plugs the timely end of memberships into the application."""

from collections.abc import Collection, Iterable
from functools import partial
from typing import Self

from shopsync.framework.doctor.check import Check
from shopsync.framework.feature import Feature
from shopsync.framework.parts import Parts
from shopsync.settings import Settings


class MembershipsFeature(Feature):
    """Calls the shop of a directory whenever a membership is due to end."""

    def __init__(self, parts: Parts) -> None:
        from shopsync.features.memberships.timer import ExpiryTimer

        super().__init__(parts)
        self._timer = ExpiryTimer(parts.settings.required_shop, parts.origin.source)
        self.loops = {"membership expiry": self._timer.tick}

    @classmethod
    def build(cls, parts: Parts) -> Iterable[Self]:
        return [cls(parts)] if _reads_a_directory(parts.settings) else []

    @classmethod
    def checks(cls, settings: Settings) -> Iterable[Check]:
        from shopsync.features.memberships.doctor import check_expiry

        return [Check("shop", partial(check_expiry, settings))] if _reads_a_directory(settings) else []

    async def on_saved(self, ids: Collection[int]) -> None:
        self._timer.reset()  # a membership may now end sooner


def _reads_a_directory(settings: Settings) -> bool:
    return bool(settings.shop) and any(collection.directory for collection in settings.collections.values())
