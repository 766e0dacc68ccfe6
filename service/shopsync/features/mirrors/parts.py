"""Builds what all of one mirror's collections and jobs share."""

from shopsync.features.mirrors.collection import MirroredCollection, SourceMetaKeys
from shopsync.features.mirrors.images import MirrorImages
from shopsync.features.mirrors.price_watch import PriceWatch
from shopsync.features.mirrors.registry import RegisteredTypes
from shopsync.features.mirrors.revisits import Revisits
from shopsync.features.mirrors.stock.shared import SharedStock
from shopsync.features.mirrors.watches import Watches
from shopsync.settings import Settings
from shopsync.sources.source import Source
from shopsync.store.store import Store
from shopsync.writer.mirror_site import open_sink
from shopsync.writer.writer import Writer


class MirrorParts:
    """One mirror's settings, its site and writer, and the helpers that its collections share."""

    def __init__(self, settings: Settings, store: Store, name: str, source: Source) -> None:
        self.settings, self.store, self.name, self.source = settings, store, name, source
        self.mirror = mirror = settings.mirrors[name]
        self.collections = [MirroredCollection(settings, mirror, one) for one in settings.collections_in(mirror)]
        # The meta keys that hold records' IDs on the mirror's posts, one for each collection.
        self.record_keys = [one.source_meta_key for one in self.collections]
        self.writer = Writer(store, name, open_sink(settings, store, name))
        self.target = self.writer.target
        self.registry = RegisteredTypes(self.target)
        self.revisits = Revisits(store, name, settings.collections_in(mirror))
        keys = SourceMetaKeys.of(mirror.source)
        self.watches = Watches(self.target, self.revisits, [*self.record_keys, keys.other("variation")])
        self.images = MirrorImages(store, self.writer, mirror, keys.other("image"), self.revisits, source.addresses)
        # This is set if the mirror shares the shop's stock.
        self.shared_stock: SharedStock | None = None
        # This is set if the mirror has price rules.
        self.prices: PriceWatch | None = None
