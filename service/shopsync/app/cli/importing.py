"""Does the work of the commands `import`, `images`, `report` and `files`."""

import shutil
import sys
from functools import partial
from io import TextIOWrapper
from pathlib import Path
from tempfile import TemporaryFile
from typing import TYPE_CHECKING

import msgspec

from shopsync.app.cli.feed_updates import updating_feed
from shopsync.app.cli.foreground import actions_of, run_in_foreground, run_to_end
from shopsync.app.cli.pricing import renew_rates, require_rates
from shopsync.app.runtime.service import Service
from shopsync.core.display import unescaped
from shopsync.core.errors import UsageError
from shopsync.features.image_folders.feature import ImageFoldersFeature
from shopsync.features.imports.feature import ImportFeature, has_report
from shopsync.features.imports.report import write_csv
from shopsync.features.imports.share.feature import BetweenFilesFeature
from shopsync.runs.run import Run

if TYPE_CHECKING:
    from shopsync.features.imports.fetch.kept import KeptFile


async def import_file(
    service: Service, name: str, file: Path | None, *, replay: int | None, dry_run: bool, report: Path | None
) -> Run:
    """Imports `file`, or the kept file with the ID `replay`. With neither, imports what is new at the source."""
    importer = service.features.named(ImportFeature, name).importer
    if file and replay:
        raise UsageError("give either a file or --replay")
    if report and not report.absolute().parent.is_dir():
        raise UsageError(f"{report.parent} is not a folder")
    if service.settings.imports_with_margins:
        await (require_rates if dry_run else renew_rates)(service)
    if dry_run:
        run = await service.runs.dry_run(importer.job.name, partial(importer.dry_run, path=file, file_id=replay), ())
    else:
        await service.check_can_run(importer.job.name)
        await service.catalogue.adopt_settings()
        actions, request = actions_of(service), msgspec.to_builtins(await importer.keep(file)) if file else None
        async with updating_feed(service):
            asked = actions.apply(name, replay) if replay else actions.run(importer.job.name, request)
            run = await run_to_end(service, await asked)
            run.progress.notes += await do_due_runs(service)
    if report:
        await write_report(service, run.id, report)
    return run


async def do_due_runs(service: Service) -> list[str]:
    """Drops invalid offers and refreshes outdated prices, as a worker would. Returns a note on each such run."""
    notes = []
    for feature in service.features.of(BetweenFilesFeature):
        for queued in await feature.queue_due_runs():
            run = await run_to_end(service, queued)
            notes.append(f"run {run.id} of {run.job} {feature.purpose}: {run.state}")
    return notes


async def attach_images(service: Service, *, dry_run: bool) -> Run:
    if not (found := service.features.of(ImageFoldersFeature)):
        raise UsageError("this needs [images] in the settings")
    images = found[0].images
    if dry_run:
        return await service.runs.dry_run(images.job.name, images.job.step, ())
    async with updating_feed(service):
        return await run_in_foreground(service, images.job.name)


async def write_report(service: Service, run_id: int, file: Path | None) -> int:
    """Writes an import run's report as CSV, to `file` or to standard output. Returns the exit code."""
    if not has_report(await service.runs.get(run_id)):
        raise UsageError(f"run {run_id} is not an import")
    try:
        with open(file or sys.stdout.fileno(), "w", encoding="utf-8", newline="", closefd=bool(file)) as output:
            await write_csv(service.store, run_id, output)
    except OSError as error:
        raise UsageError(f"{file or 'standard output'}: {error.strerror}") from None
    return 0


async def kept_files(service: Service, name: str) -> list["KeptFile"]:
    return await service.features.named(ImportFeature, name).files.all()


async def print_kept_file(service: Service, name: str, file_id: int) -> int:
    files = service.features.named(ImportFeature, name).files
    kept = await files.get(file_id)
    if not sys.stdout.isatty():
        await files.copy(kept, unescaped(sys.stdout).buffer)
        return 0
    # A terminal gets it as text, in which control characters are escaped.
    with TemporaryFile() as file:
        await files.copy(kept, file)
        file.seek(0)
        shutil.copyfileobj(TextIOWrapper(file, "utf-8", "backslashreplace"), sys.stdout)
    return 0
