import json

from jsonschema import Draft202012Validator

from shopsync.app.api.app import openapi_document
from shopsync.wordpress.units import Units
from tests.support.client import ADMIN_TOKEN, bearer
from tests.support.repository import ROOT

SPEC = json.loads((ROOT / "openapi/openapi.json").read_text())


def test_the_committed_spec_is_current():
    assert openapi_document() == SPEC, "run: python -m shopsync.app.api.openapi > openapi/openapi.json"


async def test_real_answers_fit_the_spec(embedded):
    client = await embedded.start()
    embedded.shop.delete(range(30, 60))
    embedded.shop.set_post(15, post_status="draft")
    await embedded.run()
    answers = [
        ("/feed/{collection}", await client.get("/feed/products?limit=200")),
        ("/feed/{collection}", await client.get("/feed/practitioners")),
        ("/feed/{collection}", await client.get("/feed/products?cursor=x")),
        ("/feed/{collection}", await client.get("/feed/products?limit=0")),
        ("/feed/{collection}/{id}", await client.get("/feed/products/112")),
        ("/feed/{collection}/{id}", await client.get("/feed/products/1")),
        ("/status-change", await client.deliver({"id": 15})),
        ("/status-change", await client.post("/status-change")),
        ("/status", await client.get("/status", headers=bearer(ADMIN_TOKEN))),
        ("/jobs/{name}", await client.start_job("reconcile")),
        ("/ping", await client.get("/ping")),
    ]
    for path, response in answers:
        documented = SPEC["paths"][path][response.request.method.lower()]["responses"][str(response.status_code)]
        schema = documented["content"][response.headers["content-type"]]["schema"]
        Draft202012Validator(schema | {"components": SPEC["components"]}).validate(response.json())
    assert set(SPEC["components"]["schemas"]["Product"]["required"]) == set(await client.data(112)) - {*Units._fields}
