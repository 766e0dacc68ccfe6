"""Makes the dry run of a setup, which is an import that is not saved yet."""

from contextlib import aclosing

from shopsync.core.errors import UsageError
from shopsync.features.imports.importer import Importer
from shopsync.features.imports.saved.feature import settings_without
from shopsync.features.imports.saved.setups import Setups
from shopsync.framework.parts import Parts
from shopsync.runs.lease import Lease
from shopsync.settings.saved import with_import


async def dry_run_setup(parts: Parts, lease: Lease, setup_id: str, digest: str) -> bool:
    """Tries a setup's file on the shop, among the other imports. `digest` is the setup's when the run was asked for."""
    setups = Setups(parts.store, parts.settings.admin_token)
    if (setup := await setups.get(setup_id)).digest != digest:
        raise UsageError("the setup has changed since this dry run was asked for")
    settings = with_import(settings_without(parts, setup.name), setup.name, setup.table)
    async with aclosing(parts.with_settings(settings)) as trial, setups.file_of(setup) as path:
        return await Importer(trial, setup.name).dry_run(lease, path=path, file_id=None)
