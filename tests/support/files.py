"""Writes made-up files in each format, and reads them as an import does."""

import io
import zipfile
from contextlib import closing
from datetime import date
from types import SimpleNamespace
from xml.sax.saxutils import escape, quoteattr

import openpyxl
import pytest
import xlwt

from shopsync.features.imports.faults import BadFileError
from shopsync.features.imports.read.formats import open_sheet
from shopsync.features.imports.read.records import checked_records
from shopsync.features.imports.read.samples import sample_file
from shopsync.settings.imports import Import

ODS_TYPE = "application/vnd.oasis.opendocument.spreadsheet"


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


def as_xlsx(sheets, hidden=()):
    """Writes a workbook of these sheets, each given as rows under its name."""
    book = openpyxl.Workbook(write_only=True)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name in hidden else "visible"
        for row in rows:
            sheet.append([_as_text(sheet, value) if str(value).startswith("=") else value for value in row])
    book.save(data := io.BytesIO())
    return data.getvalue()


def _as_text(sheet, text):
    """Makes a cell that openpyxl does not take for a formula."""
    cell = openpyxl.cell.WriteOnlyCell(sheet, text)
    cell.data_type = "s"
    return cell


def as_xls(sheets, hidden=()):
    """Like `as_xlsx`. A sheet holds up to 65,536 rows."""
    book, as_date = xlwt.Workbook(), xlwt.easyxf(num_format_str="DD.MM.YYYY")
    for name, rows in sheets.items():
        sheet = book.add_sheet(name)
        sheet.visibility = int(name in hidden)
        for line, row in enumerate(rows):
            for column, value in enumerate(row):
                sheet.write(line, column, value, as_date if isinstance(value, date) else xlwt.Style.default_style)
    book.save(data := io.BytesIO())
    return data.getvalue()


def as_ods(sheets, hidden=()):
    """Like `as_xlsx`. A row may also be given as its XML."""
    tables = (
        f'<table:table table:name={quoteattr(name)} table:style-name="{"off" if name in hidden else "on"}">'
        f"{''.join(map(_ods_row, rows))}</table:table>"
        for name, rows in sheets.items()
    )
    namespaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text", "style")
    )
    content = (
        f'<?xml version="1.0" encoding="UTF-8"?><office:document-content {namespaces}><office:automatic-styles>'
        '<style:style style:name="off"><style:table-properties table:display="false"/></style:style>'
        f"</office:automatic-styles><office:body><office:spreadsheet>{''.join(tables)}"
        "</office:spreadsheet></office:body></office:document-content>"
    )
    return zipped({"mimetype": ODS_TYPE, "content.xml": content})


def _ods_row(row):
    return row if isinstance(row, str) else f"<table:table-row>{''.join(map(_ods_cell, row))}</table:table-row>"


def _ods_cell(value):
    if value is None:
        return "<table:table-cell/>"
    if isinstance(value, bool):
        stored = f'"boolean" office:boolean-value="{str(value).lower()}"'
    elif isinstance(value, date):
        stored = f'"date" office:date-value="{value.isoformat()}"'
    else:
        stored = '"string"' if isinstance(value, str) else f'"float" office:value="{value}"'
    paragraphs = "".join(f"<text:p>{escape(line)}</text:p>" for line in str(value).split("\n"))
    return f"<table:table-cell office:value-type={stored}>{paragraphs}</table:table-cell>"
