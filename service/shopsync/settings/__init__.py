"""Configuration: `shopsync.toml`, overridden by `SHOPSYNC_*` variables."""

from shopsync.settings.loading import load_settings
from shopsync.settings.models import PRODUCTS, Collection, Settings, Shop, Sync

__all__ = ["PRODUCTS", "Collection", "Settings", "Shop", "Sync", "load_settings"]
