"""The customers of the outlet, a mirror that shares the shop's stock. They buy, cancel and get refunds."""

import asyncio
from collections import Counter
from itertools import count

from tests.drill import edits
from tests.drill.tables import read_posts

_VISITS_A_SECOND = 3
_CHANGES_OF_MIND, _LATE = 0.35, 0.15


class Customers:
    def __init__(self, cast, chance):
        self._outlet, self._chance = cast.outlet, chance
        self._order_ids = count(1)
        # By ID, the orders that may still be cancelled, each with its product's ID and units.
        self._open = {}
        self.tally = Counter()

    async def keep_buying(self, until):
        on_sale = [post.id for post in (await read_posts(self._outlet)).values() if post.is_public]
        async with asyncio.TaskGroup() as under_way:
            while not until.is_set():
                under_way.create_task(self._visit(on_sale))
                await asyncio.sleep(self._chance.expovariate(_VISITS_A_SECOND))

    async def _visit(self, on_sale):
        chance = self._chance
        seconds_open = chance.uniform(0.5, 2.5) * (chance.random() < _LATE)
        if not (self._open and chance.random() < _CHANGES_OF_MIND):
            order, post_id, units = next(self._order_ids), chance.choice(on_sale), chance.randint(1, 2)
            await self._outlet.commit(edits.place_order(order, post_id, units), seconds_open)
            self._open[order] = post_id, units
            self.tally["orders on the outlet"] += 1
            return
        post_id, units = self._open.pop(order := chance.choice(sorted(self._open)))
        if units == 2:
            await self._outlet.commit(edits.refund_one_of_two(order, post_id), seconds_open)
            self._open[order] = post_id, 1
            self.tally["refunds on the outlet"] += 1
        else:
            await self._outlet.commit(edits.cancel(order, post_id), seconds_open)
            self.tally["cancellations on the outlet"] += 1
