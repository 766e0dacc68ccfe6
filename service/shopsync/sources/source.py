"""Defines the protocol of a source of records, and functions that build the readings that a source returns.

A reading is the result for one ID: its record as JSON, or the reason why there is none.
"""

import hashlib
from collections.abc import Sequence
from typing import NamedTuple, Protocol

import msgspec

from shopsync.catalogue.readings import MAX_RECORD_BYTES, Reading, ReadingState
from shopsync.core.advice import Advice
from shopsync.core.errors import UnreadableError, describe
from shopsync.core.logs import log_failure
from shopsync.settings import Collection
from shopsync.store.findings import Finding, Kind, Level
from shopsync.wordpress.directory import NO_DEFINITION, NO_DEFINITION_ADVICE
from shopsync.wordpress.records import Post, Product
from shopsync.wordpress.units import Units

NOT_IN_SOURCE = "the source does not have it"


class PostNames(NamedTuple):
    """A post's slug, and its SKU if it is a product."""

    slug: str
    sku: str


class Source(Protocol):
    """Where records come from: the shop's database, the shop's REST API, or another shopsync's feed."""

    async def read(self, collection: str, ids: Sequence[int]) -> list[Reading]:
        """Returns one reading for each ID. The data must be fetched during this call, never taken from a cache."""

    async def collection(self, name: str) -> Collection:
        """Returns a collection's settings. A directory's have the taxonomies and fields that the shop defines now."""

    async def names(self, collection: str, ids: Sequence[int]) -> dict[int, PostNames]:
        """Returns these posts' names by ID, even if they are hidden. A hub tells none: its feed has no hidden post."""

    async def is_empty(self, collection: str) -> bool: ...

    async def locate(self, ids: set[int]) -> dict[int, tuple[str, int]]:
        """Returns the post type and ID of the record that each ID belongs to, as far as the source can tell.

        A variation belongs to its product's record.
        """

    async def diagnose(self, collection: str) -> list[Finding]:
        """Returns the faults in this collection's set-up that `/status` should show, such as a disabled webhook."""

    async def units(self, collection: str) -> Units | None:
        """Returns the currency, tax basis and units of a collection's products. An empty collection may give None."""

    async def addresses(self) -> list[str]:
        """Returns sample URLs of the shop and its uploads, from which the caller learns the hosts that serve them."""

    async def home(self) -> str:
        """Returns the home URL that the shop itself reports, ignoring shopsync's settings, or "" if it is unknown."""

    async def aclose(self) -> None: ...


def checksum(values: object) -> int:
    """Hashes JSON-like values into 56 bits, so that a sum of such checksums fits a 64-bit database column."""
    return int.from_bytes(hashlib.sha256(msgspec.json.encode(values, order="sorted")).digest()[:7])


def webhook_finding(topic: str, state: str, repair: Advice | str) -> Finding:
    """Reports a webhook that is not active, with the advice in `repair`.

    A paused webhook gets the milder level "alert", since a person chose to pause it. Any other gets "problem":
    WooCommerce disables a webhook by itself after seven failed deliveries.
    """
    level: Level = "alert" if state == "paused" else "problem"
    return Finding(Kind.WEBHOOK, f"the shop's {topic} webhook is {state}", level, topic, repair)


def directory_findings(collection: Collection) -> list[Finding]:
    """Reports a directory that has no definition. Its names need no other check, since no person typed them."""
    if not collection.lacks_definition:
        return []
    return [Finding(Kind.SOURCE, NO_DEFINITION, "problem", advice=NO_DEFINITION_ADVICE)]


def absent_reading(record_id: int) -> Reading:
    """Returns the reading for an ID that the source does not have."""
    return Reading(record_id, ReadingState.ABSENT, NOT_IN_SOURCE)


def public_reading(
    record: Product | Post, checksum: int, depends_on: bytes | None, expires_at: float | None
) -> Reading:
    """Serialises a public record as a reading. A record over `MAX_RECORD_BYTES` gives an unreadable reading."""
    try:
        data = within_limit(msgspec.json.encode(record))
    except Exception as error:
        return unreadable_reading(record.id, error)
    part_ids = [variation.id for variation in record.variations] if isinstance(record, Product) else []
    return Reading(record.id, ReadingState.PUBLIC, None, data, checksum, depends_on, expires_at, part_ids)


def within_limit(data: bytes) -> bytes:
    """Returns a serialised record as it is, or raises UnreadableError if it is too large to store."""
    if len(data) > MAX_RECORD_BYTES:
        raise UnreadableError(f"it is larger than {MAX_RECORD_BYTES // 2**20} MiB")
    return data


def unreadable_reading(record_id: int, error: Exception) -> Reading:
    """Returns the reading for a record that raised an error, so that the rest of its batch can go on.

    Any error other than UnreadableError is unexpected, and is logged too.
    """
    if not isinstance(error, UnreadableError):
        log_failure("record.crashed", error, ids=[record_id])
    return Reading(record_id, ReadingState.UNREADABLE, describe(error)[:255])
