"""What vendors' terms demand: GunBroker grants a key its endpoints one by one, and Wolt wants changes only."""

import pytest

from tests.support.doctor import examine
from tests.support.marketplaces import GunBroker, Seller, Wolt
from tests.support.web import json_reply

NOT_GRANTED = {"userMessage": "This DevKey has no access to this URL"}


@pytest.fixture(autouse=True)
def lists_do_not_lag(monkeypatch):
    monkeypatch.setattr("shopsync.features.marketplaces.listing.LAG_SECONDS", 0)


async def test_the_doctor_names_the_endpoints_that_a_key_lacks_and_changes_no_listing(embedded):
    with GunBroker() as broker:
        broker.add("SKU-0001")
        refusals = {"DELETE": 403, "PUT": 401}
        broker.interfere = lambda call: call.method in refusals and json_reply(NOT_GRANTED, refusals[call.method])
        Seller(embedded, broker, relist=True)
        result = (await examine(embedded))["marketplaces.market: account"]
    assert result.verdict == "failed"
    assert result.message.endswith("refused for PUT /Items/{itemID}, DELETE /Items/{itemID}")
    assert "grant the key" in result.fix
    assert ("POST", "/v1/Items/0/Relist") in [(call.method, call.path) for call in broker.requests]
    assert broker.edits == []


@pytest.mark.parametrize("refusal", [json_reply(NOT_GRANTED, 401), (403, {}, b"<html>")], ids=["401", "403"])
async def test_a_refused_ending_is_a_problem_until_the_item_has_ended_and_holds_up_nothing(
    shop, make_hub, monkeypatch, refusal
):
    # One call at a time, so that the ending alone fills the first batch, as eight would.
    monkeypatch.setattr("shopsync.features.marketplaces.sender.CONNECTIONS", 1)
    with GunBroker() as broker:
        broker.add("SKU-0001", 59)
        broker.add("SKU-0002", 21)
        dealer = Seller(make_hub(shop), broker)
        await dealer.push()
        broker.interfere = lambda call: call.method == "DELETE" and refusal
        dealer.set_stock(14, 0)
        dealer.set_stock(15, 3)
        for _ in range(2):
            await dealer.push()
            problems = " ".join((await dealer.status()).problems)
            assert "it is still on sale, since DELETE /Items/{itemID} was refused" in problems
        assert broker.live("SKU-0002")["quantity"] == 3

        broker.interfere = lambda call: None
        await dealer.push()
        assert broker.live("SKU-0001") is None
        assert "still on sale" not in " ".join((await dealer.status()).problems)


async def test_wolts_daily_check_sends_only_what_has_changed(shop, make_hub):
    with Wolt(["SKU-0001", "SKU-0002", "SOLD-OUT"]) as wolt:
        grocer = Seller(make_hub(shop), wolt)
        await grocer.push()
        wolt.patches.clear()
        await grocer.check()
        assert wolt.patches == []
        wolt.items["SOLD-OUT"]["enabled"] = True
        await grocer.check()
        assert wolt.patches == [("items", [{"sku": "SOLD-OUT", "enabled": False, "vat_percentage": 23}])]
