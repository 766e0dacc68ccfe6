"""The shop of deploy/examples/repricing.toml, and a stand-in for both providers of exchange rates."""

import tomllib
from datetime import UTC, datetime, timedelta

from shopsync.app.cli import pricing, writing
from shopsync.app.ops.status import report
from tests.support.hub import RARELY
from tests.support.repository import ROOT
from tests.support.web import Site, json_reply

EXAMPLE = ROOT / "deploy/examples/repricing.toml"
_ENVELOPE = """<?xml version="1.0" encoding="UTF-8"?>
<gesmes:Envelope xmlns:gesmes="http://www.gesmes.org/xml/2002-08-01"
  xmlns="http://www.ecb.int/vocabulary/2002-08-01/eurofxref">
<gesmes:subject>Reference rates</gesmes:subject>
<Cube><Cube time='{}'>{}</Cube></Cube></gesmes:Envelope>"""


class Bank(Site):
    def __init__(self):
        super().__init__()
        self.rates, self.days_old = {"PLN": 4.25, "USD": 1.25}, 0

    def settings(self, provider="ecb"):
        return {"provider": provider, "url": f"{self.address}/{provider}", "schedule": RARELY}

    def answer(self, request):
        day = f"{datetime.now(UTC) - timedelta(self.days_old):%Y-%m-%d}"
        if request.path == "/frankfurter":
            return json_reply({"amount": 1.0, "base": "EUR", "date": day, "rates": self.rates})
        cubes = "".join(f"<Cube currency='{currency}' rate='{rate}'/>" for currency, rate in self.rates.items())
        return 200, {"Content-Type": "text/xml"}, _ENVELOPE.format(day, cubes).encode()


class Buyer:
    """A hub with the example's settings."""

    def __init__(self, hub):
        self.hub, self.shop = hub, hub.shop
        example = tomllib.loads(EXAMPLE.read_text())
        hub.settings |= {name: example[name] for name in ("pricing", "rates", "repricing")} | {"collections": {}}
        self.pricing, self.rules = example["pricing"], example["repricing"]
        self.rules["schedule"] = RARELY
        self.rules["guard"] = {"percent": 100}  # the recorded prices are far from their costs

    def use_the_default_guard(self):
        del self.rules["guard"]

    async def reprice(self, state="done", *, dry_run=False):
        run, *renewals = await pricing.reprice(await self.hub.current(), dry_run=dry_run, only=())
        self.renewal = renewals[0] if renewals else None
        assert run.state == state, run.message
        return run

    async def approve(self, run):
        return await writing.approve(await self.hub.current(), run.id)

    async def status(self):
        return await report(await self.hub.current())

    def price(self, post_id):
        return self.shop.meta(post_id, "_price")


def skips(run):
    return {skip.id: skip.reason for skip in run.progress.skips}
