"""Sorts rows by product, so that the writer loads each product with its variations once, and reads nearby rows."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator

from more_itertools import chunked

from shopsync.features.imports.map.index import ProductIndex
from shopsync.features.imports.map.rows import Row
from shopsync.runs.spool import Spool

# One bucket at a time is sorted in memory.
_BUCKETS = 64
_ROWS_AT_ONCE = 2000


def by_product(rows: Iterable[Row], index: ProductIndex) -> Iterator[Row]:
    """Yields the rows by ascending ID of their products. A product's own rows keep their order, as do rejected rows."""

    def product_of(row: Row) -> int:
        return 0 if row.fault else index.product_of(row.post_id)

    # A bitmap's slice with a step ends too early, and would leave most rows to the last bucket.
    bounds = [index.live[at] for at in range(0, len(index.live), len(index.live) // _BUCKETS + 1)]
    with Spool(Row) as spool:
        for some in chunked(rows, _ROWS_AT_ONCE):
            buckets = defaultdict(list)
            for row in some:
                buckets[bisect_right(bounds, product_of(row))].append(row)
            for bucket, members in buckets.items():
                spool.add(members, bucket)
        for bucket in range(len(bounds) + 1):
            yield from sorted(spool.bucket(bucket), key=product_of)
