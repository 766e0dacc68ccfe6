"""Writes the settings file for `shopsync connect`: a new one, or more settings in one that exists."""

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
from typer import echo

from shopsync.core.errors import SettingsError, ShopsyncError


def create(file: Path, settings: Mapping[str, Any]) -> None:
    """Creates the settings file, readable by its owner alone. It never overwrites a file."""
    try:
        with open(file, "x", encoding="utf-8", opener=lambda path, flags: os.open(path, flags, 0o600)) as output:
            output.write(tomlkit.dumps(settings))
    except OSError as error:
        raise ShopsyncError(f"{file}: {error.strerror}") from None


def save(file: Path, table: str, values: Mapping[str, Any], *, adds_secrets: bool) -> None:
    """Writes values into a table of the file, such as `shop` or `mirrors.outlet`, and says so."""
    what = f"{', '.join(values)} under [{table}]"
    try:
        was_open = replace(file, with_values(file, table, values), adds_secrets=adds_secrets)
    except OSError as error:
        advice = f"Set {what} yourself, and run this again"
        raise ShopsyncError(f"{file} can't be changed: {error.strerror}. {advice}") from None
    echo(f"Wrote {what} in {file}.")
    if was_open:
        echo("That file has secrets, so now only its owner and its group can read it.")


def with_values(file: Path, table: str, values: Mapping[str, Any]) -> str:
    """Returns the file's text with these values in the table. All else stays as it is, comments included."""
    group, _, name = table.rpartition(".")
    text = file.read_text(encoding="utf-8-sig")
    wanted = tomllib.loads(text)
    (wanted.setdefault(group, {}) if group else wanted).setdefault(name, {}).update(values)
    with suppress(TOMLKitError, ValueError):
        document = tomlkit.parse(text)
        tables = document.setdefault(group, tomlkit.table(is_super_table=True)) if group else document
        if name in tables:
            tables[name].update(values)
        else:
            tables[name] = values
        # Beside dotted keys, tomlkit may put a new table's heading above keys that are not its own.
        if tomllib.loads(edited := document.as_string()) == wanted:
            return edited
    raise SettingsError(f"{file} can't be edited as it is laid out: give each table a heading like [{table}]")


def replace(file: Path, text: str, *, adds_secrets: bool = True) -> bool:
    """Replaces the file's text in one step, and keeps its owner. Raises OSError if that is not possible.

    If the text adds secrets to a file that every user of the machine could read, the file is closed to them, and this
    returns True.
    """
    file = file.resolve()
    before = file.stat()
    is_reachable = all(folder.stat().st_mode & stat.S_IXOTH for folder in file.parents)
    was_open = adds_secrets and is_reachable and bool(before.st_mode & stat.S_IROTH)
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
