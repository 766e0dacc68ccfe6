"""Prints results, for people or as JSON. Each `show_` function returns the command's exit code."""

import re
from collections.abc import Iterable
from datetime import datetime
from html import unescape
from typing import TYPE_CHECKING, Any

import msgspec
from typer import echo

from shopsync.app.ops.actions import LoggedAction, Outcome
from shopsync.app.ops.lookup import RecordReport
from shopsync.core.wording import noun
from shopsync.framework.health import HeldRun, SetAside, Status
from shopsync.runs.run import (
    MAX_LISTED_DIFFERENCES,
    MAX_LISTED_SKIPS,
    Counts,
    Difference,
    ImportProgress,
    RowCounts,
    Run,
    RunState,
    Skip,
    as_time,
    counts_in_words,
)

if TYPE_CHECKING:
    from shopsync.app.cli.sales import WaitingSales
    from shopsync.features.imports.fetch.kept import KeptFile
    from shopsync.features.marketplaces.derivation import ListingTrouble
    from shopsync.pricing.breakdowns import PriceBreakdown

# Only with its semicolon, so that an address such as "?a=1&copy=2" stays as it is.
_ENTITY = re.compile(r"&#?\w+;")
_SHOWN_REMARKS = 20
_EXIT_CODES = {RunState.DONE: 0, RunState.HELD: 3}


def exit_code(run: Run) -> int:
    """Returns 0 if the run is done, 3 if it is held, and otherwise 1."""
    return _EXIT_CODES.get(run.state, 1)


def show_run(run: Run, as_json: bool) -> int:
    """Prints a run, and returns its exit code."""
    _show(run, as_json, _run_lines(run))
    return exit_code(run)


def show_runs(runs: list[Run], as_json: bool) -> int:
    """Prints several runs, and returns the highest of their exit codes.

    As JSON, it prints the run that decides the exit code, with the others under its key `other_runs`.
    """
    if not as_json:
        return max([show_run(run, as_json) for run in runs])
    worst = max(runs, key=exit_code)
    others = [run for run in runs if run is not worst]
    echo(to_json(msgspec.to_builtins(worst) | ({"other_runs": others} if others else {})))
    return exit_code(worst)


def show_sales(sales: "WaitingSales", as_json: bool) -> int:
    """Prints the sales that wait to be booked. The exit code is 1 if there are any."""
    lines = [f"{run.job}: {run.message}" for run in sales.failures]
    lines += (f"product {sale.product_id}: {sale.description}" for sale in sales.waiting)
    _show(sales, as_json, lines, "no sale waits to be booked")
    return int(bool(lines))


def show_differences(differences: list[Difference], as_json: bool) -> int:
    return _show(differences, as_json, map(_difference, differences), "no differences")


def show_kept_files(files: list["KeptFile"], as_json: bool) -> int:
    lines = [
        f"{file.id}: {to_json(file.name)}, {file.size:,} bytes, exported {_time(as_time(file.exported_at))}: "
        + (file.fault or (f"{file.rows} {noun(file.rows, 'rows')}" if file.rows else "not read yet"))
        for file in files
    ]
    return _show([file._asdict() for file in files], as_json, lines, "no files are kept")


def show_workings(workings: list["PriceBreakdown"], as_json: bool) -> int:
    """Prints the value after each stage of each price calculation."""
    lines = []
    for one in workings:
        detail = f": skipped: {one.skipped}" if one.skipped else f", in {one.currency}"
        lines.append(f"{one.id}, {one.purpose}{detail}")
        lines += [f"  {stage:<12}{value:f}" for stage, value in one.stages.items()]
    return _show(workings, as_json, lines)


def show_troubles(troubles: list["ListingTrouble"], as_json: bool) -> int:
    """Prints each product or listing that is missing or out of date on a marketplace, with the reason."""
    lines = []
    for one in troubles:
        names = {"product": one.id, "SKU": one.sku, "listing": one.listing != one.sku and one.listing}
        lines.append(", ".join(f"{what} {to_json(name)}" for what, name in names.items() if name) + f": {one.reason}")
    return _show([one._asdict() for one in troubles], as_json, lines, "nothing to report")


def show_any_run(run: Run, as_json: bool) -> int:
    """Prints a run, and returns 0 whatever its state, for commands that succeed even if the run did not."""
    return _show(run, as_json, _run_lines(run))


def show_outcome(outcome: Outcome, as_json: bool) -> int:
    return _show(outcome, as_json, [outcome.message])


