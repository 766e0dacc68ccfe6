"""The command: one drill, or one for each sabotage. Its figures come as Markdown."""

import argparse
import asyncio
import shutil
import signal
import statistics
import sys
import tempfile
import traceback
from collections import Counter
from functools import partial
from pathlib import Path

import uvloop

from tests.drill.accidents import ACCIDENTS
from tests.drill.drill import Drill
from tests.drill.judge import SILENT, BreachError
from tests.drill.sabotage import SABOTAGES

_tell = partial(print, file=sys.stderr)


def _options():
    parser = argparse.ArgumentParser("tests/drill/run", description="Runs shopsync through faults, and judges it.")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--faults", type=int, default=1000, help="how many; a sabotage ends once it is caught")
    parser.add_argument("--patience", type=float, default=60, help="seconds to wait for copies that come no closer")
    parser.add_argument("--binlog", action="store_true", help="have the hub follow the binary log, and purge that too")
    parser.add_argument(
        "--accidents",
        nargs="+",
        default=(),
        choices=ACCIDENTS,
        metavar="NAME",
        help=f"play only these, one a round: some of {', '.join(ACCIDENTS)}",
    )
    parser.add_argument(
        "--sabotage",
        nargs="*",
        choices=SABOTAGES,
        metavar="NAME",
        help=f"take guarantees out, one a drill: all, or some of {', '.join(SABOTAGES)}",
    )
    return parser.parse_args()


async def _breach_in(drill, expected=None):
    """Only a breach that was not expected keeps its files."""
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, asyncio.current_task().cancel)
    folder, breach = Path(tempfile.mkdtemp(prefix="shopsync-drill-")), None
    try:
        await drill.run(folder)
    except BreachError as error:
        breach = error
    if breach and breach.check != expected:
        _tell(*traceback.format_exception_only(breach), sep="")
    else:
        shutil.rmtree(folder)
    return breach


def _row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def _table(*headings):
    print()
    _row(*headings)
    print("|---" * len(headings) + "|")


def _show_figures(drill):
    faults, events = drill.faults, sum((process.events for process in drill.cast.processes), Counter())
    print(f"Seed {drill.seed}: {faults.count.total():,} faults in {drill.round} rounds and {drill.seconds:.0f} s.")
    print("Every check held.")
    _table("Fault", "Count", "With a run under way")
    for kind in faults.kinds:
        _row(kind, faults.count[kind], faults.hits.get(kind, ""))
    _table("Accident", "Count")
    for name, count in drill.accidents.items():
        _row(f"`{name}`", count)
    _table("What got through before the hold", "Most in one accident")
    for what, count in drill.judge.most_spread.items():
        _row(what, count)
    _table("Meanwhile", "Count")
    for name, count in sorted((drill.staff.tally + drill.customers.tally).items()):
        _row(name, f"{count:,}")
    _row("files to import", drill.supplier.files)
    _row("holds approved", drill.operator.approvals)
    for job, count in faults.jobs_hit.most_common():
        _row(f"runs of `{job}` killed or paused", count)
    _row("ranges read by a second worker", events["run.joined"])
    _row("runs resumed", events["run.resumed"])
    _row("runs stopped by their fence", events["run.stopped"])
    _row("reads overtaken by a newer one", events["record.overtaken"])
    if drill.binlog:
        _row("gaps in the binary log", events["binlog.gap"])
    median, longest = statistics.median(drill.seconds_to_settle), max(drill.seconds_to_settle)
    print(f"\nAfter a round's last fault, every copy was in step within {longest:.1f} s (median {median:.1f} s).")


def _try_sabotages(names, new_drill):
    for name in names:
        SABOTAGES[name].rewritten()
    _table("Sabotage", "What is taken out", "Caught by", "After faults")
    are_caught = True
    for name in names:
        sabotage = SABOTAGES[name]
        drill = new_drill(prepare=sabotage, accidents=sabotage.accidents, binlog=sabotage.check == SILENT)
        breach = uvloop.run(_breach_in(drill, sabotage.check))
        _tell(breach)
        _row(f"`{name}`", sabotage.what, breach.check if breach else "NOTHING", drill.faults.count.total())
        are_caught &= bool(breach) and breach.check == sabotage.check
    return are_caught


def main():
    options = _options()
    new_drill = partial(Drill, options.seed, options.faults, patience=options.patience, tell=_tell)
    if options.sabotage is not None:
        return 0 if _try_sabotages(options.sabotage or SABOTAGES, new_drill) else 1
    if uvloop.run(_breach_in(drill := new_drill(accidents=options.accidents, binlog=options.binlog))):
        return 1
    _show_figures(drill)
    return 0


sys.exit(main())
