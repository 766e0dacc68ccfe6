"""The shop's side: it makes random edits, sends their webhooks, and remembers which of those were acknowledged."""

import asyncio
from collections import Counter
from contextlib import contextmanager, suppress
from dataclasses import replace
from decimal import Decimal
from itertools import count

import httpx

from tests.drill import edits
from tests.drill.judge import COUNTED_IDS
from tests.drill.tables import POST_TYPES, read_posts

_PRODUCT_EDITS = {edits.retitle: 2, edits.reprice: 6, edits.restock: 4, edits.note_privately: 1}
_PRACTITIONER_EDITS = {edits.retitle: 4, edits.describe: 4, edits.move: 4, edits.note_privately: 1}
_REMOVALS = {edits.hide: 2, edits.delete: 0.6}
_CREATIONS, _RETURNS, _RENAMES, _SILENT, _LATE = 0.06, 0.12, 0.01, 0.25, 0.15
_EDITS_A_SECOND = 12
_ANNOUNCED_OF_AN_ACCIDENT = 8
_SALES = 0.4
_FIRST_PRICE = 600


class Staff:
    def __init__(self, cast, supplier, chance):
        self._shop, self._client, self._supplier, self._chance = cast.shop, cast.clients["hub"], supplier, chance
        self._names = count(1)
        # How many edits each post has had, and how many it had when its last acknowledged webhook set out.
        self._edits, self._announced = Counter(), Counter()
        self._busy, self._hidden = [], {}
        self.deleted, self._wiped = set(), set()
        # By ID, the products that an accident has changed, as they were before it.
        self.spoilt = {}
        # By a post's ID and slug, since an ID may be issued again.
        self._usual_prices = {}
        self.tally = Counter()

    async def begin_round(self):
        """Call while every copy is in step."""
        shop, self.spoilt = await read_posts(self._shop), {}
        # Only their sales and an import may change these, apart from their texts.
        self._sold_only = {post.id for post in self._supplier.posts_in(shop)} | set(COUNTED_IDS)
        # A sale's price would not follow the regular one.
        records = (post for post in shop.values() if post.type in POST_TYPES.values() and post.is_public)
        self._public = {post.id: post for post in records if not _has_sale(post)}
        # These can be missing from a copy for no other reason than their deletion.
        self._steady = {id_ for id_, post in self._public.items() if not post.variations} - self._sold_only
        self._announced = self._edits.copy()
        for post in self._public.values():
            for one in (post, *post.variations):
                price = Decimal(one.meta["_regular_price"] or 0) or _FIRST_PRICE
                one.usual_price = self._usual_prices.setdefault((one.id, one.slug), price)

    def unannounced(self):
        return set(self._edits - self._announced)

    async def keep_editing(self, until, *, renames):
        async with asyncio.TaskGroup() as under_way:
            while not until.is_set():
                under_way.create_task(self._do_something(renames))
                await asyncio.sleep(self._chance.expovariate(_EDITS_A_SECOND))

    async def _do_something(self, renames):
        chance = self._chance
        is_silent, seconds_open = chance.random() < _SILENT, chance.uniform(0.5, 2.5) * (chance.random() < _LATE)
        if renames and chance.random() < _RENAMES:
            self.tally["edits with no webhook"] += 1
            return await self._shop.commit(edits.rename_category(chance))
        post = await (self._create if chance.random() < _CREATIONS else self._change)(seconds_open)
        self.tally["edits with no webhook" if is_silent else "edits with a webhook"] += 1
        self.tally["edits committed late"] += bool(seconds_open)
        return None if is_silent else await self.deliver(self.webhook(post.id, post.type))

    async def _change(self, seconds_open):
        chance = self._chance
        if (hidden := sorted(self._hidden.keys() - self._busy)) and chance.random() < _RETURNS:
            post, edit = self._hidden.pop(chance.choice(hidden)), edits.show
        else:
            post = self.pick()
            weights = (_PRODUCT_EDITS if post.type == "product" else _PRACTITIONER_EDITS) | _REMOVALS
            (edit,) = chance.choices(list(weights), list(weights.values()))
            if post.id in self._sold_only:
                edit = edits.sell if chance.random() < _SALES else edits.describe
            elif post.id in self.spoilt or (edit is edits.delete and post.id not in self._steady):
                edit = edits.describe
        if edit in _REMOVALS:
            del self._public[post.id]
            self._steady.discard(post.id)
        if edit is edits.hide:
            self._hidden[post.id] = post
        elif edit is edits.delete:
            self.deleted.add(post.id)
            self.tally["edits that deleted for good"] += 1
        elif edit is edits.sell:
            self.tally["edits that were web orders"] += 1
        await self.apply(edit, post, seconds_open)
        if edit is edits.show:
            self._public[post.id] = post
        return post

    async def _create(self, seconds_open):
        return await self._duplicate(self.pick(self._steady), seconds_open, is_public=self._chance.random() < 0.8)

    async def create_product(self):
        return await self._duplicate(self.pick(self._steady_products()), 0, is_public=True)

    async def _duplicate(self, original, seconds_open, *, is_public):
        prefix, status = ("new", "publish") if is_public else ("not-public", "draft")
        name = f"{prefix}-{next(self._names)}"

        async def create(sql):
            post_id = await edits.duplicate(sql, original.id, name, status)
            await asyncio.sleep(seconds_open)
            return post_id

        with self._reserving(original.id):
            post_id = await self._shop.transact(create)
        self._edits[post_id] += 1
        return replace(original, id=post_id)

    def pick(self, among=None):
        return self._public[self._chance.choice(sorted(set(among or self._public).difference(self._busy)))]

    async def apply(self, edit, post, seconds_open=0):
        with self._reserving(post.id):
            await self._shop.commit(edit(post, self._chance), seconds_open)
        self._edits[post.id] += 1

    @contextmanager
    def _reserving(self, post_id):
        self._busy.append(post_id)
        try:
            yield
        finally:
            self._busy.remove(post_id)

    def webhook(self, post_id, post_type):
        return post_id, post_type, self._edits[post_id]

    async def deliver(self, webhook):
        """Once, as WooCommerce does, and with a body that must be neither believed nor logged."""
        post_id, post_type, edits_so_far = webhook
        is_acknowledged = False
        with suppress(httpx.TransportError):
            if post_type == "product":
                response = await self._client.deliver({"id": post_id, "name": "ADMIN-ONLY", "regular_price": "1"})
            else:
                response = await self._client.notify("practitioners", [post_id])
            # The API refuses a signature whose time is far from its own clock.
            assert response.status_code in ((202, 503) if post_type == "product" else (202, 401, 503)), response.text
            is_acknowledged = response.status_code == 202
        if is_acknowledged:
            self._announced[post_id] = max(self._announced[post_id], edits_so_far)
        self.tally["webhooks acknowledged" if is_acknowledged else "webhooks that met an outage"] += 1

    def _steady_products(self):
        return sorted(post_id for post_id in self._steady if self._public[post_id].type == "product")

    def most_products(self):
        products = self._steady_products()
        return set(self._chance.sample(products, len(products) * 3 // 4))

    def own_products(self):
        """The public ones that are not the supplier's or the outlet's, and have no sale."""
        return {post.id for post in self._public.values() if post.type == "product"} - self._sold_only

    async def wipe(self, ids):
        """Deletes them by accident. Call before the round's edits."""
        self._wiped = ids
        self.deleted |= self._wiped
        self._steady -= self._wiped
        self._public = {post_id: post for post_id, post in self._public.items() if post_id not in self._wiped}
        await self._shop.commit(edits.wipe(self._wiped))
        await self._announce_a_few(self._wiped)

    async def undo_wipe(self):
        await self._shop.commit(edits.undo_wipe())
        self.deleted -= self._wiped

    async def spoil(self, mass_edit):
        """Does it to all of `own_products`, of which only texts are edited from then on. Call before the round."""
        self.spoilt = {post_id: self._public[post_id] for post_id in self.own_products()}
        self._steady -= self.spoilt.keys()
        await self._shop.commit([statement for post in self.spoilt.values() for statement in mass_edit(post)])
        await self._announce_a_few(self.spoilt)

    async def repair(self):
        await self._shop.commit([statement for post in self.spoilt.values() for statement in edits.put_back(post)])

    async def _announce_a_few(self, ids):
        for post_id in sorted(ids)[:_ANNOUNCED_OF_AN_ACCIDENT]:
            await self.deliver(self.webhook(post_id, "product"))

    async def back_up(self):
        """Call while nothing writes to the shop."""
        tables = [name for (name,) in await self._shop.rows(r"SHOW TABLES LIKE 'wp\_%'")]
        await self._shop.commit([f"CREATE OR REPLACE TABLE backup_{name} LIKE {name}" for name in tables])
        await self._shop.commit([f"REPLACE INTO backup_{name} SELECT * FROM {name}" for name in tables])
        self._backup = tables, self._hidden.copy(), self.deleted.copy(), self._steady_products()

    async def restore_backup(self, reused_ids):
        """New products have these IDs from the same moment. Call while every copy is in step."""
        tables, self._hidden, self.deleted, originals = self._backup
        names = {post_id: f"new-{next(self._names)}" for post_id in reused_ids}

        async def restore(sql):
            for table in tables:
                await sql(f"DELETE FROM {table}")
                await sql(f"INSERT INTO {table} SELECT * FROM backup_{table}")
            for post_id, name in names.items():
                await edits.duplicate(sql, self._chance.choice(originals), name, "publish", post_id)

        await self._shop.transact(restore)
        await self._shop.commit([f"ALTER TABLE wp_posts AUTO_INCREMENT = {max(reused_ids) + 1}"])
        await self.begin_round()


def _has_sale(post):
    return any(one.meta["_sale_price"] for one in (post, *post.variations))
