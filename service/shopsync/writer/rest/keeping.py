"""Says how a site's shadow, shopsync's local copy of it, is kept from one pass to the next."""

from pathlib import Path
from typing import NamedTuple

from shopsync.settings import Settings
from shopsync.settings.sections import Shop
from shopsync.writer.rest.news import ShopNews

_CODE_KEYS = ("_sku", "_global_unique_id")
_VALUE_KEYS = ("_regular_price", "_sale_price", "_stock")


class Keeping(NamedTuple):
    """Where a shadow is saved, and what tells that it is out of date. By default it lasts as long as its process."""

    file: Path | None = None
    news: ShopNews | None = None
    look_back_seconds: float = Shop.model_fields["look_back_seconds"].default
    # Products are matched by these meta keys.
    code_keys: tuple[str, ...] = _CODE_KEYS
    # These are the other keys that are watched for changes that leave the modified time as it was.
    value_keys: tuple[str, ...] = _VALUE_KEYS
    # Products' terms in these taxonomies are copied, beside those in WooCommerce's own.
    taxonomies: frozenset[str] = frozenset()

    @classmethod
    def of_shop(cls, settings: Settings, news: ShopNews) -> "Keeping":
        conventions = settings.conventions
        taxonomies = {name for one in settings.imports.values() for name in one.taxonomies}
        for selection in filter(None, (settings.repricing, *settings.marketplaces.values())):
            taxonomies.update(name for rules in (selection.include, selection.exclude) if rules for name in rules.terms)
        return cls(
            settings.data_dir / "shop-copy.db",
            news,
            settings.required_shop.look_back_seconds,
            (*_CODE_KEYS, *filter(None, (conventions.gtin_key, conventions.language_key))),
            (*_VALUE_KEYS, *settings.pricing.meta_keys),
            frozenset(taxonomies),
        )
