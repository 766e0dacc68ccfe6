"""Finds the environment variables that give settings, or that name folders of secret files."""

import os
from pathlib import Path

from shopsync.core.errors import SettingsError

PREFIX = "SHOPSYNC_"
SECRETS_VARIABLE = f"{PREFIX}SECRETS_DIR"


def setting_variables() -> list[str]:
    """Returns the names of the environment variables that give a setting."""
    return [name for name in os.environ if name.upper().startswith(PREFIX) and name != SECRETS_VARIABLE]


def secret_folders() -> list[Path]:
    """Returns the folders of secret files, in order of priority: SHOPSYNC_SECRETS_DIR, then systemd's credentials."""
    if os.environ.get(SECRETS_VARIABLE) == "":
        raise SettingsError(f"{SECRETS_VARIABLE}: is empty")
    named = (os.environ.get(variable) for variable in (SECRETS_VARIABLE, "CREDENTIALS_DIRECTORY"))
    return [Path(folder).expanduser().absolute() for folder in named if folder]
