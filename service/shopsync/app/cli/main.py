"""Declares the commands and their options. Exit codes: 0 done, 1 failed, 2 usage, 3 held."""

from collections.abc import Awaitable, Callable
from functools import partial
from importlib import metadata
from pathlib import Path
from typing import Annotated, TypeVar, get_args

import typer

from shopsync.app.cli import exporting, importing, operating, output, pricing, writing
from shopsync.app.cli.command_list import CommandsByPurpose
from shopsync.app.cli.foreground import actions_of, run_in_foreground
from shopsync.app.cli.invocation import Invocation, Json, as_text, reporting_errors, run_command
from shopsync.app.cli.sales import settle_sales
from shopsync.app.ops.history import differences
from shopsync.app.ops.lookup import look_up, search
from shopsync.app.ops.status import report
from shopsync.app.runtime.service import Service
from shopsync.app.runtime.worker import work
from shopsync.catalogue.readings import MAX_ID
from shopsync.core.errors import UsageError
from shopsync.core.logs import configure_logs
from shopsync.core.tasks import until_one_ends
from shopsync.runs.run import Run
from shopsync.settings.layouts import LayoutName, layout_text
from shopsync.settings.loading import DEFAULT_FILE
from shopsync.sources.origin import INCREMENTAL, SWEEP

