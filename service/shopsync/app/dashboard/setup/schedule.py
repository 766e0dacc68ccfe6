"""Converts between an import's schedule and the form's choices for it."""

import re
from typing import Any

from shopsync.app.dashboard.setup.options import Choices
from shopsync.core.errors import UsageError
from shopsync.features.imports.saved.setups import Table

SCHEDULE_KEYS = ("schedule", "max_silence_hours")
_SCHEDULES = {
    "*/15 * * * *": "Every 15 minutes",
    "0 * * * *": "Every hour",
    "0 */6 * * *": "Every 6 hours",
}
_DAILY = "daily"
_SILENCES = {
    "": "For twice as long as usual",
    "72": "For 3 days",
    "192": "For 8 days",
    "768": "For 32 days",
    "0": "Never warn me",
}
_DAILY_SCHEDULE = re.compile(r"(\d+) (\d+) \* \* \*")
_TIME = re.compile(r"([01]?\d|2[0-3]):([0-5]\d)", re.ASCII)


def schedule_choices(table: Table) -> dict[str, str]:
    """Returns the choices that show when an import fetches its file: by default, every hour."""
    schedule, silence = table.get("schedule", "0 * * * *"), str(table.get("max_silence_hours", ""))
    if daily := _DAILY_SCHEDULE.fullmatch(schedule):
        return {"schedule": _DAILY, "time": f"{int(daily[2]):02}:{int(daily[1]):02}", "silence": silence}
    return {"schedule": schedule, "time": "06:00", "silence": silence}


def schedule_view(table: Table) -> dict[str, Any]:
    """Returns the values for a page that has the schedule's controls."""
    return {"choices": schedule_choices(table), "schedules": _SCHEDULES | {_DAILY: "Every day"}, "silences": _SILENCES}


def schedule_in_words(schedule: str) -> str:
    choices = schedule_choices({"schedule": schedule})
    if choices["schedule"] == _DAILY:
        return f"Every day at {choices['time']}"
    return _SCHEDULES.get(schedule, "On a schedule")


def with_schedule(table: Table, choices: Choices) -> Table:
    """Returns the settings with the schedule that was chosen, or with none if they have no source."""
    table = {key: value for key, value in table.items() if key not in SCHEDULE_KEYS}
    if "source" not in table:
        return table
    schedule = choices.get("schedule", "")
    if schedule == _DAILY and (time := _TIME.fullmatch(choices.get("time", ""))):
        schedule = f"{int(time[2])} {int(time[1])} * * *"
    elif schedule not in _SCHEDULES:
        raise UsageError("Choose how often the file is fetched and, for every day, a time such as 06:00.")
    table["schedule"] = schedule
    if (silence := choices.get("silence")) and silence in _SILENCES:
        table["max_silence_hours"] = int(silence)
    return table
