"""Terms in memory: matched by mark, slug or name under their parent, or else created."""

import html
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from functools import lru_cache
from itertools import count
from typing import Any

from shopsync.store.dialect import id_list
from shopsync.wordpress.inert import with_plain_brackets
from shopsync.wordpress.languages import TERM_LANGUAGE
from shopsync.wordpress.slugs import numbered, slugify
from shopsync.writer.changes import CODE, Mark, TermName, TermPath
from shopsync.writer.sql import SiteSql

_SELECT = (
    "SELECT tt.term_taxonomy_id, t.term_id, tt.taxonomy, tt.parent, t.name, t.slug"
    " FROM {terms} t JOIN {term_taxonomy} tt ON tt.term_id = t.term_id WHERE"
)
FLAGS = ("featured", "outofstock", "exclude-from-search", "exclude-from-catalog")
_BARE_AMPERSAND = re.compile(r"&(?!#?\w+;)")

Wanted = tuple[str, TermPath]
# Whether a post that wants the term at this path has the given one already.
HasAlready = Callable[[Wanted, "Term"], bool]


class Term:
    def __init__(self, link: int, term_id: int, taxonomy: str, parent: int, name: str, slug: str) -> None:
        # Its term_taxonomy_id, which is what posts are linked to.
        self.link = link
        self.id = term_id
        self.taxonomy = taxonomy
        self.parent = parent
        self.name = name
        self.slug = slug
        # Empty until `load_languages`, too.
        self.language = ""
        # Empty for a term that this batch creates.
        self.stored = self.values() if link else {}

    def values(self) -> dict[str, Any]:
        return {"name": self.name, "slug": self.slug, "parent": self.parent, "language": self.language}

    @property
    def is_renamed(self) -> bool:
        return bool(self.stored) and any(self.stored[key] != getattr(self, key) for key in ("name", "slug", "parent"))

    @property
    def is_newly_labelled(self) -> bool:
        return bool(self.language and not self.stored.get("language"))


@lru_cache(maxsize=16384)
def stored_name(name: str) -> str:
    return _BARE_AMPERSAND.sub("&amp;", " ".join(name.split())).replace("<", "&lt;").replace(">", "&gt;")


@lru_cache(maxsize=16384)
def folded(name: str) -> str:
    return " ".join(html.unescape(name).split()).casefold()


