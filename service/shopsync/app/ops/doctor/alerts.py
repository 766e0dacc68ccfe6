"""Checks that the alerts' webhook, heartbeat address and mail server can be reached, without sending any alert."""

from collections.abc import Iterator
from functools import partial

from shopsync.app.ops.messengers import through_smtp
from shopsync.framework.doctor.check import Check, ResultSheet
from shopsync.framework.doctor.reach import check_reach
from shopsync.settings import Settings
from shopsync.settings.alerts import Email


def checks(settings: Settings) -> Iterator[Check]:
    alerts = settings.alerts
    for key, url in {"alerts.webhook_url": alerts.webhook_url, "alerts.heartbeat_url": alerts.heartbeat_url}.items():
        if url:
            yield Check(key, partial(check_reach, key=key, url=url.get_secret_value()))
    if alerts.email:
        yield Check("alerts.email", partial(_sign_in, email=alerts.email))


async def _sign_in(sheet: ResultSheet, email: Email) -> None:
    with sheet.step("connection", "check alerts.email's url, username and password; smtp:// needs STARTTLS"):
        await through_smtp(email, None)
        sheet.ok("the mail server takes " + ("the password" if email.username else "connections"))
