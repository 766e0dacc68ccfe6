"""Finds the terms that a batch of changes names, and creates those that are missing.

A term is found by its source key (the meta row with its ID at its source), or else by slug or name under its parent. A
path lists a term's ancestors from the root down, and then the term. An option is a term of a global attribute.
"""

from collections import defaultdict
from collections.abc import Awaitable, Callable, Collection, Iterable
from itertools import count
from operator import attrgetter
from typing import Any, NamedTuple

from shopsync.store.dialect import id_list
from shopsync.wordpress import php
from shopsync.wordpress.inert import with_plain_brackets
from shopsync.wordpress.languages import TERM_LANGUAGE
from shopsync.wordpress.loader import PostLoader
from shopsync.wordpress.rows import TermRow
from shopsync.wordpress.slugs import numbered, slugify
from shopsync.writer.changes import CODE, SourceKey, TermName, TermPath
from shopsync.writer.sql import SiteSql
from shopsync.writer.term import SiteTerm, folded, stored_name
from shopsync.writer.term_details import note_keys, take_details, take_image

__all__ = ["FLAGS", "SiteTerm", "TermUsage", "Terms", "Wanted", "folded"]

_FIELDS = ("menu_order", "text")
FLAGS = ("featured", "outofstock", "exclude-from-search", "exclude-from-catalog")
DELETE_TERM_META = "DELETE FROM {termmeta} WHERE meta_key = ? AND term_id IN"

Wanted = tuple[str, TermPath]


class TermUsage(NamedTuple):
    """Two callbacks that tell which posts use a term. They help to match the source's terms to the site's."""

    # This tells whether a post that wants the term at this path has the given term already.
    has_already: Callable[[Wanted, SiteTerm], bool]
    # This returns those of the given terms that no published product has, other than the source's.
    unshared: Callable[[Collection[SiteTerm]], Awaitable[set[SiteTerm]]]


