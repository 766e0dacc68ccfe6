"""Every path by which shopsync changes a site or a channel in bulk, behind one interface.

Each is given the same input, a dict of `Article` by product ID, and says what its target then has in the same form.
"""

from decimal import Decimal
from typing import NamedTuple

from shopsync.app.cli import importing
from shopsync.app.cli.foreground import run_in_foreground
from shopsync.features.exports.blocks import inflate
from tests.support.batch_shop import BatchShop
from tests.support.exports import items_in, paid
from tests.support.hub import RARELY
from tests.support.marketplaces import Receiver, Seller
from tests.support.shop import listed, literal
from tests.support.site import WritableSite, picture

IDS = range(14, 54)
PRICES, STOCK, REMOVALS = "prices", "stock", "removals"


class Article(NamedTuple):
    # What a shopper pays. None for no price.
    price: Decimal | None
    stock: int = 10
    # The regular price, during a sale.
    regular: Decimal | None = None


USUAL = {id_: Article(Decimal(100 + id_)) for id_ in IDS}


def sku(id_):
    return f"SKU-{id_ - 13:04}"


def text(amount):
    return "" if amount is None else f"{amount:.2f}"


def meta_of(article):
    return {
        "_price": text(article.price),
        "_regular_price": text(article.regular or article.price),
        "_sale_price": text(article.regular and article.price),
        "_manage_stock": "yes",
        "_stock": article.stock,
        "_stock_status": "instock" if article.stock else "outofstock",
    }


def set_meta(shop, meta_by_id):
    keys = ", ".join(map(literal, next(iter(meta_by_id.values()))))
    rows = (f"({id_}, '{key}', {literal(value)})" for id_, meta in meta_by_id.items() for key, value in meta.items())
    shop.sql(
        f"DELETE FROM wp_postmeta WHERE post_id IN {listed(meta_by_id)} AND meta_key IN ({keys});"
        f" INSERT INTO wp_postmeta (post_id, meta_key, meta_value) VALUES {', '.join(rows)}"
    )


def on_site(site):
    """The published products that are not archived."""

    def value(key):
        return f"(SELECT MIN(meta_value) FROM wp_postmeta WHERE post_id = ID AND meta_key = '{key}')"

    rows = site.sql(
        f"SELECT {value('_sku')}, COALESCE({value('_price')}, ''), {value('_stock')} FROM wp_posts"
        f" WHERE post_type = 'product' AND post_status = 'publish' AND {value('_shopsync_archived')} IS NULL"
    )
    return {int(code[4:]) + 13: (Decimal(price) if price else None, int(stock)) for code, price, stock in rows}


class Path:
    """With a shop of the forty usual products."""

    # The kinds of change that it carries, the job that carries them, and the gate that judges them.
    carries = (PRICES, STOCK, REMOVALS)
    job = ""
    # An import and a pipeline take no price from a blank or 0, and leave the old one without a hold.
    ignores_no_price = False

    def __init__(self, hub, started_by):
        self.hub, self.shop, self.started_by = hub, hub.shop, started_by
        hub.settings["collections"] = {}

    @classmethod
    def make_shop(cls, mariadb, stack):
        shop = WritableSite(mariadb, "shop.sql")
        stack.callback(shop.drop)
        shop.sql(f"DELETE FROM wp_posts WHERE post_type LIKE 'product%' AND ID NOT IN {listed(IDS)}")
        set_meta(shop, {id_: meta_of(one) for id_, one in USUAL.items()})
        return shop

    def set_up(self, stack):
        pass

    async def run(self, job=None, checkpoint=None):
        service = await self.hub.current()
        return await run_in_foreground(service, job or self.job, started_by=self.started_by, checkpoint=checkpoint)

    def edit_shop(self, articles):
        present = self.shop.public_ids()
        if returning := articles.keys() - present:
            self.shop.restore(returning)
        if leaving := present - articles.keys():
            self.shop.delete(leaving)
        set_meta(self.shop, {id_: meta_of(one) for id_, one in articles.items()})

    def target(self):
        return on_site(self.shop)


class Import(Path):
    job = "import:list"
    ignores_no_price = True

    def set_up(self, stack):
        (self.hub.folder / "incoming").mkdir()
        self.files = 0
        self.hub.settings["imports"] = {
            "list": {
                "source": {"folder": "incoming", "settle_seconds": 0},
                "schedule": RARELY,
                "match": {"sku": "SKU"},
                "creates": False,
                "archive": ["missing"],
                "fields": {"regular_price": "Price", "sale_price": "Sale", "stock_quantity": "Stock"},
            }
        }

    async def give(self, articles):
        metas = ((sku(id_), meta_of(one)) for id_, one in articles.items())
        rows = [f"{code};{one['_regular_price']};{one['_sale_price'] or 0};{one['_stock']}\n" for code, one in metas]
        self.files += 1
        file = self.hub.folder / f"incoming/list-{self.files:03}.csv"
        file.write_text("".join(["SKU;Price;Sale;Stock\n", *rows]))
        if self.started_by == "schedule":
            return await self.run()
        service = await self.hub.current()
        return await importing.import_file(service, "list", file, replay=None, dry_run=False, report=None)


class Supplier(Import):
    """Its offers are the only ones for the products, and its own margin rules make their prices."""

    def set_up(self, stack):
        super().set_up(stack)
        self.hub.settings["imports"]["list"] |= {"supplier": True, "price": {"markup": {"percent": 0}}}


