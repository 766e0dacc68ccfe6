"""Loads the settings from the TOML file, secret files and environment variables, and explains any errors in them."""

import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails
from pydantic_settings import BaseSettings, NestedSecretsSettingsSource, SecretsSettingsSource, SettingsConfigDict
from pydantic_settings import SettingsError as VariableError

from shopsync.core.errors import SettingsError
from shopsync.settings.models import Settings

DEFAULT_FILE = Path("shopsync.toml")
PREFIX = "SHOPSYNC_"
_PLAIN_MESSAGES = {
    "extra_forbidden": "unknown key",
    "missing": "required",
    "model_type": "must be a table, like { key = value }",
}
SECRETS_VARIABLE = f"{PREFIX}SECRETS_DIR"
_TAKES_JSON = 'sets a list or a whole table, which takes JSON, like ["a", "b"]'


class _OverriddenSettings(BaseSettings, Settings):
    """The merged settings: environment variables override secret files, which override the TOML file."""

    model_config = SettingsConfigDict(env_prefix=PREFIX, env_nested_delimiter="__")

    @classmethod
    def settings_customise_sources(cls, *_: Any, **sources: Any) -> tuple[Any, ...]:
        return sources["env_settings"], *_secret_folders(), sources["init_settings"]


class _SecretFiles(NestedSecretsSettingsSource):
    """Reads settings from a folder with one file per setting, named like that setting's environment variable.

    A file that pydantic-settings would silently ignore, such as an empty or misnamed one, is an error here.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.files: dict[str, Path] = {}
        for file in sorted(folder.iterdir()):
            # Keys and certificates, which settings name by path, come in the same folder.
            if file.name.startswith(".") or file.suffix == ".pem":
                continue
            # systemd puts a credential's name before the name of each file that it takes from a folder.
            if (twin := self.files.setdefault(file.name.lower().removeprefix(PREFIX.lower()), file)) != file:
                raise SettingsError(f"{file}: {twin.name} is for the same setting")
        super().__init__(SecretsSettingsSource(_OverriddenSettings), secrets_dir=folder, secrets_prefix="")

    def _load_env_vars(self) -> Mapping[str, str | None]:
        found, texts = super()._load_env_vars(), {}
        for name, file in self.files.items():
            if (text := found.get(file.name.lower())) is None:
                raise SettingsError(f"{file}: not a file, or a link that leaves the folder")
            texts[name] = text.removeprefix("\N{BYTE ORDER MARK}")
            if not texts[name]:
                raise SettingsError(f"{file}: is empty")
        return texts

    def __call__(self) -> dict[str, Any]:
        try:
            values = super().__call__()
        except VariableError:
            raise SettingsError(f"{self._folder}: one of {', '.join(self.files)} {_TAKES_JSON}") from None
        for name, file in self.files.items():
            table: Any = values
            for key in name.split("__"):
                if not isinstance(table, dict) or key not in table:
                    raise SettingsError(f"{file}: no setting has this name")
                table = table[key]
        return values


def load_settings(file: Path | None = None) -> Settings:
    """Loads and checks the settings. Variables override secret files, which override the settings file.

    Relative folders are resolved against the folder of the settings file.
    """
    _refuse_unknown_variables()
    path = file or DEFAULT_FILE
    values = _read(path) if file or path.exists() else {}
    try:
        settings = _OverriddenSettings(**values)
    except ValidationError as error:
        origin = str(path) if path.exists() else f"settings (there is no {path} here)"
        secret_files = {name: file for one in reversed(_secret_folders()) for name, file in one.files.items()}
        raise _settings_error(error, origin, secret_files) from None
    except VariableError:
        given = ", ".join(_variables())
        raise SettingsError(f"one of {given} {_TAKES_JSON}") from None
    # A job started by cron, from another folder, must find the same folders.
    folder, images = path.parent.absolute(), settings.images
    return settings.model_copy(
        update={
            "data_dir": folder / settings.data_dir.expanduser(),
            "shop": settings.shop and settings.shop.resolved_against(folder),
            "images": images and images.model_copy(update={"folder": folder / images.folder.expanduser()}),
            "mirrors": {name: site.resolved_against(folder) for name, site in settings.mirrors.items()},
            "imports": {name: one.resolved_against(folder) for name, one in settings.imports.items()},
        }
    )


def validate_settings(values: dict[str, Any], origin: str) -> Settings:
    """Builds settings from these values alone, with no file or variables. Errors name `origin` as their source."""
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        raise _settings_error(error, origin, {}) from None


def _settings_error(error: ValidationError, origin: str, secret_files: dict[str, Path]) -> SettingsError:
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


def _secret_folders() -> list[_SecretFiles]:
    """Reads the folders of secret files, in order of priority: SHOPSYNC_SECRETS_DIR, then systemd's credentials."""
    if os.environ.get(SECRETS_VARIABLE) == "":
        raise SettingsError(f"{SECRETS_VARIABLE}: is empty")
    named = (os.environ.get(variable) for variable in (SECRETS_VARIABLE, "CREDENTIALS_DIRECTORY"))
    return [_read_secrets(Path(folder).expanduser().absolute()) for folder in named if folder]


def _read_secrets(folder: Path) -> _SecretFiles:
    try:
        return _SecretFiles(folder)
    except OSError as error:
        # The library opens a file by its name within the folder.
        raise SettingsError(f"{folder / (error.filename or '')}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise SettingsError(f"{folder}: save each file as UTF-8") from None
    except VariableError as error:
        raise SettingsError(f"{folder}: {error}") from None


def _variables() -> list[str]:
    """Returns the names of the environment variables that give a setting."""
    return [name for name in os.environ if name.upper().startswith(PREFIX) and name != SECRETS_VARIABLE]


def _refuse_unknown_variables() -> None:
    for name in _variables():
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
