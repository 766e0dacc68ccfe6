"""Load on loopback: HTTP from wrk, and a connection to a shop."""

import json
import re
import socket
import subprocess
import time
from contextlib import suppress

import asyncmy

from tests.support.client import WEBHOOK_SECRET, sign
from tests.support.servers import program
from tests.support.shop import recording

SECONDS = 5
_SCRIPT = """
local requests, index = {}, 0
function init() %s end
function request() index = index %% #requests + 1 return requests[index] end
"""


def connect(shop):
    return asyncmy.connect(host="127.0.0.1", port=shop.mariadb.port, user="root", db=shop.database, autocommit=True)


def listening(process, port):
    """Gives its address, once it listens."""
    while True:
        assert process.poll() is None, process.args
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return f"http://127.0.0.1:{port}"
        time.sleep(0.1)


def requests_per_second(folder, addresses, requests, connections):
    """Cycles through (method, path, headers, body) tuples. The addresses share the connections."""
    lines = []
    for method, path, headers, body in requests:
        table = ", ".join(f'["{name}"] = "{value}"' for name, value in headers.items())
        content = f"[==[{body}]==]" if body else "nil"
        lines.append(f'table.insert(requests, wrk.format("{method}", "{path}", {{{table}}}, {content}))')
    script = folder / "load.lua"
    script.write_text(_SCRIPT % "\n".join(lines))
    command = [program("wrk"), "-t1", f"-c{connections // len(addresses)}", f"-d{SECONDS}s", "--timeout", "30s"]
    runs = [subprocess.Popen([*command, "-s", script, one], stdout=subprocess.PIPE, text=True) for one in addresses]
    return sum(_rate(run.communicate()[0]) for run in runs)


def _rate(output):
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
