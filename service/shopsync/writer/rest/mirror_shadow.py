"""Keeps the shadow of a mirror: a copy of the site as its API last showed it, on which changes are worked out."""

from shopsync.settings import Settings
from shopsync.writer.rest.keeping import Keeping
from shopsync.writer.rest.shadow import Shadow


class MirrorShadow(Shadow):
    """The shadow of one mirror."""

    def __init__(self, what: str, settings: Settings, name: str) -> None:
        super().__init__(what, settings.mirrors[name], Keeping(settings.data_dir / f"mirror-{name}-copy.db"))
