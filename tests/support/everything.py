"""One installation that has every feature, with holds, failures and things that wait for a person."""

from contextlib import ExitStack, asynccontextmanager

from tests.support.erp import ITEMS, Entersoft, Retailer
from tests.support.exports import TOKEN
from tests.support.grocery import gtin, table
from tests.support.hub import PRACTITIONERS, RARELY
from tests.support.marketplaces import GunBroker, Seller
from tests.support.outlet import Outlet
from tests.support.repricing import Bank
from tests.support.site import picture
from tests.support.suppliers import SUPPLIER, Dealer, offer
from tests.support.web import Site

FLASK, MUG, DRAFT, SHIRT = 15, 16, 100, 112


class _BrokenSite(Site):
    def answer(self, request):
        return 400, {}, b""


def _set_up(hub, site, servers):
    erp, bank, broker, subscriber = (servers.enter_context(one()) for one in (Entersoft, Bank, GunBroker, _BrokenSite))
    retailer = Retailer(hub, erp)
    retailer.incoming.rmdir()
    dealer, outlet = Dealer(hub, None), Outlet(hub, site)
    seller = Seller(hub, broker)
    broker.add("SKU-0002", 5)
    broker.add("NOT-OURS")
    outlet.settings["price"] = {"markup": {"percent": 10}}
    dealer.imports.clear()
    dealer.imports |= {
        "acme": dict(SUPPLIER),
        "globex": dict(SUPPLIER),
        "till": {
            "match": {"sku": "SKU"},
            "fields": {"name": "Name", "regular_price": "Price", "attribute:Size": "Size"},
        },
        "stock": {
            "query": {"erp": "entersoft", "path": "ESWBCat/Items"},
            "schedule": RARELY,
            "match": {"sku": "Code"},
            "fields": {"name": "NameEN", "regular_price": "RetailPrice"},
        },
    }
    erp.queries["ESWBCat/Items"] = ITEMS["Rows"][:2]
    for folder in ("uploads", "incoming/SKU-0002"):
        (hub.folder / folder).mkdir()
    (hub.folder / "incoming/SKU-0002/1.png").write_bytes(picture((20, 20)))
    hub.settings["shop"] |= {"uploads_dir": "uploads", "binlog": True}
    hub.settings |= {
        "collections": {"practitioners": dict(PRACTITIONERS)},
        "erps": {"entersoft": retailer.erp},
        "images": {"folder": "incoming", "settle_seconds": 0, "schedule": RARELY},
        "pricing": {"cost_key": "_supplier_cost", "source_key": "_euro_price", "source_currency": "EUR"},
        "rates": bank.settings(),
        "repricing": {"markup": {"percent": 20}, "schedule": RARELY},
        "subscribers": {"app": {"url": subscriber.address, "secret": "a-secret-for-the-app"}},
        "exports": {"google": {"format": "google", "token": TOKEN}},
    }
    return dealer, outlet, seller


@asynccontextmanager
async def everything(hub, site):
    """Gives the mirror. The mirror has sold 3 flasks before its stock was shared."""
    shop = hub.shop
    shop.keep_only(FLASK, MUG, DRAFT, SHIRT, *sorted(shop.public_ids("practitioner"))[:2])
    for id_, stock in ((FLASK, 22), (MUG, 1)):
        shop.set_meta(id_, _stock=stock, _manage_stock="yes", _backorders="no", _stock_status="instock")
    shop.set_meta(FLASK, _euro_price=10)
    with ExitStack() as servers:
        dealer, outlet, _ = _set_up(hub, site, servers)
        dealer.add_order_tables()
        await hub.current()
        for job in ("incremental", "push:blog"):
            await hub.run(job)
        site.sql("DELETE FROM wp_options WHERE option_name = 'shopsync_sharing'")
        outlet.sell(FLASK, 3, ago=900)
        await outlet.lose_the_store()
        for job in ("incremental", "rates", "reprice", "import:stock", "images"):
            await hub.run(job)
        await dealer.send("acme", offer(901, "20.00", 5, EAN=gtin(901)))
        await dealer.send("globex", offer(901, "18.00", 2), offer(902, "dear", 1))
        rows = [(f"T-{number}", f"Tea {number}", "24.00", "S") for number in range(12)]
        await dealer.run("till", table(("SKU", "Name", "Price", "Size"), *rows))
        collapsed = [(sku, name, "0.24", size) for sku, name, _, size in rows]
        await dealer.run("till", table(("SKU", "Name", "Price", "Size"), *collapsed), state="held")
        yield outlet
