"""The gate's contract, over every path that writes and every kind of accident."""

import ast
from contextlib import ExitStack
from decimal import Decimal
from pathlib import Path

import pytest

import shopsync
from shopsync.app.cli import writing
from shopsync.app.ops.history import differences
from shopsync.app.ops.status import report
from shopsync.writer.changes import Fate, PostChange
from tests.support.marketplaces import Receiver
from tests.support.modes import thorough
from tests.support.paths import (
    IDS,
    PATHS,
    PRICES,
    REMOVALS,
    STOCK,
    USUAL,
    Article,
    Export,
    ImageFolders,
    Import,
    Mirror,
    MirrorReconciliation,
    RestShopPath,
    Supplier,
    on_site,
)
from tests.support.site import with_writer
from tests.support.suppliers import SUPPLIER


def priced(factor, ids=IDS):
    def scaled(price):
        return None if factor is None else round(price * Decimal(factor), 2)

    return USUAL | {id_: Article(scaled(USUAL[id_].price)) for id_ in ids}


def on_sale(factor):
    return {id_: one._replace(regular=USUAL[id_].price) for id_, one in priced(factor).items()}


def sold_out(ids):
    return USUAL | {id_: USUAL[id_]._replace(stock=0) for id_ in ids}


def without(ids):
    return {id_: one for id_, one in USUAL.items() if id_ not in ids}


NO_PRICE = {"prices of 0": priced(0), "no prices": priced(None)}
ACCIDENTS = {
    PRICES: {
        "prices divided by 100": priced("0.01"),
        "prices multiplied by 100": priced(100),
        "half of the prices divided by 100": priced("0.01", IDS[::2]),
        "a sale at a hundredth": on_sale("0.01"),
        **NO_PRICE,
    },
    STOCK: {"all sold out": sold_out(IDS)},
    REMOVALS: {"most gone": without(IDS[:30])},
}
ORDINARY_DAYS = {
    PRICES: {
        "a 30% sale on everything": on_sale("0.7"),
        "a half-price sale": on_sale("0.5"),
        "everything 10% dearer": priced("1.1"),
        "a handful of corrections": priced(10, IDS[:5]),
    },
    STOCK: {"a few sold out": sold_out(IDS[:4])},
    REMOVALS: {"a few gone": without(IDS[10:13])},
}


def as_on_target(articles):
    return {id_: (one.price, one.stock) for id_, one in articles.items()}


@pytest.fixture
async def make_path(mariadb, make_hub):
    mariadb.start()
    with ExitStack() as stack:

        def make(kind, started_by):
            path = kind(make_hub(kind.make_shop(mariadb, stack)), started_by)
            path.set_up(stack)
            return path

        yield make


def cases(path, by_kind):
    return {name: articles for kind in path.carries for name, articles in by_kind[kind].items()}


async def problems(path):
    return (await report(await path.hub.current())).problems


async def check_passes(path, name, articles):
    run = await path.give(articles)
    assert run.state == "done", f"{name}: {run.message}"
    assert path.target() == as_on_target(articles), name
    assert not await problems(path), name


async def check_is_held(path, name, articles):
    before, run = path.target(), await path.give(articles)
    assert path.target() == before, name
    if not (name in NO_PRICE and path.ignores_no_price):
        assert run.state == "held", name
        assert any(f"run {run.id} is held" in problem for problem in await problems(path)), name
    return run


REPEATED_ACCIDENTS = ("half of the prices divided by 100", "prices multiplied by 100", "prices of 0")


def case(kind, *more, for_suppliers_too=False):
    """A supplier meets the gate by much the same code as any import, so most of its cases only repeat that one's.

    On an export, through REST and in a reconciliation, one wrong regular price stands for the others.
    """
    is_repeat = issubclass(kind, Supplier) and not (for_suppliers_too and kind is Supplier)
    is_variant = issubclass(kind, Export | RestShopPath | MirrorReconciliation)
    is_repeat |= is_variant and any(name in REPEATED_ACCIDENTS for name in more)
    return pytest.param(kind, *more, marks=[thorough] if is_repeat else [])


@pytest.mark.parametrize(("kind", "name"), [case(kind, name) for kind in PATHS for name in cases(kind, ACCIDENTS)])
async def test_an_accident_is_held_until_a_sound_input(make_path, kind, name):
    path = make_path(kind, "schedule")
    await check_passes(path, "the first run", USUAL)
    run = await check_is_held(path, name, cases(kind, ACCIDENTS)[name])
    assert all(one.id for one in await differences(path.hub.service, run.id))
    await check_passes(path, "the repair", USUAL)
    assert (await path.hub.service.runs.get(run.id)).state != "held"


