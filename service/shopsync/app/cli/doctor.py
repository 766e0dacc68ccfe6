"""Does the work of `shopsync doctor`: runs the checks and prints their results."""

import sys
from collections import Counter
from itertools import groupby
from pathlib import Path

from typer import echo, style

from shopsync.app.cli.output import to_json
from shopsync.app.ops.doctor.examination import examine_all
from shopsync.core.display import unescaped, visible
from shopsync.core.wording import noun
from shopsync.framework.doctor.check import CheckResult

_COLOURS = {"ok": "green", "warning": "yellow", "failed": "red"}


async def examine(config: Path | None, *, as_json: bool) -> int:
    """Runs and prints all checks. Returns the exit code: 2 for bad settings, 1 if a check failed, otherwise 0."""
    report = await examine_all(config)
    if as_json:
        echo(to_json(report))
    else:
        show_results(report.results)
    return 2 if report.has_bad_settings else int(not report.ok)


def show_results(results: list[CheckResult]) -> None:
    echo("\n".join(_coloured_lines(results)), file=unescaped(sys.stdout))


def _coloured_lines(results: list[CheckResult]) -> list[str]:
    lines = []
    for subject, of_subject in groupby(results, lambda result: result.subject):
        lines.append(style(visible(subject), bold=True))
        for result in of_subject:
            verdict = style(f"{result.verdict:7}", fg=_COLOURS[result.verdict])
            lines.append(f"  {verdict}  {visible(result.check)}: {visible(result.message)}")
            lines += [f"           fix: {visible(result.fix)}"] if result.fix else []
    counts = Counter(result.verdict for result in results)
    warnings = f"{counts['warning']} {noun(counts['warning'], 'warnings')}"
    return [*lines, "", f"{counts['ok']} ok, {warnings}, {counts['failed']} failed"]
