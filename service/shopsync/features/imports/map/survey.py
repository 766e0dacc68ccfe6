"""Reads an import's whole file before anything is written: maps each row to fields, and matches it to a product.

A record is a line or item of the file, as cells of text. It gives one row for each language. Its codes are its GTINs,
SKU and ID. A deferred row holds the images and product links that have no IDs yet, and is written last.
"""

import zlib
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from itertools import chain, takewhile
from typing import IO

from pyroaring import BitMap64

from shopsync.core.packed import PackedMap
from shopsync.features.imports.apply.ledger import LedgerEntry
from shopsync.features.imports.cuts import CutCheck
from shopsync.features.imports.doubts import FileShape
from shopsync.features.imports.faults import BadFileError, BadRowError
from shopsync.features.imports.map.contradictions import AmbiguousRowError
from shopsync.features.imports.map.index import FILE_ID, ProductIndex
from shopsync.features.imports.map.kinds import Notation
from shopsync.features.imports.map.layout import IMAGES, PROMOTION, Cells, Code, Fields, Identity, Layout, Mapper
from shopsync.features.imports.map.matching import ProductMatcher
from shopsync.features.imports.map.opening import open_mapped, product_records
from shopsync.features.imports.map.rows import EMPTY, MISSING, Row, RowPages, encode
from shopsync.features.imports.map.variants.shop import IndexedShop
from shopsync.features.imports.read.records import FileRecord, line_name
from shopsync.features.imports.share.skus import SupplierSkus
from shopsync.settings.fields import DEFAULT_ATTRIBUTE, IMAGE_ALT, FieldKind, depends_on_language, kind_of
from shopsync.settings.imports import Import

LINK_FIELDS = ("upsell_ids", "cross_sell_ids", "grouped_products")
_NAMING_POSTS = frozenset((*LINK_FIELDS, IMAGES))
_DEFERRED_ROWS_AT_ONCE = 64
LEAST_PRICE = 0.01
_UNKNOWN = LedgerEntry(key="?")


