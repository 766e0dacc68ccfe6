"""All that runs in a drill: the servers, the hub with its two workers, the follower, and the marketplace."""

import asyncio
import time
from contextlib import AsyncExitStack, asynccontextmanager

from tests.drill.database import Database
from tests.drill.judge import CAP_PERCENT
from tests.drill.processes import Process
from tests.support.client import Client
from tests.support.hub import RARELY, Hub
from tests.support.marketplaces import Receiver
from tests.support.servers import MariaDB, Redis
from tests.support.site import WritableSite

LEASE_SECONDS = 1
SCAN, IMPORT, LISTING, MIRRORING = "incremental", "import:supplier", "push:market", "push:blog"
_SYNC = {"lease_seconds": LEASE_SECONDS, "retry_seconds": 0.2, "page_size": 60, "removal_cap_percent": CAP_PERCENT}


def _every(seconds):
    return f"*/{seconds} * * * * *"


class Marketplace(Receiver):
    """Slow to answer, so that faults fall between a change and the news that it was taken."""

    def answer(self, request):
        if len(request.body) < int(request.headers["content-length"]):  # its sender was killed
            return 400, {}, b""
        reply = super().answer(request)
        time.sleep(0.05)
        return reply


class Cast:
    def __init__(self, folder, mariadb, redis, marketplace, prepare):
        self.mariadb, self.redis, self.marketplace = mariadb, redis, marketplace
        shop, site = WritableSite(mariadb, "shop.sql"), WritableSite(mariadb)
        shop.grow(1)
        shop.sql("CREATE TABLE wiped LIKE wp_posts")
        self.incoming = folder / "incoming"
        self.incoming.mkdir()

        hub = Hub(folder / "hub", shop, redis)
        hub.settings["sync"] |= _SYNC | {"incremental_schedule": _every(2)}
        supplier = {
            "source": {"folder": str(self.incoming), "pattern": "*.csv", "settle_seconds": 0},
            "schedule": _every(1),
            "match": {"sku": "sku"},
            "fields": {name: name for name in ("name", "regular_price", "stock_quantity", "categories")},
            "decimal_mark": ".",
            "archive": ["missing"],
        }
        # Its check, like the reconciliations, would put right what the drill is there to see.
        market = marketplace.settings | {"schedule": _every(3), "check_schedule": RARELY}
        hub.settings |= {"imports": {"supplier": supplier}, "marketplaces": {"market": market}}

        follower = Hub(folder / "follower", shop).follow(hub.address)
        follower.settings["sync"] |= _SYNC | {"incremental_schedule": _every(5)}
        mapping = {"practitioners": {"post_type": "practitioner"}}
        follower.settings["mirrors"] = {"blog": {"database_url": site.url, "mapping": mapping}}

        self.shop, self.mirror, self.store = (Database(mariadb.port, one.database) for one in (shop, site, hub))
        self.hub_client, self.follower_client = Client(hub.address), Client(follower.address)
        self.api = Process("api", hub, ["serve", "--port", hub.port], prepare)
        self.workers = [Process(f"worker-{number}", hub, ["worker"], prepare) for number in (1, 2)]
        self.follower = Process("follower", follower, ["serve", "--port", follower.port], prepare)
        self.processes = [self.api, *self.workers, self.follower]
        self.turns = {mariadb: asyncio.Lock(), redis: asyncio.Lock()}


@asynccontextmanager
async def assemble(folder, prepare):
    """With its servers running. Each process calls `prepare` before it starts."""
    async with AsyncExitStack() as stack:
        servers = []
        for kind in (MariaDB, Redis):
            (own_folder := folder / kind.__name__.lower()).mkdir()
            servers.append(server := kind(own_folder))
            stack.callback(server.kill)
            server.start()
        cast = Cast(folder, *servers, stack.enter_context(Marketplace()), prepare)
        for client in (cast.hub_client, cast.follower_client):
            await stack.enter_async_context(client)
        yield cast