class Terms:
    def __init__(self, sql: SiteSql, locale: str) -> None:
        self._sql = sql
        self._locale = locale
        self.by_link: dict[int, Term] = {}
        self._by_slug: dict[tuple[str, str], Term] = {}
        self._by_name: defaultdict[tuple[str, str], list[Term]] = defaultdict(list)
        self._by_mark: dict[tuple[str, Mark], Term] = {}
        self._marks: dict[Term, Mark] = {}
        # Terms that were there before, and are known by a code from now on.
        self.newly_marked: dict[Term, Mark] = {}
        self._followed: set[Term] = set()
        self.resolved: dict[Wanted, Term] = {}
        self._has_flags = False
        self._with_language: set[Term] = set()

    @property
    def changed(self) -> list[Term]:
        return [term for term in self.by_link.values() if term.stored != term.values() or term in self.newly_marked]

    def mark_of(self, term: Term) -> Mark | None:
        return self._marks.get(term)

    def with_slug(self, taxonomy: str, slug: str) -> Term | None:
        return self._by_slug.get((taxonomy, slug))

    def flag(self, name: str) -> Term:
        return self._by_slug["product_visibility", name]

    async def load_flags(self) -> None:
        """WooCommerce makes these terms when it is installed."""
        if not self._has_flags:
            self._note(await self._sql.rows(f"{_SELECT} tt.taxonomy = 'product_visibility'"))
            self._has_flags = True
        if missing := [name for name in FLAGS if not self.with_slug("product_visibility", name)]:
            await self.resolve([("product_visibility", (TermName(name, name),)) for name in missing], {})

    async def with_ids(self, term_ids: Iterable[int]) -> dict[int, Term]:
        rows = await self._sql.rows_among(f"{_SELECT} t.term_id IN", term_ids)
        self._note(rows)
        return {row[1]: self.by_link[row[0]] for row in rows}

    async def with_marks(self, taxonomy: str, marks: Collection[Mark]) -> dict[Mark, Term]:
        await self._load_marked(marks)
        return {mark: term for mark in marks if (term := self._by_mark.get((taxonomy, mark)))}

    async def load_languages(self) -> None:
        unknown = {term.id: term for term in self.by_link.values() if term.stored and term not in self._with_language}
        self._with_language.update(unknown.values())
        labelled = (
            "SELECT r.object_id, t.slug FROM {term_relationships} r JOIN {term_taxonomy} tt USING (term_taxonomy_id)"
            " JOIN {terms} t ON t.term_id = tt.term_id WHERE tt.taxonomy = ? AND r.object_id IN"
        )
        for term_id, slug in await self._sql.rows_among(labelled, unknown, TERM_LANGUAGE):
            unknown[term_id].language = unknown[term_id].stored["language"] = slug.removeprefix("pll_")

    async def called(self, taxonomy: str, name: str) -> Term | None:
        """The one with this slug, or else the one at the top of the tree with this name."""
        await self._load_candidates([TermName(name)])
        return self.with_slug(taxonomy, name) or self._match(taxonomy, TermName(name), 0)

    async def former_parents(self) -> set[int]:
        """The links of the terms that others have moved out from under."""
        ids = {term.stored["parent"] for term in self.changed if term.stored.get("parent", term.parent) != term.parent}
        return {row[0] for row in await self._sql.rows_among(f"{_SELECT} t.term_id IN", ids)}

    async def load(self, links: Collection[int]) -> dict[int, Term]:
        if unknown := set(links) - self.by_link.keys():
            self._note(await self._sql.rows(f"{_SELECT} tt.term_taxonomy_id IN {id_list(unknown)}"))
        return self.by_link

    async def resolve(
        self, wanted: Iterable[Wanted], order: dict[Wanted, int], has_already: HasAlready | None = None
    ) -> None:
        """Level by level, as a term can't be created before its parent. `order` places new attribute terms."""
        paths = list(
            dict.fromkeys((taxonomy, path[: depth + 1]) for taxonomy, path in wanted for depth in range(len(path)))
        )
        paths = [one for one in paths if one not in self.resolved]
        await self._load_candidates([path[-1] for _, path in paths])
        if has_already:
            await self._unmark_reused(paths, has_already)
        if any(path[-1].language for _, path in paths):
            await self.load_languages()
        for depth in range(1, max((len(path) for _, path in paths), default=0) + 1):
            new: dict[Term, Wanted] = {}
            for taxonomy, path in paths:
                if len(path) == depth:
                    parent = self.resolved[taxonomy, path[:-1]] if depth > 1 else None
                    term = self._match(taxonomy, path[-1], parent.id if parent else 0)
                    if not term:
                        new[term := await self._add(taxonomy, path[-1], parent)] = taxonomy, path
                    term.language = term.language or path[-1].language
                    self.resolved[taxonomy, path] = term
            await self._create(new, order)

    async def _unmark_reused(self, paths: list[Wanted], has_already: HasAlready) -> None:
        """An ID that comes with another name, another slug and other posts has been issued again, to another term."""
        marked = {
            (taxonomy, path): term
            for taxonomy, path in paths
            if (mark := path[-1].mark) and mark.key != CODE and (term := self._by_mark.get((taxonomy, mark)))
        }
        for (taxonomy, path), term in marked.items():
            if folded(term.name) == folded(path[-1].name) or term.slug == self._slug(path[-1]):
                continue
            # A parent may have its posts only through the terms below it.
            branch = ((wanted, one) for wanted, one in marked.items() if wanted[1][: len(path)] == path)
            if not any(has_already(wanted, one) for wanted, one in branch) and (mark := self._marks.pop(term, None)):
                del self._by_mark[taxonomy, mark]
                await self._sql.execute("DELETE FROM {termmeta} WHERE term_id = ? AND meta_key = ?", term.id, mark.key)

    async def save(self) -> None:
        """Renames and moves. New terms are in the database already."""
        edited = [term for term in self.changed if term.stored]
        await self._sql.update("terms", "term_id", {t.id: {"name": t.name, "slug": t.slug} for t in edited})
        await self._sql.update("term_taxonomy", "term_taxonomy_id", {t.link: {"parent": t.parent} for t in edited})
        marks = [(term.id, *mark) for term, mark in self.newly_marked.items() if term.stored]
        await self._sql.insert("termmeta", ("term_id", "meta_key", "meta_value"), marks)

    async def _load_candidates(self, names: list[TermName]) -> None:
        sql = self._sql
        self._note(await sql.rows_among(f"{_SELECT} t.slug IN", {self._slug(name) for name in names}))
        stored = {stored_name(name.name) for name in names}
        # An import escapes a name's brackets, and staff do not.
        self._note(await sql.rows_among(f"{_SELECT} t.name IN", {*stored, *map(with_plain_brackets, stored)}))
        await self._load_marked([name.mark for name in names if name.mark])

    async def _load_marked(self, wanted: Collection[Mark]) -> None:
        sql = self._sql
        for key in {mark.key for mark in wanted}:
            values = {mark.value for mark in wanted}
            marked = "SELECT term_id, meta_value FROM {termmeta} WHERE meta_key = ? AND"
            marks = dict(await sql.rows_among(f"{marked} meta_value IN", values, key))
            if unknown := marks.keys() - {term.id for term in self.by_link.values()}:
                self._note(await sql.rows(f"{_SELECT} t.term_id IN {id_list(unknown)}"))
            marks |= dict(await sql.rows_among(f"{marked} term_id IN", {t.id for t in self.by_link.values()}, key))
            for term in self.by_link.values():
                if term.id in marks:
                    self._mark(term, Mark(key, marks[term.id]))

    def _note(self, rows: Iterable[tuple[Any, ...]]) -> None:
        for row in sorted(rows):
            if row[0] not in self.by_link:
                self.by_link[row[0]] = term = Term(*row)
                self._index(term)

    def _index(self, term: Term) -> None:
        self._by_slug.setdefault((term.taxonomy, term.slug), term)
        self._by_name[term.taxonomy, folded(term.name)].append(term)

    def _mark(self, term: Term, mark: Mark) -> None:
        self._marks[term] = mark
        self._by_mark.setdefault((term.taxonomy, mark), term)

    def _slug(self, name: TermName) -> str:
        return slugify(name.slug or name.name, self._locale) or "term"

    def _match(self, taxonomy: str, name: TermName, parent: int) -> Term | None:
        slug = self._slug(name)
        if name.mark and (term := self._by_mark.get((taxonomy, name.mark))):
            # Once a batch, or two records that disagree could make a term its own ancestor.
            if term not in self._followed:
                self._followed.add(term)
                term.name, term.parent = stored_name(name.name), parent
                if name.slug and self._by_slug.setdefault((taxonomy, slug), term) is term:
                    term.slug = slug
            return term
        # "C++" and "C" make one slug, so a slug counts only when it was given.
        same_slug = self._by_slug.get((taxonomy, slug)) if name.slug else None
        if same_slug and same_slug.parent == parent:
            return same_slug
        # Two terms of the source may share a name.
        named = self._by_name.get((taxonomy, folded(name.name)), ())
        fitting = [term for term in named if term.parent == parent and not (name.mark and term in self._marks)]
        if name.language:
            fitting = [term for language in (name.language, "") for term in fitting if term.language == language]
        if fitting and name.mark and name.mark.key == CODE:
            self._mark(fitting[0], name.mark)
            self.newly_marked[fitting[0]] = name.mark
        return fitting[0] if fitting else None

    async def _add(self, taxonomy: str, name: TermName, parent: Term | None) -> Term:
        slug = self._slug(name)
        if (taxonomy, slug) in self._by_slug:
            base = slugify(f"{slug}-{name.language or parent.slug}") if parent else slugify(f"{slug}-{name.language}")
            self._note(await self._sql.rows(f"{_SELECT} SUBSTR(t.slug, 1, ?) = ?", len(base[:150]), base[:150]))
            slug = next(free for number in count(1) if (taxonomy, free := numbered(base, number)) not in self._by_slug)
        term = Term(0, 0, taxonomy, parent.id if parent else 0, stored_name(name.name), slug)
        self._index(term)
        if name.mark:
            self._mark(term, name.mark)
        return term

    async def _create(self, new: dict[Term, Wanted], order: dict[Wanted, int]) -> None:
        sql = self._sql
        rows: list[tuple[Any, ...]] = [(term.name, term.slug) for term in new]
        for term, term_id in zip(
            new, await sql.create("terms", "term_id", ("name", "slug"), rows, "slug"), strict=True
        ):
            term.id = term_id
        columns = ("term_id", "taxonomy", "description", "parent")
        rows = [(term.id, term.taxonomy, "", term.parent) for term in new]
        links = await sql.create("term_taxonomy", "term_taxonomy_id", columns, rows, "term_id")
        for term, link in zip(new, links, strict=True):
            term.link, self.by_link[link] = link, term
        rows = [(term.id, *self._marks[term]) for term in new if term in self._marks]
        rows += [(term.id, "order", str(order[wanted])) for term, wanted in new.items() if wanted in order]
        await sql.insert("termmeta", ("term_id", "meta_key", "meta_value"), rows)
