"""Describes which parts of its posts a batch loads. `aspects` lists the parts, and works a footprint out."""

from dataclasses import dataclass

from shopsync.wordpress.loader import MetaKeys


@dataclass(frozen=True, eq=False)
class Aspect:
    """A group of a product's values that change together, such as all that make up its price."""

    name: str
    # These are the names in a change's `values` that touch it.
    fields: tuple[str, ...] = ()
    # WooCommerce's rules for it read and write these meta keys.
    meta_keys: tuple[str, ...] = ()


@dataclass(frozen=True)
class Footprint:
    """The parts of each post that are loaded. By default, that is all of them."""

    # These are the aspects of a narrow footprint. One that is not narrow has them all, and None here.
    aspects: frozenset[Aspect] | None = None
    # These are the `POST_FIELDS` to load.
    fields: tuple[str, ...] = (
        *("title", "slug", "date_gmt", "excerpt", "date", "menu_order", "comment_status", "mime_type", "content"),
    )
    keys: MetaKeys | None = None
    taxonomies: tuple[str, ...] | None = None

    @property
    def is_narrow(self) -> bool:
        return self.aspects is not None

    def has_key(self, key: str) -> bool:
        return not self.keys or key in self.keys.names or key.startswith(tuple(self.keys.prefixes))
