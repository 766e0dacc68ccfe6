import os

import pytest

from shopsync.core.cores import usable_cores

VERSION_1 = "4:memory:/docker/f00\n3:cpu,cpuacct:/docker/f00"


@pytest.mark.parametrize(
    ("groups", "files", "cores"),
    [
        (None, {}, 4),
        ("0::/", {"cpu.max": "max 100000"}, 4),
        ("0::/", {"cpu.max": "150000 100000"}, 1.5),
        ("0::/", {"cpu.max": "800000 100000"}, 4),
        ("0::/shops/a.service", {"shops/cpu.max": "50000 100000", "shops/a.service/cpu.max": "max 100000"}, 0.5),
        (VERSION_1, {"cpu/cpu.cfs_quota_us": "100000", "cpu/cpu.cfs_period_us": "100000"}, 1),
        (VERSION_1, {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 4),
    ],
)
def test_the_usable_cores_are_the_least_that_affinity_and_cgroups_allow(tmp_path, monkeypatch, groups, files, cores):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0, 2, 4, 6})
    texts = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in (texts | ({"proc/self/cgroup": groups} if groups else {})).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    assert usable_cores(tmp_path) == cores
