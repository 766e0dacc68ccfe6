"""Sends alerts through a messenger, which is a chat's webhook or email. Also calls the heartbeat address.

The heartbeat address belongs to an outside monitor, which raises its own alarm when the calls stop.
"""

import socket
from collections.abc import Awaitable, Callable, Sequence
from contextlib import aclosing
from email.message import EmailMessage
from email.utils import formatdate, make_msgid
from functools import partial
from typing import Any

import aiosmtplib

from shopsync.core.errors import UnavailableError, UsageError, one_line
from shopsync.network.outbound import HttpClient, Reply
from shopsync.settings.alerts import Alerts, Email
from shopsync.settings.values import is_loopback

# Five lines fit in Discord's 2,000 characters, which is the lowest of the chats' limits.
LINES_A_MESSAGE = 5
_LONGEST_LINE = 300
_SMTP_SECONDS = 20
# In a chat, a product's name must not become a mention, a link or the end of the block that it stands in.
_CHAT_ESCAPES = str.maketrans({"<": "‹", ">": "›", "`": "'", "@": "@\u200b"})

# A messenger sends one alert, given as a headline and lines of text.
Messenger = Callable[[str, Sequence[str]], Awaitable[None]]


def messengers(settings: Alerts) -> dict[str, Messenger]:
    """Return the messengers that the settings name, keyed "webhook" and "email"."""
    found: dict[str, Messenger] = {}
    if settings.webhook_url:
        found["webhook"] = partial(_to_chat, settings, settings.webhook_url.get_secret_value())
    if settings.email:
        found["email"] = partial(_by_email, settings, settings.email)
    return found


async def send_test(settings: Alerts) -> str:
    """Send a test alert through every messenger, and return a message that names them."""
    if not (found := messengers(settings)):
        raise UsageError("this needs alerts.webhook_url or alerts.email in the settings")
    for send in found.values():
        await send("a test", ["Alerts reach you."])
    return f"a test was sent by {' and '.join(found)}"


async def ping_heartbeat(url: str) -> None:
    """Call the heartbeat address, to tell an outside monitor that all is well."""
    await _call("the heartbeat's address", "GET", url)


async def _call(what: str, method: str, url: str, **request: Any) -> None:
    """Make one HTTP request, with no retry, and raise unless it succeeds. `what` names the server in errors."""

    def accept(reply: Reply) -> None:
        if reply.status >= 300:
            raise UnavailableError(f"{what} answered {reply.status}")

    async with aclosing(HttpClient(what, url, 1, max_bytes=2**20)) as http:
        await http.send(lambda: http.build_request(method, url, **request), accept, retry=False)


def _one_line(text: str) -> str:
    return one_line(text, _LONGEST_LINE)


async def _to_chat(settings: Alerts, url: str, headline: str, lines: Sequence[str]) -> None:
    block = "\n".join(_one_line(line).translate(_CHAT_ESCAPES) for line in lines)
    text = f"{settings.name}: {headline}\n```\n{block}\n```\n{settings.dashboard_url or ''}"
    await _call("the alerts' webhook", "POST", url, json={"text": text.strip()})


async def _by_email(settings: Alerts, email: Email, headline: str, lines: Sequence[str]) -> None:
    message = EmailMessage()
    # An encoded word would be decoded on its way into the header, line breaks and all.
    message["Subject"] = f"[{settings.name}] {headline}: {_one_line(lines[0])[:100]}".replace("=?", "= ?")
    message["From"], message["To"] = email.sender, ", ".join(email.to)
    message["Date"], message["Message-ID"] = formatdate(), make_msgid(domain=email.sender.partition("@")[2])
    message["Auto-Submitted"] = "auto-generated"
    message.set_content("\n\n".join([*map(_one_line, lines), *filter(None, [settings.dashboard_url])]))
    await through_smtp(email, message)


async def through_smtp(email: Email, message: EmailMessage | None) -> None:
    """Sign in to the mail server and send the message. With None for a message, only sign in."""
    host, port, is_tls = email.server
    server = aiosmtplib.SMTP(
        hostname=host,
        port=port,
        username=email.username,
        password=email.password.get_secret_value() if email.password else None,
        use_tls=is_tls,
        start_tls=not (is_tls or is_loopback(host)),
        local_hostname=socket.gethostname(),
        timeout=_SMTP_SECONDS,
    )
    try:
        async with server:
            if message:
                await server.send_message(message)
    except (aiosmtplib.SMTPException, OSError, ValueError) as error:
        raise UnavailableError(f"the mail server: {_one_line(str(error)) or type(error).__name__}") from None
