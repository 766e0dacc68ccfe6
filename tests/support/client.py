"""The shop and the remote sites, as they talk to shopsync over HTTP."""

import asyncio
import base64
import hashlib
import hmac
import inspect
import json
import time

import httpx

ADMIN_TOKEN = "admin-token-for-tests"
FEED_TOKEN = "feed-token-for-tests"
WEBHOOK_SECRET = "example-webhook-secret"
# Loading the certificates costs more than most tests' requests do.
_TRUST = httpx.create_ssl_context(trust_env=False)


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def sign(key, message):
    return base64.b64encode(hmac.new(key, message, hashlib.sha256).digest()).decode()


async def eventually(check, seconds=30):
    """Gives the first true result."""
    began_at = time.monotonic()
    while True:
        asked_at = time.monotonic()
        result = check()
        if result := await result if inspect.isawaitable(result) else result:
            return result
        cost, waited = time.monotonic() - asked_at, time.monotonic() - began_at
        assert waited < seconds, f"still false after {seconds} s: {check}"
        # A costly check is made less and less often, or it would take the processor from the work that it waits for.
        await asyncio.sleep(min(0.05 + cost * (2 + 4 * waited), 0.25 + waited / 20))


class Client(httpx.AsyncClient):
    def __init__(self, address, **options):
        options.setdefault("verify", _TRUST)
        super().__init__(base_url=address, headers=bearer(FEED_TOKEN), timeout=70, trust_env=False, **options)

    async def deliver(self, payload, secret=WEBHOOK_SECRET, **headers):
        body = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
        headers["X-WC-Webhook-Signature"] = sign(secret.encode(), body)
        return await self.post("/status-change", content=body, headers=headers)

    async def notify(self, collection, ids, key=None, age=0):
        body, stamp = json.dumps({"collection": collection, "ids": ids}).encode(), int(time.time() - age)
        signature = sign(key or WEBHOOK_SECRET.encode(), b"msg_1.%d.%b" % (stamp, body))
        headers = {"webhook-id": "msg_1", "webhook-timestamp": str(stamp), "webhook-signature": f"v1,{signature}"}
        return await self.post("/status-change", content=body, headers=headers)

    async def status(self):
        return (await self.get("/status", headers=bearer(ADMIN_TOKEN))).json()

    async def start_job(self, name):
        return await self.admin("POST", f"/jobs/{name}")

    async def admin(self, method, path, **request):
        return await self.request(method, path, headers=bearer(ADMIN_TOKEN), **request)

    async def outcome(self, response, state="done"):
        """Of the run that a response gave, once it has ended: its detail."""
        path = f"/runs/{response.raise_for_status().json()['id']}"

        async def has_ended():
            detail = (await self.admin("GET", path)).json()
            return detail["run"]["state"] not in ("queued", "running") and detail

        detail = await eventually(has_ended)
        assert detail["run"]["state"] == state, detail["run"]["message"]
        return detail

    async def data(self, record_id, collection="products"):
        response = await self.get(f"/feed/{collection}/{record_id}")
        return None if response.status_code == 404 else response.raise_for_status().json()["data"]

    async def shows(self, record_id, **values):
        data = await self.data(record_id)
        return data is not None and values.items() <= data.items()

    async def hints_done(self):
        async def none_wait():
            return not any(found["waiting_hints"] for found in (await self.status())["collections"].values())

        await eventually(none_wait)

    async def follower(self, collection="products", limit=200):
        """One that has caught up."""
        follower = Follower(self, collection, limit)
        await follower.poll()
        return follower


class Follower:
    def __init__(self, client, collection="products", limit=200):
        self.client = client
        self.collection = collection
        self.limit = limit
        self.cursor = ""
        self.records = {}

    async def request(self, **params):
        params = {"cursor": self.cursor, "limit": self.limit, **params}
        return await self.client.get(f"/feed/{self.collection}", params=params)

    async def page(self, **params):
        page = (await self.request(**params)).raise_for_status().json()
        self.cursor = page["next_cursor"]
        for item in page["items"]:
            if item["deleted"]:
                self.records.pop(item["id"], None)
            else:
                self.records[item["id"]] = item["data"]
        return page

    async def poll(self):
        items = []
        while True:
            page = await self.page()
            items += page["items"]
            if not page["has_more"]:
                return items

    async def news(self):
        """The IDs of new entries, in order, removals as negative numbers."""
        return sorted(-item["id"] if item["deleted"] else item["id"] for item in await self.poll())
