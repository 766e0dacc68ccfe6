"""What a person can do about a problem. The command line words that as a command, and the dashboard as a button.

No message names a command by itself. It comes with an `Advice`, and `with_advice` joins the two.
"""

from urllib.parse import quote

from msgspec import Struct


class Button(Struct, frozen=True):
    """A button on the dashboard, which asks for an action on a subject, such as "resume" on a job."""

    label: str
    action: str
    subject: str = ""
    # If this is given, the button asks it first.
    question: str = ""
    # For "choose" and "acknowledge": what that method of `Feature` is given. For an import's "resync": the file's ID.
    choice: str = ""


class Link(Struct, frozen=True):
    """A link to a page of the dashboard."""

    label: str
    path: str

    @classmethod
    def to_details(cls, label: str, subject: str) -> "Link":
        """Makes a link to the page of the feature with this subject, such as "export:google"."""
        return cls(label, f"/admin/details/{quote(subject, safe=':')}")


class Advice(Struct, frozen=True):
    """A command that mends or explains a problem, and the button or page of the dashboard that does the same."""

    # The command's arguments and what it does, such as "resume reprice" and "switches it on".
    command: str
    effect: str
    # With neither of these, it takes someone who has access to the server.
    button: Button | None = None
    link: Link | None = None

    def __str__(self) -> str:
        return f"`shopsync {self.command}` {self.effect}"

    @classmethod
    def to_resume(cls, job: str) -> "Advice":
        return cls(f"resume {job}", "switches it on", Button("Resume", "resume", job))

    @classmethod
    def to_retry(cls, job: str) -> "Advice":
        question = "Try it again? It has stopped shopsync several times."
        return cls(f"retry {job}", "tries again", Button("Try again", "retry", job, question))

    @classmethod
    def to_retry_a_file(cls, job: str) -> "Advice":
        """Leads to the button that names the file. One beside an old message might take a later file."""
        return cls(f"retry {job}", "tries again", link=SET_ASIDE_PAGE)


SET_ASIDE_PAGE = Link("See what is left out", "/admin/set-aside")


def with_advice(message: str, advice: Advice | str | None) -> str:
    """Returns a message as the command line, the API and alerts give it."""
    return f"{message}: {advice}" if advice else message


def without_advice(message: str, advice: Advice | None) -> str:
    """Returns what a message of `with_advice` says is wrong."""
    return message.removesuffix(f": {advice}") if advice else message
