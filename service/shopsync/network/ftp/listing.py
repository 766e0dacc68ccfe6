"""Lists an FTP folder with exact sizes and times, by whichever commands the server knows."""

import ftplib
import re
from contextlib import suppress
from datetime import datetime
from io import BytesIO
from typing import NamedTuple

from more_itertools import chunked

from shopsync.network.ftp.connection import BLOCK_BYTES, WIRE_ENCODING, FtpConnection, command_for

_MAX_LISTING_BYTES = 64 * 2**20
_COMMANDS_AT_ONCE = 100
_UNKNOWN_COMMAND = ("500", "502")


class RemoteFile(NamedTuple):
    """A file in a folder on an FTP server."""

    name: bytes
    size: int
    # This is a Unix time, or 0 if the server does not tell.
    modified: float


def list_files(connection: FtpConnection) -> list[RemoteFile]:
    """Lists the files in the connection's folder, without those in its subfolders."""
    with suppress(ftplib.error_perm):
        if "MLST" in connection.sendcmd("FEAT").upper():
            return _files_by_mlsd(connection)
    return _with_sizes_and_times(connection, _names(connection))


def _files_by_mlsd(connection: FtpConnection) -> list[RemoteFile]:
    files, undescribed = [], []
    for line in _listing(connection, "MLSD"):
        listed, _, name = line.partition(b" ")
        facts = dict(re.findall(r"([^=;]+)=([^;]*)", listed.decode(WIRE_ENCODING).lower()))
        if facts.get("type") == "file" and "size" in facts and "modify" in facts:
            files.append(RemoteFile(name, int(facts["size"]), _unix_time(facts["modify"])))
        elif facts.get("type") not in ("dir", "cdir", "pdir"):  # a link, perhaps to a file
            undescribed.append(name)
    return files + _with_sizes_and_times(connection, undescribed)


def _names(connection: FtpConnection) -> list[bytes]:
    try:
        return _listing(connection, "NLST")
    except (ftplib.error_perm, ftplib.error_temp) as error:
        if "no files" in str(error).lower():  # how some servers list an empty folder
            return []
        raise


def _listing(connection: FtpConnection, command: str) -> list[bytes]:
    """Sends a listing command, and returns the lines of its answer."""
    listing = BytesIO()
    with connection.transfer(command) as data:
        while block := data.recv(BLOCK_BYTES):
            listing.write(block)
            if listing.tell() > _MAX_LISTING_BYTES:
                raise ValueError("the folder has too many files to list")
    # No command can name a file that has a line break in its name.
    return [line for line in re.split(rb"\r?\n", listing.getvalue()) if line and b"\r" not in line]


def _with_sizes_and_times(connection: FtpConnection, names: list[bytes]) -> list[RemoteFile]:
    """Asks for the size and time of each name, and returns those that are files.

    LIST is not used, since it gives times only to the minute or the day.
    """
    sizes = _ask_each(connection, "SIZE", names)
    if sizes and all(size.startswith(_UNKNOWN_COMMAND) for size in sizes):
        raise ftplib.error_perm(f"{sizes[0]} (it knows neither MLSD nor SIZE)")
    return [
        RemoteFile(name, int(size[4:]), _unix_time(modified[4:]) if modified.startswith("213") else 0)
        for name, size, modified in zip(names, sizes, _ask_each(connection, "MDTM", names), strict=True)
        if size.startswith("213")  # a folder has no size
    ]


def _ask_each(connection: FtpConnection, verb: str, names: list[bytes]) -> list[str]:
    """Sends the command for each name, and returns the server's replies in order.

    In a large folder the commands go out in batches, since waiting for each reply would take minutes.
    """
    replies = []
    for some in chunked(names, _COMMANDS_AT_ONCE if len(names) > _COMMANDS_AT_ONCE else 1):
        for name in some:
            connection.putcmd(command_for(verb, name))
        replies += [connection.getmultiline() for _ in some]
    return replies


def _unix_time(stamp: str) -> float:
    """Converts an FTP time such as "20240131093000", which is in UTC, to Unix time. A malformed one gives 0."""
    with suppress(ValueError):
        return datetime.strptime(f"{stamp[:14]}Z", "%Y%m%d%H%M%S%z").timestamp()
    return 0
