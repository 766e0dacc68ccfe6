"""The routes of a setup's three steps: the file, its columns, and the dry run with the form that saves it."""

from collections.abc import Mapping
from contextlib import suppress
from copy import deepcopy
from typing import Annotated, Any

from fastapi import Path, Request, Response
from starlette.datastructures import UploadFile

from shopsync.app.api.access import is_at_the_server
from shopsync.app.api.context import context
from shopsync.app.api.problems import explain_error
from shopsync.app.dashboard.forms import actions_of
from shopsync.app.dashboard.rendering import page, redirect_to
from shopsync.app.dashboard.routes import AlreadyDoneError, checked_form, page_router
from shopsync.app.dashboard.setup import saving
from shopsync.app.dashboard.setup.address import Address, shown_address, source_from, without_password
from shopsync.app.dashboard.setup.editor import Editor
from shopsync.app.dashboard.setup.views import columns_view, dry_run_view
from shopsync.app.dashboard.setup.wording import in_plain_words
from shopsync.core.errors import NotFoundError, ShopsyncError, UsageError
from shopsync.features.imports.saved.setups import Setup
from shopsync.runs.run import PREVIEW
from shopsync.settings.imports import Import

SetupId = Annotated[str, Path(pattern="^[0-9a-f]{32}$")]
IMPORTS_PAGE = "/admin/imports"

router = page_router()


def editor_of(request: Request) -> Editor:
    return Editor(context(request).service, context(request).reading_files, is_remote=not is_at_the_server(request))


def _max_bytes() -> int:
    return Import().max_bytes


def texts_of(form: Mapping[str, Any]) -> dict[str, str]:
    """Returns what was typed and chosen in a form."""
    return {key: value for key, value in form.items() if isinstance(value, str) and key != "csrf"}


async def _leave_if_saved(request: Request, id: str) -> None:
    """Leads to the list of imports if the setup has been saved, as after a double click or the browser's Back."""
    if name := await saving.name_saved_by(context(request).service, id):
        raise AlreadyDoneError(IMPORTS_PAGE, f"{name} is saved.")


async def _unsaved_setup(request: Request, id: str) -> Setup:
    await _leave_if_saved(request, id)
    return await editor_of(request).resume(id)


@router.get("/setup")
async def first_file_page(request: Request) -> Response:
    return _file_page(request, None, Address())


@router.post("/setup")
async def take_first_file(request: Request) -> Response:
    return await _take_file(request, None)


@router.get("/setup/{id}/file")
async def file_page(request: Request, id: SetupId) -> Response:
    setup = await _unsaved_setup(request, id)
    return _file_page(request, setup, shown_address(setup.source))


@router.post("/setup/{id}/file")
async def take_another_file(request: Request, id: SetupId) -> Response:
    return await _take_file(request, await _unsaved_setup(request, id))


def _file_page(request: Request, setup: Setup | None, address: Address, code: int = 200, **shown: Any) -> Response:
    has_password = bool(setup and setup.source and "password" in setup.source)
    values: dict[str, Any] = {
        "fault": "",
        "fingerprint": "",
        "has_password": has_password,
        "max_bytes": _max_bytes(),
    } | shown
    return page(request, "setup/file", code, setup=setup, address=address, **values)


async def _take_file(request: Request, earlier: Setup | None) -> Response:
    """Takes an uploaded file, or fetches one. After a fault, the form comes back with all but the password."""
    editor, source = editor_of(request), None
    async with checked_form(request, _max_bytes()) as form:
        typed = Address(*(str(form.get(key, "")) for key in Address._fields))
        typed = typed._replace(url=typed.url.strip(), user=typed.user.strip(), host_key=typed.host_key.strip())
        try:
            setup = deepcopy(earlier) or await editor.new_setup()
            if isinstance(file := form.get("file"), UploadFile) and file.filename:
                await editor.upload(setup, file.file, file.filename)
            elif typed.url:
                source = source_from(typed, setup.source)
                if source["url"].startswith("sftp:") and "host_key" not in source:
                    key, fingerprint = await editor.host_key(setup, source)
                    address = shown_address(source)._replace(host_key=key)
                    return _file_page(request, earlier, address, fingerprint=fingerprint)
                async with actions_of(request).logging("fetch file", shown_address(source).url):
                    await editor.fetch(setup, source)
            else:
                raise UsageError("Choose a file, or give its address.")
        except ShopsyncError as error:
            address = without_password(typed, source)
            fault, code = in_plain_words(error, editor.cost_key), explain_error(request, error).status
            return _file_page(request, earlier, address, code, fault=fault)
    return redirect_to(request, f"/admin/setup/{setup.id}")