class Terms:
    """The terms that one batch has loaded or created. After `resolve`, `resolved` has the term for each wanted path."""

    def __init__(self, sql: SiteSql, locale: str) -> None:
        self._sql = sql
        self._loader = PostLoader(sql)
        self._locale = locale
        self.by_link: dict[int, SiteTerm] = {}
        self._by_slug: dict[tuple[str, str], SiteTerm] = {}
        self._by_name: defaultdict[tuple[str, str], list[SiteTerm]] = defaultdict(list)
        self._by_source_key: dict[tuple[str, SourceKey], SiteTerm] = {}
        self._source_keys: dict[SiteTerm, SourceKey] = {}
        # These terms existed before, and get a source key, or another one, in this batch.
        self.new_source_keys: dict[SiteTerm, SourceKey] = {}
        self._followed: set[SiteTerm] = set()
        self._detailed: set[SiteTerm] = set()
        # Only the source's products use these options, so the source's option of the same name may take one over.
        self._unshared: set[SiteTerm] = set()
        self._sought: set[tuple[str, str]] = set()
        self.resolved: dict[Wanted, SiteTerm] = {}
        self._has_flags = False
        self._with_language: set[SiteTerm] = set()

    @property
    def changed(self) -> list[SiteTerm]:
        return [term for term in self.by_link.values() if term.differs or term in self.new_source_keys]

    @property
    def has_new(self) -> bool:
        return any(not term.stored for term in self.by_link.values())

    def source_key_of(self, term: SiteTerm) -> SourceKey | None:
        return self._source_keys.get(term)

    def with_slug(self, taxonomy: str, slug: str) -> SiteTerm | None:
        return self._by_slug.get((taxonomy, slug))

    def named(self, taxonomy: str, name: str) -> list[SiteTerm]:
        """Returns the loaded terms that have this name, ignoring case, under any parent."""
        return self._by_name.get((taxonomy, folded(name)), [])

    def for_name(self, taxonomy: str, name: TermName) -> SiteTerm | None:
        """Returns the term that `name.link` identifies, or else the top-level term that `resolve` found for `name`."""
        return self.by_link[name.link] if name.link else self.resolved.get((taxonomy, (name,)))

    def flag(self, name: str) -> SiteTerm:
        """Returns the `product_visibility` term for one of `FLAGS`. Call `load_flags` first."""
        return self._by_slug["product_visibility", name]

    async def load_flags(self) -> None:
        """Loads the `product_visibility` terms, which WooCommerce makes when installed, and creates any missing one."""
        if not self._has_flags:
            await self._load_where("tt.taxonomy = 'product_visibility'")
            self._has_flags = True
        if missing := [name for name in FLAGS if not self.with_slug("product_visibility", name)]:
            await self.resolve([("product_visibility", (TermName(name, name),)) for name in missing])

    async def links_in(self, taxonomies: Collection[str]) -> list[int]:
        """Loads all the terms of these taxonomies, and returns their term_taxonomy_ids."""
        terms = await self._load_among("tt.taxonomy", taxonomies)
        self._has_flags |= "product_visibility" in taxonomies
        return [term.link for term in terms]

    async def with_ids(self, term_ids: Iterable[int]) -> dict[int, SiteTerm]:
        """Loads the terms with these term IDs, and returns them by ID."""
        return {term.id: term for term in await self._load_among("t.term_id", term_ids)}

    async def with_source_keys(self, taxonomy: str, source_keys: Collection[SourceKey]) -> dict[SourceKey, SiteTerm]:
        """Loads the terms of a taxonomy that have these source keys, and returns them by source key."""
        await self._load_source_keys(source_keys)
        return {one: term for one in source_keys if (term := self._by_source_key.get((taxonomy, one)))}

    async def load_languages(self) -> None:
        """Reads the Polylang language of each term that has been loaded so far."""
        unknown = {term.id: term for term in self.by_link.values() if term.stored and term not in self._with_language}
        self._with_language.update(unknown.values())
        labelled = (
            "SELECT r.object_id, t.slug FROM {term_relationships} r JOIN {term_taxonomy} tt USING (term_taxonomy_id)"
            " JOIN {terms} t ON t.term_id = tt.term_id WHERE tt.taxonomy = ? AND r.object_id IN"
        )
        for term_id, slug in await self._sql.rows_among(labelled, unknown, TERM_LANGUAGE):
            unknown[term_id].language = unknown[term_id].stored["language"] = slug.removeprefix("pll_")

    async def called(self, taxonomy: str, name: str) -> SiteTerm | None:
        """Finds the term that has `name` as its slug, or else the top-level term with that name."""
        await self.load_candidates([TermName(name)])
        return self.with_slug(taxonomy, name) or self._by_its_name(taxonomy, TermName(name), 0)

    async def former_parents(self) -> set[int]:
        """Returns the term_taxonomy_ids of the terms that have lost a child to another parent."""
        ids = {term.stored["parent"] for term in self.changed if term.stored.get("parent", term.parent) != term.parent}
        return {row.term_taxonomy_id for row in await self._loader.terms_among("t.term_id", ids)}

    async def load(self, links: Collection[int]) -> dict[int, SiteTerm]:
        """Loads the terms with these term_taxonomy_ids. Returns all the loaded terms, by that ID."""
        if unknown := set(links) - self.by_link.keys():
            await self._load_where(f"tt.term_taxonomy_id IN {id_list(unknown)}")
        return self.by_link

    async def load_containing(self, taxonomy: str, *pieces: str) -> list[SiteTerm]:
        """Loads and returns the terms whose stored name contains any of these pieces of text."""
        has_one = " OR ".join("INSTR(t.name, ?) > 0" for _ in pieces)
        return await self._load_where(f"tt.taxonomy = ? AND ({has_one})", taxonomy, *pieces)

    async def load_in_order(self, taxonomy: str) -> list[SiteTerm]:
        """Loads and returns a taxonomy's stored terms in WooCommerce's custom order.

        Those with no order number come first, and those with equal numbers go by name.
        """
        by_name = await self._load_where("tt.taxonomy = ? ORDER BY t.name, t.term_id", taxonomy)
        stored = [term for term in by_name if term.stored]
        return sorted(stored, key=lambda term: (term.order is not None, term.order or 0))

    async def load_candidates(self, names: Iterable[TermName]) -> None:
        """Loads every term that these names could mean, by slug, name or source key."""
        names = [name for name in names if not name.link]
        unsought = {(name.name, self._slug(name)) for name in names} - self._sought
        self._sought |= unsought
        await self._load_among("t.slug", {slug for _, slug in unsought})
        stored = {stored_name(name) for name, _ in unsought}
        # An import escapes a name's brackets, and staff do not.
        await self._load_among("t.name", {*stored, *map(with_plain_brackets, stored)})
        await self._load_source_keys([name.source_key for name in names if name.source_key])

    async def resolve(self, wanted: Iterable[Wanted], source: TermUsage | None = None) -> None:
        """Finds or creates the term for each wanted path and for its ancestors, and puts them into `resolved`.

        It goes level by level, as a term can't be created before its parent.
        """
        with_ancestors = ((taxonomy, path[: depth + 1]) for taxonomy, path in wanted for depth in range(len(path)))
        paths = [one for one in dict.fromkeys(with_ancestors) if one not in self.resolved]
        await self.load_candidates(path[-1] for _, path in paths)
        await self._load_notes({key for _, path in paths for key in note_keys(path[-1].details)})
        if source:
            await self._drop_reused_source_keys(paths, source.has_already)
            await self._find_unshared(paths, source)
        if any(path[-1].language for _, path in paths):
            await self.load_languages()
        for depth in range(1, max((len(path) for _, path in paths), default=0) + 1):
            await self._resolve_level([one for one in paths if len(one[1]) == depth])

    async def _resolve_level(self, level: list[Wanted]) -> None:
        """Resolves paths of one length, whose parents have been resolved."""
        parents = {(taxonomy, path): self.resolved.get((taxonomy, path[:-1])) for taxonomy, path in level}
        parent_ids = {wanted: parent.id if parent else 0 for wanted, parent in parents.items()}
        new_slugs: dict[SiteTerm, str] = {}
        # The surest match is tried first for the whole level, so that no path takes another's term by name alone.
        for find in (self._by_its_id, self._by_its_slug, self._by_its_exact_name, self._by_its_name):
            for wanted, parent_id in parent_ids.items():
                if wanted not in self.resolved and (term := find(wanted[0], wanted[1][-1], parent_id)):
                    self._take(wanted, term, parent_id, new_slugs)
        self._change_slugs(new_slugs)
        new: list[SiteTerm] = []
        for wanted, parent_id in parent_ids.items():
            if wanted in self.resolved:
                continue
            taxonomy, name = wanted[0], wanted[1][-1]
            # An earlier one of this level may just have made it.
            term = self._by_its_id(taxonomy, name, parent_id) or self._by_its_slug(taxonomy, name, parent_id)
            if not (term := term or self._by_its_name(taxonomy, name, parent_id)):
                new.append(term := await self._add(taxonomy, name, parents[wanted]))
            self._take(wanted, term, parent_id, {})
        await self._create(new)

    def _take(self, wanted: Wanted, term: SiteTerm, parent: int, new_slugs: dict[SiteTerm, str]) -> None:
        """Resolves a path to this term.

        If the term has the path's source key, updates its name, parent and slug too.
        """
        name = wanted[1][-1]
        self.resolved[wanted] = term
        if name.link:
            return
        term.language = term.language or name.language
        former = self._source_keys.get(term)
        if name.source_key and name.source_key != former and self._may_get_source_key(term, name.source_key):
            if former:
                del self._by_source_key[term.taxonomy, former]
            self._set_source_key(term, name.source_key)
            self.new_source_keys[term] = name.source_key
        has_source_key = bool(name.source_key) and self._source_keys.get(term) == name.source_key
        # A term follows its source only once in a batch, or two records that disagree could make it its own ancestor.
        if has_source_key and term not in self._followed:
            self._followed.add(term)
            self._by_name[term.taxonomy, folded(term.name)].remove(term)
            term.name, term.parent = stored_name(name.name), parent
            self._by_name[term.taxonomy, folded(term.name)].append(term)
            if name.slug and self._slug(name) != term.slug:
                new_slugs[term] = self._slug(name)
        if name.details:
            take_image(term, name.details)
        if name.details and term not in self._detailed and (has_source_key or term not in self._source_keys):
            if name.source_key and not has_source_key:
                term.notes[name.details.owner.key] = name.details.owner.value
            if take_details(term, name.details, has_source_key=has_source_key):
                self._detailed.add(term)

    def _may_get_source_key(self, term: SiteTerm, source_key: SourceKey) -> bool:
        """Whether a matched term may be given this source key.

        A term that has no source key yet gets one only in two cases: the key is an ERP's code, or only the source's
        products use the term.
        """
        return source_key.key == CODE or term in self._source_keys or term in self._unshared

    def _change_slugs(self, new_slugs: dict[SiteTerm, str]) -> None:
        """Gives terms their new slugs. A term keeps its old slug if another term has the new one and is keeping it."""
        moving = {(term.taxonomy, slug): term for term, slug in new_slugs.items()}
        while True:
            leaving = set(moving.values())
            blocked = [key for key in moving if key in self._by_slug and self._by_slug[key] not in leaving]
            if not blocked:
                break
            for key in blocked:
                del moving[key]
        for term in moving.values():
            self._by_slug.pop((term.taxonomy, term.slug), None)
        for (_, slug), term in moving.items():
            term.slug = slug
        self._by_slug |= moving

    async def _find_unshared(self, paths: list[Wanted], source: TermUsage) -> None:
        """Notes which of the options that these paths may match are used only by the source's products."""
        candidates = set()
        for taxonomy, (*_, name) in paths:
            if name.source_key and name.details and (taxonomy, name.source_key) not in self._by_source_key:
                candidates |= {*self.named(taxonomy, name.name), self.with_slug(taxonomy, self._slug(name))}
        if options := {term for term in candidates if term and term.is_option and term not in self._source_keys}:
            self._unshared |= await source.unshared(options)

    async def _drop_reused_source_keys(
        self, paths: list[Wanted], has_already: Callable[[Wanted, SiteTerm], bool]
    ) -> None:
        """Takes the source key off each term whose ID the source has given to another term.

        An ID counts as reused when it arrives with a different name, a different slug and different posts.
        """
        keyed = {
            (taxonomy, path): term
            for taxonomy, path in paths
            if (source_key := path[-1].source_key)
            and source_key.key != CODE
            and (term := self._by_source_key.get((taxonomy, source_key)))
        }
        for (taxonomy, path), term in keyed.items():
            if folded(term.name) == folded(path[-1].name) or term.slug == self._slug(path[-1]):
                continue
            # A parent may have its posts only through the terms below it.
            branch = ((wanted, one) for wanted, one in keyed.items() if wanted[1][: len(path)] == path)
            if term in self._source_keys and not any(has_already(wanted, one) for wanted, one in branch):
                reused = self._source_keys.pop(term)
                del self._by_source_key[taxonomy, reused]
                await self._sql.execute_among(DELETE_TERM_META, [term.id], reused.key)

    async def save(self) -> None:
        """Writes the edits of existing terms, and the meta of all changed terms.

        `resolve` has inserted the new terms.
        """
        sql, changed = self._sql, self.changed
        edited = [term for term in changed if term.stored]
        names = {term.id: columns for term in edited if (columns := term.edits("name", "slug"))}
        await sql.update("terms", "term_id", names)
        taxonomy_edits = {term.link: columns for term in edited if (columns := term.edits("parent", "description"))}
        await sql.update("term_taxonomy", "term_taxonomy_id", taxonomy_edits)
        meta = {term: term.meta_edits() for term in changed}
        for term in changed:
            if (source_key := self._source_keys.get(term)) and (term in self.new_source_keys or not term.stored):
                meta[term][source_key.key] = source_key.value
        for key in {key for term in edited for key in meta[term]}:
            replaced = [term.id for term in edited if key in meta[term]]
            await sql.execute_among(DELETE_TERM_META, replaced, key)
        rows = [(term.id, key, value) for term, own in meta.items() for key, value in own.items() if value is not None]
        await sql.insert("termmeta", ("term_id", "meta_key", "meta_value"), rows)

    async def _load_notes(self, keys: Collection[str]) -> None:
        by_id = {term.id: term for term in self.by_link.values() if term.stored}
        for key in keys:
            for term_id, value in await self._sql.term_meta(key, "term_id", by_id):
                if key not in (term := by_id[term_id]).stored_notes:
                    term.notes[key] = term.stored_notes[key] = value

    async def _load_source_keys(self, wanted: Collection[SourceKey]) -> None:
        """Loads the terms that have these source keys, and the source keys of all terms loaded so far."""
        sql = self._sql
        for key in {source_key.key for source_key in wanted}:
            values_by_id = dict(await sql.term_meta(key, "meta_value", {source_key.value for source_key in wanted}))
            if unknown := values_by_id.keys() - {term.id for term in self.by_link.values()}:
                await self._load_where(f"t.term_id IN {id_list(unknown)}")
            values_by_id |= await sql.term_meta(key, "term_id", {term.id for term in self.by_link.values()})
            for term in self.by_link.values():
                if term.id in values_by_id and term not in self._source_keys:
                    self._set_source_key(term, SourceKey(key, values_by_id[term.id]))

    async def _load_where(self, condition: str, *values: Any) -> list[SiteTerm]:
        return self._add_rows(await self._loader.terms(condition, *values, fields=_FIELDS))

    async def _load_among(self, column: str, wanted: Iterable[Any]) -> list[SiteTerm]:
        return self._add_rows(await self._loader.terms_among(column, wanted, _FIELDS))

    def _add_rows(self, rows: list[TermRow]) -> list[SiteTerm]:
        """Adds those of the terms that are not loaded yet, and returns the term for each row."""
        for row in sorted(rows, key=attrgetter("term_taxonomy_id")):
            if (link := row.term_taxonomy_id) not in self.by_link:
                order = None if row.menu_order is None else php.intval(row.menu_order)
                term = SiteTerm(link, row.id, row.taxonomy, row.parent, row.name, row.slug, row.text, order)
                self.by_link[link] = term
                self._index(term)
        return [self.by_link[row.term_taxonomy_id] for row in rows]

    def _index(self, term: SiteTerm) -> None:
        self._by_slug.setdefault((term.taxonomy, term.slug), term)
        self._by_name[term.taxonomy, folded(term.name)].append(term)

    def _set_source_key(self, term: SiteTerm, source_key: SourceKey) -> None:
        self._source_keys[term] = source_key
        self._by_source_key.setdefault((term.taxonomy, source_key), term)

    def _slug(self, name: TermName) -> str:
        return slugify(name.slug or name.name, self._locale) or "term"

    def _by_its_id(self, taxonomy: str, name: TermName, parent: int) -> SiteTerm | None:
        """Finds a term by the name's term_taxonomy_id, or else by its source key."""
        if name.link:
            return self.by_link[name.link]
        return self._by_source_key.get((taxonomy, name.source_key)) if name.source_key else None

    def _by_its_slug(self, taxonomy: str, name: TermName, parent: int) -> SiteTerm | None:
        """Finds the term with this slug under this parent, unless its language, name or source key rules it out."""
        # "C++" and "C" make one slug, so a slug counts only when it was given.
        term = self._by_slug.get((taxonomy, self._slug(name))) if name.slug else None
        if not term or term.parent != parent:
            return None
        if name.language and term.language not in ("", name.language):  # Translations may share a slug.
            return None
        if not name.source_key:
            return term
        has_its_name = folded(term.name) == folded(name.name)
        # Either the source has deleted that term and made it anew, or this is another term.
        if term in self._source_keys:
            return term if has_its_name and term not in self._followed else None
        if has_its_name or not term.is_option:
            return term
        # An option's name is what the shopper buys, so a term with another name will do only if it can be renamed.
        return term if term in self._unshared and not self._namesakes(taxonomy, name, parent) else None

    def _by_its_exact_name(self, taxonomy: str, name: TermName, parent: int) -> SiteTerm | None:
        same = [term for term in self._namesakes(taxonomy, name, parent) if term.is_spelt(name.name)]
        nth = max(name.nth, 1)
        return same[nth - 1] if len(same) >= nth else None

    def _by_its_name(self, taxonomy: str, name: TermName, parent: int) -> SiteTerm | None:
        """Finds a term by name. With no exact match, the case may differ, unless `name.nth` is set."""
        if (term := self._by_its_exact_name(taxonomy, name, parent)) or name.nth:
            return term
        return next(iter(self._namesakes(taxonomy, name, parent)), None)

    def _namesakes(self, taxonomy: str, name: TermName, parent: int) -> list[SiteTerm]:
        """Returns the terms under this parent that the name may mean, ignoring case, the likeliest first."""
        fitting = [term for term in self.named(taxonomy, name.name) if term.parent == parent]
        # Two terms of the source may share a name, and then each needs a term of its own.
        if name.source_key:
            fitting = [term for term in fitting if term not in self._source_keys]
        if name.source_key and name.details:
            key, value = name.details.owner
            fitting = [term for term in fitting if term.notes.get(key, value) == value]
        if name.language:
            fitting = [term for language in (name.language, "") for term in fitting if term.language == language]
        return fitting

    async def _add(self, taxonomy: str, name: TermName, parent: SiteTerm | None) -> SiteTerm:
        """Makes a new term in memory, with a slug that is free. `_create` inserts it."""
        slug = self._slug(name)
        if (taxonomy, slug) in self._by_slug:
            base = slugify(f"{slug}-{name.language or parent.slug}") if parent else slugify(f"{slug}-{name.language}")
            await self._load_where("SUBSTR(t.slug, 1, ?) = ?", len(base[:150]), base[:150])
            slug = next(free for number in count(1) if (taxonomy, free := numbered(base, number)) not in self._by_slug)
        term = SiteTerm(0, 0, taxonomy, parent.id if parent else 0, stored_name(name.name), slug)
        if term.is_option and not name.details:
            term.order = 0  # as WooCommerce's admin gives it
        self._index(term)
        if name.source_key:
            self._set_source_key(term, name.source_key)
        return term

    async def _create(self, new: list[SiteTerm]) -> None:
        rows = [(term.name, term.slug, term.taxonomy, term.description, term.parent, 0) for term in new]
        for term, (term_id, link) in zip(new, await self._sql.create_terms(rows), strict=True):
            term.id, term.link = term_id, link
            self.by_link[link] = term
