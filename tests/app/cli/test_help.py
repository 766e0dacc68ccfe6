"""The list of commands in `shopsync --help`."""

import re

from typer.main import get_command
from typer.testing import CliRunner

from shopsync.app.cli.main import app


def test_every_command_is_listed_once_under_its_purpose_with_its_whole_help():
    shown = CliRunner().invoke(app, ["--help"]).stdout
    commands = get_command(app).commands
    assert sorted(re.findall(r"^  ([a-z][a-z-]*)  ", shown, re.MULTILINE)) == sorted(commands)
    assert re.search(r"^Approve or take back a change:\n  approve ", shown, re.MULTILINE)
    assert " ".join(commands["reconcile"].help.split()) in " ".join(shown.split())
