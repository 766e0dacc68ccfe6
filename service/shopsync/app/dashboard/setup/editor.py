"""Carries out the steps of a setup, up to its dry run: taking a file, suggesting a mapping, and applying choices."""

import asyncio
from collections.abc import Callable, Mapping
from contextlib import aclosing, suppress
from datetime import tzinfo
from io import SEEK_END
from pathlib import PurePosixPath
from tempfile import TemporaryFile
from typing import IO, TypeVar

from msgspec.structs import replace

from shopsync.app.dashboard.setup import options
from shopsync.app.dashboard.setup.address import checked_source, fetch_file, host_key_of
from shopsync.app.dashboard.setup.columns import as_own_mapping, chosen_column, column_choices, with_columns
from shopsync.app.dashboard.setup.outline import outline_file
from shopsync.app.dashboard.setup.schedule import SCHEDULE_KEYS
from shopsync.app.dashboard.setup.wording import import_name
from shopsync.app.runtime.service import Service
from shopsync.core.display import quoted
from shopsync.core.errors import NotFoundError, UsageError
from shopsync.features.imports.faults import BadFileError, faults_of
from shopsync.features.imports.feature import ImportFeature
from shopsync.features.imports.saved.feature import checked_settings, saved_import, settings_without
from shopsync.features.imports.saved.setups import Edited, FileOrigin, FileOutline, Setup, Setups, Table
from shopsync.settings import Settings
from shopsync.settings.import_files import FileSource
from shopsync.settings.layouts import MAPPED_LAYOUTS
from shopsync.settings.saved import PUBLIC_HOSTS_ONLY
from shopsync.wordpress.site import Site

Result = TypeVar("Result")


