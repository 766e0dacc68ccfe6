"""Makes the records of products and variations, each with the fields that its group gives it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial

from shopsync.features.imports.faults import BadRowError
from shopsync.features.imports.map.layout import Cells, Fields, FindProduct, Identity
from shopsync.features.imports.map.variants.family import (
    Family,
    is_of_variants,
    simple_product,
    sold_out,
    variant_fields,
)
from shopsync.features.imports.map.variants.group import Group
from shopsync.features.imports.map.variants.rows import GroupReader, GroupRow
from shopsync.features.imports.read.records import FileRecord
from shopsync.settings.fields import ATTRIBUTE
from shopsync.settings.imports import Import
from shopsync.settings.variants import Variants


class _MappedCells(list[str]):
    """What a record has in place of cells: the codes and the fields that its group has given it."""

    # This is None for a row that is ignored.
    identity: Identity | None = None
    # This takes a language, and whether the fields for a new product are wanted rather than the owned ones.
    fields: Callable[[str, bool], Fields]


def _mapped(cells: Cells) -> _MappedCells:
    assert isinstance(cells, _MappedCells)
    return cells


class GroupedMapper:
    """The mapper of the records that a `RecordMaker` has made."""

    def admits(self, cells: Cells) -> bool:
        return _mapped(cells).identity is not None

    def identify(self, cells: Cells) -> Identity:
        identity = _mapped(cells).identity
        assert identity
        return identity

    def owned(self, cells: Cells, language: str) -> Fields:
        return _mapped(cells).fields(language, False)

    def at_creation(self, cells: Cells, language: str) -> Fields:
        return _mapped(cells).fields(language, True)

    def merged(self, records: Iterable[FileRecord], find_product: FindProduct) -> Iterable[FileRecord]:
        return records


class RecordMaker:
    """Makes records of groups' rows. `changes` are fields that the product must get, whatever the import owns."""

    def __init__(self, reader: GroupReader, one: Import, settings: Variants) -> None:
        self._fields, self._settings = reader.fields, settings
        # These are amounts such as a cost, which only a variation can have.
        self._amounts = {name for name, spec in one.all_fields.items() if spec.is_number and name.startswith("meta:")}
        self._is_supplier = one.supplier
        self._owns_type = "type" in one.fields
        owned = [*one.fields, *(name for own in one.languages.values() for name in own.fields)]
        self._owns_attributes = any(name.startswith(ATTRIBUTE) for name in owned)
        # A known layout's next file would otherwise publish what is waiting to be reviewed.
        self._never_publishes = bool(one.format) and one.create_as not in (None, "publish")

    def ignored(self, row: GroupRow) -> FileRecord:
        return FileRecord(row.line, _MappedCells())

    def rejected(self, row: GroupRow, fault: str) -> FileRecord:
        # With its SKU among its cells, its product does not count as missing from the file.
        return FileRecord(row.line, [*row.cells, row.identity.sku], fault)

    def simple(self, row: GroupRow, group: str, sources: Sequence[GroupRow], changes: Fields) -> FileRecord:
        def fields(language: str) -> Fields:
            rows = [self._fields(one, language) for one in sources]
            return self._reviewed(self._as_offer(simple_product(rows, self._fields(row, language)), row))

        return self._record(row, row.identity._replace(group=group), fields, sources, changes)

    def variation_elsewhere(self, row: GroupRow) -> FileRecord:
        """Makes the record of a variation whose product is not its group's."""

        def fields(language: str) -> Fields:
            return self._as_offer(variant_fields(self._fields(row, language)), row)

        return self._record(row, row.identity, fields, [row], {})

    def family(self, group: Group, sku: str, variants: Sequence[GroupRow], changes: Fields) -> Iterator[FileRecord]:
        """Yields the record of a variable product with this SKU, and then those of its variations."""
        usable = [row for row in variants if not row.fault]
        sources = [row for row in group.sources if not row.fault]

        @cache
        def family(language: str) -> Family:
            rows, of_variants = ([self._fields(row, language) for row in some] for some in (sources, usable))
            own_row = self._fields(group.own_row, language) if group.own_row else None
            return Family(self._settings, rows, of_variants, own_row)

        def product(language: str) -> Fields:
            fields = family(language).product
            return self._reviewed({name: value for name, value in fields.items() if name not in self._amounts})

        def variation(position: int, language: str) -> Fields:
            return self._as_offer(family(language).variation(position), usable[position], group.own_row)

        if sources:
            head, identity = group.own_row or sources[0], Identity([], sku, group=group.id)
            yield self._record(head, identity, product, sources, changes, is_parent=True)
        for position, row in enumerate(usable):
            yield self._record(row, row.identity._replace(parent=sku), partial(variation, position), [row], {})
        yield from (self.rejected(row, row.fault) for row in variants if row.fault)

    def _as_offer(self, fields: Fields, *rows: GroupRow | None) -> Fields:
        """Has a supplier offer nothing of what its rows call a draft, since another may keep the product public."""
        statuses = (self._fields(row).values.get("status") for row in rows if row)
        is_withdrawn = self._is_supplier and any(status not in (None, "publish") for status in statuses)
        return sold_out(fields) if is_withdrawn else fields

    def _reviewed(self, product: Fields) -> Fields:
        if self._never_publishes and product.get("status") == "publish":
            return {name: value for name, value in product.items() if name != "status"}
        return product

    def _record(
        self,
        row: GroupRow,
        identity: Identity,
        all_fields: Callable[[str], Fields],
        sources: Sequence[GroupRow],
        changes: Fields,
        *,
        is_parent: bool = False,
    ) -> FileRecord:
        """Makes a record that has the line of `row`, and is rejected for its faults. `sources` gave its fields."""
        if row.fault:
            return self.rejected(row, row.fault)

        def fields(language: str, is_for_new: bool) -> Fields:
            own = self._fields(row, language)
            for name, fault in own.faults.items():
                if (name in own.at_creation) == is_for_new and not (is_parent and is_of_variants(name)):
                    raise BadRowError(fault)
            given = all_fields(language)
            for_new = set() if self._owns_type else {"type"}
            for_new.update(*(self._fields(one, language).at_creation for one in sources))
            if not self._owns_attributes:
                for_new.update(name for name in given if name.startswith(ATTRIBUTE))
            if is_for_new:
                return {name: value for name, value in given.items() if name in for_new}
            return {name: value for name, value in given.items() if name not in for_new} | changes

        cells = _MappedCells()
        cells.identity, cells.fields = identity, fields
        return FileRecord(row.line, cells)
