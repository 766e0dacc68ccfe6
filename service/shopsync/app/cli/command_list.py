"""Lists the commands in `shopsync --help`, grouped by what people come to do."""

from typing import Any

from typer.core import TyperGroup

PURPOSES = {
    "Set up": ("demo", "connect", "plugins", "doctor", "test-alerts", "confirm-move"),
    "Keep it running": ("serve", "worker"),
    "See what is going on": ("status", "record", "runs", "diff", "set-aside", "log"),
    "Approve or take back a change": ("approve", "cancel", "undo"),
    "Import and export files": ("inspect", "layout", "import", "report", "files", "images", "export"),
    "Work prices out": ("price", "reprice"),
    "Update other sites and marketplaces": ("push", "listings", "sales"),
    "Read the shop now": ("incremental", "sweep", "reconcile"),
    "Control jobs": ("run", "resync", "retry", "pause", "resume", "release", "clear"),
}


class CommandsByPurpose(TyperGroup):
    """The `shopsync` command, whose help has a section for each purpose."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, self.commands))
        for purpose, names in PURPOSES.items():
            with formatter.section(purpose):
                formatter.write_dl([(name.ljust(width), self.commands[name].help or "") for name in names])
