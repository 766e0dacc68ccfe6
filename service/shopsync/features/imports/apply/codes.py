"""Finds terms by their ERP codes, which stay the same when a term is renamed or moved."""

from collections.abc import Sequence

from shopsync.core.display import quoted
from shopsync.features.imports.apply.row_changes import PlannedRow
from shopsync.settings.imports import Import
from shopsync.writer.batch import Batch
from shopsync.writer.changes import CODE, SourceKey, TermName, TermPath
from shopsync.writer.languages import translation_of


def code_key(code: str, language: str) -> SourceKey:
    """Makes the key that is stored on a term to identify it: its code and any language, such as `a12@en`."""
    return SourceKey(CODE, f"{code.casefold()}@{language}" if language else code.casefold())


def without_language(source_key: SourceKey) -> SourceKey:
    """Strips the language from the key that identifies a term: `a12@en` becomes `a12`."""
    return code_key(source_key.value.rpartition("@")[0] or source_key.value, "")


async def resolve_codes(batch: Batch, settings: Import, planned_rows: Sequence[PlannedRow]) -> None:
    """Replaces each code in the rows' changes by its term. A field with an unknown code is skipped, with a warning."""
    for field in settings.coded_fields:
        taxonomy = field.removeprefix("taxonomy:")
        with_field = [planned for planned in planned_rows if taxonomy in planned.change.terms]
        codes = {(path[0].name, one.row.language) for one in with_field for path in one.change.terms[taxonomy]}
        keys = [code_key(code, language) for code, own in codes for language in (own, "")]
        found = await batch.terms.with_source_keys(taxonomy, keys)
        for planned in with_field:
            planned.coded.append(field)
            paths: list[TermPath] = []
            for (code,) in planned.change.terms.pop(taxonomy):
                key = code_key(code.name, planned.row.language)
                if not (term := found.get(key) or found.get(code_key(code.name, ""))):
                    warning = f"no term of {taxonomy} has the code {quoted(code.name)}: import those first"
                    planned.warnings.append(warning)
                    break
                if key not in found:  # Its import gave no name in this language, and Polylang would swap it itself.
                    term = await translation_of(batch, term, planned.row.language)
                paths.append(path := (TermName(code.name, source_key=key),))
                batch.terms.resolved[taxonomy, path] = term
            else:
                planned.change.terms[taxonomy] = paths
