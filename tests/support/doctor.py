"""Runs the checks of `shopsync doctor` in the test's own process."""

from shopsync.app.ops.doctor.examination import examine_all


class Results(dict):
    """By "subject: check". Of several, the last."""

    @property
    def troubles(self):
        return {name: result.verdict for name, result in self.items() if result.verdict != "ok"}


async def examine(hub):
    report = await examine_all(hub.config())
    assert all(bool(result.fix) == (result.verdict != "ok") for result in report.results)
    assert not [result for result in report.results if "unexpected" in result.message]
    return Results({f"{result.subject}: {result.check}": result for result in report.results})


def account(site):
    return f"{site.database}@'127.0.0.1'"
