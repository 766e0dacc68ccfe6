"""schemathesis, against a running server and the committed document."""

import asyncio
import sys
from pathlib import Path

from tests.support.client import ADMIN_TOKEN, FEED_TOKEN
from tests.support.repository import ROOT

SPEC = ROOT / "openapi/openapi.json"
CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance,ignored_auth"
# Names and IDs that exist, so that requests get past the 404.
CONFIG = f"""
[auth.openapi.adminToken]
bearer = "{ADMIN_TOKEN}"
[auth.openapi.feedToken]
bearer = "{FEED_TOKEN}"
[dictionaries.names]
values = ["incremental", "reconcile", "retention", "undo", "preview", "import:pos", "pos"]
[dictionaries.ids]
values = [1, 2, 3, 14, 112]
[dictionaries.collections]
values = ["products"]
[parameters]
"path.name" = {{ dictionary = "names", probability = 0.7 }}
"path.id" = {{ dictionary = "ids", probability = 0.7 }}
"path.collection" = {{ dictionary = "collections", probability = 0.8 }}
"query.wait" = 0
# Its 503 is an answer: what is asked of the jobs here makes them fail.
[[operations]]
include-path = "/status"
checks.not_a_server_error.expected-statuses = ["2xx", "4xx", "503"]
"""


async def test_no_server_error_and_no_mismatch(grocer, request):
    hub = grocer.hub
    await hub.spawn_server()
    await hub.idle()
    (hub.folder / "schemathesis.toml").write_text(CONFIG)
    examples = request.config.getoption("fuzzing_examples")
    process = await asyncio.create_subprocess_exec(
        *(Path(sys.executable).with_name("schemathesis"), "run", SPEC, "--url", hub.address, "--checks", CHECKS),
        *("--phases", "coverage,fuzzing", "--max-examples", str(examples), "--seed", "1", "--no-color"),
        cwd=hub.folder,
        stdout=asyncio.subprocess.PIPE,
    )
    output = (await process.communicate())[0].decode()
    assert process.returncode == 0, output
    assert int(hub.store_sql("SELECT COUNT(*) FROM actions WHERE refusal IS NULL")[0][0]) > 5, output
    assert not [line for line in hub.logs() if "exception" in line]
