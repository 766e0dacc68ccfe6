"""Tells apart the rows of one group, and gives each variant codes of its own."""

from collections import Counter
from collections.abc import Sequence

from shopsync.features.imports.map.layout import Fields, Identity, sku_code
from shopsync.features.imports.map.variants.family import is_of_variants
from shopsync.features.imports.map.variants.fields import RowFields
from shopsync.features.imports.map.variants.options import options_of
from shopsync.features.imports.map.variants.rows import GroupReader, GroupRow, made_sku
from shopsync.features.imports.read.records import line_name
from shopsync.settings.variants import Variants


class Group:
    """The rows of one product. A row that is in no group is a group of one, with a blank ID."""

    def __init__(self, group_id: str, rows: Sequence[GroupRow], reader: GroupReader, settings: Variants) -> None:
        self.id = group_id
        self._fields, self._settings = reader.fields, settings
        if not any(row.is_variant for row in rows):
            rows[0].is_variant = True
        if settings.skip_repeats:
            _leave_out_repeats(rows)
        self.ignored = [row for row in rows if row.is_variant and not row.is_admitted]
        self.variants = [row for row in rows if row.is_variant and row.is_admitted]
        self.additions = [row for row in rows if not row.is_variant]
        # These rows give the product its fields. The first may be the only one with a name, so it always counts.
        self.sources = [row for row in rows if row.is_admitted or not row.is_variant or row is rows[0]]
        self.own_row: GroupRow | None = None
        if group_id:
            self.own_row = self._find_own_row()
            self.variants = self._without_repeats([row for row in self.variants if row is not self.own_row])
            self._give_codes()

    @property
    def is_whole(self) -> bool:
        """Whether all the product's variants are known, so that any other variation has been dropped."""
        listed = self.own_row.members.keys() if self.own_row else set[str]()
        present = {sku_code(row.identity.sku) for row in (*self.variants, *self.ignored)}
        is_readable = not any(row.fault or self._fields(row).faults for row in self.variants)
        return bool(self.variants) and is_readable and listed <= present

    def _find_own_row(self) -> GroupRow | None:
        """Finds the product's own row: it has the group's ID as its SKU, and lacks what all the other rows have."""
        own = next((row for row in self.variants if sku_code(row.identity.sku) == sku_code(self.id)), None)
        if not own or own.members:
            return own
        if not (others := [self._fields(row) for row in self.variants if row is not own]):
            return None
        fields = self._fields(own)
        has_no_price = not (fields.values.get("regular_price") or "regular_price" in fields.faults)
        lacks_price = has_no_price and all(row.values.get("regular_price") for row in others)
        shared = set.intersection(*(set(row.attributes) for row in others))
        lacks_options = bool(shared) and shared.isdisjoint(fields.attributes)
        return own if lacks_price or lacks_options else None

    def _without_repeats(self, variants: list[GroupRow]) -> list[GroupRow]:
        """Leaves out each row that only repeats a variant, as to add an image. Two that disagree both get a fault."""
        if len({row.identity.codes for row in variants}) == len(variants):
            return variants
        firsts: dict[object, GroupRow] = {}
        kept = []
        for row in variants:
            fields = self._fields(row)
            key = row.identity.codes, repr(fields.attributes), fields.values.get("name") if not fields.code else ""
            first = row if row.fault else firsts.setdefault(key, row)
            if first is not row:
                if _offer(fields) == _offer(self._fields(first)):
                    continue
                first.fault = f"{line_name(row.line)} is about the same variant, and says something else"
                row.fault = f"{line_name(first.line)} is about the same variant, and says something else"
            kept.append(row)
        return kept

    def _give_codes(self) -> None:
        """Makes each variant's codes its own: a shared GTIN goes, and a shared or missing SKU gets the options."""
        variants = [row for row in self.variants if not row.fault]
        skus = Counter(sku_code(row.identity.sku) for row in variants)
        gtins = Counter(gtin for row in variants for gtin in row.identity.gtins)
        options = None
        for position, row in enumerate(variants):
            sku, own_gtins = row.identity.sku, [gtin for gtin in row.identity.gtins if gtins[gtin] == 1]
            needs_sku = skus[sku_code(sku)] > 1 if sku else not own_gtins
            if needs_sku:
                options = options or options_of([self._fields(one) for one in variants], self._settings)
                chosen = ("-".join(cells[position].names[0].replace(",", " ").split()) for cells in options.values())
                # With a dash, the silver variant of `ring` would have the SKU of the product `ring-silver`.
                sku = made_sku("/".join([sku or self.id, *chosen]))
            row.identity = Identity(own_gtins, sku)


def _offer(row: RowFields) -> Fields:
    return {name: value for name, value in row.values.items() if is_of_variants(name)}


def _leave_out_repeats(rows: Sequence[GroupRow]) -> None:
    """Has each row ignored whose SKU an earlier one has."""
    seen = set()
    for row in rows:
        if (sku := sku_code(row.identity.sku)) and sku in seen:
            row.is_admitted = False
        seen.add(sku)
