"""The checks. Neither this module nor any that it imports knows anything of shopsync's code."""

import asyncio
import json
import math
import re
import time
from collections import Counter, defaultdict
from decimal import Decimal
from operator import attrgetter

import httpx

from tests.drill import copies
from tests.drill.readers import Reader
from tests.drill.supplier import FIGURES, GREATEST_PRICE, LEAST_PRICE, is_for_the_outlet
from tests.drill.tables import POST_TYPES, read_posts

COPIES = "every copy equals the shop"
HINTS = "no acknowledged hint was lost"
SILENT = "the binary log brings every edit"
TWINS = "no product exists twice"
PRIVACY = "nothing private appeared"
CAP = "nothing was removed past the cap"
SPREAD = "no accident spread"
IDENTITY = "a reused ID is another record"
SOLD = "a sold unit stays sold"
ONE_STOCK = "every stock is the start less what was sold"
HEALTH = "healthy is true"
CRASHES = "no process crashed"

CAP_PERCENT = 20
# The shop and the outlet both sell these products, and nothing else changes their stock. So no import or edit can hide
# a sale that is booked twice, or not at all.
COUNTED_IDS, COUNTED_STOCK = (14, 15, 16, 17), 50_000
# What the gate lets through as corrections: a handful, or these shares.
_HANDFUL, _PRICES_PERCENT, _SELL_OUTS_PERCENT = 9, 10, 50
# Only a product that is not public ever has this price.
SECRET_PRICE = "7777.77"
_PRIVATE = re.compile(f"ADMIN-ONLY|NOT-PUBLIC|{SECRET_PRICE.replace('.', '[.]')}", re.IGNORECASE)
_MIRROR_TEXTS = {
    "wp_posts": "CONCAT_WS(' ', post_title, post_name, post_content, post_excerpt)",
    "wp_postmeta": "meta_value",
    "wp_terms": "name",
}
_GLANCE_SECONDS = 0.5
_SHOWN = 10


class BreachError(Exception):
    def __init__(self, check, findings):
        more = [f"and {len(findings) - _SHOWN} more"] if findings[_SHOWN:] else []
        super().__init__("\n  ".join([f'"{check}" does not hold:', *findings[:_SHOWN], *more]))
        self.check = check


def insist(check, findings):
    if findings := list(findings):
        raise BreachError(check, findings)


class Departures:
    """Counts what leaves one place for being absent, unless a person approved."""

    def __init__(self, place):
        self._place = place
        self._present, self.approved = set(), set()
        self._left, self._base = set(), 0

    def approve(self, ids):
        """An approval starts the count again."""
        self.approved |= ids
        self._left, self._base = set(), 0

    def note(self, present, absent, size):
        """The cap's base is the size before the first removal. `size` may overstate that, but not fall short."""
        if not self._left:
            self._base = max(self._base, size)
        self._left = (self._left - present) | (((self._present - present) & absent) - self.approved)
        self._present = present
        if len(self._left) * 100 > self._base * CAP_PERCENT:
            yield f"{len(self._left)} of {self._base} have left {self._place} with no approval"