def show_history(runs: list[Run], as_json: bool) -> int:
    return _show(runs, as_json, (f"{_time(run.created_at)} {_run_lines(run)[0]}" for run in runs), "no such runs")


def show_set_aside(items: list[SetAside], as_json: bool) -> int:
    lines = (f"{one.job}: {to_json(one.what)}: {one.reason}" for one in items)
    return _show(items, as_json, lines, "nothing is set aside")


def show_actions(actions: list[LoggedAction], as_json: bool) -> int:
    def line(one: LoggedAction) -> str:
        result = f": refused: {one.refusal}" if one.refusal else f": run {one.run_id}" if one.run_id else ""
        return f"{_time(one.asked_at)} {f'{one.via} {one.caller}'.strip()}: {one.action} {to_json(one.subject)}{result}"

    return _show(actions, as_json, map(line, actions), "no actions yet")


def show_records(records: list[RecordReport], as_json: bool) -> int:
    _show(
        records, as_json, (line for one in records for line in _record_lines(one)), "no record has that ID, SKU or GTIN"
    )
    return 0 if records else 2


def show_status(status: Status, as_json: bool) -> int:
    _show(status, as_json, _status_lines(status))
    return 0 if status.healthy else 1


def show_record(record: RecordReport, as_json: bool) -> int:
    return _show(record, as_json, _record_lines(record))


def _show(result: object, as_json: bool, lines: Iterable[str], if_none: str = "") -> int:
    """Prints the result as JSON, or else its lines for people, and returns the exit code 0."""
    echo(to_json(result) if as_json else "\n".join(lines) or if_none)
    return 0


def to_json(value: Any) -> str:
    return msgspec.json.format(msgspec.json.encode(value), indent=2).decode()


def _time(moment: datetime | None) -> str:
    return f"{moment.astimezone():%Y-%m-%d %H:%M:%S %Z}" if moment else "never"


def _counts(counts: Counts | RowCounts) -> str:
    return counts_in_words(counts) or "nothing to do"


def _as_typed(value: str | int | None) -> str | int | None:
    """Turns a name that WordPress stores as "Mugs &amp; cups" back into "Mugs & cups"."""
    return _ENTITY.sub(lambda entity: unescape(entity[0]), value) if isinstance(value, str) else value


def _difference(difference: Difference) -> str:
    values = [difference.before, difference.after]
    typed = list(map(_as_typed, values))
    # A description is HTML as it stands, and a change of the escaping alone must stay visible.
    if difference.field not in ("post_content", "post_excerpt") and typed[0] != typed[1]:
        values = typed
    # Values are shown as JSON, so that no text from a site can steer the terminal.
    title, before, after = map(to_json, (_as_typed(difference.title), *values))
    what = "created" if difference.field == "created" else f"{to_json(difference.field)[1:-1]}: {before} -> {after}"
    return f"{difference.type} {difference.id or 'new'} {title}: {what}"


def _skip_line(skip: Skip) -> str:
    record = f" {skip.id}" if skip.id else ""
    return f"  skipped {skip.collection}{record}: {skip.reason}"


def _run_lines(run: Run) -> list[str]:
    lines = [f"{run.job} run {run.id}: {run.state}" + (f": {run.message}" if run.message else "")]
    lines += [f"  {name}: {_counts(counts)}" for name, counts in run.progress.counts.items()]
    lines += _import_lines(run.id, run.progress.imported) if run.progress.imported else []
    lines += [_skip_line(skip) for skip in run.progress.skips[:_SHOWN_REMARKS]]
    if run.progress.skips[_SHOWN_REMARKS:]:
        lines.append(f"  --json has the first {MAX_LISTED_SKIPS} skips.")
    # Under "rejected", a list of what was held would read as if it had been written.
    differences = [] if run.state == RunState.CANCELLED else run.progress.differences
    lines += [f"  {_difference(difference)}" for difference in differences]
    if len(differences) == MAX_LISTED_DIFFERENCES:
        lines.append(f"  `shopsync diff {run.id}` shows them all.")
    lines += [f"  note: {note}" for note in run.progress.notes]
    if run.state == RunState.HELD:
        lines.append(
            f"`shopsync approve {run.id}` carries out what is held, and `shopsync cancel {run.id}` rejects it."
        )
    return lines


