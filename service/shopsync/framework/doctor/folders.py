"""Checks that the user who runs the command can use a folder on this machine."""

import asyncio
import os
import pwd
import shlex
import stat
from pathlib import Path

from shopsync.framework.doctor.check import ResultSheet


def user() -> str:
    """Return the name of the user that this process runs as, or its number if it has no name."""
    try:
        return pwd.getpwuid(os.geteuid()).pw_name
    except KeyError:  # as in a container
        return str(os.geteuid())


def access_fix(path: Path, rights: str) -> str:
    """Return the shell command that gives this user the rights, such as "rX", to a folder and all within it."""
    return f"setfacl -R -m u:{user()}:{rights} {shlex.quote(str(path))}"


async def is_usable(sheet: ResultSheet, key: str, folder: Path, *, is_written: bool, fix: str | None = None) -> bool:
    """Say whether the folder can be read, or written if `is_written`. If not, fail the current step.

    The folder is tested in a thread, since a disconnected network mount may block for ever.
    """
    if fault := await asyncio.to_thread(_fault, key, folder, is_written):
        sheet.fail(fault[0], fix or fault[1])
    return not fault


def _fault(key: str, folder: Path, is_written: bool) -> tuple[str, str] | None:
    """Return what is wrong with the folder and how to fix it, or None."""
    try:
        mode = folder.stat().st_mode
    except FileNotFoundError:
        return f"{folder} does not exist", f"correct {key}, mount it, or run: mkdir -p {shlex.quote(str(folder))}"
    except OSError as error:
        return f"{folder}: {error.strerror}", f"correct {key}, or let {user()} enter the folders above it"
    if not stat.S_ISDIR(mode):
        return f"{folder} is not a folder", f"correct {key}"
    if is_written and os.statvfs(folder).f_flag & os.ST_RDONLY:
        return f"{folder} is on a read-only mount", f"mount it for writing, or correct {key}"
    if not os.access(folder, os.X_OK | (os.W_OK if is_written else os.R_OK)):
        fix = access_fix(folder, "rwX" if is_written else "rX")
        return f"{user()} may not {'write to' if is_written else 'read'} {folder}", fix
    return None
