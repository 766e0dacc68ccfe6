"""Imports categories or other terms, from rows that have a code, a parent's code and a name in each language."""

import asyncio
from collections.abc import Sequence
from contextlib import closing
from typing import IO, NamedTuple

from more_itertools import chunked

from shopsync.core.display import quoted
from shopsync.features.imports.apply.codes import code_key, without_language
from shopsync.features.imports.faults import BadFileError, BadRowError
from shopsync.features.imports.file_import import ImportRequest
from shopsync.features.imports.map.configured import columns_in
from shopsync.features.imports.map.kinds import MAX_LEVELS, Notation, term_name
from shopsync.features.imports.map.layout import Header
from shopsync.features.imports.map.values import field_reader, formula_reader
from shopsync.features.imports.preparation import notation_of, prepare_shop
from shopsync.features.imports.read.formats import open_sheet
from shopsync.features.imports.read.records import checked_records, line_name
from shopsync.features.imports.report import ImportReport
from shopsync.features.imports.resuming import EarlierWrites, earlier_writes
from shopsync.runs.lease import Lease
from shopsync.runs.run import ImportProgress, Remark
from shopsync.settings.fields import ValueSpec
from shopsync.settings.import_mapping import TermTree
from shopsync.settings.imports import Import
from shopsync.store.store import Store
from shopsync.writer.batch import Batch
from shopsync.writer.changes import TermName, TermPath
from shopsync.writer.posts import SitePost
from shopsync.writer.shop import WritableShop

_TERMS_A_BATCH = 500


class _Node(NamedTuple):
    """One term, as its row in the file gives it."""

    line: int
    code: str
    parent: str
    # This has the term's name in each language.
    names: dict[str, str]


class TreeLayout:
    """The columns that a file of terms must have."""

    def __init__(self, settings: Import, tree: TermTree) -> None:
        self.tree = tree
        self.names = tree.names or {"": tree.name or tree.code}
        specs = {"terms.code": tree.code, **{f"terms.names.{key}": spec for key, spec in self.names.items()}}
        self.expected = columns_in(specs)
        if tree.parent:
            specs["terms.parent"] = tree.parent
        if settings.where:
            specs["where"] = ValueSpec(formula=settings.where)
        self.columns = self.needed = columns_in(specs)


