"""The schema of the store (shopsync's database). Times are Unix seconds. A change here needs a migration."""

from typing import Any

from sqlalchemy import JSON, BigInteger, Boolean, Column, Double, Index, Integer, MetaData, String, Table, Text

from shopsync.store.dialect import TABLE_OPTIONS, LongBytes, SerialId

metadata = MetaData()


def _table(name: str, *parts: Column[Any] | Index, **options: Any) -> Table:
    return Table(name, metadata, *parts, **options, **TABLE_OPTIONS)


# Each collection has a row of counters here. Every catalogue write locks it until commit.
collections = _table(
    "collections",
    Column("name", String(64), primary_key=True),
    Column("last_change", BigInteger, nullable=False),
    Column("version", BigInteger, nullable=False),
    Column("history", BigInteger, nullable=False),
    Column("size", BigInteger, nullable=False),
    Column("created_at", Double, nullable=False),
    Column("verified_at", Double),
    Column("allow_list", String(32)),
    Column("last_hint_at", Double),
)

# Each row has the random history ID under which the change numbers from first_change on were issued.
histories = _table(
    "histories",
    Column("collection", String(64), primary_key=True),
    Column("first_change", BigInteger, primary_key=True, autoincrement=False),
    Column("history", BigInteger, nullable=False),
)

# This is the feed. It has one item, ready to send, for each ID that was ever public.
entries = _table(
    "entries",
    Column("collection", String(64), primary_key=True),
    Column("change_number", BigInteger, primary_key=True, autoincrement=False),
    Column("history", BigInteger, nullable=False),
    Column("changed_at", Double, nullable=False),
    Column("record_id", BigInteger, nullable=False),
    Column("is_removal", Boolean, nullable=False),
    Column("item", LongBytes, nullable=False),
)

# Each row says what the last read of an ID found. A record is on the feed while it has a fingerprint.
records = _table(
    "records",
    Column("collection", String(64), primary_key=True),
    Column("id", BigInteger, primary_key=True, autoincrement=False),
    Column("version", BigInteger, nullable=False),
    Column("state", String(16), nullable=False),
    Column("reason", String(255)),
    Column("fingerprint", String(32)),
    Column("change_number", BigInteger),
    Column("checksum", BigInteger),
    Column("depends_on", LongBytes),
    Column("expires_at", Double),
    Column("read_at", Double, nullable=False),
    Column("read_by", String(32), nullable=False),
    Index("records_by_state", "collection", "state"),
    Index("records_by_expiry", "collection", "expires_at"),
)

# Each row is a range of IDs that a scan found unchanged without reading them, with the version at that time.
checks = _table(
    "checks",
    Column("collection", String(64), primary_key=True),
    Column("first_id", BigInteger, primary_key=True, autoincrement=False),
    Column("last_id", BigInteger, primary_key=True, autoincrement=False),
    Column("version", BigInteger, nullable=False),
)

# Each row names the record that a variation was last served in. The shop can't say, once the variation is deleted.
parts = _table(
    "parts",
    Column("id", BigInteger, primary_key=True, autoincrement=False),
    Column("record_id", BigInteger, nullable=False),
)

# These are all the queues of due work: hints, follow-ups, image downloads and more. See `runs.due_work.Work`.
due_work = _table(
    "due_work",
    Column("id", SerialId, primary_key=True),
    Column("queue", String(80), nullable=False),
    Column("kind", String(128), nullable=False),
    Column("details", JSON),
    Column("due_at", Double, nullable=False),
    Column("item", BigInteger, nullable=False),
    Column("attempts", Integer, nullable=False),
    Column("reason", Text),
    Column("added_at", Double, nullable=False),
    # Neither is unique: to check such an index, InnoDB locks gaps, which may reach into the next queue.
    Index("work_by_due", "queue", "due_at"),
    Index("work_by_item", "queue", "item"),
    sqlite_autoincrement=True,  # a slow worker must not finish new work that reuses an ID
)

# Each row is a concern that a run or a loop has come across. See `findings.Finding`.
findings = _table(
    "findings",
    Column("id", SerialId, primary_key=True),
    Column("subject", String(128), nullable=False),
    Column("message", Text, nullable=False),
    Column("seen_at", Double, nullable=False),
    # The findings with one topic are replaced together.
    Column("topic", String(128)),
    Column("kind", String(191)),
    Column("level", String(8)),
    Column("advice", JSON),
)

