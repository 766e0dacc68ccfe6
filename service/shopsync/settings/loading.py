"""Loads the settings from the TOML file, secret files and environment variables, and explains any errors in them."""

import os
import tomllib
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from shopsync.core.errors import SettingsError
from shopsync.settings.models import Settings
from shopsync.settings.variables import PREFIX, secret_folders, setting_variables

DEFAULT_FILE = Path("shopsync.toml")
_PLAIN_MESSAGES = {
    "extra_forbidden": "unknown key",
    "missing": "required",
    "model_type": "must be a table, like { key = value }",
}


class SettingsFile:
    """The settings file of a running process, which can tell whether it has been edited since the process started."""

    def __init__(self, file: Path | None) -> None:
        self.path = file or DEFAULT_FILE
        self._values_at_start = self._values()

    def has_changed(self) -> bool:
        """Whether it has other values now. Comments and layout don't count."""
        return self._values() != self._values_at_start

    def _values(self) -> dict[str, Any] | None:
        try:
            return _read(self.path)
        except SettingsError:
            return None


def load_settings(file: Path | None = None) -> Settings:
    """Loads and checks the settings. Variables override secret files, which override the settings file.

    Relative folders are resolved against the folder of the settings file.
    """
    _refuse_unknown_variables()
    path = file or DEFAULT_FILE
    return settings_from(_read(path) if file or path.exists() else {}, path)


def settings_from(values: dict[str, Any], path: Path) -> Settings:
    """Returns the settings that would be loaded if the file at `path` had these values."""
    origin = str(path) if path.exists() else f"settings (there is no {path} here)"
    has_overrides = secret_folders() or setting_variables()
    settings = _with_overrides(values, origin) if has_overrides else validate_settings(values, origin)
    # A job started by cron, from another folder, must find the same folders.
    folder, images = path.parent.absolute(), settings.images
    return settings.model_copy(
        update={
            "data_dir": folder / settings.data_dir.expanduser(),
            "shop": settings.shop and settings.shop.resolved_against(folder),
            "images": images and images.model_copy(update={"folder": folder / images.folder.expanduser()}),
            "mirrors": {name: site.resolved_against(folder) for name, site in settings.mirrors.items()},
            "exports": {name: one.resolved_against(folder) for name, one in settings.exports.items()},
            "imports": {name: one.resolved_against(folder) for name, one in settings.imports.items()},
        }
    )


def validate_settings(values: dict[str, Any], origin: str) -> Settings:
    """Builds settings from these values alone, with no file or variables. Errors name `origin` as their source."""
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        raise settings_error(error, origin, {}) from None


def _with_overrides(values: dict[str, Any], origin: str) -> Settings:
    from shopsync.settings import overrides  # pydantic-settings is slow to import

    try:
        return overrides.overridden_settings(values)
    except ValidationError as error:
        raise settings_error(error, origin, overrides.secret_files()) from None


def settings_error(error: ValidationError, origin: str, secret_files: dict[str, Path]) -> SettingsError:
    """Words a validation error for the user. `origin` names the settings' source, such as their file."""
    return SettingsError("; ".join(_explain(problem, origin, secret_files) for problem in error.errors()))


def _read(path: Path) -> dict[str, Any]:
    try:
        values = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise SettingsError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise SettingsError(f"{path}: save it as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        raise SettingsError(f"{path}: not valid TOML: {error}") from None
    # pydantic-settings would treat a key such as `_env_file` as one of its own options.
    if unknown := values.keys() - Settings.model_fields.keys():
        raise SettingsError(f"{path}: {min(unknown)}: unknown key")
    return values


def _refuse_unknown_variables() -> None:
    for name in setting_variables():
        if name.upper().removeprefix(PREFIX).partition("__")[0].lower() not in Settings.model_fields:
            raise SettingsError(f"{name}: unknown variable")


def plain_message(problem: ErrorDetails) -> str:
    """Returns the message of a pydantic validation error, reworded for someone who is editing the settings."""
    return _PLAIN_MESSAGES.get(problem["type"], problem["msg"]).removeprefix("Value error, ")


def _explain(problem: ErrorDetails, origin: str, secret_files: dict[str, Path]) -> str:
    """Formats a validation error as "where: key: message". "where" is the variable or file with the bad value."""
    parts = [str(part) for part in problem["loc"] if part != "[key]"]
    key, name = ".".join(parts), "__".join(parts)
    variable = PREFIX + name.upper()
    where = variable if variable in os.environ else str(secret_files.get(name, origin))
    return ": ".join(filter(None, (where, key, plain_message(problem))))
