"""Settings for the exports that are tables: their columns, their rows, and how a CSV file is spelt."""

from collections import Counter
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from shopsync.settings.fields import Text, ValueSpec
from shopsync.settings.sections import Section

Heading = Annotated[str, Field(pattern=r"^\S(.{0,198}\S)?$")]

_MOST_COLUMNS = 500
_COLUMN_KEYS = {"column", "template", "formula", "value", "digits"}
_FORMATS_BY_KEY = {
    **dict.fromkeys(("columns", "where"), ("csv", "xlsx", "jsonl")),
    "editable": ("csv", "xlsx", "woocommerce"),
    **dict.fromkeys(("delimiter", "decimal_mark"), ("csv",)),
}


class TableKeys(Section):
    """The keys of `[exports.NAME]` that the formats which are tables take."""

    format: str
    # By heading. A `column` here is one of the product's fields.
    columns: Annotated[dict[Heading, ValueSpec], Field(min_length=1, max_length=_MOST_COLUMNS)] | None = None
    where: Text | None = None
    # An editable file is for people: it has stamps, and a CSV keeps its codes from being taken for numbers.
    editable: bool = True
    delimiter: Literal[",", ";", "\t", "|"] | None = None
    decimal_mark: Literal[".", ","] = "."

    @field_validator("columns", mode="before")
    @classmethod
    def _a_list_names_fields(cls, given: Any) -> Any:
        if not isinstance(given, list):
            return given
        if not all(isinstance(name, str) for name in given):
            raise ValueError("takes a list of fields, or a table with a value for each heading")
        return {name: name for name in given}

    @field_validator("columns")
    @classmethod
    def _can_be_filled(cls, columns: dict[str, ValueSpec]) -> dict[str, ValueSpec]:
        for heading, spec in columns.items():
            if others := spec.model_fields_set - _COLUMN_KEYS:
                raise ValueError(f"{heading} takes no {min(others)}: that is for imports")
        if twice := [heading for heading, times in Counter(map(str.casefold, columns)).items() if times > 1]:
            raise ValueError(f"has two headings that differ only in case: {twice[0]}")
        return columns

    @model_validator(mode="after")
    def _suit_the_format(self) -> Self:
        for key, formats in _FORMATS_BY_KEY.items():
            if key in self.model_fields_set and self.format not in formats:
                raise ValueError(f"{key} is only for the format {' or '.join(formats)}")
        return self
