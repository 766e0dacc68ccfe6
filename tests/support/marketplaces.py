"""Stand-ins for marketplaces, as their documentation describes them, and a shop that sells there."""

import base64
import json
import time
from decimal import Decimal
from itertools import count
from urllib.parse import parse_qsl

from standardwebhooks import Webhook

from shopsync.app.cli import pricing, writing
from shopsync.app.ops.status import report
from tests.support.hub import RARELY
from tests.support.web import Site, json_reply


def _body(request):
    return json.loads(request.body, parse_float=Decimal)


def _message(text, status=200):
    return json_reply({"userMessage": text, "developerMessage": text, "gbStatusCode": 0}, status)


class GunBroker(Site):
    def __init__(self):
        super().__init__()
        account = {"dev_key": "dev-key-for-tests", "username": "seller", "password": "its-password", "seller": "Shop"}
        self.settings = {"kind": "gunbroker", "url": f"{self.address}/v1", "account": account}
        self.settings["currency"] = "PLN"  # the shop's, so that no rate is needed
        self.items, self.tokens, self.edits = {}, set(), []
        self.rejects = lambda item, edit: None
        self._ids, self._logins = count(1001), count()

    def add(self, sku, quantity=1, price="1.00", **more):
        item = {"sku": sku, "quantity": quantity, "fixedPrice": Decimal(price), "isFixedPrice": True, "isActive": True}
        item |= {"itemID": next(self._ids)} | more
        self.items[item["itemID"]] = item
        return item

    def live(self, sku):
        found = [item for item in self.items.values() if item["sku"] == sku and item["isActive"]]
        assert len(found) <= 1
        return found[0] if found else None

    def relist(self, item, quantity):
        new = self.add(item["sku"], quantity, item["fixedPrice"])
        item |= {"isActive": False, "relistedAsItemID": new["itemID"]}
        return new

    def answer(self, request):
        route = request.path.removeprefix("/v1/").split("/")
        if request.headers.get("x-devkey") != "dev-key-for-tests" or request.headers["user-agent"].count("/") != 3:
            return _message("Bad DevKey", 401)
        if route == ["Users", "AccessToken"]:
            if _body(request) != {"Username": "seller", "Password": "its-password"}:
                return _message("Bad login", 401)
            self.tokens.add(token := f"token-{next(self._logins)}")
            return json_reply({"accessToken": token})
        if request.headers.get("x-accesstoken") not in self.tokens:
            return _message("Access token expired", 401)
        if route == ["ItemsSelling"]:
            size, page = int(request.query["PageSize"]), int(request.query["PageIndex"])
            live = [item for item in self.items.values() if item["isActive"]]
            return json_reply({"count": len(live), "results": list(map(_shown, live[(page - 1) * size :][:size]))})
        if not (item := self.items.get(int(route[1]))):
            return _message("No such item", 404)
        return json_reply(_shown(item)) if request.method == "GET" else self._change(request, item)

    def _change(self, request, item):
        if request.method == "DELETE":
            self.edits.append((item["sku"], "ended"))
            item["isActive"] = False
            return _message("Ended")
        edit = _body(request)
        if request.method == "POST":
            if item["isActive"]:
                return _message("The item has not ended", 409)
            self.edits.append((item["sku"], "relisted"))
            return json_reply({"relistedItemID": self.relist(item, edit["FixedPriceQuantity"])["itemID"]})
        if reason := self.rejects(item, edit) or _fault(item, edit):
            return _message(reason, 400)
        self.edits.append((item["sku"], edit))
        if item["isActive"]:
            item |= {"sku" if key == "SKU" else key[0].lower() + key[1:]: value for key, value in edit.items()}
        return _message("Updated")


def _shown(item):
    return {key: float(value) if isinstance(value, Decimal) else value for key, value in item.items()}


def _fault(item, edit):
    thresholds = [edit[key] for key in ("AutoRejectPrice", "AutoAcceptPrice") if key in edit]
    if edit.get("Quantity", 1) < 1:
        return "Quantity must be at least 1"
    if len(thresholds) != 2 * bool(edit.get("CanOffer")):
        return "CanOffer and both thresholds go together"
    if thresholds and not thresholds[0] < thresholds[1] < edit.get("FixedPrice", item["fixedPrice"]):
        return "The thresholds are out of order"
    return None


