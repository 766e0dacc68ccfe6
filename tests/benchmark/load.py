"""HTTP load on loopback, from wrk."""

import json
import re
import subprocess

from tests.support.client import WEBHOOK_SECRET, sign
from tests.support.servers import program
from tests.support.shop import recording

SECONDS = 5
_SCRIPT = """
local requests, index = {}, 0
function init() %s end
function request() index = index %% #requests + 1 return requests[index] end
"""


def requests_per_second(folder, address, requests, connections):
    """Cycles through (method, path, headers, body) tuples. Any answer but a 2xx fails the benchmark."""
    lines = []
    for method, path, headers, body in requests:
        table = ", ".join(f'["{name}"] = "{value}"' for name, value in headers.items())
        content = f"[==[{body}]==]" if body else "nil"
        lines.append(f'table.insert(requests, wrk.format("{method}", "{path}", {{{table}}}, {content}))')
    script = folder / "load.lua"
    script.write_text(_SCRIPT % "\n".join(lines))
    command = [program("wrk"), "-t1", f"-c{connections}", f"-d{SECONDS}s", "--timeout", "30s", "-s", script, address]
    output = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    assert "Non-2xx" not in output, output
    assert "Socket errors" not in output, output
    return float(re.search(r"Requests/sec:\s+([\d.]+)", output)[1])


def webhooks(ids, path="/status-change", encode=lambda signature: signature):
    """A recorded 3.5 KB delivery, signed anew for each product."""
    recorded = recording("edits.json")["edits"][0]["webhooks"][0]
    kept = {name: value for name, value in recorded["headers"].items() if name != "Content-Length"}
    for product_id in ids:
        body = json.dumps(json.loads(recorded["body"]) | {"id": product_id}, separators=(",", ":"))
        signature = encode(sign(WEBHOOK_SECRET.encode(), body.encode()))
        yield "POST", path, kept | {"X-WC-Webhook-Signature": signature}, body
