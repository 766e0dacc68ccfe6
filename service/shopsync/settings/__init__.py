"""Configuration: `shopsync.toml`, overridden by `SHOPSYNC_*` variables."""

from shopsync.settings.loading import load_settings
from shopsync.settings.models import PRODUCTS, Settings
from shopsync.settings.sections import Collection, Rules, Scope, Shop, Subscriber, Upstream

__all__ = ["PRODUCTS", "Collection", "Rules", "Scope", "Settings", "Shop", "Subscriber", "Upstream", "load_settings"]
