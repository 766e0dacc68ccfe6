"""Writes made-up files in each format, and reads them as an import does."""

import io
import zipfile
from contextlib import closing
from types import SimpleNamespace

import pytest

from shopsync.features.imports.faults import BadFileError
from shopsync.features.imports.read.formats import open_sheet
from shopsync.features.imports.read.records import checked_records
from shopsync.features.imports.read.samples import sample_file
from shopsync.settings.imports import Import


def as_file(content):
    return io.BytesIO(content.encode() if isinstance(content, str) else content)


def mapped_import(**settings):
    return Import(match={"sku": "sku"}, creates=False, **settings)


def read_sheet(content, columns, *, optional=(), aligned=(), **settings):
    """Returns a file's sheet, and its records."""
    layout = SimpleNamespace(columns=[*columns, *optional], needed=columns, expected=columns)
    with open_sheet(as_file(content), mapped_import(**settings), layout, aligned) as sheet, closing(sheet.records):
        return sheet, list(checked_records(sheet))


def read_rows(content, columns, **settings):
    """Returns each row's cells, or its fault."""
    return [record.fault or list(record.cells) for record in read_sheet(content, columns, **settings)[1]]


def refusal_of(content, columns=("sku",), **settings):
    with pytest.raises(BadFileError) as refusal:
        read_sheet(content, columns, **settings)
    return str(refusal.value)


def sample_of(content, **settings):
    return sample_file(as_file(content), Import(**settings))


def short_id(value):
    """Names a test's parameter by its text, if that is short."""
    return value if isinstance(value, str) and len(value) < 45 else ""


def zipped(members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(data := io.BytesIO(), "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return data.getvalue()
