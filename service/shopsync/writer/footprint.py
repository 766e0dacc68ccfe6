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


@dataclass(frozen=True, eq=False)
class Footprint:
    """The parts of a post that are loaded. None stands for all of a kind, so the default is the whole post."""

    # A footprint that names its aspects is narrow.
    aspects: frozenset[Aspect] | None = None
    # These are the `POST_FIELDS` to load.
    fields: tuple[str, ...] = (
        *("title", "slug", "date_gmt", "excerpt", "date", "menu_order", "comment_status", "mime_type", "content"),
    )
    keys: MetaKeys | None = None
    taxonomies: tuple[str, ...] | None = None

    def has(self, aspect: Aspect) -> bool:
        return self.aspects is None or aspect in self.aspects

    def has_key(self, key: str) -> bool:
        return not self.keys or key in self.keys.names or key.startswith(tuple(self.keys.prefixes))


WHOLE_POST = Footprint()
