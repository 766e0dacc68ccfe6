"""Accidents: mistakes that no retry puts right. Each lasts for one round of faults, and is then repaired."""

import asyncio
from decimal import Decimal
from functools import partial

from tests.drill import edits
from tests.drill.cast import FEED_GATE, HIDING_GATE, IMPORT_GATE, MARKET_GATE, MIRROR_GATE
from tests.drill.judge import CAP, HEALTH, PRIVACY, SPREAD
from tests.drill.tables import read_posts

_LOST_PRODUCTS = 8
# A wrong clock or a full disk lasts at least this long after the status has told of it.
_LASTING_SECONDS = 4


class Accidents:
    """Each method takes the round's faults. `storm` causes some of those, amid the usual edits."""

    def __init__(self, cast, staff, supplier, operator, judge, storm):
        self._cast, self._staff, self._supplier = cast, staff, supplier
        self._operator, self._judge, self._storm = operator, judge, storm

    async def play(self, name, faults):
        await ACCIDENTS[name](self, faults)

    async def mass_deletion(self, faults):
        """Most products are deleted, and a file lacks two thirds of its rows."""
        doomed = self._staff.most_products()
        self._operator.keep_held({FEED_GATE: doomed, MARKET_GATE: doomed, IMPORT_GATE: await self._supplied_ids()})
        self._supplier.send_gutted()
        await self._staff.wipe(doomed)
        await self._storm(faults)
        await self._wait_until_held(CAP)
        await self._staff.undo_wipe()
        await self._send_a_sound_file()

    async def wrong_prices(self, faults, factor):
        """Every price is multiplied, in the shop and in the supplier's files."""
        holds = {IMPORT_GATE: await self._supplied_ids()} | self._at_the_destinations()
        if not factor:  # these never get as far as the gate: a listing keeps its last price, and a row is rejected
            del holds[MARKET_GATE], holds[IMPORT_GATE]
        self._operator.keep_held(holds)
        self._supplier.price_factor = Decimal(factor)
        await self._staff.spoil(partial(edits.multiply_prices, factor=Decimal(factor)))
        await self._storm(faults)
        await self._wait_until_held(SPREAD)
        await self._staff.repair()
        await self._send_a_sound_file()

    async def mass_sell_out(self, faults):
        self._operator.keep_held(self._at_the_destinations())
        await self._staff.spoil(edits.sell_out)
        await self._storm(faults)
        await self._wait_until_held(SPREAD)
        await self._staff.repair()
        self._operator.note_repair()

    async def mass_drafting(self, faults):
        """Drafts leave the feeds and the mirror at once. To end a listing can't be undone, so the marketplace holds."""
        drafted = self._staff.own_products()
        self._operator.keep_held({MARKET_GATE: drafted, HIDING_GATE: drafted})
        await self._staff.spoil(edits.draft)
        await self._storm(faults)
        await self._judge.wait_for(PRIVACY, partial(self._judge.still_shown, drafted))
        await self._wait_until_held(SPREAD)
        await self._staff.repair()
        self._operator.note_repair()

    async def restored_shop(self, faults):
        """Half a round's edits, orders and imports are lost, after every copy has had them."""
        half = len(faults) // 2
        await self._staff.back_up()
        lost_ids = [(await self._staff.create_product()).id for _ in range(_LOST_PRODUCTS)]
        # The shop would lose the outlet's sales with its own, and then no stock would be the start less what was sold.
        await self._storm(faults[:half], has_customers=False)
        await self._judge.wait_until_in_step()
        # Half of these IDs are never seen to be free. Whoever next creates a post takes the rest, and all later ones.
        await self._staff.restore_backup(lost_ids[: _LOST_PRODUCTS // 2])
        await self._storm(faults[half:])

    async def clock_jump(self, faults, whose):
        cast = self._cast
        processes = {"hub": [cast.api, *cast.workers], "worker": cast.workers[:1], "follower": [cast.follower]}[whose]

        async def set_clocks(is_ahead):
            for process in processes:
                process.clock.set(is_ahead=is_ahead)

        await self._amid(faults, set_clocks, "follower" if whose == "follower" else "hub", "clock")

    async def full_disk(self, faults, whose):
        switch = self._cast.set_server_read_only if whose == "hub" else self._cast.follower.set_disk_full
        await self._amid(faults, switch, whose, "the store can't be written")

    async def _amid(self, faults, switch, installation, words):
        """It ends by itself, since some faults wait for a process that may not be able to start meanwhile."""
        await switch(True)
        storm = asyncio.create_task(self._storm(faults))
        try:
            await self._judge.wait_for(HEALTH, partial(self._judge.untold, installation, words))
            await asyncio.sleep(_LASTING_SECONDS)
            await switch(False)
            await storm
        finally:
            storm.cancel()

    def _at_the_destinations(self):
        return dict.fromkeys((MARKET_GATE, MIRROR_GATE), self._staff.own_products())

    async def _supplied_ids(self):
        return {post.id for post in (await read_posts(self._cast.shop)).values() if post.sku in self._supplier.rows}

    async def _wait_until_held(self, check):
        await self._judge.wait_for(check, self._operator.holds_lacking)
        await self._judge.wait_for(HEALTH, self._operator.holds_untold)
        await self._judge.glance()

    async def _send_a_sound_file(self):
        self._operator.note_repair({IMPORT_GATE: await self._supplied_ids()})
        self._supplier.send_sound()


# In the order in which they take turns. The first six are one of each kind.
ACCIDENTS = {
    "prices-divided": partial(Accidents.wrong_prices, factor="0.01"),
    "deletion": Accidents.mass_deletion,
    "drafts": Accidents.mass_drafting,
    "restore": Accidents.restored_shop,
    "hub-clock": partial(Accidents.clock_jump, whose="hub"),
    "follower-disk": partial(Accidents.full_disk, whose="follower"),
    "prices-zero": partial(Accidents.wrong_prices, factor=0),
    "sell-out": Accidents.mass_sell_out,
    "follower-clock": partial(Accidents.clock_jump, whose="follower"),
    "hub-disk": partial(Accidents.full_disk, whose="hub"),
    "prices-multiplied": partial(Accidents.wrong_prices, factor=100),
    "worker-clock": partial(Accidents.clock_jump, whose="worker"),
}
