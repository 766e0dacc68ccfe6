"""Defines a reading, which is what the source (such as the shop) says about one ID, and what is stored of it."""

from enum import StrEnum
from typing import Annotated

from msgspec import Meta, Struct

MAX_ID = 2**63 - 1
Id = Annotated[int, Meta(ge=1, le=MAX_ID)]
# Fits MariaDB's default packet limit even when every byte must be escaped.
MAX_RECORD_BYTES = 7 * 1024 * 1024
# A record that has left the feed for this reason is deleted on mirrors, and not only unpublished.
ERASED = "it was deleted for good"


class ReadingState(StrEnum):
    """What a read found out about an ID."""

    PUBLIC = "public"
    HIDDEN = "hidden"  # the source says it is not public
    ABSENT = "absent"  # the source says nothing
    UNREADABLE = "unreadable"  # the source has it, but it can't be read or stored


class Reading(Struct, gc=False):
    """The result of asking a source for one ID."""

    id: int
    state: ReadingState
    reason: str | None = None
    # The record as JSON, if there is one to publish.
    data: bytes = b""
    # The source's own notes, for telling later whether the record has changed.
    checksum: int | None = None
    depends_on: bytes | None = None
    # When the clock alone will change the record.
    expires_at: float | None = None
    # The IDs of posts that are part of the record, such as a product's variations.
    part_ids: list[int] = []


class KnownRecord(Struct, gc=False):
    """The values saved when a record was last read, which show whether it must be read again."""

    id: int
    checksum: int | None
    depends_on: bytes | None
    expires_at: float | None


class PublicRecord(Struct, gc=False):
    """A record that was public at its last read: its JSON, and the source's notes on it."""

    id: int
    data: bytes
    checksum: int
    depends_on: bytes | None


class ReadingBatch(Struct):
    """Readings that are stored together, in one transaction."""

    # The collection's version, noted before the source was asked.
    noted_version: int
    readings: list[Reading]
    # The IDs that were not read because their checksums had not changed, in ascending order.
    unchanged: list[int] = []