class Wolt(Site):
    def __init__(self, skus):
        super().__init__()
        account = {"venue_id": "v1", "client_id": "id", "client_secret": "secret", "refresh_token": "refresh-token-0"}
        account["token_url"] = f"{self.address}/oauth2/token"
        self.settings = {"kind": "wolt", "url": self.address, "account": account, "vat_percent": {"standard": 23}}
        self.items = {sku: {"enabled": True} for sku in skus}
        self.refreshes, self.access_token, self.patches = 0, None, []

    def answer(self, request):
        if request.path == "/oauth2/token":
            return self._refresh(request)
        if request.path == "/export":
            items = [
                {"product": {"sku": sku}, "enabled": {"enabled": one["enabled"]}} for sku, one in self.items.items()
            ]
            return json_reply({"status": "READY", "menu": {"items": items}})
        if request.headers.get("authorization") != f"Bearer {self.access_token}":
            return json_reply({}, 401)
        if request.path == "/v2/venues/v1/menu":
            return json_reply({"resource_url": f"{self.address}/export"}, 202)
        entries, lane = _body(request)["data"], request.path.removeprefix("/venues/v1/")
        allowed = {"items": {"price", "enabled", "vat_percentage"}, "items/inventory": {"inventory"}}[lane]
        assert all(entry.keys() - allowed == {"sku"} for entry in entries)
        assert lane != "items" or all("vat_percentage" in entry for entry in entries)
        if unknown := [entry["sku"] for entry in entries if entry["sku"] not in self.items]:
            return json_reply({"detail": f"No item has the SKU '{unknown[0]}'"}, 400)
        self.patches.append((lane, entries))
        for entry in entries:
            self.items[entry["sku"]] |= {key: value for key, value in entry.items() if key != "sku"}
        return 202, {}, b""

    def _refresh(self, request):
        """Each refresh token works once."""
        form = dict(parse_qsl(request.body.decode()))
        is_client = request.headers["authorization"] == f"Basic {base64.b64encode(b'id:secret').decode()}"
        if not is_client or form != {"grant_type": "refresh_token", "refresh_token": f"refresh-token-{self.refreshes}"}:
            self.access_token = None
            return json_reply({"error": "invalid_grant"}, 400)
        self.refreshes += 1
        self.access_token = f"access-{self.refreshes}"
        tokens = {"access_token": self.access_token, "refresh_token": f"refresh-token-{self.refreshes}"}
        return json_reply(tokens | {"expires_in": 3600})


class Receiver(Site):
    """Takes signed JSON."""

    SECRET = "a-secret-for-the-receiver"

    def __init__(self):
        super().__init__()
        self.settings = {"kind": "json", "url": f"{self.address}/listings", "account": {"secret": self.SECRET}}
        self.listings, self.rejected, self.entries, self.times = {}, {}, [], []
        self.tells_counts = False

    def show_listings(self):
        self.settings["account"]["listings_url"] = f"{self.address}/list"

    def answer(self, request):
        message = Webhook(self.SECRET.encode()).verify(request.body, request.headers)
        self.times.append(time.time())
        if request.path == "/list":
            start = int(message["cursor"] or 0)
            page = list(self.listings.values())[start : start + 50]
            return json_reply({"listings": page, "next_cursor": str(start + 50) if page else None})
        had = {sku: listing.get("quantity") for sku, listing in self.listings.items()} if self.tells_counts else None
        self.entries += message["listings"]
        self.basis = message["currency"], message["net_prices"]
        for entry in message["listings"]:
            if entry["sku"] not in self.rejected:
                self.listings[entry["sku"]] = self.listings.get(entry["sku"], {}) | entry
        return json_reply({"rejected": self.rejected} | ({"had": had} if had else {}))

    def take(self):
        """What came since the last call, by SKU."""
        entries, self.entries = self.entries, []
        assert len({entry["sku"] for entry in entries}) == len(entries)
        return {entry["sku"]: {key: entry[key] for key in entry.keys() - {"sku", "id"}} for entry in entries}


class Seller:
    """A hub with one marketplace, named "market"."""

    def __init__(self, hub, channel, **settings):
        self.hub, self.shop, self.channel = hub, hub.shop, channel
        self.settings = channel.settings | {"schedule": RARELY, "calls_per_second": 10_000} | settings
        hub.settings |= {"marketplaces": {"market": self.settings}, "pricing": {"cost_key": "_supplier_cost"}}
        hub.settings["collections"] = {}

    async def push(self, state="done", *, force=False, dry_run=False):
        run, *_ = await writing.push(await self.hub.current(), "market", force=force, dry_run=dry_run, only=())
        assert run.state == (state or run.state), run.message
        return run

    async def check(self):
        run, *_ = await pricing.check_marketplaces(await self.hub.current())
        return run

    async def approve(self, run):
        return await writing.approve(await self.hub.current(), run.id)

    async def status(self):
        return await report(await self.hub.current())

    async def troubles(self):
        return {one.sku: one.reason for one in await pricing.troubles(await self.hub.current(), "market")}

    def set_stock(self, post_id, count):
        self.shop.set_meta(
            post_id, _manage_stock="yes", _stock=count, _stock_status="instock" if count else "outofstock"
        )
