"""Chooses how a mirror's site is reached: through its database, or through its REST API."""

from shopsync.settings import Settings
from shopsync.store.store import Store
from shopsync.writer.sink import Sink
from shopsync.writer.sql_sink import SqlSink
from shopsync.writer.target import Target


def open_target(settings: Settings, name: str) -> Target:
    """Returns the tables of the mirror with this name, or else a local copy of them. The caller must close it."""
    what, mirror = f"the mirror {name}", settings.mirrors[name]
    if mirror.database_url:
        return Target(what, mirror)
    from shopsync.writer.rest.mirror.shadow import MirrorShadow  # slow to import

    return MirrorShadow(what, settings, name)


def open_sink(settings: Settings, store: Store, name: str) -> Sink:
    """Returns the sink that writes to the mirror with this name. The caller must close its target."""
    target = open_target(settings, name)
    if settings.mirrors[name].database_url:
        return SqlSink(target)
    from shopsync.writer.rest.mirror.shadow import MirrorShadow
    from shopsync.writer.rest.mirror.sink import MirrorSink

    assert isinstance(target, MirrorShadow)
    return MirrorSink(store, target)
