"""What is asked of a shop by either way in."""

from shopsync.imports.shop import check_languages
from shopsync.ops.doctor.check import Sheet
from shopsync.settings import Settings
from shopsync.store.findings import Finding
from shopsync.writer.target import Target


def reads_orders(settings: Settings) -> bool:
    return any(one.reads_orders for one in settings.imports.values())


def report_findings(sheet: Sheet, findings: list[Finding]) -> None:
    for finding in findings:
        message, _, advice = finding.message.rpartition(": ")  # each ends in its advice
        (sheet.fail if finding.is_problem else sheet.warn)(message or advice, advice)


async def check_import_languages(sheet: Sheet, settings: Settings, target: Target) -> None:
    if languages := list(dict.fromkeys(name for one in settings.imports.values() for name in one.language_names)):
        fix = "activate Polylang and add each language under Languages, or use the shop's codes in the import"
        with sheet.step("languages", fix):
            await check_languages(target, languages)
            sheet.ok(f"Polylang has {', '.join(languages)}")