class FileSurvey:
    """Reads one file, and sorts its rows into temporary files in the order in which they will be written."""

    def __init__(
        self, settings: Import, layout: Layout, index: ProductIndex, image_id: Callable[[str], int], skus: SupplierSkus
    ) -> None:
        self.skus = skus
        self._settings = settings
        self._layout = layout
        self.index = index
        self.matcher = ProductMatcher(index, settings)
        self._shop = IndexedShop(index, skus, self._find_product)
        self._image_id = image_id
        usual_least_price = LEAST_PRICE if settings.match else 0
        self._least_price = usual_least_price if settings.min_price is None else settings.min_price
        # Rows for known products go in the first pair, with those rejected or ignored. New ones go in the second.
        self.products, self.variations = RowPages(), RowPages()
        self.new_products, self.new_variations = RowPages(), RowPages()
        self.deferred_rows = RowPages(_DEFERRED_ROWS_AT_ONCE)
        # These rows have only `image_alt`, which belongs to the images and not to the product.
        self.alt_texts = RowPages()
        self._defaults = [field for field in settings.all_fields if field.startswith(DEFAULT_ATTRIBUTE)]
        self._may_wait = frozenset((*LINK_FIELDS, IMAGES, IMAGE_ALT, *self._defaults))
        self.shape = FileShape()
        self.count = self.ignored = 0
        self.encoding: str | None = None
        self.tabs: dict[int, str] = {}
        self._is_closed = False
        # This has the fault of each row that a later one contradicts, by row number.
        self.contradicted: dict[int, str] = {}
        self.parents: set[str] = set()
        self._seen = BitMap64()
        # This has the number, line and digest of the first row for each product.
        self._first_rows = PackedMap[int | tuple[Code, str], tuple[int, int, int]](tuple[int, int, int])
        # This counts the file's rows that are not ignored, once for each language.
        self.row_count = 0
        self._rejections, self._first_fault = 0, ""

    @property
    def spools(self) -> tuple[RowPages, ...]:
        return (
            self.products,
            self.variations,
            self.new_products,
            self.new_variations,
            self.deferred_rows,
            self.alt_texts,
        )

    def close(self) -> None:
        """Deletes the temporary files, and stops `read`, whose thread can't be cancelled."""
        self._is_closed = True
        for spool in self.spools:
            spool.close()

    def read(self, file: IO[bytes], notation: Notation, cuts: CutCheck) -> None:
        """Maps and matches every row. Raises BadFileError if none can be used. It blocks, so call it in a thread."""
        with open_mapped(file, self._settings, self._layout, notation) as (sheet, mapper, first, records):
            self.encoding, self.tabs = sheet.encoding, sheet.tabs
            if not self._settings.match:
                self.matcher.learn_whose_ids(_identities(mapper, first))
            watched = takewhile(lambda _: not self._is_closed, cuts.watch(sheet, records, mapper))
            mapper, merged = product_records(watched, mapper, self._settings, self._shop)
            for self.count, record in enumerate(merged, 1):
                if self._is_closed:
                    return
                self._add_record(mapper, record)
        if self._is_closed:
            return
        if self._rejections == self.row_count and not self.ignored:
            raise BadFileError(f"has no row that can be used; {self._first_fault}")
        self._find_absent()

    def matched_ids(self) -> BitMap64:
        """Returns the shop's posts that have a usable row, even one that stands for their absence from the file."""
        return BitMap64(row.post_id for spool in (self.products, self.variations) for row in self._usable_rows(spool))

    def keep_only(self, ids: BitMap64) -> None:
        """Drops every row but the usable ones of these posts."""
        kept = RowPages(), RowPages(), RowPages(), RowPages(), RowPages(_DEFERRED_ROWS_AT_ONCE), RowPages()
        for old, new in zip(self.spools, kept, strict=True):
            with closing(old):
                for row in self._usable_rows(old):
                    if row.post_id in ids:
                        new.add(row)
        self.products, self.variations, self.new_products, self.new_variations, self.deferred_rows, self.alt_texts = (
            kept
        )

    def _usable_rows(self, spool: RowPages) -> Iterator[Row]:
        rows = chain.from_iterable(spool.pages())
        return (row for row in rows if row.post_id and not row.fault and row.number not in self.contradicted)

    def _find_absent(self) -> None:
        """Counts the import's products that the file lacks, and adds rows that archive them or zero their stock."""
        managed, warehouses = BitMap64(self.index.managed()), self._settings.warehouses
        absent, entries, shape = self._shop.still_there(managed - self._seen), self.index.entries, self.shape
        shape.in_shop, shape.managed_ids, shape.absent = len(self.index.live), managed, len(absent)
        shape.managed = len(managed) + len(self._seen & self.index.managed_by_others)
        shape.last_in_stock = self.index.last_in_stock
        for number, post_id in enumerate(absent, self.row_count + 1):
            row = Row(number, None, post_id=post_id, language=self.index.language(post_id))
            if self._settings.has_whole_files and self.index.is_shared(post_id):
                row.leaves, row.key, row.file_id = MISSING, entries[post_id].key, entries[post_id].file_id
            if MISSING in self._settings.archive or self._shop.is_dropped_variant(post_id):
                row.reason = MISSING
            elif warehouses and warehouses.absent_is_zero and entries[post_id].stock:
                row.owned, row.key = {"stock_quantity": 0}, entries[post_id].key
            elif not row.leaves or entries[post_id].left:
                continue
            self.products.add(row)

    def _add_record(self, mapper: Mapper, record: FileRecord) -> None:
        """Turns one record of the file into a row for each language, or rejects or ignores it."""
        try:
            identity = self._identify(mapper, record)
        except BadRowError as error:
            self.row_count += 1
            self._reject(Row(self.row_count, record.line), error)
            return
        if not identity:
            self.ignored += 1
            return
        for language in self._languages_of(identity):
            self.row_count += 1
            row = Row(self.row_count, record.line, identity.gtins[0] if identity.gtins else "", identity.sku)
            row.file_id, row.parent, row.language = identity.file_id, identity.parent, language
            row.group = identity.group
            row.other_gtins = identity.gtins if len(identity.gtins) > 1 else []
            try:
                self._add_row(row, identity, mapper, record)
            except BadRowError as error:
                self._reject(row, error)

    def _languages_of(self, identity: Identity) -> list[str]:
        """Returns the languages to write a row in: the import's `languages`, or else those the product exists in."""
        first = self.index.first_language
        return list(self._settings.languages) or (first and sorted(self.matcher.translations(identity))) or [first]

    def _find_product(self, identity: Identity) -> int:
        identity = self.skus.in_shop(identity)
        matches = (self.matcher.match(identity, language) for language in self._languages_of(identity))
        return next((match.post_id for match in matches if match.post_id), 0)

    def _add_row(self, row: Row, identity: Identity, mapper: Mapper, record: FileRecord) -> None:
        """Matches a row to its product, fills in its fields, and adds it to the right temporary file."""
        row.post_id, key = self.matcher.match(identity, row.language)
        row.key = key or self.index.entries.get(row.post_id, _UNKNOWN).key
        self._seen.add(row.post_id)
        if row.post_id or self._settings.creates:
            self._fill(row, mapper, record)
        if not row.post_id and (row.reason or not self._settings.creates):
            row.owned, row.at_creation, row.is_ignored = {}, {}, True
            self.products.add(row)
            return
        self._reject_duplicate(row, identity)
        self._defer_unresolved(row)
        if row.parent:
            self.parents.add(row.parent.casefold())
            self.skus.note_parent(row.parent, row.post_id)
            self._seen.add(self.index.referred_to(row.parent, row.language))
        if row.post_id and row.file_id:
            self.index.by_file_id[row.file_id] = row.post_id
        if row.post_id:
            (self.variations if row.parent else self.products).add(row)
        else:
            self.shape.new_rows += 1
            (self.new_variations if row.parent else self.new_products).add(row)

    def _reject(self, row: Row, error: BadRowError) -> None:
        self._seen.update(error.post_ids if isinstance(error, AmbiguousRowError) else ())
        row.owned, row.at_creation, row.fault = {}, {}, str(error)
        self._rejections += 1
        self._first_fault = self._first_fault or f"on {line_name(row.line or 0)}, {error}"
        self.products.add(row)

    def _identify(self, mapper: Mapper, record: FileRecord) -> Identity | None:
        """Returns a record's codes, or None if the import leaves the record out. Raises if it has no usable code."""
        try:
            if record.fault:
                raise BadRowError(record.fault)
            identity = mapper.identify(record.cells) if mapper.admits(record.cells) else None
            if identity and not (identity.gtins or identity.sku or identity.file_id):
                raise BadRowError("it has neither a plausible barcode nor a SKU")
        except BadRowError:
            # The row's product must not be treated as missing from the file.
            self._seen.update(named := self.index.named_in(record.cells))
            self.shape.unidentified_lines += [] if named else [record.line]
            raise
        return identity and self.skus.in_shop(identity)

    def _fill(self, row: Row, mapper: Mapper, record: FileRecord) -> None:
        """Maps the cells to the row's fields, and notes if having neither price nor stock archives the product."""
        cells, first = record.cells, self.index.first_language
        row.owned = owned = mapper.owned(cells, row.language)
        if not row.post_id:
            row.at_creation = mapper.at_creation(cells, row.language)
            self._drop_too_low_prices(row, row.at_creation)
        elif awaited := self.index.entries.get(row.post_id, _UNKNOWN).awaited:
            row.at_creation = _still_to_come(mapper, cells, row.language, awaited.keys() - owned.keys())
        if row.language != first and self._settings.languages:
            row.original = dict(_terms_in(mapper, cells, first, is_new=not row.post_id))
        elif row.language != first:
            row.owned = owned = {field: value for field, value in owned.items() if not depends_on_language(field)}
        self._drop_too_low_prices(row, owned)
        is_empty = not owned.get("regular_price") and owned.get("stock_quantity", 0) <= 0
        is_parent = row.post_id in self.index.parents or owned.get("type", "simple") != "simple"
        if is_empty and EMPTY in self._settings.archive and not is_parent:
            is_managed = row.post_id in self.index.entries or row.post_id in self.index.managed_by_others
            if row.post_id and not is_managed:
                row.key = ""  # the staff's own product stays theirs
            else:
                row.reason, row.warning = EMPTY, ""

    def _drop_too_low_prices(self, row: Row, fields: Fields) -> None:
        """Drops a regular or sale price that is below `min_price`, and gives the row a warning."""
        least = self._least_price
        if (price := fields.get("regular_price")) and float(price) < least:
            row.warning = f"its price of {fields.pop('regular_price')} is below min_price, and is not taken"
        offer = fields.get(PROMOTION)
        if (sale := offer.price if offer else fields.get("sale_price")) and float(sale) < least:
            fields |= {PROMOTION: offer._replace(price="")} if offer else {"sale_price": ""}
            if float(sale):  # 0 is how a till says that there is no sale
                row.warning = f"its sale price of {sale} is below min_price, and is not taken"

    def _reject_duplicate(self, row: Row, identity: Identity) -> None:
        """Rejects a second row for the same product. If the two rows differ, the first is rejected as well."""
        assert row.line is not None
        own = row.number, row.line, zlib.crc32(encode((row.owned, row.at_creation, row.parent)))
        codes = () if row.post_id else identity.codes or (row.key,)
        keys: list[int | tuple[Code, str]] = [(code, row.language) for code in codes]
        for key in keys or [row.post_id]:
            number, line, digest = self._first_rows.setdefault(key, own)
            if number != row.number and digest == own[2]:
                raise BadRowError(f"it repeats {line_name(line)}")
            if number != row.number:
                self.contradicted[number] = f"{line_name(row.line)} is about the same product, and says something else"
                raise BadRowError(f"{line_name(line)} is about the same product, and says something else")

    def _defer_unresolved(self, row: Row) -> None:
        """Replaces image addresses and linked SKUs with IDs.

        If an image or linked product has no ID yet, its whole field is moved to a deferred row. So is a default option,
        since a later row may bring its variation.
        """
        if self._may_wait.isdisjoint(row.owned) and self._may_wait.isdisjoint(row.at_creation):
            return
        row.awaited = tuple(field for field in row.at_creation if self._must_wait(row, field))
        waiting, alt_texts = {field: row.at_creation.pop(field) for field in row.awaited}, {}
        for fields in (row.at_creation, row.owned):
            for field in _NAMING_POSTS.intersection(fields):
                ids = [self.id_of(field, member, row.language) for member in fields[field]]
                if all(ids):
                    fields[field] = ids
                else:
                    waiting[field] = fields.pop(field)
            defaults = {field: fields.pop(field) for field in self._defaults if field in fields}
            if not row.parent:
                waiting |= defaults
            if IMAGE_ALT in fields:
                alt_texts[IMAGE_ALT] = fields.pop(IMAGE_ALT)
        identity = row.gtin, row.sku, row.file_id, "", row.language, row.post_id
        for spool, fields in ((self.deferred_rows, waiting), (self.alt_texts, alt_texts)):
            if fields:
                deferred = Row(row.number, row.line, *identity, owned=fields, is_deferred=True, edits=row.edits)
                deferred.awaited = row.awaited
                spool.add(deferred)

    def _must_wait(self, row: Row, field: str) -> bool:
        """Whether a field of `on_create` can't be set as its product is created."""
        if field in row.owned:
            return False
        if field in _NAMING_POSTS:
            return bool(row.post_id) or not all(self.id_of(field, one, row.language) for one in row.at_creation[field])
        return field in self._defaults and not row.parent

    def id_of(self, field: str, member: str, language: str) -> int:
        """Returns the ID for an image's address or a linked product's SKU, or 0 if the shop lacks it so far."""
        if field == IMAGES:
            return self._image_id(member)
        return self.index.referred_to(self.skus.in_shop(Identity([], member)).sku, language)

    def references_to(self, row: Row) -> set[str]:
        """Returns the texts (a SKU, or `id:` and an ID) by which this file's variations name this row as parent."""
        return self.parents & {row.sku.casefold(), f"{FILE_ID}{row.file_id}"}


def _terms_in(mapper: Mapper, cells: Cells, language: str, *, is_new: bool) -> Iterator[tuple[str, object]]:
    """Yields a record's terms and attributes in one language, or nothing if they can't be read."""
    with suppress(BadRowError):
        fields = (mapper.at_creation(cells, language) if is_new else {}) | mapper.owned(cells, language)
        for field, value in fields.items():
            if field != PROMOTION and kind_of(field) in (FieldKind.TERMS, FieldKind.ATTRIBUTE):
                yield field, value


def _still_to_come(mapper: Mapper, cells: Cells, language: str, awaited: set[str]) -> Fields:
    """Returns the awaited fields as a new product would get them, or nothing if they can't be read."""
    wanted = awaited | {IMAGE_ALT} if IMAGES in awaited else awaited
    with suppress(BadRowError):
        return {name: value for name, value in mapper.at_creation(cells, language).items() if name in wanted}
    return {}


def _identities(mapper: Mapper, records: list[FileRecord]) -> Iterator[Identity]:
    for record in records:
        with suppress(BadRowError):
            if not record.fault:
                yield mapper.identify(record.cells)