@pytest.mark.parametrize("kind", [case(kind) for kind in PATHS])
async def test_ordinary_days_pass_one_after_another_but_a_fall_in_two_steps_is_held(make_path, kind):
    path = make_path(kind, "schedule")
    await check_passes(path, "the first run", USUAL)
    for name, articles in cases(path, ORDINARY_DAYS).items():
        await check_passes(path, name, articles)
        await check_passes(path, f"the day after {name}", USUAL)
    if PRICES in path.carries:
        await check_passes(path, "45% lower", priced("0.55"))
        await check_is_held(path, "45% lower again", priced("0.3025"))


@pytest.mark.parametrize("kind", [case(kind) for kind in PATHS])
@thorough
async def test_an_accident_is_held_again_after_its_repair_and_leaves_no_trace_on_the_next_day(make_path, kind):
    path = make_path(kind, "schedule")
    accident, day = (next(iter(cases(kind, by_kind).values())) for by_kind in (ACCIDENTS, ORDINARY_DAYS))
    await check_passes(path, "the first run", USUAL)
    for turn in ("once", "again"):
        await check_is_held(path, f"the accident, {turn}", accident)
        await check_passes(path, f"the repair, {turn}", USUAL)
    await check_passes(path, "an ordinary day", day)


@pytest.mark.parametrize("kind", [case(kind, for_suppliers_too=True) for kind in PATHS])
async def test_a_first_run_by_hand_is_held_and_an_approval_writes_what_was_shown(make_path, kind):
    path = make_path(kind, "command")
    if issubclass(kind, Mirror | Export | ImageFolders):  # whose targets have nothing to lose until then
        await check_passes(path, "a first fill", USUAL)
    harmed = IDS[:30]
    accident = priced("0.01", harmed) if PRICES in path.carries else without(harmed)
    held = await check_is_held(path, "an accident", accident)
    shown = await differences(path.hub.service, held.id)
    assert len({one.id for one in shown}) == len(harmed)
    if PRICES in path.carries:
        prices = {Decimal(one.after) for one in shown if one.field in ("_regular_price", "price")}
        assert prices == {accident[id_].price for id_ in harmed}

    approval = await writing.approve(path.hub.service, held.id)
    assert approval.state == "done"
    assert (await path.hub.service.runs.get(held.id)).message == f"approved, and written as run {approval.id}"
    assert path.target() == as_on_target(accident)
    assert not await problems(path)
    afterwards = await differences(path.hub.service, held.id)
    assert all(one in afterwards for one in shown)
    await check_passes(path, "the same input again", accident)


async def test_an_approved_sale_that_is_undone_is_held_again(make_path):
    path, accident = make_path(Import, "command"), on_sale("0.01")
    held = await check_is_held(path, "a sale", accident)
    approval = await writing.approve(path.hub.service, held.id)
    await writing.undo(path.hub.service, approval.id, dry_run=False, only=())
    await check_is_held(path, "the same sale", accident)


async def test_approved_zeros_let_no_other_price_pass_and_a_mirrors_dry_run_says_so(make_path):
    path = make_path(Mirror, "command")
    await path.give(USUAL)
    held = await check_is_held(path, "zeros", priced(0))
    await writing.approve(path.hub.service, held.id)
    await check_is_held(path, "cents", priced(100))
    (dry_run,) = await writing.push(path.hub.service, "blog", force=True, dry_run=True, only=())
    assert "it would be held: 40 of 40 prices" in dry_run.progress.notes[0]


async def test_a_caller_that_brings_no_gate_meets_the_writers_own(make_path):
    path = make_path(Mirror, "command")
    await path.give(USUAL)
    before, posts = on_site(path.site), list(path.site.copies().values())

    async def write(ids, values):
        changes = [PostChange(id=id_, values=values) for id_ in ids]
        run, results = await with_writer(path.hub, lambda writer, lease: writer.write(changes, lease))
        return run.state, {result.fate for result in results}

    for values in ({"regular_price": "0"}, {"type": "variable"}, {"manage_stock": False, "stock_status": "outofstock"}):
        assert await write(posts, values) == ("held", {Fate.WAITING})
    for values in ({"status": "draft"}, {"catalog_visibility": "hidden"}):
        assert await write(posts, values) == ("held", {Fate.WAITING})
    assert on_site(path.site) == before
    assert await problems(path)
    (held,) = (await report(path.hub.service)).destinations["blog"].held_runs
    assert held.first_ids == sorted(posts)
    await write(posts, {"weight": "3"})
    assert await write(posts[:2], {"regular_price": "1"}) == ("done", {Fate.CHANGED})


