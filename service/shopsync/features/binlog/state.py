"""Defines what is saved about the following of the binary log, for the next process and for the status."""

from msgspec import Struct

from shopsync.features.binlog.position import Position
from shopsync.store.saved_state import SavedState
from shopsync.store.store import Store


class LogState(Struct, frozen=True):
    """Which process follows the log, how far it has got, and what has gone wrong."""

    # The process that follows, and when it last said that it still does.
    holder: str = ""
    seen_at: float = 0
    # Every change before this position has its hints stored, or is left to the scan that `wants_scan` stands for.
    position: Position | None = None
    wants_scan: bool = False
    # Why the log can't be followed now, or "" if it can.
    fault: str = ""
    # Why part of the log was last missed, and when.
    gap: str = ""
    gap_at: float = 0
    # Why a change was last left to a scan, and when.
    scan_reason: str = ""
    scan_at: float = 0


def saved_log_state(store: Store) -> SavedState[LogState]:
    return SavedState(store, "binlog", LogState())
