"""The routes that list the imports, and that edit, schedule, download or delete one that was saved on the dashboard."""

from typing import NamedTuple

from fastapi import Request, Response

from shopsync.app.api.context import context
from shopsync.app.dashboard.forms import actions_of
from shopsync.app.dashboard.rendering import HEADERS, page, redirect_to
from shopsync.app.dashboard.routes import checked_form, page_router
from shopsync.app.dashboard.setup import saving
from shopsync.app.dashboard.setup.address import HIDDEN, shown_address, without_secrets
from shopsync.app.dashboard.setup.schedule import schedule_in_words, schedule_view
from shopsync.app.dashboard.setup.steps import IMPORTS_PAGE, editor_of, texts_of
from shopsync.app.dashboard.setup.wording import in_plain_words
from shopsync.app.ops.history import recent_runs
from shopsync.app.runtime.service import Service
from shopsync.core.errors import UsageError
from shopsync.features.imports.draft.toml_text import import_toml
from shopsync.features.imports.feature import import_job
from shopsync.features.imports.saved.feature import saved_import
from shopsync.runs.run import Run
from shopsync.store.saved_imports import SavedImport

router = page_router()


class ListedImport(NamedTuple):
    """An import as the list shows it."""

    name: str
    # This is empty for an import of the settings file.
    version: str
    fault: str = ""
    origin: str = ""
    last_run: Run | None = None
    has_schedule: bool = False
    # This tells the owner what a deletion would do.
    if_deleted: str = ""


@router.get("/imports")
async def imports_page(request: Request) -> Response:
    service = context(request).service
    saved = [await _saved(service, one) for one in service.parts.saved_imports.values()]
    of_the_file = [
        ListedImport(name, "", last_run=await _last_run(service, name)) for name in service.file_settings.imports
    ]
    return page(request, "setup/imports", imports=saved + of_the_file, has_shop=bool(service.settings.shop))


async def _saved(service: Service, saved: SavedImport) -> ListedImport:
    listed = ListedImport(saved.name, saved.version, if_deleted=_effect_of_deleting(service, saved))
    if fault := service.parts.saved_import_faults.get(saved.name):
        return listed._replace(fault=in_plain_words(fault, service.settings.pricing.cost_key))
    origin = "Its files are uploaded by hand."
    if schedule := service.settings.imports[saved.name].effective_schedule:
        origin = f"{schedule_in_words(schedule)}, from {shown_address(saved.table.get('source')).url}"
    return listed._replace(origin=origin, last_run=await _last_run(service, saved.name), has_schedule=bool(schedule))


def _effect_of_deleting(service: Service, saved: SavedImport) -> str:
    if saved.name in service.file_settings.imports:
        return "The settings file's import of that name goes on, with all its products."
    if saved.table.get("supplier"):
        return "If other suppliers remain, its offers are withdrawn, and what only it has is no longer sold."
    if service.settings.repricing and "price" in saved.table:
        source_currency = (
            None if saved.table["price"].get("in_shop_currency") else service.settings.pricing.source_currency
        )
        currency = source_currency or "the shop's currency"
        return f"Its products stay in the shop, and repricing takes them over, with their source prices in {currency}."
    return "Its products stay in the shop, but are no longer updated."


async def _last_run(service: Service, name: str) -> Run | None:
    return next(iter(await recent_runs(service, import_job(name), limit=1)), None)


@router.post("/imports/{name}/edit")
async def edit(request: Request, name: str) -> Response:
    async with checked_form(request):
        return redirect_to(request, f"/admin/setup/{(await editor_of(request).edit(name)).id}")


@router.get("/imports/{name}/schedule")
async def schedule_page(request: Request, name: str) -> Response:
    table = saved_import(context(request).service.parts, name).table
    if not (address := shown_address(table.get("source"))).url:
        raise UsageError(f"{name} has no address to fetch files from. Edit it to give it one.")
    return page(request, "setup/schedule", import_name=name, address=address, **schedule_view(table))


@router.post("/imports/{name}/schedule")
async def save_schedule(request: Request, name: str) -> Response:
    async with checked_form(request) as form, actions_of(request).logging("schedule import", name):
        await saving.save_schedule(context(request).service, name, texts_of(form))
    return redirect_to(request, IMPORTS_PAGE, f"The schedule of {name} is saved.")


@router.post("/imports/{name}/delete")
async def delete(request: Request, name: str) -> Response:
    async with checked_form(request) as form, actions_of(request).logging("delete import", name):
        await saving.delete(context(request).service, name, str(form.get("version", "")))
    return redirect_to(request, IMPORTS_PAGE, f"{name} is deleted.")


@router.get("/imports/{name}/settings")
async def download(request: Request, name: str) -> Response:
    """Answers with a saved import as TOML for the settings file. Comments stand in for its secrets."""
    table, remarks = saved_import(context(request).service.parts, name).table, []
    if "url" in (source := table.get("source", {})):
        table["source"] = without_secrets(source)
        if "password" in source:
            remarks.append("The password is left out: add it to the source as `password`.")
        if table["source"]["url"] != source["url"]:
            remarks.append(f"The values in the address's query are left out: put them in place of {HIDDEN}.")
    remarks.append("Once the settings file has this import, delete the one on the dashboard.")
    text = "".join(f"# {remark}\n" for remark in remarks) + import_toml(name, table)
    attachment = {"Content-Disposition": f'attachment; filename="{name}.toml"'}
    return Response(text, 200, HEADERS | attachment, "application/toml")
