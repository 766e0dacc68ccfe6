"""Saves a setup as an import, and changes the schedule of a saved import or deletes it."""

import secrets
from collections.abc import Mapping

from shopsync.app.dashboard.setup.editor import Editor
from shopsync.app.dashboard.setup.schedule import with_schedule
from shopsync.app.ops.actions import Actions
from shopsync.app.runtime.service import Service
from shopsync.core.errors import UsageError
from shopsync.features.imports.feature import ImportFeature
from shopsync.features.imports.saved.feature import checked_settings, saved_import, settings_without
from shopsync.features.imports.saved.forgetting import forget_import, forget_newest_file
from shopsync.features.imports.saved.setups import Setup
from shopsync.runs.run import Run, RunState


async def name_saved_by(service: Service, setup_id: str) -> str | None:
    """Returns the name of the import that this setup was saved as, if it was. A setup's ID becomes the version."""
    versions = await service.saved_imports.versions()
    return next((name for name, version in versions.items() if version == setup_id), None)


async def save(service: Service, editor: Editor, setup: Setup, form: Mapping[str, str]) -> None:
    """Saves a setup's import, and adopts it in this process. Raises UsageError if the form is out of date.

    Besides the schedule, the form names the dry run that came with it, and the version that it is to replace.
    """
    is_current = form.get("run") == str(setup.dry_run_id) and setup.dry_run_digest == setup.digest
    if not is_current or (await service.runs.get(setup.dry_run_id)).state != RunState.DONE:
        raise UsageError("Nothing is saved, since the choices have changed since that dry run.")
    table = with_schedule(setup.table, form)
    await editor.checked(setup, table)
    replaces = None if editor.can_rename(setup) else form.get("replaces") or None
    if not await service.saved_imports.save(setup.name, table, setup.id, replaces=replaces):
        raise UsageError(f"Nothing is saved, since someone else has just saved or deleted {setup.name}.")
    if setup.edits and setup.edits.name != setup.name:
        await service.saved_imports.delete(setup.edits.name, setup.edits.version)
    if setup.file_origin == "address":
        await forget_newest_file(service.parts, setup.name)
    await service.adopt_saved_imports()


async def import_now(service: Service, editor: Editor, actions: Actions, setup: Setup) -> Run:
    """Queues a run of a saved setup's import: of the uploaded file, of its last one, or of a fetched one."""
    importing = service.features.named(ImportFeature, setup.name)
    if setup.file_origin == "upload":
        async with editor.setups.file_of(setup) as path:
            with path.open("rb") as file:
                kept = await importing.importer.keep_upload(file, setup.file_name)
        return await actions.apply(setup.name, kept.id, setup.dry_run_id)
    if setup.file_origin == "last":
        return await actions.apply(setup.name, None, setup.dry_run_id)
    return await actions.run(importing.job.name)


async def save_schedule(service: Service, name: str, form: Mapping[str, str]) -> None:
    """Gives a saved import the form's schedule. That needs no dry run, since a file's rows come out the same."""
    parts = service.parts
    saved = saved_import(parts, name)
    if saved.fault:  # saving would drop the secrets for good
        raise UsageError(f"Nothing is saved, since {saved.fault}.")
    table = with_schedule(saved.table, form)
    if table == saved.table:
        return
    await checked_settings(parts, settings_without(parts, name), name, table)
    is_saved = await service.saved_imports.save(name, table, secrets.token_hex(16), replaces=saved.version)
    await service.adopt_saved_imports()
    if not is_saved and saved_import(service.parts, name).table != table:  # it is the same after a double click
        raise UsageError(f"Nothing is saved, since someone else has just changed {name}.")


async def delete(service: Service, name: str, version: str) -> None:
    """Deletes a saved import, if it still has this version, and ends its runs. Its products stay in the shop."""
    if not await service.saved_imports.delete(name, version):
        if name in await service.saved_imports.versions():
            raise UsageError(f"Someone has changed {name} since you loaded the page, so it is not deleted.")
        return
    if name not in service.file_settings.imports:
        await forget_import(service.parts, name)
    await service.adopt_saved_imports()
