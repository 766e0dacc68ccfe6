"""Plugs the timely end of memberships into the application."""

from collections.abc import Collection, Iterable
from typing import Self

from shopsync.framework.feature import Feature
from shopsync.framework.parts import Parts


class MembershipsFeature(Feature):
    """Calls the shop of a directory whenever a membership is due to end."""

    def __init__(self, parts: Parts) -> None:
        from shopsync.features.memberships.timer import ExpiryTimer

        super().__init__(parts)
        self._timer = ExpiryTimer(parts.settings.required_shop, parts.origin.source)
        self.loops = {"membership expiry": self._timer.tick}

    @classmethod
    def build(cls, parts: Parts) -> Iterable[Self]:
        has_directory = any(collection.directory for collection in parts.settings.collections.values())
        return [cls(parts)] if has_directory and parts.settings.shop else []

    async def on_saved(self, ids: Collection[int]) -> None:
        self._timer.reset()  # a membership may now end sooner
