"""The parts of a shop's check that are the same through its database and through its REST API."""

from shopsync.framework.doctor.check import ResultSheet
from shopsync.settings import Settings
from shopsync.store.findings import Finding
from shopsync.writer.shop import check_languages
from shopsync.writer.target import Target


def reads_orders(settings: Settings) -> bool:
    """Say whether any import needs to read the shop's orders."""
    return any(one.reads_orders for one in settings.imports.values())


def report_findings(sheet: ResultSheet, findings: list[Finding]) -> None:
    """Add each problem or warning about the shop to the doctor's current step, as a failure or a warning."""
    for finding in findings:
        say = sheet.fail if finding.level == "problem" else sheet.warn
        say(finding.message, str(finding.advice))


async def check_import_languages(sheet: ResultSheet, settings: Settings, target: Target) -> None:
    """Add a step that checks that Polylang has every language that the imports name, if they name any."""
    if languages := list(dict.fromkeys(name for one in settings.imports.values() for name in one.language_names)):
        fix = "activate Polylang and add each language under Languages, or use the shop's codes in the import"
        with sheet.step("languages", fix):
            await check_languages(target, languages)
            sheet.ok(f"Polylang has {', '.join(languages)}")