def _import_lines(run_id: int, imported: ImportProgress) -> list[str]:
    kept = f" (file {imported.file_id})" if imported.file_id else ""
    counts = imported.rows
    lines = [f"  {to_json(imported.file)}{kept}: {_counts(counts) if counts != RowCounts() else 'nothing written'}"]
    if imported.encoding:
        lines.append(f"  read as {imported.encoding}")
    remarks = sorted(imported.remarks, key=lambda remark: remark.outcome != "rejected")[:_SHOWN_REMARKS]
    for remark in remarks:
        where = f"line {remark.line}" if remark.line else f"product {remark.product_id}"
        lines.append(f"  {where}: {remark.outcome}: {remark.reason}")
    if counts.rejected + counts.warnings > len(remarks):
        lines.append(f"  `shopsync report {run_id}` lists them all.")
    return lines


def _held_ids(held: HeldRun) -> str:
    more = f" and {held.count - len(held.first_ids)} more" if held.count > len(held.first_ids) else ""
    return ", ".join(map(str, held.first_ids)) + more if held.first_ids else f"{held.count} changes"


def _status_lines(status: Status) -> list[str]:
    lines = ["healthy" if status.healthy else "UNHEALTHY"]
    lines += [f"  problem: {problem}" for problem in status.problems]
    lines += [f"  warning: {warning}" for warning in status.warnings]
    lines.append(f"store {status.store}, Redis {status.redis}, workers {status.workers}")
    for name, collection in status.collections.items():
        lag = "not filled yet" if collection.lag_seconds is None else f"lag {collection.lag_seconds:.0f} s"
        webhooks = f"last webhook {_time(collection.last_webhook_at)}, {collection.waiting_hints} waiting"
        lines.append(f"{name}: {collection.size} public, {lag}, {webhooks}")
        for job, last in collection.last_runs.items():
            lines.append(f"  {job} run {last.id}: {last.state} at {_time(last.finished_at)}: {_counts(last.counts)}")
        lines += [f"  run {held.id} would remove {_held_ids(held)}" for held in collection.held_runs]
    for name, backlog in status.destinations.items():
        lines.append(f"destination {name}: {backlog.waiting} waiting, lag {backlog.lag_seconds:.0f} s")
        lines += [f"  run {held.id} holds {_held_ids(held)}" for held in backlog.held_runs]
    for name, imported in status.imports.items():
        file = f"{to_json(imported.last_file)}, exported {_time(imported.exported_at)}"
        lines.append(f"import {name}: {file if imported.last_file else 'no file yet'}")
        lines += [f"  run {held.id} holds {_held_ids(held)}" for held in imported.held_runs]
    for name, erp in status.erps.items():
        quota = f" of {erp.daily_calls}" if erp.daily_calls else ""
        lines.append(f"ERP {name}: {erp.calls_today} calls today{quota}")
    if rates := status.rates:
        lines.append(f"rates: {rates.provider}, " + (f"the table of {rates.date}" if rates.date else "no table yet"))
    if status.repricing:
        lines += [f"repricing: run {held.id} holds {_held_ids(held)}" for held in status.repricing.held_runs]
    for name, job_status in status.jobs.items():
        run = job_status.active_run
        progress = f" (run {run.id}, {run.progress.done} of {run.progress.total})" if run else ""
        due = "paused" if job_status.paused_at else f"next due {_time(job_status.next_due_at)}"
        if job_status.runs_when_needed:
            due += ", or as soon as there is work"
        lines.append(f"job {name}: {job_status.state}{progress}, {due}")
    return lines


def _record_lines(record: RecordReport) -> list[str]:
    lines = [
        f"{record.collection} {record.id}: {'on' if record.on_feed else 'not on'} the feed",
        f"last read {_time(record.read_at)} by {record.read_by}: {record.state}"
        + (f": {record.reason}" if record.reason else ""),
    ]
    lines.append(f"last hint {_time(record.last_hint_at)}, last entry on the feed {_time(record.changed_at)}")
    lines += [f"destination {name}: {to_json(state)[1:-1]}" for name, state in record.destinations.items()]
    for offer in record.offers:
        variation = f" for variation {offer.id}" if offer.id != record.id else ""
        lines.append(f"offer of {offer.supplier}{variation}: {offer.summary}")
    if record.offers_fault:
        lines.append(f"the offers can't be read: {record.offers_fault}")
    if record.next_read_at:
        lines.append(f"a sale starts or ends at {_time(record.next_read_at)}")
    if record.waiting_hints:
        lines.append(f"webhooks waiting: {record.waiting_hints}")
    return [*lines, to_json(record.data)] if record.data else lines