app = typer.Typer(
    cls=CommandsByPurpose,
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

Runs = TypeVar("Runs", Run, list[Run])
RunId = Annotated[int, typer.Argument(metavar="RUN", min=1, max=MAX_ID)]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Show what would be done.")]
Only = Annotated[list[int] | None, typer.Option(metavar="ID", help="Limit the dry run to this ID. Can be repeated.")]
Port = Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")]


def _print_version(wanted: bool) -> None:
    if wanted:
        typer.echo(metadata.version("shopsync"))
        raise typer.Exit


def _write_or_dry_run(
    context: typer.Context, action: Callable[[Service], Awaitable[Runs]], present: Callable[[Runs, bool], int]
) -> None:
    """Runs a command that has --dry-run, and prints its result.

    A real run is added to the log of operators' actions when it is queued. A dry run is never queued, so it is added
    here.
    """
    given = context.params

    async def real_run(service: Service) -> Runs:
        if given.get("only"):
            raise UsageError("--only limits a dry run: add --dry-run")
        return await action(service)

    async def logged_dry_run(service: Service) -> Runs:
        words = (context.info_name, as_text(given.get("name")), given.get("run"))
        async with actions_of(service).logging("dry run", " ".join(str(word) for word in words if word)) as entry:
            result = await action(service)
            entry.run_id = (result[0] if isinstance(result, list) else result).id
            return result

    context.obj.show(logged_dry_run if given["dry_run"] else real_run, present, given["json"])


@app.callback()
def shopsync(
    context: typer.Context,
    config: Annotated[Path | None, typer.Option(metavar="FILE", help="Settings; by default shopsync.toml.")] = None,
    json: Json = False,
    version: Annotated[bool, typer.Option("--version", callback=_print_version, is_eager=True)] = False,
) -> None:
    """Keeps a WooCommerce shop in step with everything around it."""
    context.obj = Invocation(config, json)


@app.command()
def serve(context: typer.Context, host: str = "127.0.0.1", port: Port = 8000) -> None:
    """Serve the API. Without redis_url, also run the jobs."""
    from shopsync.app.api.server import Server  # the other commands start faster without the web stack

    async def answer_requests(service: Service) -> int:
        await Server(service, host, port).run()
        return 0

    context.obj.run(answer_requests, is_daemon=True)


@app.command()
def worker(context: typer.Context) -> None:
    """Run the jobs, which arq carries on Redis."""
    from shopsync.app.ops.watch import Watch

    async def do_jobs(service: Service) -> int:
        if not service.settings.redis_url:
            raise UsageError("a worker needs redis_url; without it, `serve` runs the jobs")
        await until_one_ends(work(service), Watch(service).run())
        return 0

    context.obj.run(do_jobs, is_daemon=True)


@app.command()
def incremental(context: typer.Context, json: Json = False) -> None:
    """Find what changed in the shop, by checksum, and read that."""
    context.obj.show(lambda service: run_in_foreground(service, INCREMENTAL), output.show_run, json)


@app.command()
def reconcile(context: typer.Context, dry_run: DryRun = False, only: Only = None, json: Json = False) -> None:
    """Read every record again, and repair mirrors and marketplaces."""
    _write_or_dry_run(context, partial(writing.reconcile, dry_run=dry_run, only=only or ()), output.show_runs)


@app.command()
def sweep(context: typer.Context, json: Json = False) -> None:
    """Compare prices and stock through the REST API, and read what differs."""
    context.obj.show(lambda service: run_in_foreground(service, SWEEP), output.show_run, json)


@app.command()
def push(
    context: typer.Context,
    name: Annotated[str | None, typer.Argument(help="By default, all of them.")] = None,
    force: Annotated[bool, typer.Option("--force", help="Send everything again.")] = False,
    dry_run: DryRun = False,
    only: Only = None,
    json: Json = False,
) -> None:
    """Bring destinations up to date."""
    action = partial(writing.push, name=name, force=force, dry_run=dry_run, only=only or ())
    _write_or_dry_run(context, action, output.show_runs)


@app.command()
def sales(
    context: typer.Context,
    book: Annotated[str | None, typer.Option(metavar="NAME", help="Book this mirror's waiting sales now.")] = None,
    booked: Annotated[str | None, typer.Option(metavar="NAME", help="The shop's stock includes them already.")] = None,
    product: Annotated[list[int] | None, typer.Option(metavar="ID", min=1, help="A product or variation.")] = None,
    json: Json = False,
) -> None:
    """List the sales of mirrors and marketplaces that the shop's stock does not include yet, or settle them."""
    action = partial(settle_sales, book=book, booked=booked, product_ids=product or [])
    context.obj.show(action, output.show_sales, json)


@app.command()
def reprice(context: typer.Context, dry_run: DryRun = False, only: Only = None, json: Json = False) -> None:
    """Work the shop's prices out from their source prices, at the latest exchange rates."""
    _write_or_dry_run(context, partial(pricing.reprice, dry_run=dry_run, only=only or ()), output.show_runs)


@app.command()
def price(context: typer.Context, sku: Annotated[str, typer.Argument(callback=as_text)], json: Json = False) -> None:
    """Show each stage of a product's price, for repricing, and for each mirror and marketplace."""
    context.obj.show(partial(pricing.price, sku=sku), output.show_workings, json)


@app.command()
def listings(
    context: typer.Context,
    name: str,
    ended: Annotated[bool, typer.Option("--ended", help="Those of its former account need no updates.")] = False,
    json: Json = False,
) -> None:
    """List what is not in step on a marketplace: rejected listings, and products that have none."""
    if ended:
        context.obj.show(partial(pricing.give_up_listings, name=name), output.show_outcome, json)
    else:
        context.obj.show(partial(pricing.troubles, name=name), output.show_troubles, json)


@app.command("import")
def import_(
    context: typer.Context,
    name: str,
    file: Annotated[Path | None, typer.Argument(help="By default, what is new at the import's source.")] = None,
    replay: Annotated[int | None, typer.Option(metavar="ID", min=1, max=MAX_ID, help="Take a kept file.")] = None,
    report: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the report there, as CSV.")] = None,
    dry_run: DryRun = False,
    json: Json = False,
) -> None:
    """Write a file's rows into the shop."""
    action = partial(importing.import_file, name=name, file=file, replay=replay, dry_run=dry_run, report=report)
    _write_or_dry_run(context, action, output.show_run)


@app.command()
def inspect(
    context: typer.Context,
    file: Path,
    name: Annotated[str, typer.Option(help="The import's name in the draft.")] = "supplier",
    encoding: Annotated[str | None, typer.Option(help="Such as windows-1250.")] = None,
    sheet: Annotated[str | None, typer.Option(help="A workbook's sheet, or * for all.")] = None,
    item: Annotated[str | None, typer.Option(help="In XML or JSON, the element or list of the products.")] = None,
    member: Annotated[str | None, typer.Option(help="The file in a zip.")] = None,
    header: Annotated[bool | None, typer.Option(help="Whether a table's first row has its headings.")] = None,
    json: Json = False,
) -> None:
    """Show a file's columns and sample values, and print a draft of its import."""
    from shopsync.app.cli.inspecting import inspect_file

    reading = {"encoding": encoding, "sheet": sheet, "item": item, "member": member, "has_header": header}
    given = {key: value for key, value in reading.items() if value not in (None, "")}
    as_json = json or context.obj.json
    run_command(lambda: inspect_file(file, name, given, context.obj.config, as_json=as_json), is_daemon=False)


@app.command()
def export(
    context: typer.Context,
    name: str,
    file: Annotated[Path, typer.Argument(help="It is replaced whole. - is the standard output.")],
    report: Annotated[Path | None, typer.Option(metavar="FILE", help="List what is left out there, as CSV.")] = None,
    json: Json = False,
) -> None:
    """Bring an export up to date with the catalogue, and write it to a file."""
    present = exporting.tell_failure if file == exporting.STANDARD_OUTPUT else output.show_run
    context.obj.show(partial(exporting.export, name=name, file=file, report=report), present, json)


@app.command()
def images(context: typer.Context, dry_run: DryRun = False, json: Json = False) -> None:
    """Attach the images in each SKU's folder, and remove those of ours that nothing uses."""
    _write_or_dry_run(context, partial(importing.attach_images, dry_run=dry_run), output.show_run)


@app.command()
def files(
    context: typer.Context,
    name: str,
    id: Annotated[int | None, typer.Argument(min=1, max=MAX_ID, help="Print this file.")] = None,
    json: Json = False,
) -> None:
    """List the files that an import keeps, or print one."""
    if id:
        context.obj.run(partial(importing.print_kept_file, name=name, file_id=id), is_daemon=False)
    context.obj.show(partial(importing.kept_files, name=name), output.show_kept_files, json)


@app.command("report")
def report_(context: typer.Context, run: RunId) -> None:
    """Print an import's rejected, held, archived and restored rows, and its warnings, as CSV."""
    context.obj.run(partial(importing.write_report, run_id=run, file=None), is_daemon=False)


@app.command()
def connect(
    context: typer.Context,
    url: Annotated[str, typer.Argument(help="The site's address or, for a mirror, its database's.")],
    mirror: Annotated[str | None, typer.Option(metavar="NAME", help="Add the site as a mirror, by this name.")] = None,
    public_url: Annotated[str | None, typer.Option(help="Where the site can reach shopsync, for webhooks.")] = None,
    consumer_key: Annotated[str | None, typer.Option(envvar="SHOPSYNC_SHOP__CONSUMER_KEY")] = None,
    consumer_secret: Annotated[str | None, typer.Option(envvar="SHOPSYNC_SHOP__CONSUMER_SECRET")] = None,
    username: Annotated[str | None, typer.Option(envvar="SHOPSYNC_SHOP__USERNAME")] = None,
    application_password: Annotated[str | None, typer.Option(envvar="SHOPSYNC_SHOP__APPLICATION_PASSWORD")] = None,
    collection: Annotated[list[str] | None, typer.Option(help="Give a mirror only this. Can be repeated.")] = None,
    table_prefix: Annotated[str | None, typer.Option(help="Of a mirror's database; wp_ by default.")] = None,
    uploads_dir: Annotated[Path | None, typer.Option(resolve_path=True, help="A mirror's uploads folder.")] = None,
    plugin_secret: Annotated[str | None, typer.Option(help="A mirror's SHOPSYNC_SECRET.")] = None,
    source: Annotated[str | None, typer.Option(help="This shop's name on a mirror of several shops.")] = None,
) -> None:
    """Check the credentials of the shop or a mirror, write the settings, and create or repair its webhooks."""
    from shopsync.app.cli import connect, connect_mirror

    file = context.obj.config or DEFAULT_FILE
    given = {name: str(value) for name, value in context.params.items() if value and name in connect_mirror.OPTIONS}
    typed = {name: value for name, value in given.items() if not _is_from_variable(context, name)}
    configure_logs("warning")
    with reporting_errors():  # Prompts come before the event loop, in which Ctrl-C would not end one.
        if mirror is not None:
            # The variables have the shop's credentials, which no other site may see.
            draft = connect_mirror.plan_mirror(file, mirror, url, typed, collection)
            run_command(lambda: connect_mirror.connect_mirror(draft, public_url), is_daemon=False)
        if collection:
            raise UsageError("--collection goes with --mirror")
        if strays := given.keys() - set(connect.CREDENTIALS):
            raise UsageError(f"{connect_mirror.option_name(min(strays))} goes with --mirror")
        if file.exists():
            shop = connect.connected_shop(file, url)
            credentials = connect.completed_credentials(given, asks_for_key=True) if typed else given
            run_command(lambda: connect.connect_again(file, shop, public_url, credentials), is_daemon=False)
    new_settings = connect.plan_settings(url, public_url, given)
    run_command(lambda: connect.connect_new(file, new_settings), is_daemon=False)


def _is_from_variable(context: typer.Context, parameter: str) -> bool:
    source = context.get_parameter_source(parameter)
    return source is not None and source.name == "ENVIRONMENT"


@app.command()
def plugins(folder: Annotated[Path, typer.Argument(metavar="DIR")]) -> None:
    """Write the WordPress plugins into a folder, as zip files that wp-admin installs."""
    from shopsync.app.cli.plugins import write_plugins

    async def write() -> int:
        typer.echo("\n".join(map(str, write_plugins(folder))))
        return 0

    run_command(write, is_daemon=False)


@app.command()
def layout(name: Annotated[LayoutName, typer.Argument(metavar="NAME", help=", ".join(get_args(LayoutName)))]) -> None:
    """Print a known layout's mapping, to paste into the settings and change."""
    typer.echo(layout_text(name), nl=False)


@app.command()
def doctor(context: typer.Context, json: Json = False) -> None:
    """Check every configured connection, privilege and folder, and say how to fix what fails."""
    from shopsync.app.cli.doctor import examine

    configure_logs("error")
    run_command(lambda: examine(context.obj.config, as_json=json or context.obj.json), is_daemon=False)


@app.command()
def record(
    context: typer.Context,
    collection: Annotated[str, typer.Argument(metavar="[COLLECTION]", callback=as_text)],
    id: Annotated[str | None, typer.Argument(metavar="ID", callback=as_text, help="Or a SKU or GTIN.")] = None,
    refresh: Annotated[bool, typer.Option("--refresh", help="Read it from the shop first.")] = False,
    json: Json = False,
) -> None:
    """Show a record's last hint and read, whether it is on the feed, and what each destination has of it."""
    if id is not None:
        context.obj.show(lambda service: look_up(service, collection, id, refresh=refresh), output.show_record, json)
    context.obj.show(lambda service: search(service, collection, refresh=refresh), output.show_records, json)


@app.command()
def status(context: typer.Context, json: Json = False) -> None:
    """Show whether everything is in step. Exits with 1 if not."""
    context.obj.show(report, output.show_status, json)


@app.command()
def approve(context: typer.Context, run: RunId, json: Json = False) -> None:
    """Let a held run do what it listed, as far as that still applies."""
    context.obj.show(partial(writing.approve, run_id=run), output.show_run, json)


@app.command()
def undo(context: typer.Context, run: RunId, dry_run: DryRun = False, only: Only = None, json: Json = False) -> None:
    """Put back the values that a run replaced on a site, unless they have changed since."""
    _write_or_dry_run(context, partial(writing.undo, run_id=run, dry_run=dry_run, only=only or ()), output.show_run)


@app.command()
def diff(context: typer.Context, run: RunId, json: Json = False) -> None:
    """Show all that a run wrote to a site, or that a dry or held one would write."""
    context.obj.show(partial(differences, run_id=run), output.show_differences, json)


@app.command()
def cancel(context: typer.Context, run: RunId, json: Json = False) -> None:
    """Stop a run, or decline what a held one would do."""
    context.obj.show(lambda service: actions_of(service).cancel(run), output.show_any_run, json)


@app.command()
def demo(port: Annotated[int, typer.Option(min=0, max=65535, help="By default, any free port.")] = 0) -> None:
    """Serve a sample shop on loopback, after a short tour."""
    from shopsync.app.demo.tour import run_demo

    run_command(lambda: run_demo(port), is_daemon=True)


app.add_typer(operating.app)


def main() -> None:
    app(prog_name="shopsync")
