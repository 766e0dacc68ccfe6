"""Adds an import that was set up on the dashboard to the settings, under all the checks of the settings file."""

from functools import cache
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from shopsync.core.errors import SettingsError
from shopsync.settings.imports import Import
from shopsync.settings.loading import settings_error
from shopsync.settings.models import Settings
from shopsync.settings.values import values_in

# The dashboard sets this key on an import that someone has set up from another machine.
PUBLIC_HOSTS_ONLY = "public_hosts_only"


def with_import(settings: Settings, name: str, table: dict[str, Any]) -> Settings:
    """Returns the settings with one more `[imports.NAME]` table, or raises SettingsError.

    Whoever may use the dashboard need not be allowed to read the server's files, so the table may name none.
    """
    if name in settings.imports:
        raise SettingsError("the settings file has an import of the same name")
    if settings.allow_private_addresses:
        table = table | {PUBLIC_HOSTS_ONLY: False}
    try:
        added = _imports_type().validate_python({name: table})
        if any(isinstance(value, Path) for value in values_in(added)):
            raise SettingsError("only the settings file may name a folder or a key file on the server")
        # Given an instance, pydantic runs just the checks that involve several tables.
        return Settings.model_validate(settings.model_copy(update={"imports": settings.imports | added}))
    except ValidationError as error:
        raise settings_error(error, "", {}) from None


@cache
def _imports_type() -> TypeAdapter[dict[str, Import]]:
    annotation: Any = Settings.model_fields["imports"].annotation
    return TypeAdapter(annotation)