async def test_every_job_is_under_the_contract_or_known_to_need_no_gate(writable_shop, site, make_hub):
    hub = make_hub(writable_shop)
    with Receiver() as receiver:
        hub.settings |= {
            "imports": {"list": SUPPLIER},
            "images": {"folder": "incoming"},
            "repricing": {},
            "pricing": {"source_currency": "EUR"},
            "mirrors": {"blog": {"database_url": site.url}},
            "marketplaces": {"market": receiver.settings},
            "exports": {"google": {"format": "google", "upload": {"folder": "feeds"}}},
            "subscribers": {"reader": {"url": receiver.address, "secret": receiver.SECRET}},
        }
        hub.settings["shop"]["uploads_dir"] = "uploads"
        service = await hub.open()
    # A new feature comes with a table of its own in the settings, and so must be added above and sorted below.
    no_job_of_their_own = {"store_url", "data_dir", "redis_url", "log_level", "allow_plain_http", "alerts", "http"}
    no_job_of_their_own |= {"upstream", "erps", "conventions", "rates", "allow_private_addresses"}
    assert type(service.settings).model_fields.keys() - hub.settings.keys() == no_job_of_their_own
    others = {
        "incremental": "its removals are the mirror's path; test_removals.py has the rest",
        "reconcile": "as incremental",
        "rates": "it changes no target by itself; test_repricing.py has its gate",
        "push:reader": "it tells of IDs on the feed",
        "upload:google": "it copies the file that the export's gate has let through",
        "former-offers": "it writes made-up rows as an import does; suppliers/test_falling_out.py has its gate",
        "prices:list": "as former-offers; suppliers/test_margins.py has its gate",
        "preview": "a dry run",
        "upkeep": "it turns sales that were judged when they were written, through the writer's own gate",
        "undo": "a person has asked for exactly those values",
        "sales:blog": "it only reads the mirror's orders",
        "booking": "what is sold is gone, however many products that sells out",
        "retention": "it changes only the store",
    }
    assert service.jobs.keys() == {path.job for path in PATHS} | others.keys()


def test_only_gated_code_reaches_a_site_or_a_channel():
    """Whatever goes through `Writer.carry_out` meets a gate. These are all the ways round that."""
    ways = {
        # The writer's own parts that store posts.
        "save_posts": {"writer/sql_sink.py", "writer/rest/shadow_rows.py"},  # the shadow is a temporary copy
        "create_posts": {"writer/sql_sink.py"},
        "send_posts": {"writer/rest/sink.py", "writer/rest/mirror/sink.py"},
        "transaction": {
            "writer/planner.py",
            "writer/rest/shadow.py",
            "writer/rest/variations.py",  # this and the next two fill the shadow
            "writer/rest/mirror/shadow.py",
            "writer/rest/media/index.py",
            "writer/upkeep.py",  # recounts terms
            "writer/target.py",  # sets options
            "writer/sql_sink.py",  # erases, and only what is unpublished
            "writer/media/sql_library.py",  # deletes the attachments that the image folders' gate has let go
            "features/imports/map/index.py",  # this and the next only read, under the site's lock
            "features/imports/apply/walk.py",
        },
        "site_engine": {"writer/target.py", "store/shop_pool.py"},
        "writing": {"writer/target.py"},
        # A channel is sent the wanted state of its listings, and the survey has the gate judge that.
        "want": {"features/marketplaces/derivation.py"},
        "Derivation": {"features/marketplaces/deriver.py"},
        "Sender": {"features/marketplaces/marketplace.py"},
        # A gate with no limits.
        "Limits({})": {
            "writer/undo.py",
            "features/sales/booking.py",
            "features/imports/apply/walk.py",
            "features/imports/translations/levelling.py",
        },
    }
    root, found = Path(shopsync.__file__).parent, {name: set() for name in ways}
    for file in root.rglob("*.py"):
        for call in ast.walk(ast.parse(file.read_text())):
            if not isinstance(call, ast.Call):
                continue
            called = getattr(call.func, "attr", None) or getattr(call.func, "id", None)
            name = ast.unparse(call) if called == "Limits" else called
            if name in ways and "is_dry=True" not in ast.unparse(call):
                found[name].add(str(file.relative_to(root)))
    assert found == ways
