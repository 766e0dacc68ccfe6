"""Gathers what the pages of a setup show."""

from functools import partial
from typing import Any, NamedTuple

from shopsync.app.dashboard.setup import columns, options
from shopsync.app.dashboard.setup.address import shown_address
from shopsync.app.dashboard.setup.changes import changed_products
from shopsync.app.dashboard.setup.editor import Editor
from shopsync.app.dashboard.setup.image_hosts import image_advice, offered_hosts
from shopsync.app.dashboard.setup.outline import EVERY_SHEET
from shopsync.app.dashboard.setup.preview import ROWS_READ, Preview, preview_of
from shopsync.app.dashboard.setup.schedule import schedule_view
from shopsync.app.dashboard.setup.wording import LAYOUTS, in_plain_words
from shopsync.app.ops.history import run_detail
from shopsync.app.runtime.service import Service
from shopsync.app.runtime.worker import count_workers
from shopsync.core.errors import ShopsyncError
from shopsync.features.imports.apply.images import NOT_IN_A_DRY_RUN
from shopsync.features.imports.preparation import notation_for
from shopsync.features.imports.read.records import line_name
from shopsync.features.imports.report import remarks_of
from shopsync.features.imports.saved.setups import Setup
from shopsync.features.imports.share.margins import Margins
from shopsync.formulas.formula import Formula
from shopsync.pricing.inputs import shop_options
from shopsync.runs.run import Remark
from shopsync.settings import Settings
from shopsync.settings.layouts import MAPPED_LAYOUTS, OWN_SHEET
from shopsync.settings.values import short_digest
from shopsync.wordpress.units import Units

_SHOWN_CHANGES = 10
_SHOWN_REMARKS = 20


class FormRow(NamedTuple):
    """A target's row. `own_options` are the entries that its list has besides the file's columns, by their values."""

    target: columns.Target
    group: str
    own_options: dict[str, str]


async def columns_view(service: Service, editor: Editor, setup: Setup) -> dict[str, Any]:
    """Returns the values for the page with the mapping and its preview."""
    plain, outline = partial(in_plain_words, cost_key=editor.cost_key), setup.outline
    preview, fault = None, ""
    try:
        preview = await _preview(service, editor, setup, await editor.checked(setup))
    except ShopsyncError as error:
        fault = plain(str(error))
    hosts_in_file = preview.image_hosts if preview else []
    targets = columns.targets_of(setup.base, setup.choices, editor.cost_key) if "match" in setup.base else []
    rows = [FormRow(target, _group_of(setup, target), _own_options(setup, target)) for target in targets]
    units = Units.from_options(setup.shop_options)
    return {
        "setup": setup,
        "choices": setup.choices,
        "outline": outline,
        "layout": LAYOUTS.get(setup.base.get("format", "")),
        "can_unfold": setup.base.get("format") in MAPPED_LAYOUTS,
        "can_rename": editor.can_rename(setup),
        "rows": rows,
        "has_more_fields": any(setup.choices.get(row.target.key) for row in rows if row.group in ("more", "meta")),
        **_lists(setup),
        # The page's script keeps the form as it is, unless this has changed.
        "form_version": short_digest(repr((setup.base, outline))),
        "preview": preview,
        "rows_read": ROWS_READ,
        "fault": fault,
        "image_hosts": offered_hosts(service.settings, setup, hosts_in_file),
        "image_advice": image_advice(service.settings, setup, hosts_in_file) if preview else "",
        "price_warnings": columns.price_warnings(setup.choices, editor.cost_key),
        "currency": units.currency or "",
        "currencies": options.currency_choices(units.currency or "", service.settings.pricing.source_currency),
        "prices_include_tax": units.prices_include_tax,
        "plain": plain,
    }


def _lists(setup: Setup) -> dict[str, dict[str, str]]:
    """Returns the entries of the lists that depend on the file, by their values. Each has the value that is chosen."""
    outline, encoding, sheet = setup.outline, setup.choices.get("encoding", ""), setup.choices.get("sheet", "")
    encodings = {name: f"{words} ({name})" for name, words in outline.encodings.items()}
    sheets = {name: name for name in outline.sheets} | {EVERY_SHEET: "All that have these columns"}
    return {
        "columns": {
            columns.column_choice(heading): f"{heading} ({example})" if example else heading
            for heading, example in outline.examples.items()
        },
        "encodings": encodings if encoding in encodings else {encoding: encoding, "": "Unicode"} | encodings,
        "sheets": sheets if sheet in sheets else {sheet: sheet or "The one with the columns"} | sheets,
        "date_formats": options.DATE_FORMATS,
    }


async def _preview(service: Service, editor: Editor, setup: Setup, settings: Settings) -> Preview | None:
    own = settings.imports[setup.name]
    if own.format == OWN_SHEET:  # Only the dry run can tell what its edits come to.
        return None
    notation = notation_for(own, setup.shop_options)
    margins = None
    if own.price:
        margins = Margins(settings, setup.name, await service.parts.rates.money(shop_options(setup.shop_options)))
    return await editor.read_file(setup, lambda file: preview_of(file, own, notation, margins))


def _group_of(setup: Setup, target: columns.Target) -> str:
    """Returns the part of the form that a row is in. A field that the mapping came with is not folded away."""
    return "main" if target.group == "more" and columns.spec_in(setup.base, target) else target.group


def _own_options(setup: Setup, target: columns.Target) -> dict[str, str]:
    own = {}
    if formula := columns.spec_in(setup.base, target).get("formula"):
        try:
            own[columns.WORKED_OUT] = f"Worked out from {', '.join(Formula(formula).columns)}"
        except ShopsyncError:
            own[columns.WORKED_OUT] = "A formula with a mistake"
    choice = setup.choices.get(target.key, "")
    if (heading := columns.chosen_column(choice)) is not None and heading not in setup.outline.examples:
        own[choice] = f"{heading} (not in this file)"
    return own


async def _first_remarks(service: Service, run_id: int) -> list[Remark]:
    """Returns the start of a dry run's report, the rejected rows first. It warns of every image, which is left out."""
    rejected, others = list[Remark](), list[Remark]()
    async for remark in remarks_of(service.store, run_id):
        shown = rejected if remark.outcome == "rejected" else others
        if len(shown) < _SHOWN_REMARKS and NOT_IN_A_DRY_RUN not in remark.reason:
            shown.append(remark)
    return [*rejected, *others][:_SHOWN_REMARKS]


async def dry_run_view(service: Service, editor: Editor, setup: Setup) -> dict[str, Any]:
    """Returns the values for the page with the dry run, and the form that saves the import."""
    detail = await run_detail(service, setup.dry_run_id)
    current = None if editor.can_rename(setup) else service.parts.saved_imports.get(setup.name)
    version = current.version if current else ""
    return {
        "setup": setup,
        "run": detail.run,
        "has_worker": await count_workers(service) > 0,
        "remarks": [] if detail.run.state.is_active else await _first_remarks(service, setup.dry_run_id),
        "products": changed_products(detail.differences, editor.cost_key)[:_SHOWN_CHANGES],
        "address": shown_address(setup.source),
        **schedule_view(setup.base),
        "replaces": version,
        "is_overtaken": bool(setup.edits and not editor.can_rename(setup) and version != setup.edits.version),
        "plain": partial(in_plain_words, cost_key=editor.cost_key),
        "line_name": line_name,
    }
