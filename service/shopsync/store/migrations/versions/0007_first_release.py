"""Creates shopsync's tables as the first release had them. No earlier format was released."""

from sqlalchemy import JSON, BigInteger, Boolean, Column, Double, Integer, String, Text

from shopsync.store.dialect import LongBytes, SerialId
from shopsync.store.migrations.steps import add_index, add_table

revision = "0007"
down_revision = None


def upgrade() -> None:
    _add_catalogue_and_runs_tables()
    _add_writer_tables()
    _add_imports_tables()
    _add_erps_tables()
    _add_pricing_tables()
    _add_operations_tables()


def _add_catalogue_and_runs_tables() -> None:
    """The catalogue, hints and runs."""
    add_table(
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
    add_table(
        "histories",
        Column("collection", String(64), primary_key=True),
        Column("first_change", BigInteger, primary_key=True, autoincrement=False),
        Column("history", BigInteger, nullable=False),
    )
    add_table(
        "entries",
        Column("collection", String(64), primary_key=True),
        Column("change_number", BigInteger, primary_key=True, autoincrement=False),
        Column("history", BigInteger, nullable=False),
        Column("changed_at", Double, nullable=False),
        Column("record_id", BigInteger, nullable=False),
        Column("is_removal", Boolean, nullable=False),
        Column("item", LongBytes, nullable=False),
    )
    add_table(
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
    )
    add_index("records", "records_by_state", "collection", "state")
    add_index("records", "records_by_expiry", "collection", "expires_at")
    add_table(
        "checks",
        Column("collection", String(64), primary_key=True),
        Column("first_id", BigInteger, primary_key=True, autoincrement=False),
        Column("last_id", BigInteger, primary_key=True, autoincrement=False),
        Column("version", BigInteger, nullable=False),
    )
    add_table(
        "parts",
        Column("id", BigInteger, primary_key=True, autoincrement=False),
        Column("record_id", BigInteger, nullable=False),
    )
    add_table(
        "hints",
        Column("id", SerialId, primary_key=True),
        Column("collection", String(64), nullable=False),
        Column("record_id", BigInteger, nullable=False),
        Column("received_at", Double, nullable=False),
        Column("due_at", Double, nullable=False),
        Column("is_own", Boolean),
        sqlite_autoincrement=True,
    )
    add_index("hints", "hints_by_due", "due_at")
    add_table(
        "findings",
        Column("id", SerialId, primary_key=True),
        Column("subject", String(128), nullable=False),
        Column("is_problem", Boolean, nullable=False),
        Column("message", Text, nullable=False),
        Column("seen_at", Double, nullable=False),
    )
    add_table(
        "jobs",
        Column("name", String(64), primary_key=True),
        Column("signature", String(32), nullable=False),
        Column("due_at", Double, nullable=False),
        Column("failures", Integer, nullable=False),
        Column("fence", BigInteger, nullable=False),
    )
    add_table(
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
        sqlite_autoincrement=True,
    )
    add_index("runs", "runs_by_job", "job", "state")
    add_table(
        "holds",
        Column("subject", String(128), primary_key=True),
        Column("run_id", BigInteger, nullable=False),
        Column("found_by", JSON, nullable=False),
        Column("ids", JSON, nullable=False),
        Column("baseline", BigInteger, nullable=False),
        Column("reason", Text, nullable=False),
    )
    add_table(
        "removals",
        Column("id", SerialId, primary_key=True),
        Column("subject", String(128), nullable=False),
        Column("removed", BigInteger, nullable=False),
        Column("baseline", BigInteger, nullable=False),
        Column("removed_at", Double, nullable=False),
    )
    add_index("removals", "removals_by_subject", "subject", "removed_at")
    add_table(
        "workers",
        Column("name", String(128), primary_key=True),
        Column("seen_at", Double, nullable=False),
    )
    add_table(
        "places",
        Column("name", String(191), primary_key=True),
        Column("place", Text, nullable=False),
    )
    add_table(
        "deliveries",
        Column("destination", String(64), primary_key=True),
        Column("collection", String(64), primary_key=True),
        Column("id", BigInteger, primary_key=True, autoincrement=False),
        Column("change_number", BigInteger, nullable=False),
    )


def _add_writer_tables() -> None:
    """The writer's journal and chores, and what mirrors wait for."""
    add_table(
        "journal",
        Column("id", SerialId, primary_key=True),
        Column("run_id", BigInteger, nullable=False),
        Column("site", String(64), nullable=False),
        Column("site_address", String(32), nullable=False),
        Column("is_written", Boolean, nullable=False),
        Column("noted_at", Double, nullable=False),
        Column("revisions", LongBytes, nullable=False),
        sqlite_autoincrement=True,
    )
    add_index("journal", "journal_by_run", "run_id", "id")
    add_index("journal", "journal_by_age", "noted_at")
    add_table(
        "chores",
        Column("id", SerialId, primary_key=True),
        Column("site", String(64), nullable=False),
        Column("kind", String(16), nullable=False),
        Column("due_at", Double, nullable=False),
        Column("work", JSON, nullable=False),
        sqlite_autoincrement=True,
    )
    add_index("chores", "chores_by_due", "site", "due_at")
    add_table(
        "revisits",
        Column("id", SerialId, primary_key=True),
        Column("destination", String(64), nullable=False),
        Column("collection", String(64), nullable=False),
        Column("record_id", BigInteger, nullable=False),
        Column("awaited_id", BigInteger),
        Column("due_at", Double),
        Column("reason", Text),
        Column("post_id", BigInteger),
        sqlite_autoincrement=True,
    )
    add_index("revisits", "revisits_by_record", "destination", "collection", "record_id")
    add_index("revisits", "revisits_by_awaited", "destination", "awaited_id")
    add_index("revisits", "revisits_by_due", "destination", "due_at")
    add_table(
        "downloads",
        Column("destination", String(64), primary_key=True),
        Column("image_id", BigInteger, primary_key=True, autoincrement=False),
        Column("url", Text, nullable=False),
        Column("due_at", Double, nullable=False),
        Column("failures", Integer, nullable=False),
        Column("reason", Text),
    )
    add_index("downloads", "downloads_by_due", "destination", "due_at")


def _add_imports_tables() -> None:
    """The files that imports keep, and their reports."""
    add_table(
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
        sqlite_autoincrement=True,
    )
    add_index("import_files", "import_files_by_import", "import_name", "id")
    add_table(
        "import_file_parts",
        Column("file_id", BigInteger, primary_key=True, autoincrement=False),
        Column("part", Integer, primary_key=True, autoincrement=False),
        Column("data", LongBytes, nullable=False),
    )
    add_table(
        "import_reports",
        Column("run_id", BigInteger, primary_key=True, autoincrement=False),
        Column("part", Integer, primary_key=True, autoincrement=False),
        Column("noted_at", Double, nullable=False),
        Column("remarks", LongBytes, nullable=False),
    )
    add_index("import_reports", "import_reports_by_age", "noted_at")


def _add_erps_tables() -> None:
    """An ERP's calls for each day, and the pages of a fetch that is under way."""
    add_table(
        "erp_calls",
        Column("erp", String(64), primary_key=True),
        Column("day", String(10), primary_key=True),
        Column("calls", Integer, nullable=False),
    )
    add_table(
        "erp_pages",
        Column("run_id", BigInteger, primary_key=True, autoincrement=False),
        Column("page", Integer, primary_key=True, autoincrement=False),
        Column("fetched_at", Double, nullable=False),
        Column("body", LongBytes, nullable=False),
    )


def _add_pricing_tables() -> None:
    """Products that wait to be repriced, suspect changes, and marketplaces' listings."""
    add_table(
        "saved_products",
        Column("id", SerialId, primary_key=True),
        Column("post_id", BigInteger, nullable=False, unique=True),
        sqlite_autoincrement=True,
    )
    add_table(
        "suspects",
        Column("subject", String(128), primary_key=True),
        Column("id", BigInteger, primary_key=True, autoincrement=False),
        Column("value", Text, nullable=False),
        Column("is_allowed", Boolean, nullable=False),
    )
    add_table(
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
    )
    add_index("listings", "listings_by_sku", "destination", "sku")
    add_index("listings", "listings_by_product", "destination", "product_id")
    add_index("listings", "listings_by_urgency", "destination", "urgency", "waiting_since")
    add_index("listings", "listings_by_refusal", "destination", "is_refused")


def _add_operations_tables() -> None:
    """Pauses, the log of actions, and what the dashboard and alerts keep."""
    add_table("pauses", Column("job", String(64), primary_key=True), Column("paused_at", Double, nullable=False))
    add_table(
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
    add_table(
        "last_hints",
        Column("record_id", BigInteger, primary_key=True, autoincrement=False),
        Column("taken_at", Double, nullable=False),
    )
    add_table(
        "samples",
        Column("subject", String(128), primary_key=True),
        Column("slot", BigInteger, primary_key=True, autoincrement=False),
        Column("lag_seconds", Double, nullable=False),
        Column("had_problem", Boolean, nullable=False),
    )
    add_table(
        "rewrites",
        Column("site", String(64), primary_key=True),
        Column("post_id", BigInteger, primary_key=True, autoincrement=False),
        Column("field", String(191), primary_key=True),
        Column("value", BigInteger, nullable=False),
        Column("times", Integer, nullable=False),
        Column("run_id", BigInteger, nullable=False),
        Column("written_at", Double, nullable=False),
    )
    add_index("rewrites", "rewrites_by_times", "times")
    add_table("sessions", Column("digest", String(64), primary_key=True), Column("expires_at", Double, nullable=False))
    add_table(
        "sign_in_attempts",
        Column("caller", String(64), primary_key=True),
        Column("attempts", Integer, nullable=False),
        Column("first_at", Double, nullable=False),
    )