class RestShopPath(Path):
    @classmethod
    def make_shop(cls, mariadb, stack):
        shop = stack.enter_context(BatchShop())
        for id_ in shop.products.keys() - set(IDS):
            del shop.products[id_]
        for id_, one in USUAL.items():
            shop.products[id_] |= {"regular_price": text(one.price), "price": text(one.price), "sale_price": ""}
            shop.products[id_] |= {"manage_stock": True, "stock_quantity": one.stock, "stock_status": "instock"}
        return shop

    def target(self):
        return {
            id_: (Decimal(one["sale_price"] or one["regular_price"]), one["stock_quantity"])
            for id_, one in self.shop.products.items()
            if one["catalog_visibility"] != "hidden"
        }


class ImportThroughRest(RestShopPath, Import):
    pass


class SupplierThroughRest(RestShopPath, Supplier):
    pass


class Repricing(Path):
    job = "reprice"
    carries = (PRICES,)
    ignores_no_price = True

    def set_up(self, stack):
        self.hub.settings["repricing"] = {"schedule": RARELY}

    def set_sources(self, sources):
        set_meta(self.shop, sources)

    async def give(self, articles):
        metas = {id_: meta_of(one) for id_, one in articles.items()}
        self.set_sources(
            {
                id_: {"_source_price": one["_regular_price"], "_source_sale_price": one["_sale_price"]}
                for id_, one in metas.items()
            }
        )
        return await self.run()


class RepricingThroughRest(RestShopPath, Repricing):
    def set_sources(self, sources):
        for id_, meta in sources.items():
            others = [one for one in self.shop.products[id_]["meta_data"] if one["key"] not in meta]
            rows = others + [{"key": key, "value": meta[key]} for key in meta]
            self.shop.save(self.shop.products[id_], meta_data=rows)


class Mirror(Path):
    job = "push:blog"

    def set_up(self, stack):
        self.site = WritableSite(self.shop.mariadb)
        stack.callback(self.site.drop)
        self.hub.settings["mirrors"] = {"blog": {"database_url": self.site.url}}

    async def give(self, articles):
        """Removals are held on their way to the feed, which the mirror follows."""
        self.edit_shop(articles)
        scan, run = await self.run("incremental"), await self.run()
        return scan if scan.state == "held" else run

    def target(self):
        return on_site(self.site)


class MirrorReconciliation(Mirror):
    job = "reconcile:blog"


class Marketplace(Path):
    job = "push:market"
    ignores_no_price = True

    def set_up(self, stack):
        self.channel = stack.enter_context(Receiver())
        Seller(self.hub, self.channel)
        self.channel.show_listings()
        for id_, one in USUAL.items():
            listing = {"sku": sku(id_), "on_sale": True, "price": text(one.price), "quantity": one.stock}
            self.channel.listings[sku(id_)] = listing

    async def give(self, articles):
        self.edit_shop(articles)
        return await self.run()

    def target(self):
        listings = {id_: self.channel.listings[sku(id_)] for id_ in IDS}
        return {
            id_: (Decimal(one["price"]), one["quantity"])
            for id_, one in listings.items()
            if one["on_sale"] or not one["quantity"]
        }


class Export(Path):
    """It carries no stock, since a feed must say at once what has sold out. Its own tests have the loss of items."""

    job = "export:google"
    carries = (PRICES,)

    def set_up(self, stack):
        self.hub.settings["exports"] = {"google": {"format": "google"}}

    async def give(self, articles):
        self.edit_shop(articles)
        await self.run("incremental")
        return await self.run()

    def target(self):
        rows = self.hub.store_sql("SELECT hex(data) FROM export_blocks WHERE replaced_in IS NULL")
        content = b"".join(inflate(bytes.fromhex(data)) for (data,) in rows)
        items = items_in(b'<rss xmlns:g="g"><channel>%b</channel></rss>' % content)
        return {id_: (paid(item), USUAL[id_].stock) for id_, item in items.items()}


class ImageFolders(Path):
    job = "images"
    carries = (REMOVALS,)

    def set_up(self, stack):
        for name in ("uploads", "incoming"):
            (self.hub.folder / name).mkdir()
        self.hub.settings["shop"]["uploads_dir"] = "uploads"
        self.hub.settings["images"] = {"folder": "incoming", "settle_seconds": 0, "schedule": RARELY}
        self.picture = picture((20, 20))

    async def give(self, articles):
        for id_ in IDS:
            (folder := self.hub.folder / "incoming" / sku(id_)).mkdir(exist_ok=True)
            if id_ not in articles:
                (folder / "1.png").unlink(missing_ok=True)
            elif not (folder / "1.png").exists():
                (folder / "1.png").write_bytes(self.picture)
        return await self.run()

    def target(self):
        shown = self.shop.sql("SELECT post_id FROM wp_postmeta WHERE meta_key = '_shopsync_images'")
        return {id_: one for id_, one in on_site(self.shop).items() if [str(id_)] in shown}


PATHS = (
    Import,
    ImportThroughRest,
    Supplier,
    SupplierThroughRest,
    Repricing,
    RepricingThroughRest,
    Mirror,
    MirrorReconciliation,
    Marketplace,
    Export,
    ImageFolders,
)