class Editor:
    """Changes setups, and stores them."""

    def __init__(self, service: Service, reading: asyncio.Lock, *, is_remote: bool) -> None:
        """`reading` lets the process read one file at a time, since a large workbook takes much memory.

        `is_remote` says that the person is at another machine than the server.
        """
        self._service = service
        self._reading = reading
        self._is_remote = is_remote
        self.setups = Setups(service.store, service.settings.admin_token)
        self.cost_key = service.settings.pricing.cost_key

    async def new_setup(self) -> Setup:
        """Returns a setup with no file, which is not stored yet."""
        if not self._service.settings.shop:
            raise UsageError("This shopsync follows another one, and has no shop to import into.")
        parts = self._service.parts
        async with aclosing(parts.with_settings(parts.settings)) as own:
            return Setup(shop_options=await own.shop.options(), is_remote=self._is_remote)

    async def resume(self, setup_id: str) -> Setup:
        """Returns a stored setup, for this person to go on with."""
        setup = await self.setups.get(setup_id)
        setup.is_remote |= self._is_remote
        return setup

    async def edit(self, name: str) -> Setup:
        """Starts a setup from a saved import, with the last file that the import took, if that is still kept."""
        parts = self._service.parts
        saved = saved_import(parts, name)
        setup, base = await self.new_setup(), saved.table
        setup.edits, setup.name, setup.source = Edited(name, saved.version), name, base.pop("source", None)
        base.pop(PUBLIC_HOSTS_ONLY, None)
        self._start_from(setup, base)
        await self.setups.put(setup)
        if name not in parts.saved_import_faults:
            importing = parts.features.named(ImportFeature, name)
            with suppress(NotFoundError), TemporaryFile() as file:
                if last := await importing.importer.last_file():
                    await importing.files.copy(last, file)
                    await self._take_file(setup, file, last.name, "last")
        return setup

    async def upload(self, setup: Setup, file: IO[bytes], name: str) -> None:
        setup.source = None
        await self._take_file(setup, file, name, "upload")

    async def fetch(self, setup: Setup, source: Table) -> None:
        with TemporaryFile() as file:
            name = await fetch_file(self._checked_source(setup, source), self._zone(setup), file)
            setup.source = source
            await self._take_file(setup, file, name, "address")

    async def host_key(self, setup: Setup, source: Table) -> tuple[str, str]:
        return await host_key_of(self._checked_source(setup, source))

    def _checked_source(self, setup: Setup, source: Table) -> FileSource:
        return checked_source(self._service.settings, {"source": source} | setup.host_limit)

    def _zone(self, setup: Setup) -> tzinfo:
        return Site(setup.shop_options, {}).zone

    async def _take_file(self, setup: Setup, file: IO[bytes], name: str, origin: FileOrigin) -> None:
        """Gives a setup a file. The earlier choices of how to read one stay, if they suit it."""
        if not file.seek(0, SEEK_END):
            raise BadFileError(f"{quoted(name)} is empty")
        is_named_for_its_file = not setup.edits and setup.name == self._free_name(setup.file_name)
        if is_named_for_its_file or not setup.name:
            setup.name = self._free_name(name)
        setup.file_name = name
        reading = options.chosen_reading(setup.choices)
        if not setup.edits:  # Any table can be read as having no header, so no fault would show that this one has.
            reading.pop("has_header", None)
        await self._outline(setup, file, reading)
        if setup.outline.fault and reading:
            await self._outline(setup, file, {})
        await self.setups.put_with_file(setup, file, origin)

    def _free_name(self, file_name: str) -> str:
        taken = {*self._service.settings.imports, *self._service.parts.saved_imports}
        first = import_name(PurePosixPath(file_name).name.partition(".")[0])[:40] or "supplier"
        names = [first, *(f"{first}-{number}" for number in range(2, len(taken) + 2))]
        return next(name for name in names if name not in taken)

    async def _outline(self, setup: Setup, file: IO[bytes], reading: Table, *, suggests: bool = False) -> None:
        """Looks at the file, read in this way, and suggests a mapping if one is needed or `suggests` is set."""
        try:
            with faults_of(quoted(setup.file_name)):
                outline, suggested = await self._in_turn(lambda: outline_file(file, reading, self.cost_key))
        except BadFileError as error:
            setup.outline, suggested = replace(setup.outline, fault=str(error)), reading
        else:
            suggests |= self._needs_a_suggestion(setup, outline)
            setup.outline = outline if suggests else replace(outline, notes=[])
        if suggests and not setup.outline.fault:
            kept_options = options.lasting_choices(setup.choices)
            kept_schedule = {key: setup.base[key] for key in SCHEDULE_KEYS if key in setup.base}
            self._start_from(setup, suggested | kept_schedule)
            setup.choices |= kept_options
        else:
            others = {key: value for key, value in setup.base.items() if key not in options.READING_KEYS}
            setup.base = others | {key: suggested[key] for key in options.READING_KEYS if key in suggested}
            setup.choices |= options.reading_choices(setup.base)
        self._apply_choices(setup)

    def _needs_a_suggestion(self, setup: Setup, outline: FileOutline) -> bool:
        """Says whether a file's new outline calls for a new mapping. A person's work stays while its columns do."""
        if setup.edits or outline.examples.keys() == setup.outline.examples.keys():
            return False
        suggested = column_choices(setup.base, self.cost_key)
        is_corrected = any(setup.choices.get(key, "") != value for key, value in suggested.items())
        used = set(filter(None, map(chosen_column, setup.choices.values())))
        return not (is_corrected and used and used <= outline.examples.keys())

    def _start_from(self, setup: Setup, base: Table) -> None:
        setup.base = base
        setup.choices = (
            column_choices(base, self.cost_key) | options.option_choices(base) | options.reading_choices(base)
        )

    async def choose(self, setup: Setup, choices: Mapping[str, str], *, suggests: bool) -> None:
        """Takes the form's values. With `suggests`, the mapping is replaced by a new suggestion."""
        reading = options.chosen_reading(choices)
        reads_anew = suggests or reading != options.chosen_reading(setup.choices)
        setup.choices = dict(choices)
        if self.can_rename(setup):
            setup.name = import_name(choices.get("import_name", ""))
        if reads_anew:
            async with self.setups.file_of(setup) as path:
                with path.open("rb") as file:
                    await self._outline(setup, file, reading, suggests=suggests)
        self._apply_choices(setup)
        await self.setups.put(setup)

    async def unfold_layout(self, setup: Setup) -> None:
        """Replaces a known layout's name by its mapping, so that the form has rows in which to change that."""
        if setup.chosen.get("format") in MAPPED_LAYOUTS:
            self._start_from(setup, as_own_mapping(setup.chosen))
            self._apply_choices(setup)
            await self.setups.put(setup)

    def _apply_choices(self, setup: Setup) -> None:
        try:
            mapped = with_columns(setup.base, setup.choices, self.cost_key) if "match" in setup.base else setup.base
            setup.chosen, setup.fault = options.with_options(mapped, setup.choices, self.cost_key), ""
        except UsageError as error:
            setup.chosen, setup.fault = {}, str(error)

    def can_rename(self, setup: Setup) -> bool:
        """Says whether the name may change. Products remember a saved import's, so that may only if it is taken."""
        return not setup.edits or setup.edits.name in self._service.file_settings.imports

    async def checked(self, setup: Setup, table: Table | None = None) -> Settings:
        """Returns the settings as they would be with the setup saved, or raises what stands in the way of that."""
        parts = self._service.parts
        if fault := setup.outline.fault or setup.fault:
            raise UsageError(fault)
        if not setup.name:
            raise UsageError("Give the import a name with some Latin letters or digits, such as the supplier's.")
        if self.can_rename(setup) and setup.name in {*parts.settings.imports, *parts.saved_imports}:
            raise UsageError(f"There is already an import named {setup.name}. Choose another name.")
        return await checked_settings(parts, settings_without(parts, setup.name), setup.name, table or setup.table)

    async def read_file(self, setup: Setup, read: Callable[[IO[bytes]], Result]) -> Result:
        """Calls a function that blocks with the setup's file."""
        async with self.setups.file_of(setup) as path:
            with path.open("rb") as file, faults_of(quoted(setup.file_name)):
                return await self._in_turn(lambda: read(file))

    async def _in_turn(self, read: Callable[[], Result]) -> Result:
        async with self._reading:
            return await asyncio.to_thread(read)
