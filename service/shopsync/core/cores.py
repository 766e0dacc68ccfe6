"""Counts the CPU cores that this process may use."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path


def usable_cores(root: Path = Path("/")) -> float:
    """Returns how many cores this process may keep busy, by its CPU affinity and by the quotas of its cgroups.

    A container that is started with `--cpus 1.5` gives 1.5. `root` is the folder that has `proc` and `sys`.
    """
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min([cores, *_quotas(root)])


def _quotas(root: Path) -> Iterator[float]:
    """Yields the CPU quota, in cores, of each cgroup that has one and contains this process."""
    with suppress(OSError):  # only Linux has cgroups
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, group = line.split(":", 2)
            if not controllers:  # version 2
                top, files = root / "sys/fs/cgroup", ["cpu.max"]
            elif "cpu" in controllers.split(","):
                top, files = root / "sys/fs/cgroup/cpu", ["cpu.cfs_quota_us", "cpu.cfs_period_us"]
            else:
                continue
            own = Path(group.lstrip("/"))
            for folder in (own, *own.parents):
                # A container may see only its own cgroup, as the top folder. No quota is written as "max" or -1.
                with suppress(OSError, ValueError):
                    quota, period = map(int, " ".join((top / folder / name).read_text() for name in files).split())
                    if quota > 0:
                        yield quota / period
