"""Writes the WordPress plugins that the package holds as zip files, which wp-admin can install."""

import shutil
from pathlib import Path

import shopsync
from shopsync.core.errors import UsageError

_PLUGINS = Path(shopsync.__file__).with_name("plugins")


def write_plugins(folder: Path) -> list[Path]:
    """Writes `NAME.zip` into the folder for each plugin, and returns the files. Each has the one folder `NAME`."""
    names = sorted(plugin.name for plugin in _PLUGINS.iterdir() if plugin.is_dir())
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for name in names:
            shutil.make_archive(str(folder / name), "zip", root_dir=_PLUGINS, base_dir=name)
    except OSError as error:
        raise UsageError(f"can't write the plugins into {folder}: {error.strerror}") from None
    return [folder / f"{name}.zip" for name in names]