# A job's row is locked to queue, claim or finish one of its runs.
jobs = _table(
    "jobs",
    Column("name", String(64), primary_key=True),
    Column("signature", String(32), nullable=False),
    Column("due_at", Double, nullable=False),
    Column("failures", Integer, nullable=False),
    Column("fence", BigInteger, nullable=False),
    Column("deaths", JSON),
)

runs = _table(
    "runs",
    Column("id", SerialId, primary_key=True),
    Column("job", String(64), nullable=False),
    Column("state", String(16), nullable=False),
    Column("started_by", String(16), nullable=False),
    Column("place", JSON),
    Column("progress", JSON, nullable=False),
    Column("message", Text),
    Column("fence", BigInteger),
    Column("lease_until", Double),
    Column("created_at", Double, nullable=False),
    Column("started_at", Double),
    Column("finished_at", Double),
    # Which worker is reading each range of a shared scan. See `sources.database.ranges`.
    Column("range_readers", JSON),
    # If a person rejected what the run held, these are the names of the gates that held it.
    Column("rejected_gates", JSON),
    # If a person approved it, this may be the later run that wrote what it held.
    Column("written_by", BigInteger),
    Index("runs_by_job", "job", "state"),
    sqlite_autoincrement=True,
)

# A gate's row is locked to judge or approve there.
gates = _table("gates", Column("name", String(160), primary_key=True))

# Each row is what one gate keeps back for a person to approve. See `gate.holds.Hold`.
holds = _table(
    "gate_holds",
    Column("gate", String(160), primary_key=True),
    Column("run_id", BigInteger, nullable=False),
    Column("found_by", JSON, nullable=False),
    Column("items", JSON, nullable=False),
    Column("reason", Text, nullable=False),
)

# These harmful changes wait at a gate, or have passed it in the last 24 hours. See `gate.suspects.Suspect`.
suspects = _table(
    "gate_suspects",
    Column("gate", String(160), primary_key=True),
    Column("harm", String(16), primary_key=True),
    Column("id", BigInteger, primary_key=True, autoincrement=False),
    Column("item", BigInteger, nullable=False),
    Column("value", String(64)),
    Column("state", String(16), nullable=False),
    Column("size", BigInteger),
    Column("noted_at", Double, nullable=False),
    Column("differences", LongBytes),
    Index("suspects_by_item", "gate", "item"),
    Index("suspects_by_state", "gate", "state", "harm"),
)

# Each row is one page of the diff of a hold that was approved.
approved_differences = _table(
    "approved_differences",
    Column("id", SerialId, primary_key=True),
    Column("run_id", BigInteger, nullable=False),
    Column("differences", LongBytes, nullable=False),
    Index("approved_by_run", "run_id", "id"),
)

# Each row has the recent prices of a product that shopsync has priced on a target. See `gate.prices.PastPrices`.
past_prices = _table(
    "past_prices",
    Column("target", String(32), primary_key=True),
    Column("id", BigInteger, primary_key=True, autoincrement=False),
    Column("past", LongBytes, nullable=False),
)

workers = _table(
    "workers",
    Column("name", String(128), primary_key=True),
    Column("seen_at", Double, nullable=False),
)

# Each row is a fault that keeps a worker from working. It counts only while that worker is alive.
worker_faults = _table(
    "worker_faults",
    Column("worker", String(128), primary_key=True),
    Column("kind", String(128), primary_key=True),
    Column("message", Text, nullable=False),
)

# Each row is a `SavedState`, which outlives runs, such as the cursor of the REST pull, the upstream or a destination.
places = _table(
    "places",
    Column("name", String(191), primary_key=True),
    Column("place", Text, nullable=False),
)

# Each row says that a destination holds a record, and as of which change.
deliveries = _table(
    "deliveries",
    Column("destination", String(64), primary_key=True),
    Column("collection", String(64), primary_key=True),
    Column("id", BigInteger, primary_key=True, autoincrement=False),
    Column("change_number", BigInteger, nullable=False),
)

# Each row is what one batch of a run changed on a site, or would have. Diffs and undo read it.
journal = _table(
    "journal",
    Column("id", SerialId, primary_key=True),
    Column("run_id", BigInteger, nullable=False),
    Column("site", String(64), nullable=False),
    Column("site_address", String(32), nullable=False),
    Column("is_written", Boolean, nullable=False),
    Column("noted_at", Double, nullable=False),
    Column("revisions", LongBytes, nullable=False),
    Index("journal_by_run", "run_id", "id"),
    Index("journal_by_age", "noted_at"),
    sqlite_autoincrement=True,
)

