"""The plugin moves a running shop's stock for an import through REST."""

import secrets
from types import SimpleNamespace

import pytest

from shopsync.writer.rest import sending
from tests.live.sites import PRODUCTS, Site
from tests.support.grocery import Grocer, counts

FIELDS = {"stock_quantity": "Stock", "regular_price": "Price"}


@pytest.mark.parametrize("kind", ["product", "variation"])
async def test_a_sale_before_the_request_stays_sold_and_a_repeat_moves_nothing(make_hub, monkeypatch, kind):
    async with Site("LIVE_SHOP") as site:
        route, sku = PRODUCTS, secrets.token_hex(4)
        if kind == "variation":
            size = {"name": "Size", "options": ["small"], "variation": True}
            parent = await site.post(PRODUCTS, name="Shirt", type="variable", attributes=[size])
            route = f"{PRODUCTS}/{parent['id']}/variations"
        post = await site.post(route, name="Mug", sku=sku, regular_price="5", manage_stock=True, stock_quantity=0)
        route += f"/{post['id']}"
        grocer = Grocer(make_hub(SimpleNamespace(settings=site.ways["rest"])))
        grocer.hub.settings["imports"] = {"till": {"match": {"sku": "Code"}, "creates": False, "fields": FIELDS}}

        async def stock_after(figure, price):
            assert counts(await grocer.run("till", f"Code,Stock,Price\n{sku},{figure},{price}\n")) == {"updated": 1}
            found = (await site.call("GET", route)).json()
            return found["stock_quantity"], found["stock_status"], found["regular_price"]

        assert await stock_after(10, 6) == (10, "instock", "6")
        send, repeats = sending.send_members, []

        async def sell_two_and_send_twice(*arguments):
            await site.post(route, inventory_delta=-2)
            replies = await send(*arguments)
            repeats.extend(await send(*arguments))
            return replies

        monkeypatch.setattr(sending, "send_members", sell_two_and_send_twice)
        assert await stock_after(20, 7) == (18, "instock", "7")
        assert await stock_after(2, 8) == (0, "outofstock", "8")
        assert [reply["error"]["code"] for reply in repeats] == ["shopsync_other_ledger"] * 2
