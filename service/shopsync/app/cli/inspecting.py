"""Does the work of `shopsync inspect`. All that it prints is TOML, so it can be added to the settings file as it is."""

import os
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from more_itertools import unique_everseen
from typer import echo

from shopsync.app.cli.output import to_json
from shopsync.core.display import quoted, readable_name
from shopsync.core.errors import UsageError
from shopsync.features.imports.draft.columns import Table
from shopsync.features.imports.draft.drafting import Draft, draft_import
from shopsync.features.imports.draft.image_hosts import has_public_name
from shopsync.features.imports.draft.toml_text import import_toml
from shopsync.features.imports.faults import faults_of, listed
from shopsync.formulas.cells import VALUE_SEPARATOR
from shopsync.settings import load_settings
from shopsync.settings.layouts import OWN_SHEET
from shopsync.settings.loading import DEFAULT_FILE, validate_settings
from shopsync.settings.pricing import Pricing

_SHOWN_VALUES = 3
_WIDEST_HEADING = 32
_ANY_SHOP = {"database_url": "mysql://user@127.0.0.1/shop"}


async def inspect_file(path: Path, name: str, given: Table, config: Path | None, *, as_json: bool) -> int:
    """Prints a file's columns and the draft of its import. It needs no settings, and reaches no shop."""
    validate_settings({"shop": _ANY_SHOP, "imports": {name: given}}, "the options")
    pricing = load_settings(config).pricing if config or DEFAULT_FILE.exists() else Pricing()
    file_name = quoted(readable_name(os.fsencode(path.name)))
    try:
        with path.open("rb") as file, faults_of(file_name):
            draft = _with_image_hosts(draft_import(file, given, pricing.cost_key))
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror or 'is not a file'}") from None
    if as_json:
        found = {"format": draft.sample.format, "layout": draft.layout, "columns": _values_by_column(draft)}
        echo(to_json(found | {"notes": draft.notes, "import": draft.table}))
        return 0
    # The empty line ends the last one of a settings file that this is added to.
    echo("".join(f"\n# {line}".rstrip() for line in _description(file_name, draft)))
    echo(import_toml(name, draft.table), nl=False)
    return 0


def _with_image_hosts(draft: Draft) -> Draft:
    """Allows the images' hosts, except any by which a supplier's file could reach into the server's own network."""
    hosts, table, notes = draft.image_hosts, dict(draft.table), list(draft.notes)
    if public := [host for host in hosts if has_public_name(host)]:
        table["image_hosts"] = public
        notes.append("Images are fetched from the hosts in `image_hosts`: take out any that you do not trust.")
    if others := [host for host in hosts if host not in public]:
        notes.append(f"A private network may have {', '.join(others)}. For the images there, add it to `image_hosts`.")
    return draft._replace(table=table, notes=notes)


def _values_by_column(draft: Draft) -> dict[str, list[str]]:
    """The first few different values of each column."""
    values = {}
    for position, heading in enumerate(draft.sample.columns):
        cells = (row[position].strip().replace(VALUE_SEPARATOR, ", ") for row in draft.sample.rows)
        values[heading] = list(islice(unique_everseen(filter(None, cells)), _SHOWN_VALUES))
    return values


def _description(file_name: str, draft: Draft) -> Iterator[str]:
    sample = draft.sample
    origin = [f"from {listed(sample.sheets)}"] if sample.sheets else []
    if sample.member:
        origin.append(f"packed as {quoted(sample.member)}")
    layout = [f"in the known layout {draft.layout}"] if draft.layout else []
    yield ", ".join([f"{file_name} is {sample.format.upper()}", *origin, *layout]) + ". Its columns:"
    yield ""
    columns = {quoted(heading): values for heading, values in _values_by_column(draft).items()}
    width = min(max(map(len, columns)), _WIDEST_HEADING)
    for heading, values in columns.items():
        yield f"  {heading:{width}}  {', '.join(map(quoted, values)) or '(blank)'}"
    yield ""
    yield from draft.notes
    if others := [choice.name for choice in draft.encodings if choice.name != draft.table["encoding"]]:
        yield f"If its letters are wrong, try --encoding with one of {', '.join(others)}."
    if draft.layout == OWN_SHEET:
        yield "It needs no mapping: only the cells that were edited since the export are written."
    elif draft.layout:
        yield f"It needs no mapping. To change the layout's own, print it with: shopsync layout {draft.layout}"
    else:
        yield "Each file updates `fields`, and only new products get `on_create`."
