"""Gives a product's translations the same stock again, once one of them has been ordered.

A *family* is the translations of one product or variation. An import knows them all by the same code, which is in the
ledger that it keeps on each.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import partial
from typing import NamedTuple

from shopsync.features.imports.apply.ledger import OFFERS, CombinedOffers, Ledger, LedgerEntry
from shopsync.features.imports.apply.sales import open_web_sales, unbooked_orders
from shopsync.features.imports.apply.stock import StockCalculator
from shopsync.features.imports.apply.web_sales import WebSales
from shopsync.framework.parts import Parts
from shopsync.runs.due_work import WorkQueue
from shopsync.runs.gate.limits import Limits
from shopsync.runs.gate.screening import Screening
from shopsync.runs.lease import Lease
from shopsync.stock.posts import read_products
from shopsync.stock.sales import TRANSLATIONS, Sales
from shopsync.store.clock import trusted_time
from shopsync.wordpress.loader import MetaKeys
from shopsync.writer.aspects import STOCK, declare
from shopsync.writer.batch import Batch
from shopsync.writer.changes import STOCK_UNDONE, Fate
from shopsync.writer.conventions import as_meta, from_meta, ledger_key
from shopsync.writer.gating import Gating
from shopsync.writer.mirrored_stock import put_stock, stock_of
from shopsync.writer.posts import SitePost
from shopsync.writer.ties import is_copy

_PRODUCTS_A_STEP = 100


class _Member(NamedTuple):
    """One post, and the IDs of its whole family."""

    post_id: int
    family: list[int]


class Levelling:
    """Does the steps of the job `translations`. Its queue has the IDs of products that have been ordered."""

    def __init__(self, parts: Parts) -> None:
        self._parts, self._shop = parts, parts.shop
        self.queue = WorkQueue(parts.store, TRANSLATIONS)

    async def step(self, lease: Lease) -> bool:
        if not (due := await self.queue.due(limit=_PRODUCTS_A_STEP)):
            return False
        await self._shop.check()
        await self._shop.writer.sink.prepare(lease, with_products=True, taxonomies=())
        product_ids = {task.item for task in due}
        done = [await self._level(name, product_ids, lease) for name in self._parts.settings.imports]
        if all(done):
            await self.queue.finish(due)
        await self._shop.upkeep.step(lease, is_busy=True)
        return all(done) and len(due) == _PRODUCTS_A_STEP

    async def _level(self, name: str, product_ids: Collection[int], lease: Lease) -> bool:
        """Levels the families whose stock this import has set. Returns False if one was locked."""
        parts, settings = self._parts, self._parts.settings.imports[name]
        stock_key = OFFERS if settings.supplier else ledger_key(name)
        if not (families := await self._families(ledger_key(name), stock_key, product_ids)):
            return True
        unbooked, channels = unbooked_orders(settings, await trusted_time(parts.store)), Sales(parts.store)
        sales = await open_web_sales(self._shop, parts.completed_orders, channels, unbooked)
        # What is sold is gone, however many products that sells out.
        gating = Gating[_Member](Screening(self._shop.writer.gate_for(TRANSLATIONS, TRANSLATIONS, Limits({})), lease))
        members = [_Member(post_id, family) for family in families for post_id in family]
        results = await self._shop.writer.carry_out(partial(_plan, sales, stock_key), members, lease, gating=gating)
        return not any(result.fate is Fate.BUSY for result in results)

    async def _families(self, key: str, stock_key: str, product_ids: Collection[int]) -> list[list[int]]:
        """Returns the families of these products and of their variations. `key` is the meta key that has the codes."""
        families = defaultdict[str, list[int]](list)
        async with self._shop.target.reading() as sql:
            posts = (await read_products(sql, product_ids, MetaKeys((key, stock_key)))).values()
            translated = (one for one in posts if from_meta(one.meta.get(stock_key), Ledger).shared_stock is not None)
            codes = {from_meta(one.meta.get(key), LedgerEntry).key for one in translated} - {""}
            if not codes:
                return []
            has_a_code = " OR ".join(["INSTR(meta_value, ?) > 0"] * len(codes))
            query = f"SELECT post_id, meta_value FROM {{postmeta}} WHERE meta_key = ? AND ({has_a_code})"
            for post_id, ledger in await sql.rows(query, key, *map(as_meta, codes)):
                families[from_meta(ledger, LedgerEntry).key].append(post_id)
        return [sorted(families[code]) for code in sorted(codes)]


async def _plan(sales: WebSales, stock_key: str, batch: Batch, members: Sequence[_Member]) -> list[SitePost | None]:
    """The writer's plan that levels the members' families."""
    declare(batch, [STOCK], meta_keys=[stock_key])
    await batch.posts.load(list({post_id for member in members for post_id in member.family}))
    await sales.refresh(batch)
    calculator, kind = StockCalculator(batch, sales, stock_key), CombinedOffers if stock_key == OFFERS else Ledger
    for family in {tuple(member.family) for member in members}:
        posts = filter(_shares_stock, filter(None, map(batch.posts.by_id.get, family)))
        ledgers: dict[SitePost, Ledger] = {post: from_meta(post.meta.get(stock_key), kind) for post in posts}
        if (stock := calculator.shared_between_runs(ledgers)) is not None:
            for post, ledger in ledgers.items():
                put_stock(post, stock)
                post.meta[stock_key] = as_meta(ledger)
                post.is_named = post.is_restocked = True
    return [batch.posts.by_id.get(member.post_id) for member in members]


def _shares_stock(post: SitePost) -> bool:
    """Whether a post still counts the stock that the import gave it. A duplicate has only copied the ledger."""
    is_counted = post.meta.get("_manage_stock") == "yes" and stock_of(post) is not None
    return is_counted and post.status != "trash" and not (is_copy(post) or post.meta.get(STOCK_UNDONE))
