"""Defines the state of a portion (batch) of records on its way to a mirror, and the modes in which it is written."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from shopsync.features.mirrors.conversion import Conversion
from shopsync.features.mirrors.links import FoundLinks
from shopsync.features.mirrors.loading import Portion
from shopsync.features.mirrors.revisits import Revisit
from shopsync.features.mirrors.stock.portion import PortionStock
from shopsync.writer.changes import PostChange, WriteResult


class WriteMode(NamedTuple):
    """The purpose of a write: a push of whole records (the default) or of prices and stock, a review, or a repair."""

    # A review writes nothing. What would be overwritten is shown to the gate, and waits from then on.
    is_review: bool = False
    # A repair is a reconciliation's write. It runs beside the push, so it must not write a record that has changed
    # since it was loaded.
    is_repair: bool = False
    # A narrow write sends only prices and stock, and passes over the records that need more than that.
    is_narrow: bool = False


@dataclass
class PortionWork:
    """A portion of records, with all that has been looked up, made and written for it so far."""

    portion: Portion
    conversion: Conversion
    # The mirror's IDs of the images and records that the portion points at, and of the posts that it adopts.
    own_ids: dict[int, int] = field(default_factory=dict)
    adopted: dict[int, int] = field(default_factory=dict)
    acf_keys: Mapping[str, str] = field(default_factory=dict)
    waits: list[Revisit] = field(default_factory=list)
    links: FoundLinks = field(default_factory=FoundLinks)
    # How many batches had made terms when the links were looked up. If more have since, the links may be out of date.
    batches_with_terms: int = 0
    # The URLs of the images that the mirror lacks, by the shop's IDs.
    missing_images: dict[int, str] = field(default_factory=dict)
    changes: dict[int, PostChange] = field(default_factory=dict)
    # A narrow write has these in place of `changes`: for each record, the changes of its product and variations.
    narrow_changes: dict[int, dict[str, PostChange]] = field(default_factory=dict)
    # The revisits that the records have already. Only a narrow write looks them up, and it leaves them as they are.
    standing_revisits: list[Revisit] = field(default_factory=list)
    # The digests of the products, by ID: see `digests`.
    digests: dict[int, str] = field(default_factory=dict)
    # This is set if the mirror shares the shop's stock.
    stock: PortionStock | None = None
    results: dict[int, WriteResult] = field(default_factory=dict)
