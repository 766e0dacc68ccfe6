"""Writes the settings file for `shopsync connect`: a new one, or more settings for a mirror in one that exists."""

import os
import stat
import tempfile
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from shopsync.core.errors import SettingsError, ShopsyncError


def create(file: Path, settings: Mapping[str, Any]) -> None:
    """Creates the settings file, readable by its owner alone. It never overwrites a file."""
    try:
        with open(file, "x", encoding="utf-8", opener=lambda path, flags: os.open(path, flags, 0o600)) as output:
            output.write(tomlkit.dumps(settings))
    except OSError as error:
        raise ShopsyncError(f"{file}: {error.strerror}") from None


def with_mirror(file: Path, name: str, values: Mapping[str, Any]) -> str:
    """Returns the file's text with these values in `[mirrors.NAME]`. All else stays as it is, comments included."""
    text = file.read_text(encoding="utf-8-sig")
    wanted = tomllib.loads(text)
    wanted.setdefault("mirrors", {}).setdefault(name, {}).update(values)
    with suppress(TOMLKitError, ValueError):
        document = tomlkit.parse(text)
        mirrors = document.setdefault("mirrors", tomlkit.table(is_super_table=True))
        if name in mirrors:
            mirrors[name].update(values)
        else:
            mirrors[name] = values
        # Beside dotted keys, tomlkit may put a new table's heading above keys that are not its own.
        if tomllib.loads(edited := document.as_string()) == wanted:
            return edited
    raise SettingsError(f"{file} can't be edited as it is laid out: give each mirror a heading like [mirrors.{name}]")


def replace(file: Path, text: str) -> bool:
    """Replaces the file's text in one step, and keeps its owner. Raises OSError if that is not possible.

    The text has secrets. So if every user of the machine could read the file, it is closed to them, and this returns
    True.
    """
    file = file.resolve()
    before = file.stat()
    was_open = bool(before.st_mode & stat.S_IROTH) and all(one.stat().st_mode & stat.S_IXOTH for one in file.parents)
    with tempfile.TemporaryDirectory(dir=file.parent) as folder:
        draft = Path(folder, file.name)
        with draft.open("w", encoding="utf-8") as output:
            output.write(text)
            output.flush()
            os.fsync(output.fileno())
        os.chown(draft, before.st_uid, before.st_gid)
        draft.chmod(stat.S_IMODE(before.st_mode) & ~(stat.S_IRWXO if was_open else 0))
        draft.replace(file)
    return was_open
