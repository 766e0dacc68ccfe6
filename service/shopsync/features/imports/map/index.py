"""Reads the codes, languages and ledger entries of the shop's products, and keeps them for an import to look up.

A code is a GTIN or a SKU. A ledger is the meta row in which an import remembers what it gave a product. A product is
withdrawn if shopsync has made it a draft to take it off the site, as when its creation is undone.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial

from pyroaring import BitMap64

from shopsync.core.packed import PackedMap
from shopsync.features.imports.apply.ledger import ARCHIVED, OTHER_GTINS, ArchiveState, LedgerEntry
from shopsync.features.imports.map.barcodes import gtin_number
from shopsync.features.imports.map.contradictions import AmbiguousRowError
from shopsync.features.imports.map.layout import Code, sku_code
from shopsync.features.imports.map.rows import EMPTY
from shopsync.settings import Settings
from shopsync.store.dialect import exact, id_list
from shopsync.wordpress.languages import POST_GROUPS
from shopsync.wordpress.sql import Row, slots
from shopsync.writer.changes import WITHDRAWN
from shopsync.writer.conventions import from_meta, ledger_key
from shopsync.writer.polylang import language_of, read_languages
from shopsync.writer.posts import PRODUCT, VARIATION, SitePost
from shopsync.writer.sql import SiteSql
from shopsync.writer.target import Target
from shopsync.writer.term import folded
from shopsync.writer.ties import copies_on

GTIN_KEY = "_global_unique_id"
FILE_ID = "id:"
_HIGHEST = "SELECT COALESCE(MAX(ID), 0) FROM {posts}"


class ProductIndex:
    """The codes, languages and ledger entries of all the shop's products, packed in memory.

    It is loaded once for each file, and afterwards only new posts are added. A product *holds* the GTIN and SKU in its
    own fields. Its *aliases* are its further barcodes, and a SKU that is only in its ledger.
    """

    def __init__(self, settings: Settings, name: str, rivals: Iterable[str] = ()) -> None:
        """`rivals` are the imports that may want the same fields of a product as this one."""
        # A product counts as archived by this import if one of these has a reason. Suppliers archive together.
        self._archivers = set(settings.suppliers if settings.imports[name].supplier else [name])
        self._import_names = settings.imports.keys()
        self._settings = settings.imports[name]
        self._other_ledgers = [ledger_key(other) for other in settings.imports if other != name]
        self._gtin_keys = {GTIN_KEY, settings.conventions.gtin_key}
        self._language_key = settings.conventions.language_key
        self._keys = ["_sku", *sorted(self._gtin_keys), OTHER_GTINS, ledger_key(name), ARCHIVED, WITHDRAWN]
        self._keys += filter(None, [self._language_key])
        self._highest = 0
        # This many products had stock in the figures that this import last wrote.
        self.last_in_stock = 0
        self._created = BitMap64()
        # Staff made these posts by duplicating others, so shopsync's meta rows on them describe the originals.
        self._copies = BitMap64()
        self.live, self._trashed, self._withdrawn = BitMap64(), BitMap64(), BitMap64()
        self.managed_by_others, self.archived, self.parents = BitMap64(), BitMap64(), BitMap64()
        # These are the posts that each rival has a ledger on, and those whose ledger from this import has a SKU.
        self.listed_by, self.has_alias = {rival: BitMap64() for rival in rivals}, BitMap64()
        # These give the products that hold each code, have it as an alias, or hold it in the trash.
        self.holders, self.aliases, self.in_trash = (PackedMap[Code, int](int) for _ in range(3))
        self.gtin_of = PackedMap[int, int](int)
        self.has_sku = BitMap64()
        # This gives the product that each ID in a WooCommerce export has come to stand for.
        self.by_file_id = PackedMap[int, int](int)
        # This says whether the IDs in a WooCommerce export are this shop's. It is None while that is unknown.
        self.has_own_ids = self._settings.same_shop
        # This is set if most IDs are known not to be. Unlike with `same_shop = false`, an ID still counts if its
        # product has the row's name.
        self.has_foreign_ids = False
        # These hashes of titles are kept only for a WooCommerce export, and only for products from before the file.
        self.titles = PackedMap[int, int](int)
        self.entries = PackedMap[int, LedgerEntry](LedgerEntry)
        # This gives the products that the import has made for each group of variants.
        self.by_group = PackedMap[str, int](int)
        # This gives each variation's product.
        self.parent_of = PackedMap[int, int](int)
        self.variations = BitMap64()
        # This gives the language that each of Polylang's terms stands for, by term_taxonomy_id.
        self.language_links: dict[int, str] = {}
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
            self.language_links = {link: language for language, link in site.links.items()}
            is_export = not self._settings.match
            await self._read_posts(sql, f"post_type IN (?, ?) AND ID <= {highest}", with_titles=is_export)
            self._copies = await copies_on(sql)
            for key in self._keys:
                query = "SELECT post_id, meta_value FROM {postmeta} WHERE meta_key = ? AND meta_value <> ''"
                await sql.stream(partial(self._note, key), query, key)
            await self._read_languages(sql, "")
            await self._read_rivals(sql, "")
            if site.links and self._settings.match:
                await self._read_links(sql)
            if EMPTY in self._settings.archive:
                for key in self._other_ledgers:
                    await sql.stream(self._note_others, "SELECT post_id FROM {postmeta} WHERE meta_key = ?", key)
        self._highest = highest
        self.first_language = self.first_language or (site.default if self._languages else "")

    async def catch_up(self, sql: SiteSql) -> None:
        """Adds the products that others have created since the index was last updated.

        Call it while holding shopsync's write lock on the shop, before creating anything, so that no product is created
        twice.
        """
        ((highest,),) = await sql.rows(_HIGHEST)
        new = f"{exact(sql.connection, 'post_type')} IN (?, ?) AND ID BETWEEN {self._highest + 1} AND {highest}"
        if highest > self._highest and (unknown := await self._read_posts(sql, new) - self._created):
            wanted = f"post_id IN {id_list(unknown)} AND {exact(sql.connection, 'meta_key')} IN {slots(self._keys)}"
            rows = await sql.rows(f"SELECT meta_key, post_id, meta_value FROM {{postmeta}} WHERE {wanted}", *self._keys)
            for key in self._keys:
                self._note(key, [row[1:] for row in rows if row[0] == key and row[2]])
            await self._read_languages(sql, f" AND object_id IN {id_list(unknown)}")
            await self._read_rivals(sql, f" AND post_id IN {id_list(unknown)}")
        self._highest, self._created = highest, BitMap64()

    def note_created(self, post: SitePost) -> None:
        """Adds a product that this import has created and committed, so that `catch_up` need not read it."""
        self._created.add(post.id)
        self.live.add(post.id)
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
                (self._trashed if is_trash else self.live).add(post_id)
                if parent_id and not is_trash:
                    self.parents.add(parent_id)
                if parent_id:
                    self.parent_of.add(post_id, parent_id)
                    self.variations.add(post_id)
                if title is not None and not is_trash:
                    self.titles.add(post_id, hash(folded(title)))

        title = "post_title" if with_titles else "NULL"
        columns = f"ID, post_status = 'trash', CASE post_type WHEN '{VARIATION}' THEN post_parent END, {title}"
        query = f"SELECT {columns} FROM {{posts}} WHERE {condition} AND post_status <> 'auto-draft'"
        await sql.stream(note, query, PRODUCT, VARIATION)
        return found

    async def _read_languages(self, sql: SiteSql, condition: str) -> None:
        """Reads the posts' Polylang languages. Call it after reading the meta, since they override those in meta."""
        if links := self.language_links:
            labelled = f"FROM {{term_relationships}} WHERE term_taxonomy_id IN {id_list(links)}{condition}"
            await sql.stream(
                lambda rows: self._note_languages((post_id, links[link]) for post_id, link in rows),
                f"SELECT object_id, term_taxonomy_id {labelled}",
            )

    async def _read_rivals(self, sql: SiteSql, condition: str) -> None:
        for rival, ids in self.listed_by.items():
            ids |= await sql.ids(f"SELECT post_id FROM {{postmeta}} WHERE meta_key = ?{condition}", ledger_key(rival))

    def is_shared(self, post_id: int) -> bool:
        """Whether other imports need to know when this one stops listing a post."""
        return self._settings.supplier or any(post_id in ids for ids in self.listed_by.values())

    def _note_languages(self, languages: Iterable[tuple[int, str]]) -> None:
        for post_id, language in languages:
            if post_id in self.live or post_id in self._trashed:
                self._languages[post_id] = language

    async def _read_links(self, sql: SiteSql) -> None:
        """Reads which products Polylang links as translations of each other."""

        def note(rows: Sequence[Row]) -> None:
            for post_id, group in rows:
                if post_id in self.live:
                    self._group_of[post_id] = group
                    self._members.add(group, post_id)

        grouped = "FROM {term_relationships} JOIN {term_taxonomy} USING (term_taxonomy_id) WHERE taxonomy = ?"
        await sql.stream(note, f"SELECT object_id, term_taxonomy_id {grouped}", POST_GROUPS)

    def linked(self, post_id: int) -> list[int]:
        """Returns the IDs of a post and its linked translations, or an empty list if it has no translation group."""
        return self._members.all(group) if (group := self._group_of.get(post_id)) else []

    def _note_others(self, rows: Sequence[Row]) -> None:
        self.managed_by_others.update(post_id for (post_id,) in rows if post_id not in self.entries)

    def _note(self, key: str, rows: Iterable[tuple[int, str]]) -> None:
        """Indexes the values of one meta key, given as pairs of post ID and value."""
        if key == "_sku" or key in self._gtin_keys:
            as_code = sku_code if key == "_sku" else gtin_number
            for post_id, value in rows:
                if (code := as_code(value)) and post_id in self.live:
                    self.holders.add(code, post_id)
                    if isinstance(code, int):
                        self.gtin_of.add(post_id, code)
                    else:
                        self.has_sku.add(post_id)
                elif code and post_id in self._trashed:
                    self.in_trash.add(code, post_id)
        elif key == self._language_key:
            # Shops write a language in several ways, such as "el", "EL" or "en_GB".
            codes = ((post_id, value.strip().lower().replace("_", "-")) for post_id, value in rows)
            known = set(self.language_links.values())
            self._note_languages((post_id, code if code in known else code[:2]) for post_id, code in codes)
        else:
            for post_id, value in rows:
                if post_id in self.live and post_id not in self._copies:
                    self._note_bookkeeping(key, post_id, value)

    def _note_bookkeeping(self, key: str, post_id: int, value: str) -> None:
        """Indexes one of shopsync's own meta rows: withdrawn, archived, further GTINs, or the ledger."""
        if key == WITHDRAWN:
            self._withdrawn.add(post_id)
        elif key == ARCHIVED:
            archivers = from_meta(value, ArchiveState).reasons.keys()
            # A supplier takes over the reasons of those that have been removed.
            if archivers & self._archivers or (self._settings.supplier and archivers - self._import_names):
                self.archived.add(post_id)
        elif key == OTHER_GTINS:
            for gtin in value.split():
                self.aliases.add(gtin_number(gtin), post_id)
        else:
            entry = from_meta(value, LedgerEntry)
            # If two products came from one ID in the file, the later is a copy.
            if entry.file_id and post_id <= self.by_file_id.get(entry.file_id, post_id):
                self.by_file_id[entry.file_id] = post_id
            if entry.sku:
                self.aliases.add(sku_code(entry.sku), post_id)
                self.has_alias.add(post_id)
                entry.sku = ""
            if entry.group:
                self.by_group.add(sku_code(entry.group), post_id)
            self.entries.setdefault(post_id, entry)
            self.last_in_stock += (entry.stock or 0) > 0

    def product_of(self, post_id: int) -> int:
        """Returns a variation's product, or else the post itself."""
        return self.parent_of[post_id] if post_id in self.variations else post_id

    def language(self, post_id: int) -> str:
        return self._languages.get(self.product_of(post_id)) or self.first_language

    def only_holder(self, holders: PackedMap[Code, int], code: Code, language: str) -> int:
        """Returns the one product that `holders` has for this code and language, or 0. Raises if there are several."""
        if len(every := holders.all(code)) < 2 and not language:
            return every[0] if every else 0
        found = set(every)
        ids = [post_id for post_id in found if self.language(post_id) == language] if language else list(found)
        if len(ids) > 1:
            what = f"the GTIN {code}" if isinstance(code, int) else "its SKU"
            raise AmbiguousRowError.of_shared_code(what, ids)
        return ids[0] if ids else 0

    def with_code(self, code: Code) -> list[int]:
        """Returns the products that hold a code, or else those that have it as an alias."""
        return self.holders.all(code) or self.aliases.all(code)

    def named_in(self, cells: Iterable[str]) -> set[int]:
        """Returns the products whose GTIN or SKU is in any of the cells, for a row that can't be read properly."""
        codes = (code for cell in cells for code in (gtin_number(cell), sku_code(cell.strip('" '))))
        known = self.with_code if self._settings.supplier else self.holders.all
        return {post_id for code in codes for post_id in known(code)}

    def referred_to(self, reference: str, language: str) -> int:
        """Returns the product that a cell refers to by its SKU, or by `id:` and its ID in the file, or else 0."""
        if reference.startswith(FILE_ID) and (digits := reference.removeprefix(FILE_ID)).isdecimal():
            is_ours = self._settings.same_shop and int(digits) in self.titles
            return self.by_file_id.get(int(digits), int(digits) if is_ours else 0)
        post_id = self.only_holder(self.holders, sku_code(reference), language)
        if self._settings.supplier and not post_id:  # Another supplier may have brought it, under its own SKU.
            return self.only_holder(self.aliases, sku_code(reference), language)
        return post_id

    def managed(self) -> Iterator[int]:
        """Yields the products that this import has written, except those that shopsync has archived or made drafts.

        A product that no longer has the code that it was matched by is left out. But a supplier's products are all
        those that it has an offer for, or that offer would never fall out.
        """
        for post_id, entry in self.entries.pairs():
            if self._settings.supplier:
                if entry.key and not entry.left and post_id not in self._withdrawn:
                    yield post_id
                continue
            kind, text = entry.key[:1], entry.key[1:]
            code = int(text) if kind != "s" and text.isdecimal() else text
            holders = [self.by_file_id.get(entry.file_id)] if kind == "i" else self.holders.all(code)
            has_its_code = post_id in holders or any(twin in holders for twin in self.linked(post_id))
            if has_its_code and post_id not in self.archived and post_id not in self._withdrawn:
                yield post_id
