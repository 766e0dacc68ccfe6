import random
from collections import Counter
from types import SimpleNamespace

from pyroaring import BitMap64

from shopsync.features.imports.apply.ordering import by_product
from shopsync.features.imports.map.rows import Row
from shopsync.runs.spool import Spool


def test_rows_are_sorted_with_only_a_small_share_of_them_in_memory(monkeypatch):
    ids, sizes, add = list(range(1000, 1_000_000, 37)), Counter(), Spool.add

    def counting_add(spool, items, bucket):
        sizes[bucket] += len(items)
        add(spool, items, bucket)

    monkeypatch.setattr(Spool, "add", counting_add)
    rows = (Row(number, number, post_id=id_) for number, id_ in enumerate(random.Random(1).sample(ids, len(ids))))
    index = SimpleNamespace(live=BitMap64(ids), product_of=lambda post_id: post_id)
    assert [row.post_id for row in by_product(rows, index)] == ids
    assert max(sizes.values()) < len(ids) / 50
