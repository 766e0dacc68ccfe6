"""Tells a file's kind by its content, and names the kinds that can't be imported."""

import codecs
import re
from typing import IO, Literal

from shopsync.core.display import quoted
from shopsync.features.imports.faults import BadFileError

# Other documents of Office 2003 begin as `xls` does. Its reader tells them apart.
Kind = Literal["gzip", "zip", "xls", "xml", "json", "csv"]

HAS_A_PASSWORD = "is a workbook or document with a password: save it without one"
_START_BYTES = 2**14
_CONTAINERS: dict[bytes, Kind] = {
    b"\x1f\x8b": "gzip",
    b"PK\x03\x04": "zip",
    b"PK\x05\x06": "zip",
    b"\xd0\xcf\x11\xe0": "xls",
    # Simple programs write a workbook's records with no container around them. The first names a version of Excel.
    **dict.fromkeys(
        [b"\x09\x00\x04\x00", b"\x09\x02\x06\x00", b"\x09\x04\x06\x00", b"\x09\x08\x08\x00", b"\x09\x08\x10\x00"], "xls"
    ),
}
_REPACK = "unpack it, or pack it as zip or gzip"
_FOREIGN = {
    rb"%PDF-": "a PDF: ask for the list as a spreadsheet",
    rb"\x89PNG": "a PNG picture",
    rb"\xff\xd8\xff": "a JPEG picture",
    rb"GIF8[79]a": "a GIF picture",
    rb"RIFF....WEBP": "a WebP picture",
    rb"II\*\0|MM\0\*": "a TIFF picture",
    rb"BM....\0\0\0\0": "a BMP picture",
    rb"\0...ftyp(avif|hei[cx]|mif1)": "an AVIF or HEIC picture",
    rb"\0...ftyp|RIFF....(WAVE|AVI )|ID3[\x02-\x04]|OggS\0": "a video or a sound",
    rb"Rar!\x1a": f"a RAR archive: {_REPACK}",
    rb"7z\xbc\xaf": f"a 7z archive: {_REPACK}",
    rb"BZh\d1AY": f"a bzip2 archive: {_REPACK}",
    rb"\xfd7zXZ": f"an xz archive: {_REPACK}",
    rb"\x28\xb5\x2f\xfd": f"a Zstandard archive: {_REPACK}",
    rb".{257}ustar(\0|  \0)": "a tar archive: unpack it, or pack it as zip",
    rb"PK\x07\x08": f"a part of a split zip: {_REPACK} in one piece",
    rb"\{\\rtf": "an RTF document",
    rb"SQLite format 3\0|\0\x01\0\0Standard (Jet|ACE)": "a database: export its table as CSV",
    rb"PAR1\x15": "a Parquet file: export it as CSV",
    rb"MZ.{0,60}\0\0|\x7fELF": "a program",
    rb"-----BEGIN PGP MESSAGE": "encrypted with PGP: decrypt it",
    rb"version https://git-lfs": "a Git LFS pointer, and not the file that it points to",
}
_PROLOG = r"(?:\s|<\?.*?\?>|<!--.*?-->)*+"
_WEB_PAGE = re.compile(
    rf"{_PROLOG}<(!doctype\s+html|html|head|body|meta|script|br|h1|div|table[^>]*>\s*<t[rhb])\b", re.I | re.S
)
_TITLE = re.compile(r"<title[^<>]*>\s*([^<]*[^<\s])", re.IGNORECASE)
_FOREIGN_XML = {
    r"<svg\b": "an SVG picture",
    r"<(\w+:)?Workbook\b[^>]*office:spreadsheet": "a workbook in Excel 2003's XML: save it as .xlsx or CSV",
    r"<office:document\b": "a flat OpenDocument file: save it as .ods or CSV",
}
_XML = re.compile(r"<([?!]|[^\W\d][\w.:-]*(\s*/?>\s*(<|$)|\s+[\w.:-]+\s*=|\s*$))")
# A CSV's first heading may begin with a bracket too, as in `[SKU];[Name]`.
_JSON = re.compile(r"""(\[\s*)*(\{\s*(["'}]|$)|$)|\[\s*(\]\s*$|[\["]|(null|-?[\d.]+)\s*,)""")
# These are comments, or the fence that a chat or a web page puts around code.
_REMARKS = re.compile(r"((//|#|```).*\n\s*|/\*(?s:.*?)\*/\s*)++")


def kind_of_file(file: IO[bytes]) -> Kind:
    """Returns a file's kind. Any text that is neither XML nor JSON counts as CSV. Raises BadFileError for the rest."""
    file.seek(0)
    start = file.read(_START_BYTES)
    file.seek(0)
    for signature, kind in _CONTAINERS.items():
        if start.startswith(signature):
            return kind
    for pattern, name in _FOREIGN.items():
        if re.match(pattern, start, re.DOTALL):
            raise BadFileError(f"is {name}")
    is_utf_16 = start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = start.decode("utf-16" if is_utf_16 else "utf-8", "replace").lstrip("\ufeff\x1e \t\r\n")
    if not text and len(start) < _START_BYTES:
        raise BadFileError("is empty")
    if "\0" in text.rstrip("\0"):
        raise BadFileError("is neither text nor a workbook: it has NUL characters")
    _refuse_foreign_markup(text)
    if _XML.match(text):
        return "xml"
    if _JSON.match(text):
        return "json"
    if (remarks := _REMARKS.match(text)) and text[remarks.end() :] and _JSON.match(text, remarks.end()):
        raise BadFileError(f"is JSON below a line that is not, {quoted(text.splitlines()[0])}: delete that line")
    return "csv"


def _refuse_foreign_markup(text: str) -> None:
    if _WEB_PAGE.match(text):
        if title := _TITLE.search(text):
            raise BadFileError(f"is a web page, titled {quoted(title[1])}")
        advice = ": if it is a table that Excel opens, save it as .xlsx or CSV" if "<table" in text.lower() else ""
        raise BadFileError(f"is a web page{advice}")
    for root, name in _FOREIGN_XML.items():
        if re.match(rf"{_PROLOG}(<!DOCTYPE[^>]*>\s*)?{root}", text, re.DOTALL):
            raise BadFileError(f"is {name}")
