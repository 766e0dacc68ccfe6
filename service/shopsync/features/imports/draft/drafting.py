"""Drafts the import of one file: how to read it, and either its known layout or a suggested mapping."""

from collections import Counter
from typing import IO, NamedTuple

from shopsync.core.display import quoted
from shopsync.features.imports.draft.columns import Column, Meanings, Table, seem_to_be_data
from shopsync.features.imports.draft.encodings import EncodingChoice, encoding_choices
from shopsync.features.imports.draft.image_hosts import image_hosts_in
from shopsync.features.imports.draft.mapping import nested_path, suggest_mapping
from shopsync.features.imports.faults import BadFileError
from shopsync.features.imports.map.known import recognised
from shopsync.features.imports.read.records import folded
from shopsync.features.imports.read.samples import FileSample, sample_file
from shopsync.features.imports.read.text import UnknownEncodingError
from shopsync.settings.imports import Import
from shopsync.settings.pricing import Pricing

SAMPLED_ROWS = 200


class Draft(NamedTuple):
    """A suggested import for a file, with what it was made from."""

    sample: FileSample
    # This is the name of the file's known layout, if it has one.
    layout: str | None
    # These are the keys of the `[imports.NAME]` table.
    table: Table
    # If the file is not Unicode, it may be in one of these. The likeliest comes first.
    encodings: list[EncodingChoice]
    # Each of these sentences says something that the user should check.
    notes: list[str]

    @property
    def image_hosts(self) -> list[str]:
        """The hosts of the sample's images. They are not in `table`, since someone must first agree to each."""
        return image_hosts_in(Meanings(_columns_of(self.sample)))


def draft_import(file: IO[bytes], given: Table, cost_key: str = Pricing().cost_key) -> Draft:
    """Drafts an import from a file's first rows. `given` has the user's keys for reading it, such as `sheet`.

    It blocks, and raises BadFileError for a file that can't be read.
    """
    table, notes = dict(given), list[str]()
    sample, encodings = _sample_in_any_encoding(file, table, notes)
    if known := recognised(sample, Import.model_validate(table)):
        return Draft(sample, known.format, table | {"format": known.format}, encodings, notes)
    if not sample.item and "has_header" not in table and seem_to_be_data(_columns_of(sample)):
        table["has_header"] = False
        notes.append("The first row seems to be a product, not headings, so the columns are named A, B, C and so on.")
        sample = _sample(file, table)
    if sample.item and "item" not in table:
        table["item"] = sample.item
    if len(sample.sheets) > 1 and "sheet" not in table:
        table["sheet"] = sample.sheets
    if "nested" not in table and (nested := nested_path(Meanings(_columns_of(sample)))):
        table["nested"] = nested
        sample = _sample(file, table)
    table |= suggest_mapping(Meanings(_columns_of(sample)), table.get("nested"), cost_key, notes)
    return Draft(sample, None, table, encodings, notes)


def _sample(file: IO[bytes], table: Table) -> FileSample:
    return sample_file(file, Import.model_validate(table), SAMPLED_ROWS)


def _sample_in_any_encoding(file: IO[bytes], table: Table, notes: list[str]) -> tuple[FileSample, list[EncodingChoice]]:
    """Samples a file. If it needs an `encoding` and `table` has none, the likeliest is put there."""
    unnamed = {key: value for key, value in table.items() if key != "encoding"}
    try:
        sample = _sample(file, unnamed)
    except UnknownEncodingError:
        if not (choices := encoding_choices(file, Import.model_validate(unnamed))):
            raise
    else:
        return (_sample(file, table) if "encoding" in table else sample), []
    if "encoding" not in table:
        table["encoding"] = choices[0].name
        notes.append(f"The file is not in UTF-8. In {choices[0].name} it has the words {quoted(choices[0].words)}.")
    return _sample(file, table), choices


def _columns_of(sample: FileSample) -> list[Column]:
    """Lists the columns that a mapping can name: not those with no heading, another's heading, or braces."""
    times = Counter(map(folded, sample.columns))
    columns = [
        Column(heading.strip(), [row[position].strip() for row in sample.rows])
        for position, heading in enumerate(sample.columns)
        if heading.strip() and times[folded(heading)] == 1 and not {"{", "}"} & set(heading)
    ]
    if not columns:
        raise BadFileError("has no column with a heading of its own")
    return columns