class TreeFileImport:
    """The import of one file of terms. It creates, renames and moves terms, and removes none."""

    def __init__(self, settings: Import, store: Store, shop: WritableShop, layout: TreeLayout) -> None:
        self._settings = settings
        self._store = store
        self._tree = layout.tree
        self._layout = layout
        self._shop = shop
        self._nodes: dict[str, _Node] = {}
        self._faults: list[tuple[int, str, str]] = []
        self._outcomes: dict[tuple[str, str], str] = {}
        self._encoding: str | None = None
        self._tabs: dict[int, str] = {}
        self._earlier = EarlierWrites()
        self.count = self._ignored = 0
        self.has_rejected_every_row = False

    def close(self) -> None:
        pass

    async def read(self, file: IO[bytes], lease: Lease, request: ImportRequest) -> int:
        await prepare_shop(self._shop, self._settings, lease)
        await asyncio.to_thread(self._read, file, await notation_of(self._shop, self._settings))
        if not (self._nodes or self._ignored):
            line, _, fault = self._faults[0]
            raise BadFileError(f"has no row that can be used; on {line_name(line)}, {fault}")
        return self.count

    def _read(self, file: IO[bytes], notation: Notation) -> None:
        tree, name_specs, where = self._tree, self._layout.names, self._settings.where
        with open_sheet(file, self._settings, self._layout) as sheet, closing(sheet.records):
            self._encoding, self._tabs = sheet.encoding, sheet.tabs
            header = Header(sheet.header)
            code = field_reader("sku", tree.code, header, notation)
            parent = field_reader("sku", tree.parent or ValueSpec(value=""), header, notation)
            names = {key: field_reader("name", spec, header, notation, term_name) for key, spec in name_specs.items()}
            admits = formula_reader(where, header, notation) if where else bool
            for line, cells, fault in checked_records(sheet):
                self.count += 1
                try:
                    if fault:
                        raise BadRowError(fault)
                    if admits(cells):
                        worded = {key: name for key, read in names.items() if (name := read(cells))}
                        self._add(_Node(line, code(cells) or "", parent(cells) or "", worded))
                    else:
                        self._ignored += 1
                except BadRowError as error:
                    self._faults.append((line, "", str(error)))

    def _add(self, node: _Node) -> None:
        first = next(iter(self._layout.names))
        if not node.code or first not in node.names:
            raise BadRowError("it has no code, or no name")
        if (known := self._nodes.setdefault(node.code.casefold(), node)) is not node:
            raise BadRowError(f"{line_name(known.line)} has the code {quoted(node.code)} too")

    def _path(self, node: _Node, language: str) -> TermPath:
        """Returns the terms from the top level down to this one. Raises if a parent is missing or they form a loop."""
        chain = [node]
        while chain[-1].parent.strip("0"):  # a parent of 0 is none
            if not (parent := self._nodes.get(chain[-1].parent.casefold())):
                raise BadRowError(f"the parent {quoted(chain[-1].parent)} is not in the file")
            if len(chain) == MAX_LEVELS:
                raise BadRowError(f"it is its own ancestor, or more than {MAX_LEVELS} levels deep")
            chain.append(parent)
        return tuple(
            TermName(one.names.get(language, ""), "", code_key(one.code, language), language) for one in reversed(chain)
        )

    async def write(self, lease: Lease, progress: ImportProgress, request: ImportRequest) -> bool:
        progress.encoding = self._encoding
        report, counts = ImportReport(self._store, lease, progress, self._tabs), progress.rows
        self._earlier = await earlier_writes(self._store, lease.run_id, request.start, of_terms=True)
        wanted = []
        for node in self._nodes.values():
            try:
                wanted.append((node, [self._path(node, language) for language in self._layout.names]))
            except BadRowError as error:
                self._faults.append((node.line, node.code, str(error)))
        for some in chunked(sorted(wanted, key=lambda one: len(one[1][0])), _TERMS_A_BATCH):
            results = await self._shop.writer.carry_out(self._plan, [paths for _, paths in some], lease)
            self._faults += [
                (node.line, node.code, one.reason) for (node, _), one in zip(some, results, strict=True) if one.reason
            ]
        outcomes = list(self._outcomes.values())
        counts.created, counts.updated, counts.unchanged = map(outcomes.count, ("created", "updated", "unchanged"))
        counts.ignored = self._ignored
        for line, code, fault in sorted(self._faults):
            counts.rejected += 1
            report.add(Remark(line, "rejected", "", code, None, fault))
        self.has_rejected_every_row = counts.rejected >= self.count
        await report.save()
        return True

    async def _completed(self, batch: Batch, items: Sequence[list[TermPath]]) -> list[list[TermPath]]:
        """Fills in each name that the file lacks in some language, from the shop's term or else the first language."""
        source_keys = {name.source_key for paths in items for path in paths for name in path if name.source_key}
        plain_keys = {key: without_language(key) for key in source_keys}
        known = await batch.terms.with_source_keys(self._tree.taxonomy, {*source_keys, *plain_keys.values()})

        def completed(name: TermName, first: TermName) -> TermName:
            assert name.source_key
            plain_key = plain_keys[name.source_key]
            if name is first and name.language and name.source_key not in known and plain_key in known:
                return name._replace(source_key=plain_key)  # from before the import had languages
            return name._replace(name=name.name or known.get(name.source_key, first).name)

        return [[tuple(map(completed, path, paths[0])) for path in paths] for paths in items]

    async def _plan(self, batch: Batch, items: Sequence[list[TermPath]]) -> list[SitePost | None]:
        """Creates or updates one batch of terms, links their translations, and notes the outcome for each."""
        taxonomy, terms = self._tree.taxonomy, batch.terms
        items = await self._completed(batch, items)
        await terms.resolve([(taxonomy, path) for paths in items for path in paths])
        found = {path: terms.resolved[taxonomy, path] for paths in items for path in paths}
        await batch.translations.link_terms([(found[path], found[paths[0]]) for paths in items for path in paths])
        for path, term in found.items():
            key = path[-1].source_key or ("", "")
            outcome = "unchanged"
            if not term.stored or term.link in self._earlier.created:
                outcome = "created"
            elif term.stored != term.values() or term.link in self._earlier.updated:
                outcome = "updated"
            # A batch can be planned again after its terms are made.
            if self._outcomes.get(key, "unchanged") == "unchanged":
                self._outcomes[key] = outcome
        return [None] * len(items)