# A mirror must write these records again: at due_at, or once the record or image awaited_id arrives there.
revisits = _table(
    "revisits",
    Column("id", SerialId, primary_key=True),
    Column("destination", String(64), nullable=False),
    Column("collection", String(64), nullable=False),
    Column("record_id", BigInteger, nullable=False),
    Column("awaited_id", BigInteger),
    Column("due_at", Double),
    Column("reason", Text),
    Column("post_id", BigInteger),
    Index("revisits_by_record", "destination", "collection", "record_id"),
    Index("revisits_by_awaited", "destination", "awaited_id"),
    Index("revisits_by_due", "destination", "due_at"),
    sqlite_autoincrement=True,
)

# Each row describes a kept copy of an import's file. It is whole once it has a digest, and valid once it has rows.
import_files = _table(
    "import_files",
    Column("id", SerialId, primary_key=True),
    Column("import_name", String(64), nullable=False),
    Column("name", String(255), nullable=False),
    Column("digest", String(64)),
    Column("size", BigInteger, nullable=False),
    Column("exported_at", Double, nullable=False),
    Column("kept_at", Double, nullable=False),
    Column("rows", BigInteger),
    Column("fault", Text),
    Column("is_uploaded", Boolean, nullable=False),
    Index("import_files_by_import", "import_name", "id"),
    sqlite_autoincrement=True,
)

# These are the contents of the kept files. Each part is a gzip member, so that together they are a gzip file.
import_file_parts = _table(
    "import_file_parts",
    Column("file_id", BigInteger, primary_key=True, autoincrement=False),
    Column("part", Integer, primary_key=True, autoincrement=False),
    Column("data", LongBytes, nullable=False),
)

# These are the imports that were saved on the dashboard. See `store.saved_imports`.
saved_imports = _table(
    "saved_imports",
    Column("name", String(64), primary_key=True),
    Column("version", String(32), nullable=False),
    Column("settings", LongBytes, nullable=False),
    Column("created_at", Double, nullable=False),
)

# Each row is an import that someone is setting up or editing, and has not saved. See `imports.setup.setups`.
import_setups = _table(
    "import_setups",
    Column("id", String(32), primary_key=True),
    Column("state", LongBytes, nullable=False),
    Column("changed_at", Double, nullable=False),
)

# Each row summarises an import's last whole file. See `imports.cuts.Outline`.
import_outlines = _table(
    "import_outlines",
    Column("import_name", String(64), primary_key=True),
    Column("outline", LongBytes, nullable=False),
)

# An import's rows here are the parts of one value. See `imports.skip.receipts`.
import_receipts = _table(
    "import_receipts",
    Column("import_name", String(64), primary_key=True),
    Column("part", Integer, primary_key=True, autoincrement=False),
    Column("data", LongBytes, nullable=False),
)

# The write check makes this table grow, to find out whether a disk that was full has room again.
room_trial = _table(
    "room_trial",
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("filler", LongBytes, nullable=False),
)

import_reports = _table(
    "import_reports",
    Column("run_id", BigInteger, primary_key=True, autoincrement=False),
    Column("part", Integer, primary_key=True, autoincrement=False),
    Column("noted_at", Double, nullable=False),
    Column("remarks", LongBytes, nullable=False),
    Index("import_reports_by_age", "noted_at"),
)

erp_calls = _table(
    "erp_calls",
    Column("erp", String(64), primary_key=True),
    Column("day", String(10), primary_key=True),
    Column("calls", Integer, nullable=False),
)

# These are the pages of an ERP fetch that is not whole yet.
erp_pages = _table(
    "erp_pages",
    Column("run_id", BigInteger, primary_key=True, autoincrement=False),
    Column("page", Integer, primary_key=True, autoincrement=False),
    Column("fetched_at", Double, nullable=False),
    Column("body", LongBytes, nullable=False),
)

# Each row is a listing as a marketplace has it, and is to have it. The columns before `standing` repeat parts of it for
# searching.
listings = _table(
    "listings",
    Column("destination", String(64), primary_key=True),
    Column("ref", String(191), primary_key=True),
    Column("sku", String(191), nullable=False),
    Column("product_id", BigInteger, nullable=False),
    Column("pending", Integer, nullable=False),
    Column("urgency", Integer),
    Column("waiting_since", Double),
    Column("is_refused", Boolean, nullable=False),
    Column("standing", LongBytes, nullable=False),
    Index("listings_by_sku", "destination", "sku"),
    Index("listings_by_product", "destination", "product_id"),
    Index("listings_by_urgency", "destination", "urgency", "waiting_since"),
    Index("listings_by_refusal", "destination", "is_refused"),
)