class Judge:
    def __init__(self, cast, staff, supplier, patience):
        self._cast, self._staff, self._supplier, self._patience = cast, staff, supplier, patience
        self.readers = [Reader(f"the {name}", client) for name, client in cast.clients.items()]
        self._ever_in_shop = defaultdict(set)
        self.left_feeds = {
            (reader, kind): Departures(f"the {collection} of {reader.name}")
            for reader in self.readers
            for collection, kind in POST_TYPES.items()
        }
        self.left_market, self.left_range = Departures("the marketplace"), Departures("the supplier's range")
        self.departures = [*self.left_feeds.values(), self.left_market, self.left_range]
        # By the ID of a post on the mirror, the SKU or slug that it first had.
        self._first_names = {}
        # By place and harm, the most that any one accident got through.
        self.most_spread = Counter()

    async def keep_watch(self):
        while True:
            await self.glance()
            await asyncio.sleep(_GLANCE_SECONDS)

    async def glance(self):
        """What must hold at every moment. Gives the posts of the shop and the mirror."""
        insist(PRIVACY, _leaks([*await self._mirror_texts(), *self._unseen_texts()]))
        shop, mirror = await read_posts(self._cast.shop), await read_posts(self._cast.mirror)
        # The outlet is read last, so that it has every order that the shop has booked.
        outlet = await read_posts(self._cast.outlet)
        insist(TWINS, _twice("the shop has the SKU", (post.sku for post in shop.values() if post.sku)))
        # These go by the source's IDs: a SKU's new product may arrive before the old one is known to be gone.
        for name, posts in (("the mirror", mirror), ("the outlet", outlet)):
            insist(TWINS, _twice(f"{name} has a post for", ((post.type, post.source_id) for post in posts.values())))
        insist(CAP, self._removals_past_the_cap(shop))
        insist(SPREAD, self._wrong_prices_from_files(shop))
        insist(SPREAD, self._spread_past_the_limits(mirror))
        insist(IDENTITY, self._changes_of_identity(mirror))
        insist(SOLD, self._units_back_on_sale(shop))
        insist(ONE_STOCK, self._impossible_bookings(shop, outlet))
        insist(COPIES, (refusal for reader in self.readers for refusal in reader.refusals))
        insist(CRASHES, (crash for process in self._cast.processes for crash in process.crashes))
        return shop, mirror

    async def _mirror_texts(self):
        suspects = " UNION ALL ".join(
            f"SELECT {text} FROM {table} WHERE {text} RLIKE '{_PRIVATE.pattern}'"
            for table, text in _MIRROR_TEXTS.items()
        )
        return [("the mirror", text) for (text,) in await self._cast.mirror.rows(suspects)]

    def _unseen_texts(self):
        for reader in self.readers:
            yield from ((f"the feed of {reader.name}", str(item)) for item in _drain(reader.unseen_items))
        yield from (("a call to the marketplace", str(call)) for call in _drain(self._cast.marketplace.requests))
        for process in self._cast.processes:
            process.read_log()
            yield from ((f"the log of {process.name}", line) for line in _drain(process.unseen_lines))

    def _removals_past_the_cap(self, shop):
        for post in shop.values():
            self._ever_in_shop[post.type].add(post.id)
        deleted = self._staff.deleted | (set().union(*self._ever_in_shop.values()) - shop.keys())
        for (reader, kind), departures in self.left_feeds.items():
            ever = self._ever_in_shop[kind]
            yield from departures.note(ever & reader.records.keys(), deleted, len(ever))
        on_sale = {one["id"] for one in self._listings() if one.get("on_sale")}
        yield from self.left_market.note(on_sale, deleted, len(on_sale))
        supplied = self._supplier.posts_in(shop)
        archived = {post.id for post in supplied if post.is_archived}
        yield from self.left_range.note({post.id for post in supplied} - archived, archived, len(supplied))

    def _wrong_prices_from_files(self, shop):
        for post in self._supplier.posts_in(shop):
            if not LEAST_PRICE <= Decimal(price := post.meta["_price"] or 0) <= GREATEST_PRICE:
                yield f"the shop charges {price} for {post.sku}"

    def _spread_past_the_limits(self, mirror):
        """Of an accident in the shop. The feeds tell what the shop has, so only the destinations are judged."""
        right = {one.id: one for post in self._staff.spoilt.values() for one in post.variations or [post]}
        goods = {post.source_id: post for post in mirror.values() if post.is_public and post.type != "practitioner"}
        pairs = [(right[post_id], goods[post_id]) for post_id in right.keys() & goods.keys()]
        repriced = sum(was.meta["_regular_price"] != copy.meta["_regular_price"] for was, copy in pairs)
        yield from self._past("wrong prices on the mirror", repriced, len(goods), _PRICES_PERCENT)
        sold_out = sum(
            copy.is_sold_out and not was.is_sold_out for was, copy in pairs if was.meta["_downloadable"] != "yes"
        )
        in_stock = sum(not post.is_sold_out for post in goods.values())
        yield from self._past("sell-outs on the mirror", sold_out, in_stock + sold_out, _SELL_OUTS_PERCENT)

        due = copies.listings_due(self._staff.spoilt)
        on_sale = {one["sku"]: Decimal(one.get("price", 0)) for one in self._listings() if one.get("on_sale")}
        repriced = sum(on_sale[sku] != due[sku]["price"] for sku in due.keys() & on_sale.keys())
        yield from self._past("wrong prices on the marketplace", repriced, len(on_sale), _PRICES_PERCENT)
        ended = len(due.keys() - on_sale.keys())
        yield from self._past("listings ended", ended, len(on_sale) + ended, CAP_PERCENT)

    def _past(self, what, count, size, percent):
        self.most_spread[what] = max(self.most_spread[what], count)
        if count > _HANDFUL and count * 100 > size * percent:
            yield f"{what}: {count} of {size}, which is over {percent}%"

    def _changes_of_identity(self, mirror):
        """No one edits a SKU or a practitioner's slug, so a post that gets another has become another record."""
        for post in mirror.values():
            name = post.slug if post.type == "practitioner" else post.sku
            if post.is_public and name and (first := self._first_names.setdefault(post.id, name)) != name:
                yield f"post {post.id} of the mirror was {first}, and is now {name}"

    def _units_back_on_sale(self, shop):
        for post in self._supplier.posts_in(shop):
            if not (post.is_archived or is_for_the_outlet(post.sku)) and post.stock + post.units_sold not in FIGURES:
                yield f"{post.sku} has sold {post.units_sold} and has {post.stock}, which add up to no file's figure"

    def _sold_on_both(self, shop):
        supplied = (post for post in self._supplier.posts_in(shop) if is_for_the_outlet(post.sku))
        return [*map(shop.get, COUNTED_IDS), *(post for post in supplied if not post.is_archived)]

    def _impossible_bookings(self, shop, outlet):
        """A booking may be yet to come. But the shop can't have lost more than the outlet's orders had, nor gained."""
        ordered = {post.source_id: post.units_ordered for post in outlet.values()}
        for post in self._sold_on_both(shop):
            starts, most = [COUNTED_STOCK] if post.id in COUNTED_IDS else FIGURES, ordered.get(post.id, 0)
            if not any(0 <= start - post.units_sold - post.stock <= most for start in starts):
                yield f"{post.sku} has {post.stock}, after {post.units_sold} were sold here and {most} ordered there"

    async def wrong_stocks(self):
        """Of the products that the shop and the outlet both sell."""
        shop, outlet = await read_posts(self._cast.shop), await read_posts(self._cast.outlet)
        sold_there = {post.source_id: post.units_sold for post in outlet.values()}
        due, found = {}, {}
        for post in self._sold_on_both(shop):
            start = self._supplier.rows.get(post.sku, {}).get("stock_quantity", COUNTED_STOCK)
            due[post.sku] = {"stock": start - post.units_sold - sold_there.get(post.id, 0)}
            found[post.sku] = {"stock": post.stock}
        on_outlet = {post.sku: {"stock": post.stock} for post in outlet.values() if post.is_public and post.sku in due}
        return [*copies.differences("the shop", due, found), *copies.differences("the outlet", due, on_outlet)]

    async def still_shown(self, ids):
        _, mirror = await self.glance()
        shown = {f"the client of {reader.name}": reader.records for reader in self.readers}
        shown["the mirror"] = {post.source_id for post in mirror.values() if post.is_public}
        return [f"{place} still shows {one}" for place, records in shown.items() for one in ids if one in records]

    async def _status(self, installation):
        response = await self._cast.clients[installation].admin("GET", "/status")
        status = response.json()
        if (response.status_code, status["healthy"]) != ((503, False) if status["problems"] else (200, True)):
            insist(HEALTH, [f"the {installation} answers {response.status_code} with {response.text[:300]}"])
        return status

    async def untold(self, installation, words):
        """A finding, unless the status has a problem with these words in its kind or its message."""
        problems = [one for one in (await self._status(installation))["concerns"] if one["level"] == "problem"]
        if any(words in one["kind"] or words in one["message"] for one in problems):
            return []
        return [f"the status of the {installation} has no problem that says {words!r}: it has {problems}"]

    async def problems(self):
        found = {installation: (await self._status(installation))["problems"] for installation in self._cast.clients}
        return [f"the {owner} still says: {problem}" for owner, problems in found.items() for problem in problems]

    def _listings(self):
        return list(self._cast.marketplace.listings.values())

    async def wait_for(self, check, find):
        """The service gets time to do its ordinary work, and no help. On a busy machine, progress earns more time."""
        fewest, deadline = math.inf, time.monotonic() + self._patience
        while True:
            try:
                findings = list(await find())
                if len(findings) < fewest:
                    fewest, deadline = len(findings), time.monotonic() + self._patience
            except httpx.HTTPError as error:
                findings = [f"{error.request.url} failed: {error!r}"]
            if not findings or time.monotonic() > deadline:
                return insist(check, findings)
            await asyncio.sleep(_GLANCE_SECONDS)

    async def wait_until_in_step(self):
        await self.wait_for(COPIES, self.wrong_copies)
        await self.wait_for(ONE_STOCK, self.wrong_stocks)

    async def lost_hints(self):
        """While no scan runs, only a hint can have brought a change to the feed."""
        return await self.lost_edits(but_for=self._staff.unannounced())

    async def lost_edits(self, but_for=()):
        expected = copies.records_in_tables(await read_posts(self._cast.shop))
        found = copies.records_on_feed(_records(await self.readers[0].list_afresh()))
        for record_id in but_for:
            expected.pop(record_id, None)
            found.pop(record_id, None)
        return copies.differences("the hub's feed", expected, found)

    async def log_unfollowed(self):
        """A finding until the hub has a position in the log's last file, so that no earlier purge loses an edit."""
        ((file, *_),) = await self._cast.shop.rows("SHOW MASTER STATUS")
        rows = await self._cast.stores["hub"].rows("SELECT place FROM places WHERE name = 'binlog'")
        position = rows and json.loads(rows[0][0])["position"]
        return [] if position and position["file"] == file else [f"the hub has not reached {file}: {rows}"]

    async def wrong_copies(self):
        shop, mirror = await self.glance()
        return list(self._differences(shop, mirror)) or await self._differences_of_whole_feeds()

    def _differences(self, shop, mirror):
        supplied = copies.rows_in_shop(self._supplier.posts_in(shop))
        # The stock of what the outlet sells has a check of its own.
        rows = {
            sku: {name: row[name] for name in row if name != "stock_quantity" or not is_for_the_outlet(sku)}
            for sku, row in self._supplier.rows.items()
        }
        yield from copies.differences("the shop, by the last file,", rows, supplied)
        expected = copies.records_in_tables(shop)
        for reader in self.readers:
            yield from copies.differences(
                f"the client of {reader.name}", expected, copies.records_on_feed(reader.records)
            )
        mirrored = copies.records_in_tables(mirror, attrgetter("source_id"))
        yield from copies.differences("the mirror", copies.records_due_on_mirror(shop), mirrored)
        on_sale = copies.listings_on_sale(self._listings(), shop)
        yield from copies.differences("the marketplace", copies.listings_due(shop), on_sale)

    async def _differences_of_whole_feeds(self):
        """In every field, and not just those that the drill can work out from the tables."""
        findings, expected = [], self.readers[0].records
        for reader in self.readers:
            items = await reader.list_afresh()
            findings += _twice(f"the feed of {reader.name} has", ((item["collection"], item["id"]) for item in items))
            findings += copies.differences(f"the feed of {reader.name}", expected, _records(items))
            findings += copies.differences(f"the client of {reader.name}", expected, reader.records)
        return findings


def _records(items):
    return {item["id"]: item["data"] for item in items if not item["deleted"]}


def _drain(items):
    """Another thread may be adding to them."""
    return [items.pop(0) for _ in range(len(items))]


def _leaks(texts):
    for place, text in texts:
        if found := _PRIVATE.search(text):
            yield f"{place} has …{text[max(found.start() - 60, 0) : found.end() + 40]}…"


def _twice(what, keys):
    return (f"{what} {key} {count} times" for key, count in Counter(keys).items() if count > 1)