@router.get("/setup/{id}")
async def columns_page(request: Request, id: SetupId) -> Response:
    editor = editor_of(request)
    setup = await _unsaved_setup(request, id)
    if not setup.file_id:
        return redirect_to(request, f"/admin/setup/{id}/file")
    return page(request, "setup/columns", **await columns_view(context(request).service, editor, setup))


@router.post("/setup/{id}")
async def choose(request: Request, id: SetupId) -> Response:
    """Takes the choices. Then it shows them with their preview, or starts their dry run if that button was pressed."""
    editor = editor_of(request)
    async with checked_form(request, is_long=True) as form:
        choices = texts_of(form)
    button, setup = choices.pop("button", ""), await _unsaved_setup(request, id)
    await editor.choose(setup, choices, suggests=button == "suggest")
    if button == "unfold":
        await editor.unfold_layout(setup)
    if button != "dry-run":
        return redirect_to(request, f"/admin/setup/{id}")
    try:
        await editor.checked(setup)
    except UsageError:  # the page says why
        return redirect_to(request, f"/admin/setup/{id}#preview")
    await _start_dry_run(request, editor, setup)
    return redirect_to(request, f"/admin/setup/{id}/dry-run")


async def _start_dry_run(request: Request, editor: Editor, setup: Setup) -> None:
    runs = context(request).service.runs
    if setup.dry_run_id:
        with suppress(UsageError):  # it has ended
            await runs.cancel(setup.dry_run_id)
    run = await actions_of(request).run(PREVIEW, {"setup": setup.id, "digest": setup.digest})
    setup.dry_run_id, setup.dry_run_digest = run.id, setup.digest
    await editor.setups.put(setup)


@router.get("/setup/{id}/dry-run")
async def dry_run_page(request: Request, id: SetupId) -> Response:
    setup = await _unsaved_setup(request, id)
    if setup.dry_run_digest != setup.digest:
        return redirect_to(request, f"/admin/setup/{id}")
    return page(request, "setup/dry_run", **await dry_run_view(context(request).service, editor_of(request), setup))


@router.post("/setup/{id}/save")
async def save(request: Request, id: SetupId) -> Response:
    """Saves the import whose dry run the form came with. Sending the form twice does what sending it once does."""
    service, editor, actions = context(request).service, editor_of(request), actions_of(request)
    async with checked_form(request) as form:
        choices = texts_of(form)
    try:
        setup = await editor.resume(id)
        async with actions.logging("save import", setup.name):
            await saving.save(service, editor, setup, choices)
    except UsageError as error:
        await _leave_if_saved(request, id)
        if isinstance(error, NotFoundError):
            raise
        return redirect_to(request, f"/admin/setup/{id}/dry-run", in_plain_words(error, editor.cost_key))
    notice = f"{setup.name} is saved."
    if choices.get("import_now"):
        try:
            await saving.import_now(service, editor, actions, setup)
        except ShopsyncError as error:
            notice += f" The file is not imported: {in_plain_words(error, editor.cost_key)}"
    await editor.setups.delete(id)
    return redirect_to(request, IMPORTS_PAGE, notice)


@router.post("/setup/{id}/discard")
async def discard(request: Request, id: SetupId) -> Response:
    async with checked_form(request):
        await _leave_if_saved(request, id)
        await editor_of(request).setups.delete(id)
    return redirect_to(request, IMPORTS_PAGE, "Nothing was saved.")
