"""All that runs in a drill: the servers, the hub with two workers and an outlet, the follower, and the marketplace."""

import asyncio
import time
from contextlib import AsyncExitStack, asynccontextmanager

from standardwebhooks import WebhookVerificationError

from tests.drill.database import Database, SqliteFile
from tests.drill.judge import CAP_PERCENT, COUNTED_IDS, COUNTED_STOCK
from tests.drill.processes import Process
from tests.drill.supplier import OUTLET_TAG
from tests.support.binlog import LOGS_ROWS, allow_following
from tests.support.client import Client
from tests.support.hub import RARELY, Hub
from tests.support.marketplaces import Receiver
from tests.support.orders import add_order_tables
from tests.support.servers import MariaDB, Redis
from tests.support.site import WritableSite

LEASE_SECONDS = 1
SCAN, IMPORT, LISTING, MIRRORING = "incremental", "import:supplier", "push:market", "push:blog"
SALES, BOOKING, OUTLET = "sales:outlet", "booking", "push:outlet"
# Gates, each by its installation and its name.
FEED_GATE, HIDING_GATE = ("hub", "feed:products"), ("hub", "feed:products:hidden")
IMPORT_GATE, MARKET_GATE, MIRROR_GATE = ("hub", IMPORT), ("hub", LISTING), ("follower", "mirror:blog:products")
_SYNC = {"lease_seconds": LEASE_SECONDS, "retry_seconds": 0.2, "page_size": 60, "removal_cap_percent": CAP_PERCENT}
_UNPRICED = (
    "SELECT ID FROM wp_posts JOIN wp_wc_product_meta_lookup ON product_id = ID WHERE IFNULL(max_price, 0) = 0"
    " AND ID NOT IN (SELECT post_parent FROM wp_posts)"
    " AND ID NOT IN (SELECT post_id FROM wp_postmeta WHERE meta_key = '_children')"
)


def _every(seconds):
    return f"*/{seconds} * * * * *"


class Marketplace(Receiver):
    """Slow to answer, so that faults fall between a change and the news that it was taken."""

    def answer(self, request):
        if len(request.body) < int(request.headers["content-length"]):  # its sender was killed
            return 400, {}, b""
        try:
            reply = super().answer(request)
        except WebhookVerificationError:  # it was signed by a wrong clock
            return 401, {}, b""
        time.sleep(0.05)
        return reply


class Cast:
    def __init__(self, folder, mariadb, redis, marketplace, prepare, binlog):
        self.binlog = binlog
        self.mariadb, self.redis, self.marketplace = mariadb, redis, marketplace
        shop, site, outlet = WritableSite(mariadb, "shop.sql"), WritableSite(mariadb), WritableSite(mariadb)
        shop.grow(1)
        # A restore must take no product back to having no price, since its listing would rightly keep the last one.
        for (post_id,) in shop.sql(_UNPRICED):
            shop.set_price(post_id, "600.00")
        shop.sql("CREATE TABLE wiped LIKE wp_posts")
        for post_id in COUNTED_IDS:
            shop.set_meta(post_id, _stock=COUNTED_STOCK)
        for seller in (shop, outlet):
            add_order_tables(seller)
        self.incoming = folder / "incoming"
        self.incoming.mkdir()

        hub = Hub(folder / "hub", shop, redis)
        if binlog:
            allow_following(shop)
            hub.settings["shop"]["binlog"] = True
        user = f"{hub.database}@'127.0.0.1'"  # not root, who may write to a read-only server
        mariadb.sql(f"CREATE USER {user}; GRANT ALL ON {hub.database}.* TO {user}")
        hub.settings["store_url"] = mariadb.url(hub.database, hub.database)
        hub.settings["sync"] |= _SYNC | {"incremental_schedule": _every(2)}
        supplier = {
            "source": {"folder": str(self.incoming), "pattern": "*.csv", "settle_seconds": 0},
            "schedule": _every(1),
            "match": {"sku": "sku"},
            "fields": {name: name for name in ("name", "regular_price", "stock_quantity", "categories", "tags")},
            "decimal_mark": ".",
            "archive": ["missing"],
        }
        # Its check, like the reconciliations, would put right what the drill is there to see.
        market = marketplace.settings | {"schedule": _every(3), "check_schedule": RARELY}
        hub.settings |= {"imports": {"supplier": supplier}, "marketplaces": {"market": market}}
        its_range = {"products": {"tags": [OUTLET_TAG], "ids": list(COUNTED_IDS)}}
        hub.settings["mirrors"] = {
            "outlet": {"database_url": outlet.url, "collections": ["products"], "include": its_range}
        }

        follower = Hub(folder / "follower", shop).follow(hub.address)
        follower.settings["sync"] |= _SYNC | {"incremental_schedule": _every(5)}
        mapping = {"practitioners": {"post_type": "practitioner"}}
        follower.settings["mirrors"] = {"blog": {"database_url": site.url, "mapping": mapping}}

        databases = (Database(mariadb.port, one.database) for one in (shop, site, outlet, hub))
        self.shop, self.mirror, self.outlet, store = databases
        self.stores = {"hub": store, "follower": SqliteFile(follower.folder / ".shopsync/store.db")}
        self.clients = {"hub": Client(hub.address), "follower": Client(follower.address)}
        self.api = Process("api", hub, ["serve", "--port", hub.port], prepare)
        self.workers = [Process(f"worker-{number}", hub, ["worker"], prepare) for number in (1, 2)]
        self.follower = Process("follower", follower, ["serve", "--port", follower.port], prepare)
        self.processes = [self.api, *self.workers, self.follower]
        self.turns = {mariadb: asyncio.Lock(), redis: asyncio.Lock()}

    async def set_server_read_only(self, is_read_only):
        """As a host does when a database's disk fills up. It outlasts a restart, and stops all but the staff."""
        async with self.turns[self.mariadb]:
            (self.mariadb.options.append if is_read_only else self.mariadb.options.remove)("--read-only")
            await self.shop.rows(f"SET GLOBAL read_only = {is_read_only}")


@asynccontextmanager
async def assemble(folder, prepare, binlog):
    """With its servers running. Each process calls `prepare` before it starts."""
    async with AsyncExitStack() as stack:
        servers = []
        for kind, options in ((MariaDB, LOGS_ROWS if binlog else ()), (Redis, ())):
            (own_folder := folder / kind.__name__.lower()).mkdir()
            servers.append(server := kind(own_folder, *options))
            stack.callback(server.kill)
            server.start()
        cast = Cast(folder, *servers, stack.enter_context(Marketplace()), prepare, binlog)
        for client in cast.clients.values():
            await stack.enter_async_context(client)
        yield cast
