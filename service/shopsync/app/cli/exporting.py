"""Does the work of the command `export`."""

import asyncio
import csv
import os
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from typer import echo

from shopsync.app.cli import output, pricing
from shopsync.app.cli.foreground import run_in_foreground
from shopsync.app.runtime.heartbeats import live_workers
from shopsync.app.runtime.service import Service
from shopsync.core.errors import ShopsyncError, UnavailableError, UsageError
from shopsync.core.wording import duration, noun
from shopsync.features.exports.feature import ExportFeature
from shopsync.runs.run import Run, RunState
from shopsync.sources.origin import INCREMENTAL

STANDARD_OUTPUT, _STANDARD_OUTPUT_NUMBER = Path("-"), 1


async def export(service: Service, name: str, file: Path, report: Path | None = None) -> Run:
    """Runs an export's job, and writes its file unless that fails. A held run gives the last good file."""
    feature = service.features.named(ExportFeature, name)
    if file == STANDARD_OUTPUT and os.isatty(_STANDARD_OUTPUT_NUMBER):
        raise UsageError("- is for a pipe or a redirection, since a shop's texts could garble a terminal")
    for path in filter(None, (file, report)):
        if path.is_dir() or not path.parent.is_dir():
            raise UsageError(f"{path} is a folder" if path.is_dir() else f"there is no folder {path.parent}")
    await _bring_catalogue_up_to_date(service, feature)
    with suppress(UnavailableError):  # with no worker, nothing else notices that a sale has started or ended
        while await service.origin.hinted.refresh_expired():
            pass
    if feature.export.price or feature.export.currency:
        await pricing.require_rates(service)
    run = await run_in_foreground(service, feature.job.name)
    if run.state not in (RunState.DONE, RunState.HELD):
        return run
    if not await feature.exporter.has_our_settings():
        raise ShopsyncError(f"a worker with other settings has made the export {name}: restart it, and try again")
    with closing(await feature.download()) as download:
        await asyncio.to_thread(_write, file, download.chunks())
    if report:
        await _write_report(feature, download.edition.version, report)
    contents, age = download.edition.contents, await feature.exporter.seconds_since_scan()
    run.progress.notes += [
        f"{file} has {contents.included:,} {noun(contents.included, 'items')}, and leaves out {contents.left_out:,}",
        f"the catalogue was compared with its source {duration(age)} ago",
    ]
    return run


async def _bring_catalogue_up_to_date(service: Service, feature: ExportFeature) -> None:
    """Scans the source, unless a worker keeps the catalogue current. Raises if the scan fails."""
    if await feature.exporter.last_change() is not None and await service.store.rows(live_workers()):
        return
    scan = await run_in_foreground(service, INCREMENTAL)
    if await feature.exporter.last_change() is None:
        raise ShopsyncError(f"the source has never been read to its end: {scan.message}")
    if scan.state not in (RunState.DONE, RunState.HELD):
        raise ShopsyncError(f"the file would be out of date, since the source can't be scanned: {scan.message}")


@contextmanager
def _reporting_failure(file: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ShopsyncError(f"{file}: {error.strerror}") from None


def _write(file: Path, chunks: Iterator[bytes]) -> None:
    from shopsync.writer.media.uploads import write_whole

    with _reporting_failure(file):
        if file == STANDARD_OUTPUT:
            with os.fdopen(_STANDARD_OUTPUT_NUMBER, "wb", closefd=False) as opened:
                opened.writelines(chunks)
        elif file.exists() and not file.is_file():  # a pipe or a device, which must not be replaced
            with file.open("wb") as opened:
                opened.writelines(chunks)
        else:
            write_whole(file.resolve(), chunks)


async def _write_report(feature: ExportFeature, version: int, file: Path) -> None:
    """Lists each item that is left out or lacks something, with the reason, as CSV."""
    with _reporting_failure(file), file.open("w", encoding="utf-8", newline="") as opened:
        writer = csv.writer(opened)
        writer.writerow(("id", "outcome", "reason"))
        for is_included, outcome in ((False, "left out"), (True, "in the file")):
            async for one in feature.exporter.stored.with_reasons(version, is_included=is_included):
                writer.writerow((one.id, outcome, one.reason))


def tell_failure(run: Run, as_json: bool) -> int:
    """Returns a run's exit code, and prints only what went wrong, since the standard output has the file."""
    if run.message:
        echo(f"shopsync: run {run.id} is {run.state}: {run.message}", err=True)
    return output.exit_code(run)
