"""Writes by SQL that send no webhook, with the binary log followed."""

from contextlib import contextmanager

from tests.benchmark.interfaces import start_idle, stop
from tests.benchmark.report import at_most, row
from tests.benchmark.serving import edit_to_feed_p99, page_cursors
from tests.benchmark.shops import some_simple_ids
from tests.support.binlog import LOGS_ROWS, allow_following
from tests.support.client import eventually


@contextmanager
def logging_rows(mariadb):
    """The server has a binary log only during the block, since that would slow every other measurement."""

    def restart(options):
        mariadb.stop()
        mariadb.options = options
        mariadb.start()

    usual = mariadb.options
    restart([*usual, *LOGS_ROWS])
    try:
        yield
    finally:
        restart(usual)


async def measure_silent_writes(bench):
    hub, ids = bench.hub, some_simple_ids(bench.shop, 1000)
    allow_following(bench.shop)
    hub.settings["shop"]["binlog"] = True
    bench.catch_up()
    _, end = await page_cursors(await start_idle(hub))
    await eventually(lambda: hub.store_sql("SELECT 1 FROM places WHERE name = 'binlog' AND place LIKE '%offset%'"))
    p99, _ = await edit_to_feed_p99(hub, ids, end, is_silent=True)
    row("Silent SQL write to feed, at 100/s", f"p99 {p99:.0f} ms", at_most(p99, 1000, " ms"))
    stop(hub)
