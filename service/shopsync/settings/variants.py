"""The settings that make variable products of a file's rows, where the file gives no row its parent's SKU."""

from typing import Self

from pydantic import model_validator

from shopsync.settings.fields import ATTRIBUTE, FieldName, Text, ValueSpec
from shopsync.settings.sections import Section


class Variants(Section):
    """An import's `variants` table: which rows are the variants of one product, and what tells them apart."""

    # Rows with the same value here are one product, whose SKU it is.
    group: ValueSpec | None = None
    # Or the product has a row of its own, and this cell of it lists its variants.
    members: ValueSpec | None = None
    # A blank in one of these columns takes the value of the group's first row.
    carry: list[Text] = []
    # Shoppers choose by these attribute fields, even where a product's variants agree in them.
    options: list[FieldName] = []
    # This is a variation's own image. By default that is the first of its row's `images`.
    image: ValueSpec | None = None
    # If this is set, a file lists all of a product's variants, so a variation that it lacks is archived.
    complete: bool = False
    # If this is set, variants of different products may have one SKU or GTIN, and are still different things.
    shared_codes: bool = False
    # If this is set, only the first row with each SKU counts.
    skip_repeats: bool = False
    # These name the attribute that tells variants apart if no other does, and the option of one that lacks a value.
    fallback_attribute: Text = "Variant"
    fallback_option: Text = "Standard"

    @model_validator(mode="after")
    def _finds_groups_in_one_way(self) -> Self:
        if bool(self.group) == bool(self.members):
            raise ValueError("takes either group or members")
        if self.members and self.carry:
            raise ValueError("carry goes with group, and not with members")
        if not all(name.startswith(ATTRIBUTE) for name in self.options):
            raise ValueError('options takes attribute fields, such as "attribute:Size"')
        return self
