"""Reads the settings that environment variables and secret files give, which override those of the TOML file."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic_settings import BaseSettings, NestedSecretsSettingsSource, SecretsSettingsSource, SettingsConfigDict
from pydantic_settings import SettingsError as VariableError

from shopsync.core.errors import SettingsError
from shopsync.settings.models import Settings
from shopsync.settings.variables import PREFIX, secret_folders, setting_variables

# Editors and people give these endings to a file's earlier copy.
_BACKUP_ENDINGS = ("~", ".bak", ".backup", ".old", ".orig", ".save", ".swp", ".tmp")
_TAKES_JSON = 'sets a list or a whole table, which takes JSON, like ["a", "b"]'


def overridden_settings(values: dict[str, Any]) -> Settings:
    """Builds settings from the file's values, the secret files and the variables, or raises ValidationError."""
    try:
        return _OverriddenSettings(**values)
    except VariableError:
        raise SettingsError(f"one of {', '.join(setting_variables())} {_TAKES_JSON}") from None


def secret_files() -> dict[str, Path]:
    """Returns the file that counts for each setting that has one, by a name such as "shop__database_url"."""
    return {name: file for folder in reversed(secret_folders()) for name, file in _read_secrets(folder).files.items()}


class _OverriddenSettings(BaseSettings, Settings):
    """The merged settings: environment variables override secret files, which override the TOML file."""

    model_config = SettingsConfigDict(env_prefix=PREFIX, env_nested_delimiter="__")

    @classmethod
    def settings_customise_sources(cls, *_: Any, **sources: Any) -> tuple[Any, ...]:
        return sources["env_settings"], *map(_read_secrets, secret_folders()), sources["init_settings"]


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
            # Beside `feed__tokens__blog`, such a copy would keep the old token working, and with no scope.
            if file.name.lower().endswith(_BACKUP_ENDINGS):
                raise SettingsError(f"{file}: looks like a backup of another file; move it out of the folder")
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
