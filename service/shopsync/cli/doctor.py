"""Prints what the checks found."""

from collections import Counter
from itertools import groupby
from pathlib import Path

from typer import echo, style

from shopsync.cli.output import to_json
from shopsync.ops.doctor.examination import Report, examine_all

_COLOURS = {"ok": "green", "warning": "yellow", "failed": "red"}


async def examine(config: Path | None, *, as_json: bool) -> int:
    report = await examine_all(config)
    echo(to_json(report) if as_json else "\n".join(_lines(report)))
    return 2 if report.has_bad_settings else int(not report.ok)


def _lines(report: Report) -> list[str]:
    lines = []
    for subject, results in groupby(report.results, lambda result: result.subject):
        lines.append(style(subject, bold=True))
        for result in results:
            lines.append(
                f"  {style(f'{result.verdict:7}', fg=_COLOURS[result.verdict])}  {result.check}: {result.message}"
            )
            lines += [f"           fix: {result.fix}"] if result.fix else []
    counts = Counter(result.verdict for result in report.results)
    warnings = f"{counts['warning']} warning{'s' * (counts['warning'] != 1)}"
    return [*lines, "", f"{counts['ok']} ok, {warnings}, {counts['failed']} failed"]