# Each row is one line of an order on a mirror or marketplace. Quantities are in millionths. See `stock.sales.Sale`.
sales = _table(
    "sales",
    Column("channel", String(64), primary_key=True),
    Column("line", String(128), primary_key=True),
    Column("order_id", String(64), nullable=False),
    Column("product_id", BigInteger, nullable=False),
    Column("post_id", BigInteger, nullable=False),
    Column("units", BigInteger, nullable=False),
    Column("placed_at", Double, nullable=False),
    Column("status", String(32), nullable=False),
    Column("clues", String(64), nullable=False),
    Column("base", BigInteger, nullable=False),
    Column("booked", BigInteger),
    Column("needs_decision", Boolean, nullable=False),
    Column("shop_stock", BigInteger),
    Column("shop_stock_at", Double, nullable=False),
    Index("sales_by_order", "channel", "order_id"),
    Index("sales_by_product", "product_id"),
    Index("sales_by_age", "placed_at"),
)

# Each row is one move of the shop's stock for such a line. See `stock.sales.Booking`.
bookings = _table(
    "bookings",
    Column("post_id", BigInteger, primary_key=True, autoincrement=False),
    Column("number", BigInteger, primary_key=True, autoincrement=False),
    Column("product_id", BigInteger, nullable=False),
    Column("channel", String(64), nullable=False),
    Column("order_id", String(64), nullable=False),
    Column("change", BigInteger, nullable=False),
    Column("before", BigInteger, nullable=False),
    Column("booked_at", Double, nullable=False),
    Index("bookings_by_age", "booked_at"),
)

pauses = _table(
    "pauses",
    Column("job", String(64), primary_key=True),
    Column("paused_at", Double, nullable=False),
)

# This is the log of the actions that people have asked for, and by which route.
actions = _table(
    "actions",
    Column("id", SerialId, primary_key=True),
    Column("asked_at", Double, nullable=False),
    Column("via", String(16), nullable=False),
    Column("caller", String(64), nullable=False),
    Column("action", String(16), nullable=False),
    Column("subject", String(128), nullable=False),
    Column("run_id", BigInteger),
    Column("refusal", Text),
    sqlite_autoincrement=True,
)

last_hints = _table(
    "last_hints",
    Column("record_id", BigInteger, primary_key=True, autoincrement=False),
    Column("taken_at", Double, nullable=False),
)

# Each row is one version of a part of an export's file. See `exports.blocks`.
export_blocks = _table(
    "export_blocks",
    Column("export_name", String(64), primary_key=True),
    Column("number", BigInteger, primary_key=True, autoincrement=False),
    Column("version", BigInteger, primary_key=True, autoincrement=False),
    Column("replaced_in", BigInteger),
    Column("replaced_at", Double),
    Column("included", Integer, nullable=False),
    Column("left_out", Integer, nullable=False),
    Column("remarks", Integer, nullable=False),
    Column("held", Integer, nullable=False),
    Column("width", Integer, nullable=False),
    Column("size", BigInteger, nullable=False),
    Column("checksum", BigInteger, nullable=False),
    Column("summaries", LongBytes, nullable=False),
    Column("data", LongBytes, nullable=False),
)

# Each row has the worst that was seen of one part of the overview, in one half hour.
samples = _table(
    "samples",
    Column("subject", String(128), primary_key=True),
    Column("slot", BigInteger, primary_key=True, autoincrement=False),
    Column("lag_seconds", Double, nullable=False),
    Column("had_problem", Boolean, nullable=False),
)

# Each row has the last value that was written to a field, and how many runs in a row have had to write it.
rewrites = _table(
    "rewrites",
    Column("site", String(64), primary_key=True),
    Column("post_id", BigInteger, primary_key=True, autoincrement=False),
    Column("field", String(191), primary_key=True),
    Column("value", BigInteger, nullable=False),
    Column("times", Integer, nullable=False),
    Column("run_id", BigInteger, nullable=False),
    Column("written_at", Double, nullable=False),
    Index("rewrites_by_times", "times"),
)

# These are the dashboard's sessions. The key is made from the cookie and the admin token, so a new token ends them all.
sessions = _table(
    "sessions",
    Column("digest", String(64), primary_key=True),
    Column("expires_at", Double, nullable=False),
)

sign_in_attempts = _table(
    "sign_in_attempts",
    Column("caller", String(64), primary_key=True),
    Column("attempts", Integer, nullable=False),
    Column("first_at", Double, nullable=False),
)
