"""The shop's side: it makes random edits, sends their webhooks, and remembers which of those were acknowledged."""

import asyncio
from collections import Counter
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import count

import httpx

from tests.drill import edits
from tests.drill.tables import POST_TYPES, read_posts

_PRODUCT_EDITS = {edits.retitle: 2, edits.reprice: 6, edits.restock: 4, edits.note_privately: 1}
_PRACTITIONER_EDITS = {edits.retitle: 4, edits.describe: 4, edits.move: 4, edits.note_privately: 1}
_REMOVALS = {edits.hide: 2, edits.delete: 0.6}
_CREATIONS, _RETURNS, _RENAMES, _SILENT, _LATE = 0.06, 0.12, 0.01, 0.25, 0.15
_EDITS_A_SECOND = 12
_ANNOUNCED_OF_A_WIPE = 8


class Staff:
    def __init__(self, cast, supplier, chance):
        self._shop, self._client, self._supplier, self._chance = cast.shop, cast.hub_client, supplier, chance
        self._names = count(1)
        # How many edits each post has had, and how many it had when its last acknowledged webhook set out.
        self._edits, self._announced = Counter(), Counter()
        self._busy, self._hidden = [], {}
        self.deleted, self._wiped = set(), set()
        self.tally = Counter()

    async def begin_round(self):
        """Call while every copy is in step."""
        shop = await read_posts(self._shop)
        self._supplied = {post.id for post in self._supplier.posts_in(shop)}
        # A sale's price would not follow the regular one.
        records = (post for post in shop.values() if post.type in POST_TYPES.values() and post.is_public)
        self._public = {post.id: post for post in records if not _has_sale(post)}
        # These can be missing from a copy for no other reason than their deletion.
        self._steady = {id_ for id_, post in self._public.items() if not post.variations} - self._supplied
        self._announced = self._edits.copy()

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
            return await self._commit(edits.rename_category(chance))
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
            # The import owns the rest of its products.
            if post.id in self._supplied or (edit is edits.delete and post.id not in self._steady):
                edit = edits.describe
        if edit in _REMOVALS:
            del self._public[post.id]
            self._steady.discard(post.id)
        if edit is edits.hide:
            self._hidden[post.id] = post
        elif edit is edits.delete:
            self.deleted.add(post.id)
            self.tally["edits that deleted for good"] += 1
        await self.apply(edit, post, seconds_open)
        if edit is edits.show:
            self._public[post.id] = post
        return post

    async def _create(self, seconds_open):
        original = self.pick(self._steady)
        prefix, status = ("new", "publish") if self._chance.random() < 0.8 else ("not-public", "draft")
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
            await self._commit(edit(post, self._chance), seconds_open)
        self._edits[post.id] += 1

    @contextmanager
    def _reserving(self, post_id):
        self._busy.append(post_id)
        try:
            yield
        finally:
            self._busy.remove(post_id)

    async def _commit(self, statements, seconds_open=0):
        async def run(sql):
            for statement in statements:
                await sql(statement)
            await asyncio.sleep(seconds_open)

        await self._shop.transact(run)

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
            assert response.status_code in (202, 503), response.text
            is_acknowledged = response.status_code == 202
        if is_acknowledged:
            self._announced[post_id] = max(self._announced[post_id], edits_so_far)
        self.tally["webhooks acknowledged" if is_acknowledged else "webhooks that met an outage"] += 1

    def most_products(self):
        products = sorted(post_id for post_id in self._steady if self._public[post_id].type == "product")
        return set(self._chance.sample(products, len(products) * 3 // 4))

    async def wipe(self, ids):
        """Deletes them by accident. Call before the round's edits."""
        self._wiped = ids
        self.deleted |= self._wiped
        self._steady -= self._wiped
        self._public = {post_id: post for post_id, post in self._public.items() if post_id not in self._wiped}
        await self._commit(edits.wipe(self._wiped))
        for post_id in sorted(self._wiped)[:_ANNOUNCED_OF_A_WIPE]:
            await self.deliver(self.webhook(post_id, "product"))

    async def restore(self):
        await self._commit(edits.restore())
        self.deleted -= self._wiped


def _has_sale(post):
    return any(one.meta["_sale_price"] for one in (post, *post.variations))
