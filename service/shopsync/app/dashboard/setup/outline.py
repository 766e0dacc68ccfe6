"""Looks at the start of a file: which columns it has, how it can be read, and which mapping would suit it."""

from contextlib import suppress
from typing import IO

from pydantic import ValidationError

from shopsync.core.errors import one_line
from shopsync.features.imports.draft.drafting import draft_import
from shopsync.features.imports.faults import BadFileError
from shopsync.features.imports.read.samples import FileSample, sample_file
from shopsync.features.imports.saved.setups import FileOutline, Table
from shopsync.formulas.cells import VALUE_SEPARATOR
from shopsync.settings.imports import Import

EVERY_SHEET = "*"
_EXAMPLE_LENGTH = 30


def outline_file(file: IO[bytes], reading: Table, cost_key: str) -> tuple[FileOutline, Table]:
    """Returns a file's outline, and the settings that are suggested for it. It blocks, and raises BadFileError.

    `reading` has the settings for reading that the owner has chosen, such as the encoding.
    """
    try:
        Import.model_validate(reading)
    except ValidationError as error:
        raise BadFileError(f"can't be read with that `{error.errors()[0]['loc'][0]}`") from None
    draft = draft_import(file, reading, cost_key)
    outline = FileOutline(
        format=draft.sample.format,
        is_in_zip=bool(draft.sample.member),
        examples=_examples(draft.sample),
        sheets=_all_sheets(file, reading, draft.sample),
        encodings={one.name: one.words for one in draft.encodings},
        notes=draft.notes,
    )
    if isinstance(draft.table.get("sheet"), list):  # the form offers one sheet or all, and a later file may have more
        return outline, draft.table | {"sheet": EVERY_SHEET}
    return outline, draft.table


def _examples(sample: FileSample) -> dict[str, str]:
    examples = {}
    for position, heading in enumerate(map(str.strip, sample.columns)):
        first = next((row[position] for row in sample.rows if row[position].strip()), "")
        if heading:
            examples[heading] = one_line(first.replace(VALUE_SEPARATOR, ", "), _EXAMPLE_LENGTH)
    return examples


def _all_sheets(file: IO[bytes], reading: Table, sample: FileSample) -> list[str]:
    """Returns the names of a workbook's sheets that have a table. The sample has only those that it was read from."""
    if sample.sheets:
        with suppress(BadFileError):
            return sample_file(file, Import.model_validate(reading | {"sheet": EVERY_SHEET}), rows=1).sheets
    return sample.sheets
