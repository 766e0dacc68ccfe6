"""Renders the dashboard's templates as responses.

Each page has its style and script inline, and its security policy lets it load nothing else.
"""

import base64
import hashlib
import time
from collections.abc import Mapping
from datetime import datetime
from functools import cache
from html import unescape
from importlib.resources import files
from typing import Any
from urllib.parse import quote, unquote

from fastapi import Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from shopsync.app.api.context import NO_STORE, context
from shopsync.app.dashboard.presses import new_page_token
from shopsync.app.dashboard.sessions import Session
from shopsync.app.dashboard.words import Words, cause
from shopsync.core.advice import without_advice
from shopsync.core.display import visible
from shopsync.core.wording import noun
from shopsync.framework.details import Product
from shopsync.runs.run import Run, counts_in_words

_NOTICE_COOKIE = "shopsync_notice"
_UNITS = (("d", 86400), ("h", 3600), ("min", 60))
_INLINE_FILES = {
    kind: "".join(files(__package__).joinpath("templates", name).read_text("utf-8") for name in names)
    for kind, names in {"style": ("style.css", "setup/style.css"), "script": ("live.js", "setup/preview.js")}.items()
}


def _csp_hash(kind: str) -> str:
    """Returns the hash by which the Content-Security-Policy allows this inline style or script."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(_INLINE_FILES[kind].encode()).digest()).decode()}'"


HEADERS = NO_STORE | {
    "Content-Security-Policy": (
        f"default-src 'none'; style-src {_csp_hash('style')}; script-src {_csp_hash('script')}; img-src data:;"
        " connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
}


def _span(seconds: float) -> str:
    """Formats seconds in the largest unit that fits at least twice: 90 is "90 s", and 7200 is "2 h"."""
    unit, size = next(((unit, size) for unit, size in _UNITS if seconds >= 2 * size), ("s", 1))
    return f"{seconds / size:.0f} {unit}"


def _relative(moment: datetime) -> str:
    ahead = moment.timestamp() - time.time()
    return "now" if abs(ahead) < 1 else f"in {_span(ahead)}" if ahead > 0 else f"{_span(-ahead)} ago"


def _summary(run: Run) -> str:
    """Returns a run's counts as one line of text."""
    if imported := run.progress.imported:
        return counts_in_words(imported.rows, ",")
    counted = {name: text for name, counts in run.progress.counts.items() if (text := counts_in_words(counts, ","))}
    return "; ".join(f"{name}: {text}" for name, text in counted.items())


@cache
def _templates() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters |= {"span": _span, "relative": _relative, "summary": _summary, "number": "{:,}".format}
    # WordPress stores a title as HTML. This filter makes it plain text, which is then escaped like any other.
    environment.filters["as_typed"] = unescape
    environment.filters |= {"noun": noun, "cause": cause, "without_advice": without_advice}
    environment.tests |= {
        "time": lambda one: isinstance(one, datetime),
        "product": lambda one: isinstance(one, Product),
    }
    environment.globals |= {kind: Markup(text) for kind, text in _INLINE_FILES.items()}
    return environment


def _asked_for(request: Request) -> str:
    """Returns the page to open after signing in. A failed attempt passes on the one that its form had."""
    if request.method != "GET":
        return getattr(request.state, "asked_for", "/admin")
    return request.url.path + (f"?{request.url.query}" if request.url.query else "")


def _thrifty_seconds(request: Request) -> int:
    """Returns the pause between refreshes of a page that may be costly: 30 times as long as it took to make."""
    return max(10, round(30 * (time.monotonic() - request.state.began_at)))


def page(
    request: Request, template: str, code: int = 200, headers: Mapping[str, str] | None = None, **values: Any
) -> Response:
    """Renders a template with `values` and with what every page shows, such as a notice left by `redirect_to`."""
    session, settings = Session(request), context(request).service.settings
    is_admin = getattr(request.state, "is_admin", False)
    # A page that is refreshing itself would use the notice up unseen.
    notice = "" if "x-refresh" in request.headers else unquote(request.cookies.get(_NOTICE_COOKIE, ""))
    values |= {
        "name": settings.alerts.name if is_admin else "shopsync",
        "csrf": session.csrf_token if is_admin else "",
        "once": new_page_token(),
        "notice": notice if is_admin else "",
        "words": Words(context(request).service.features),
        "has_alerts": bool(settings.alerts.webhook_url or settings.alerts.email),
        "zone": settings.sync.time_zone,
        # Forms return here, and the address that a form was sent to need not be a page.
        "path": request.url.path if request.method == "GET" else "/admin",
        "asked_for": _asked_for(request),
        "thrifty_seconds": _thrifty_seconds(request),
    }
    html = _templates().get_template(f"{template}.html").render(values)
    response = HTMLResponse(visible(html), code, {**HEADERS, **(headers or {})})
    if notice:
        session.set_cookie(response, _NOTICE_COOKIE, "", 0)
    return response


def redirect_to(request: Request, path: str, notice: str = "") -> Response:
    """Redirects the browser to `path`. A `notice` travels in a cookie, and is shown once on the next page."""
    response = RedirectResponse(path, 303, HEADERS)
    if notice:
        Session(request).set_cookie(response, _NOTICE_COOKIE, quote(notice[:400], safe=""), 60)
    return response
