"""Templates into responses. A page is whole: its style and script are in it, and it may load nothing else."""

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

import msgspec
from fastapi import Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from shopsync.api.context import NO_STORE, context
from shopsync.api.dashboard.sessions import Session
from shopsync.display import visible
from shopsync.runs.run import Run
from shopsync.wording import noun

_NOTICE = "shopsync_notice"
_UNITS = (("d", 86400), ("h", 3600), ("min", 60))
_OWN = {name: files(__package__).joinpath("templates", name).read_text("utf-8") for name in ("style.css", "live.js")}


def _source(name: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(_OWN[name].encode()).digest()).decode()}'"


HEADERS = NO_STORE | {
    "Content-Security-Policy": (
        f"default-src 'none'; style-src {_source('style.css')}; script-src {_source('live.js')}; img-src data:;"
        " connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
}


def _span(seconds: float) -> str:
    unit, size = next(((unit, size) for unit, size in _UNITS if seconds >= 2 * size), ("s", 1))
    return f"{seconds / size:.0f} {unit}"


def _relative(moment: datetime) -> str:
    ahead = moment.timestamp() - time.time()
    return "now" if abs(ahead) < 1 else f"in {_span(ahead)}" if ahead > 0 else f"{_span(-ahead)} ago"


def _counts(counts: msgspec.Struct) -> str:
    counted = msgspec.structs.asdict(counts).items()
    return ", ".join(f"{number:,} {noun(number, name)}" for name, number in counted if number)


def _summary(run: Run) -> str:
    if imported := run.progress.imported:
        return _counts(imported.rows)
    counted = {name: text for name, counts in run.progress.counts.items() if (text := _counts(counts))}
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
    # WordPress stores a title as HTML. What comes of this is text, and is escaped like any other.
    environment.filters["as_typed"] = unescape
    environment.filters["noun"] = noun
    environment.globals |= {"style": Markup(_OWN["style.css"]), "script": Markup(_OWN["live.js"])}
    return environment


def page(
    request: Request, template: str, code: int = 200, headers: Mapping[str, str] | None = None, **values: Any
) -> Response:
    session, settings = Session(request), context(request).service.settings
    is_admin = getattr(request.state, "is_admin", False)
    # A page that is refreshing itself would use the notice up unseen.
    notice = "" if "x-refresh" in request.headers else unquote(request.cookies.get(_NOTICE, ""))
    values |= {
        "name": settings.alerts.name if is_admin else "shopsync",
        "csrf": session.csrf_token if is_admin else "",
        "notice": notice if is_admin else "",
        "zone": settings.sync.time_zone,
        "path": request.url.path,
    }
    html = _templates().get_template(f"{template}.html").render(values)
    response = HTMLResponse(visible(html), code, {**HEADERS, **(headers or {})})
    if notice:
        session.set_cookie(response, _NOTICE, "", 0)
    return response


def see(request: Request, path: str, notice: str = "") -> Response:
    response = RedirectResponse(path, 303, HEADERS)
    if notice:
        Session(request).set_cookie(response, _NOTICE, quote(notice[:400], safe=""), 60)
    return response
