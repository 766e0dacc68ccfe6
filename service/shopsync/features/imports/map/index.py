"""Matches rows to the shop's products, by GTIN, SKU, ID and language."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from pyroaring import BitMap64

from shopsync.core.packed import PackedMap
from shopsync.features.imports.apply.ledger import (
    ARCHIVED,
    OTHER_GTINS,
    ArchiveState,
    LedgerEntry,
    from_meta,
    ledger_key,
)
from shopsync.features.imports.faults import BadRowError, quoted
from shopsync.features.imports.map.barcodes import gtin_number, has_right_check_digit
from shopsync.features.imports.map.contradictions import AmbiguityError, KnownCode, all_named_by, check_agreement
from shopsync.features.imports.map.layout import Identity
from shopsync.features.imports.map.rows import EMPTY
from shopsync.settings import Settings
from shopsync.settings.imports import EVERY_FIELD
from shopsync.store.dialect import exact, id_list
from shopsync.wordpress.languages import POST_GROUPS
from shopsync.wordpress.sql import Row, slots
from shopsync.writer.changes import WITHDRAWN
from shopsync.writer.polylang import language_of, read_languages
from shopsync.writer.posts import PRODUCT, VARIATION, SitePost
from shopsync.writer.sql import SiteSql
from shopsync.writer.target import Target
from shopsync.writer.terms import folded
from shopsync.writer.ties import copies_on

GTIN_KEY = "_global_unique_id"
FILE_ID = "id:"
_HIGHEST = "SELECT COALESCE(MAX(ID), 0) FROM {posts}"

# A code is a GTIN as a number, or a SKU in lower case.
Code = int | str


class ProductMatch(NamedTuple):
    """The product that a row is about, and the code that matched it."""

    # This is 0 for a product that the shop lacks.
    post_id: int
    # This is `g`, `s` or `i`, followed by the GTIN, SKU or ID. It is empty for a match by an alias.
    key: str


class ProductIndex:
    """The codes, languages and ledger entries of all the shop's products, packed in memory.

    It is loaded once for a file, and afterwards learns only of new posts. A product *holds* the GTIN and SKU in its own
    fields. Its *aliases* are its further barcodes, and a SKU that only its ledger has.
    """

    def __init__(self, settings: Settings, name: str) -> None:
        self._name = name
        self._settings = settings.imports[name]
        self._other_ledgers = [ledger_key(other) for other in settings.imports if other != name]
        self._gtin_keys = {GTIN_KEY, settings.conventions.gtin_key}
        self._language_key = settings.conventions.language_key
        self._keys = ["_sku", *sorted(self._gtin_keys), OTHER_GTINS, ledger_key(name), ARCHIVED, WITHDRAWN]
        self._keys += filter(None, [self._language_key])
        self._highest = 0
        # This import last had so many products in stock.
        self.last_in_stock = 0
        self._created = BitMap64()
        # Staff made these posts by duplicating others, so shopsync's meta rows on them describe the originals.
        self._copies = BitMap64()
        self._live, self._trashed, self._withdrawn = BitMap64(), BitMap64(), BitMap64()
        self.managed_by_others, self.archived, self.parents = BitMap64(), BitMap64(), BitMap64()
        self._holders, self._aliases, self._in_trash = (PackedMap[Code, int](int) for _ in range(3))
        self._gtin_of = PackedMap[int, int](int)
        self._has_sku = BitMap64()
        self._owns_gtin = not self._settings.claims.isdisjoint(("gtin", EVERY_FIELD))
        self._by_file_id = PackedMap[int, int](int)
        # This says whether the IDs in a WooCommerce export are this shop's. It is None while nothing tells.
        self.has_own_ids = self._settings.same_shop
        # This is set if most IDs are known not to be. Unlike with `same_shop = false`, an ID still counts if its
        # product has the row's name.
        self.has_foreign_ids = False
        # These hashes of titles are kept only for a WooCommerce export, and only for products from before the file.
        self._titles = PackedMap[int, int](int)
        self.entries = PackedMap[int, LedgerEntry](LedgerEntry)
        # This gives each variation's product.
        self._parent_of = PackedMap[int, int](int)
        self._language_links: dict[int, str] = {}
        self._languages = PackedMap[int, str](str)
        # These give each post's group of Polylang translations, and each group's posts.
        self._group_of, self._members = PackedMap[int, int](int), PackedMap[int, int](int)
        # A product with no language yet counts as being in this one. It is empty if no languages are in use.
        self.first_language = next(iter(self._settings.languages), "")

    async def load(self, target: Target, *, is_dry: bool) -> None:
        # The highest ID is read under the site's lock, so that no other import has lower posts that are yet to commit.
        async with target.transaction(is_dry=is_dry) as sql:
            ((highest,),) = await sql.rows(_HIGHEST)
        async with target.reading() as sql:
            site = await read_languages(sql)
            self._language_links = {link: language for language, link in site.links.items()}
            is_export = not self._settings.match
            await self._read_posts(sql, f"post_type IN (?, ?) AND ID <= {highest}", with_titles=is_export)
            self._copies = await copies_on(sql)
            for key in self._keys:
                query = "SELECT post_id, meta_value FROM {postmeta} WHERE meta_key = ? AND meta_value <> ''"
                await sql.stream(partial(self._note, key), query, key)
            await self._read_languages(sql, "")
            if site.links and self._settings.match:
                await self._read_links(sql)
            if EMPTY in self._settings.archive:
                for key in self._other_ledgers:
                    await sql.stream(self._note_others, "SELECT post_id FROM {postmeta} WHERE meta_key = ?", key)
        self._highest = highest
        self.first_language = self.first_language or (site.default if self._languages else "")

    async def catch_up(self, sql: SiteSql) -> None:
        """Adds the products that others have created since the last look.

        Call it under the site's lock before creating anything, so that no product is created twice.
        """
        ((highest,),) = await sql.rows(_HIGHEST)
        new = f"{exact(sql.connection, 'post_type')} IN (?, ?) AND ID BETWEEN {self._highest + 1} AND {highest}"
        if highest > self._highest and (unknown := await self._read_posts(sql, new) - self._created):
            wanted = f"post_id IN {id_list(unknown)} AND {exact(sql.connection, 'meta_key')} IN {slots(self._keys)}"
            rows = await sql.rows(f"SELECT meta_key, post_id, meta_value FROM {{postmeta}} WHERE {wanted}", *self._keys)
            for key in self._keys:
                self._note(key, [row[1:] for row in rows if row[0] == key and row[2]])
            await self._read_languages(sql, f" AND object_id IN {id_list(unknown)}")
        self._highest, self._created = highest, BitMap64()

    def note_created(self, post: SitePost) -> None:
        """Adds a product that this import has created and committed, which spares `catch_up` reading it."""
        self._created.add(post.id)
        self._live.add(post.id)
        for key in self._keys:
            if value := post.meta.get(key):
                self._note(key, [(post.id, value)])
        if language := language_of(post):
            self._languages[post.id] = language

    async def _read_posts(self, sql: SiteSql, condition: str, *, with_titles: bool = False) -> BitMap64:
        """Indexes the products and variations that meet an SQL condition, and returns their IDs."""
        found = BitMap64()

        def note(rows: Sequence[Row]) -> None:
            for post_id, is_trash, parent_id, title in rows:
                found.add(post_id)
                (self._trashed if is_trash else self._live).add(post_id)
                if parent_id and not is_trash:
                    self.parents.add(parent_id)
                if parent_id:
                    self._parent_of.add(post_id, parent_id)
                if title is not None and not is_trash:
                    self._titles.add(post_id, hash(folded(title)))

        title = "post_title" if with_titles else "NULL"
        columns = f"ID, post_status = 'trash', CASE post_type WHEN '{VARIATION}' THEN post_parent END, {title}"
        query = f"SELECT {columns} FROM {{posts}} WHERE {condition} AND post_status <> 'auto-draft'"
        await sql.stream(note, query, PRODUCT, VARIATION)
        return found

    async def _read_languages(self, sql: SiteSql, condition: str) -> None:
        """Reads the posts' Polylang languages. Call it after reading the meta, which Polylang overrules."""
        if links := self._language_links:
            labelled = f"FROM {{term_relationships}} WHERE term_taxonomy_id IN {id_list(links)}{condition}"
            await sql.stream(
                lambda rows: self._note_languages((post_id, links[link]) for post_id, link in rows),
                f"SELECT object_id, term_taxonomy_id {labelled}",
            )

    def _note_languages(self, languages: Iterable[tuple[int, str]]) -> None:
        for post_id, language in languages:
            if post_id in self._live or post_id in self._trashed:
                self._languages[post_id] = language

    async def _read_links(self, sql: SiteSql) -> None:
        """Reads which products Polylang links as translations of each other."""

        def note(rows: Sequence[Row]) -> None:
            for post_id, group in rows:
                if post_id in self._live:
                    self._group_of[post_id] = group
                    self._members.add(group, post_id)

        grouped = "FROM {term_relationships} JOIN {term_taxonomy} USING (term_taxonomy_id) WHERE taxonomy = ?"
        await sql.stream(note, f"SELECT object_id, term_taxonomy_id {grouped}", POST_GROUPS)

    def _linked(self, post_id: int) -> list[int]:
        return self._members.all(group) if (group := self._group_of.get(post_id)) else []

    def _note_others(self, rows: Sequence[Row]) -> None:
        self.managed_by_others.update(post_id for (post_id,) in rows if post_id not in self.entries)

    def _note(self, key: str, rows: Iterable[tuple[int, str]]) -> None:
        """Indexes the values of one meta key, given as pairs of post ID and value."""
        if key == "_sku" or key in self._gtin_keys:
            as_code = _sku_code if key == "_sku" else gtin_number
            for post_id, value in rows:
                if (code := as_code(value)) and post_id in self._live:
                    self._holders.add(code, post_id)
                    if isinstance(code, int):
                        self._gtin_of.add(post_id, code)
                    else:
                        self._has_sku.add(post_id)
                elif code and post_id in self._trashed:
                    self._in_trash.add(code, post_id)
        elif key == self._language_key:
            # Shops write a language in several ways, such as "el", "EL" or "en_GB".
            codes = ((post_id, value.strip().lower().replace("_", "-")) for post_id, value in rows)
            known = set(self._language_links.values())
            self._note_languages((post_id, code if code in known else code[:2]) for post_id, code in codes)
        else:
            for post_id, value in rows:
                if post_id in self._live and post_id not in self._copies:
                    self._note_bookkeeping(key, post_id, value)

    def _note_bookkeeping(self, key: str, post_id: int, value: str) -> None:
        """Indexes one of shopsync's own meta rows: withdrawn, archived, further GTINs, or the ledger."""
        if key == WITHDRAWN:
            self._withdrawn.add(post_id)
        elif key == ARCHIVED:
            self.archived.update([post_id] if self._name in from_meta(value, ArchiveState).reasons else [])
        elif key == OTHER_GTINS:
            for gtin in value.split():
                self._aliases.add(gtin_number(gtin), post_id)
        else:
            entry = from_meta(value, LedgerEntry)
            # If two products came from one ID in the file, the later is a copy.
            if entry.file_id and post_id <= self._by_file_id.get(entry.file_id, post_id):
                self._by_file_id[entry.file_id] = post_id
            if entry.sku:
                self._aliases.add(_sku_code(entry.sku), post_id)
                entry.sku = ""
            self.entries.setdefault(post_id, entry)
            self.last_in_stock += (entry.stock or 0) > 0

    @property
    def size(self) -> int:
        """The number of products and variations that are not in the trash."""
        return len(self._live)

    def language(self, post_id: int) -> str:
        return self._languages.get(self._parent_of.get(post_id, post_id)) or self.first_language

    def translations(self, row: Identity) -> dict[str, list[int]]:
        """Returns, by language, the products that have the row's codes and those that are linked to them.

        Where codes disagree, the earlier wins: the first GTIN, the SKU, then other GTINs. Aliases count only if no
        product holds any of the codes.
        """
        found: dict[str, list[int]] = {}
        codes = [*self.codes_of(row), *map(int, row.gtins[1:])]
        for holders in (self._holders, self._aliases):
            if holders is self._aliases and found:
                break
            for code in codes:
                with_code: dict[str, list[int]] = {}
                for post_id in sorted(set(holders.all(code))):
                    with_code.setdefault(self.language(post_id), []).append(post_id)
                if all(found.get(language, ids) == ids for language, ids in with_code.items()):
                    found |= with_code
        for ids in list(found.values()):
            for post_id in self._linked(ids[0]):
                found.setdefault(self.language(post_id), [post_id])
        return found

    def match(self, row: Identity, language: str) -> ProductMatch:
        """Finds the row's product in one language. Raises BadRowError if that is ambiguous or in the trash.

        It tries the first GTIN, the SKU, any other GTIN that the row or a product has, the row's ID, and last a linked
        translation.
        """
        self._check_codes(row)
        gtin, sku, holders = row.gtins[0] if row.gtins else "", row.sku, self._holders
        if gtin and (post_id := self._only_holder(holders, int(gtin), language)):
            return ProductMatch(post_id, f"g{int(gtin)}")
        if sku and (post_id := self._only_holder(holders, _sku_code(sku), language)):
            return ProductMatch(post_id, f"s{_sku_code(sku)}")
        others = {self._only_holder(holders, int(other), language): f"g{int(other)}" for other in row.gtins[1:]}
        # A till may give an old code to a new article, so a SKU that the product does not bear yields to a barcode.
        for code in list(map(int, row.gtins)) or self.codes_of(row):
            others.setdefault(self._only_holder(self._aliases, code, language), "")
        others.pop(0, None)
        if len(others) > 1:
            raise AmbiguityError.of_shared_code("its set of barcodes", others)
        if others:
            return ProductMatch(*others.popitem())
        for code in self.codes_of(row):
            for post_id in self._in_trash.all(code):
                # wp-admin can't restore a variation on its own, so one in the trash is as good as deleted.
                if self.language(post_id) == language and self._parent_of.get(post_id, 0) not in self._live:
                    raise BadRowError(f"its product, {post_id}, is in the trash: restore it, or delete it")
        if row.file_id and (post_id := self._match_by_id(row)):
            return ProductMatch(post_id, f"i{row.file_id}")
        post_id = self._linked_translation(row, language) if language else 0
        return ProductMatch(post_id, f"g{int(gtin)}" if gtin else f"s{_sku_code(sku)}" if sku else f"i{row.file_id}")

    def _check_codes(self, row: Identity) -> None:
        """Rejects a row whose codes name different products, or whose barcode is not that of the product it names."""
        if not row.file_id and len(row.gtins) < 2:
            # Most rows end here: they have one code, or their SKU is unknown or on the product that has their GTIN.
            by_sku = self._holders.get(_sku_code(row.sku)) if row.gtins and row.sku else None
            if not by_sku or by_sku == self._holders.get(int(row.gtins[0])):
                return
        barcodes = [
            self._known_code(f"GTIN {gtin}", holders)
            for gtin in row.gtins
            if (holders := self._holders.all(int(gtin)) or self._aliases.all(int(gtin)))
        ]
        with_barcode = all_named_by(barcodes)
        others = [self._known_code("ID", [row.file_id])] if self._id_counts(row) else []
        if row.sku and (holders := self._holders.all(_sku_code(row.sku))):
            # WooCommerce shows a variation that has no SKU under its product's.
            holders += [one for one in with_barcode | all_named_by(others) if self._parent_of.get(one) in holders]
            others.append(self._known_code(f"SKU {quoted(row.sku)}", holders))
        check_agreement([*others, *barcodes], self.language)

        is_new_barcode_taken = self._owns_gtin and not barcodes
        if is_new_barcode_taken or not (row.gtins and has_right_check_digit(row.gtins[0])):
            return
        for code in others:
            own_gtin = next(filter(None, map(self._gtin_of.get, code.post_ids)), None)
            if own_gtin and code.post_ids.isdisjoint(with_barcode):
                message = f"{code}, whose GTIN is {own_gtin}, not {row.gtins[0]}"
                raise AmbiguityError(", and ".join([message, *map(str, barcodes)]), code.post_ids | with_barcode)

    def _known_code(self, label: str, holders: list[int]) -> KnownCode:
        translations = [twin for post_id in holders for twin in self._linked(post_id)] if self._language_links else []
        return KnownCode(label, {*holders, *translations})

    def _id_counts(self, row: Identity) -> bool:
        """Tells whether the row's ID can be trusted to name a product of this shop."""
        if self.has_own_ids is False or row.file_id not in self._titles:
            return False
        with_code = self._holders_of(row)
        if self.has_own_ids:
            # A product that an earlier run created from this row has another ID than the row gives.
            return not any(self._came_from(post_id) == row.file_id for post_id in with_code - {row.file_id})
        return self._is_named_as(row.file_id, row) and not any(self._is_named_as(one, row) for one in with_code)

    def _holders_of(self, row: Identity) -> set[int]:
        """Returns the products that hold the row's first GTIN or its SKU."""
        return {post_id for code in self.codes_of(row) for post_id in self._holders.all(code)}

    def _is_named_as(self, post_id: int, row: Identity) -> bool:
        return self._titles.get(post_id) == hash(folded(row.name))

    def _came_from(self, post_id: int) -> int:
        """Returns the ID that the product's row had in an earlier file, or 0."""
        return self.entries[post_id].file_id if post_id in self.entries else 0

    def learn_whose_ids(self, rows: Iterable[Identity]) -> None:
        """Decides from some rows whether the file's IDs are this shop's, unless `same_shop` says.

        They are if most of the products that these rows name by code have the ID that their row gives.
        """
        if self.has_own_ids is not None:
            return
        agree = differ = 0
        for row in rows:
            with_code = self._holders_of(row)
            if row.file_id in with_code or (not with_code and self._is_named_as(row.file_id, row)):
                agree += 1
            elif row.file_id and with_code:
                differ += 1
        if agree > differ:
            self.has_own_ids = True
        elif differ > agree:
            self.has_foreign_ids = True

    def _linked_translation(self, row: Identity, language: str) -> int:
        """Returns the product in `language` that is linked to one with the row's codes, or 0.

        Polylang alone lets no two products share a SKU, so staff leave a translation's blank or alter it.
        """
        found = self.translations(row)
        for other, twins in found.items():
            # If two products seem to share another language, one of them may really be in this one.
            if len(twins) > 1:
                raise AmbiguityError.of_shared_code("it is not created, as in another language its code", twins)
            if language not in found and self._language_links and other not in self._language_links.values():
                raise BadRowError(f"its product {twins[0]} is in {quoted(other)}, which is no language of the site")
        return found[language][0] if language in found else 0

    def _only_holder(self, holders: PackedMap[Code, int], code: Code, language: str) -> int:
        """Returns the one product in this language that has the code, or 0. Raises if several have it."""
        found = set(holders.all(code))
        ids = [post_id for post_id in found if self.language(post_id) == language] if language else list(found)
        if len(ids) > 1:
            what = f"the GTIN {code}" if isinstance(code, int) else "its SKU"
            raise AmbiguityError.of_shared_code(what, ids)
        return ids[0] if ids else 0

    def _match_by_id(self, row: Identity) -> int:
        """Returns the product that the ID in a WooCommerce export stands for, or 0.

        An ID may be another shop's. So it counts only if an earlier file tied it to a product, the names agree, or
        `same_shop` is set.
        """
        has_code, same_shop = bool(row.gtins or row.sku), self._settings.same_shop
        if not has_code and row.file_id in self._by_file_id:
            return self._by_file_id[row.file_id]
        came_from = self._came_from(row.file_id)
        if same_shop is False or row.file_id not in self._titles or came_from not in (0, row.file_id):
            return 0
        if self._is_named_as(row.file_id, row):
            return row.file_id
        if same_shop and has_code and (row.file_id in self._has_sku or row.file_id in self._gtin_of):
            message = f"its ID belongs to product {row.file_id}, which has another name and other codes"
            raise AmbiguityError(message, [row.file_id])
        if same_shop:
            return row.file_id
        if has_code:
            return 0
        raise BadRowError(f"it has only an ID, and product {row.file_id} has another name: set same_shop")

    @staticmethod
    def codes_of(row: Identity) -> list[Code]:
        """Returns the row's first GTIN and its SKU, as far as it has them, in the form that the index uses."""
        return [*map(int, row.gtins[:1]), *([_sku_code(row.sku)] if row.sku else [])]

    def named_in(self, cells: Iterable[str]) -> set[int]:
        """Returns the products whose GTIN or SKU is in any of the cells, for a row that can't be read properly."""
        codes = (code for cell in cells for code in (gtin_number(cell), _sku_code(cell.strip('" '))))
        return {post_id for code in codes for post_id in self._holders.all(code)}

    def note_file_id(self, file_id: int, post_id: int) -> None:
        self._by_file_id[file_id] = post_id

    def referred_to(self, reference: str, language: str) -> int:
        """Returns the product that a cell refers to by its SKU, or by `id:` and its ID in the file.

        It is 0 if unknown.
        """
        if reference.startswith(FILE_ID) and (digits := reference.removeprefix(FILE_ID)).isdecimal():
            is_ours = self._settings.same_shop and int(digits) in self._titles
            return self._by_file_id.get(int(digits), int(digits) if is_ours else 0)
        return self._only_holder(self._holders, _sku_code(reference), language)

    def managed(self) -> Iterator[int]:
        """Yields the products that this import has written, and that are neither archived nor withdrawn.

        A product that no longer has the code that it was matched by is left out.
        """
        for post_id, entry in self.entries.pairs():
            kind, text = entry.key[:1], entry.key[1:]
            code = int(text) if kind != "s" and text.isdecimal() else text
            holders = [self._by_file_id.get(entry.file_id)] if kind == "i" else self._holders.all(code)
            has_its_code = post_id in holders or any(twin in holders for twin in self._linked(post_id))
            if has_its_code and post_id not in self.archived and post_id not in self._withdrawn:
                yield post_id


def _sku_code(sku: str) -> str:
    return sku.strip().casefold()
