"""What each feature's measurements work with: one shop, one hub, one interface, and the baselines."""

import json
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from tests.benchmark.baselines import Baselines
from tests.benchmark.measured_hub import MeasuredHub
from tests.benchmark.report import at_most, compared, row

_MEGABYTES, _USUAL_SIZE = 250, 70_000
_TIMES_A_PLAIN_CSV = 1.5


class Timed(NamedTuple):
    seconds: float
    counts: dict


@dataclass
class Bench:
    hub: MeasuredHub
    size: int
    # A product's variations are inside its record.
    posts_a_record: float
    interface: Any
    baselines: Baselines
    # The time of a dump of the shop that is measured, which is the unit of the targets.
    dump_seconds: float

    @property
    def shop(self):
        return self.hub.shop

    def beside(self, name, shop):
        """With a hub of its own, on another shop."""
        hub = MeasuredHub(self.hub.folder / name, shop, self.hub.redis, self.hub.mariadb)
        return replace(self, posts_a_record=1, hub=hub)

    @contextmanager
    def settings(self):
        """Those of one feature, which go when it is done."""
        before = deepcopy(self.hub.settings)
        yield self.hub.settings
        self.hub.settings = before

    def catch_up(self):
        done = self.hub.command("incremental", "--json")
        assert json.loads(done.stdout)["state"] == "done", done.stdout

    async def time(self, what, task, count, peers=(), dumps=None, plain_seconds=None):
        """`count` names one of the run's figures, `peers` are the baselines to show, and `dumps` is the target.

        `plain_seconds` is what the same work took from a plain CSV.
        """
        seconds, megabytes, progress, own_cpu, database_cpu = await self.interface(self.hub, task)
        counts = progress["imported"]["rows"] if progress.get("imported") else progress["counts"]["products"]
        done = counts[count]
        assert done, counts
        assert megabytes
        posts = done * self.posts_a_record if task.counts_records else done
        verdicts = [at_most(seconds / self.dump_seconds, dumps, " dumps")]
        if plain_seconds:
            verdicts.append(at_most(seconds / plain_seconds, _TIMES_A_PLAIN_CSV, "x a plain CSV"))
        verdicts += compared(posts / seconds, peers)
        verdicts.append(f"CPU {own_cpu:.1f} s + {database_cpu:.1f} s in the database")
        verdicts.append(at_most(megabytes, _MEGABYTES * (2 if self.size > _USUAL_SIZE else 1), " MB"))
        row(what, f"{posts:,.0f} in {seconds:.1f} s", *verdicts)
        return Timed(seconds, counts)

    @contextmanager
    def writing_nothing(self, site):
        before = site.checksums()
        yield
        assert site.checksums() == before
