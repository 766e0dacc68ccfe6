"""Checks for `shopsync doctor`: where imports get their files and rows from, and where they upload copies to."""

import os
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC
from functools import partial
from io import BytesIO
from typing import Any

from shopsync.core.display import quoted
from shopsync.features.imports.fetch.erp.budget import CallBudget
from shopsync.features.imports.fetch.inbox import Inbox
from shopsync.features.imports.fetch.locations.folder import ListedFile, open_folder, open_source_folder
from shopsync.features.imports.fetch.locations.web import download
from shopsync.framework.doctor.check import Check, ResultSheet
from shopsync.framework.doctor.folders import access_fix, is_usable, user
from shopsync.framework.doctor.reach import check_reach, reach_fix
from shopsync.framework.doctor.stores import ready_store
from shopsync.framework.doctor.uploads import server_fix
from shopsync.settings import Settings
from shopsync.settings.import_files import FileLocation, FileSource
from shopsync.settings.imports import Import

# This is more than any error page takes, so a download that gets this far is the real file.
_SAMPLE_BYTES = 2**20
_SHOWN_NAMES = 3


def checks(settings: Settings) -> Iterator[Check]:
    for name, one in settings.imports.items():
        table = f"imports.{name}"
        if one.source and one.source.scheme.startswith("http"):
            yield Check(table, partial(_check_download, table, one, one.source))
        elif one.source:
            yield Check(table, partial(_check_inbox, table, one, one.source), file_server=one.source.parts.hostname)
        if location := one.upload_to:
            yield Check(table, partial(_check_outbox, table, location), file_server=location.parts.hostname)
    for name in settings.erps:
        yield Check(f"erps.{name}", partial(_check_erp, settings, name))


async def _check_inbox(table: str, one: Import, source: FileSource, sheet: ResultSheet) -> None:
    """Check that an import's folder can be listed, and that it has a completely written file that can be imported."""
    key, files = f"{table}.source", list[ListedFile]()
    with sheet.step("source", server_fix(key, source.parts.hostname, source.parts.port), is_vital=True):
        if not source.folder or await is_usable(sheet, f"{key}.folder", source.folder, is_written=False):
            async with open_source_folder(source) as folder:
                files = await folder.files()
            sheet.ok(f"{source.folder or source.parts.hostname} can be listed")
    with sheet.step("files"):
        inbox = Inbox(source, one.time_zone or UTC, one.max_bytes)
        ready = inbox.new_files(files)
        for warning in inbox.warnings[:_SHOWN_NAMES]:
            sheet.warn(warning, "correct the clock of the machine that exports it")
        if not ready:
            names = ", ".join(quoted(name) for name in sorted(file.name for file in files)[:_SHOWN_NAMES])
            marked = f" with a {source.ready_suffix} marker" if source.ready_suffix else ""
            contents = f"it has {names}{', …' * (len(files) > _SHOWN_NAMES)}" if files else "the folder is empty"
            fix = f"correct {key}.pattern, unless the first export is yet to come"
            sheet.warn(f"no finished file{marked} matches {source.pattern}; {contents}", fix)
        elif (newest := ready[-1]).size > one.max_bytes:
            sheet.fail(f"{quoted(newest.name)} has {newest.size:,} bytes", f"raise {table}.max_bytes")
        # A remote file is not fetched, since some servers remove a file after its download.
        elif source.folder and not os.access(source.folder / os.fsdecode(newest.raw_name), os.R_OK):
            sheet.fail(f"{user()} may not read {quoted(newest.name)}", access_fix(source.folder, "rX"))
        else:
            sheet.ok(f"{source.pattern} matches {len(ready)}; the newest is {quoted(newest.name)}")


class _EnoughError(Exception):
    """Stops a download once the sample is large enough."""


class _Sample(BytesIO):
    """A buffer that takes the start of a download, and then stops it."""

    def write(self, data: Any) -> int:
        written = super().write(data)
        if self.tell() > _SAMPLE_BYTES:
            raise _EnoughError
        return written


async def _check_download(table: str, one: Import, source: FileSource, sheet: ResultSheet) -> None:
    """Download the start of an import's file, and check that it is neither empty nor a web page."""
    key, sample = f"{table}.source", _Sample()
    account = f"correct the user in {key}.url and {key}.password, or {key}.headers"
    fixes = {"answered 401": account, "answered 403": account, "answered 404": f"correct the path in {key}.url"}
    with sheet.step("source", reach_fix(f"{key}.url", fixes | {"sent more than": f"raise {table}.max_bytes"})):
        with suppress(_EnoughError):
            await download(source.model_copy(update={"settle_seconds": 0}), sample, one.max_bytes, "")
        if not (start := sample.getvalue()[:200].lstrip().lower()):
            sheet.warn(f"{source.parts.hostname} serves an empty file", "check the export that writes it")
        elif start.startswith((b"<!doctype html", b"<html")):
            sheet.fail(f"{source.parts.hostname} serves a web page", f"put the file's own address in {key}.url")
        else:
            sheet.ok(f"{source.parts.hostname} serves the file")


async def _check_outbox(table: str, location: FileLocation, sheet: ResultSheet) -> None:
    """Check the folder that an import uploads copies of its files to, without writing there."""
    key = f"{table}.upload_to"
    with sheet.step("upload_to", server_fix(key, location.parts.hostname, location.parts.port)):
        if not location.folder:
            async with open_folder(location) as folder:
                if location.scheme == "sftp":  # FTP has entered the folder by now
                    await folder.files()
            sheet.ok(f"signed in to {location.parts.hostname}, which has the folder; writing was not tried")
        elif await is_usable(sheet, f"{key}.folder", location.folder, is_written=True):
            sheet.ok(f"{location.folder} can be written")


async def _check_erp(settings: Settings, name: str, sheet: ResultSheet) -> None:
    """Check that an ERP can be reached and that today's quota is not used up, without making a counted call."""
    erp, table = settings.erps[name], f"erps.{name}"
    if erp.kind == "entersoft" and not (erp.user_id and erp.password):
        with sheet.step("account"):
            sheet.fail("it has no user to sign in as", f"set {table}.user_id and {table}.password")
    await check_reach(sheet, f"{table}.url", erp.url, remark="its account is untried, since every call is metered")
    with sheet.step("budget"):
        async with ready_store(settings) as store:
            if store and erp.daily_calls is not None:
                spent = await CallBudget(settings, store, name).spent()
                message = f"{spent} of today's {erp.daily_calls} calls are spent"
                if spent < erp.daily_calls:
                    sheet.ok(message)
                else:
                    sheet.warn(message, f"raise {table}.daily_calls, or give its imports a rarer schedule")
