"""The files that the grocer's till drops into a folder. Each has one item, and they differ in its price."""

import os
import time
from datetime import datetime
from zoneinfo import ZoneInfo

from tests.support.grocery import item, pos_text

HOUR, DAY = 3600, 86400


def export(price):
    return pos_text([item(1, Cena=price)]).encode("iso-8859-2")


def drop(folder, name, price, age=0):
    (folder / name).write_bytes(export(price))
    os.utime(folder / name, (time.time() - age,) * 2)


def named(days, clock="%Y%m%d-%H%M%S"):
    return f"pos-{datetime.fromtimestamp(time.time() + days * DAY, ZoneInfo('Europe/Warsaw')):{clock}}.xml"


async def price_after_a_run(grocer):
    run = await grocer.run("pos")
    return run.progress.imported and grocer.meta(1, "_price")
