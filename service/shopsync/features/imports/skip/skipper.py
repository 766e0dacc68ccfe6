"""Picks the rows of one file that need not be planned, and gives receipts for those that were.

A receipt says of one product: rows with this digest change nothing while the product has this checksum. A product's
rows and those of its variations bear on each other, so they have one receipt, and are skipped together or not at all.
"""

import time
from array import array
from collections.abc import Iterable, Sequence
from functools import partial
from hashlib import blake2b
from itertools import compress
from math import ceil
from operator import itemgetter

from pyroaring import BitMap64

from shopsync.features.imports.apply.plan import RowOutcome
from shopsync.features.imports.map.rows import Row, encode
from shopsync.features.imports.map.survey import FileSurvey
from shopsync.features.imports.skip.checksums import StoredChecksums, checksum_in_memory
from shopsync.features.imports.skip.receipts import Receipts
from shopsync.features.imports.skip.surroundings import digest_of_surroundings
from shopsync.features.imports.skip.validity import expiry_of, is_settled
from shopsync.runs.gate.limits import Harm
from shopsync.runs.gate.screening import Screening
from shopsync.runs.lease import Lease
from shopsync.settings import Settings
from shopsync.store.store import Store
from shopsync.writer.changes import Fate, WriteResult
from shopsync.writer.harms import EXPOSING_HARMS, exposure
from shopsync.writer.posts import SitePost
from shopsync.writer.target import Target


class RowSkipper:
    """Uses and renews one import's receipts for one file.

    Call `check_shop`, `choose`, `note` for each page that is written, and `save`. Without the first two calls, it skips
    nothing and gives no receipts.
    """

    def __init__(self, settings: Settings, name: str, store: Store, target: Target, survey: FileSurvey) -> None:
        self._name, self._store, self._target = name, store, target
        self._read_surroundings = partial(digest_of_surroundings, settings, name, target)
        self._rates = ""
        self._survey = survey
        self._surroundings = ""
        # This is the latest time by which a receipt was checked or given. None holds before it, if the clock goes back.
        self._valid_from = 0.0
        self._receipts = Receipts(BitMap64())
        # These have the posts whose rows are skipped, together with their products, by the harm that they are open to.
        self.skipped = BitMap64()
        self._exposed: dict[Harm, BitMap64] = {}
        self._share_exposed = 0.0
        # These products are being planned and may still get a receipt; and these have got one.
        self._eligible, self._renewed = BitMap64(), BitMap64()
        # The rows of these posts have waited for the gate, and have not been written since.
        self._waiting = BitMap64()

    async def check_shop(self, rates: str) -> None:
        """Drops the receipts of products that have changed. The database does the work, so read the file meanwhile.

        `rates` stands for the exchange rates that margin rules use.
        """
        self._rates, self._surroundings = rates, await self._read_surroundings(rates)
        self._valid_from = now = time.time()
        self._receipts = receipts = await Receipts.load(self._store, self._name, self._surroundings, now)
        async with self._target.reading() as sql:
            for footprint, positions in receipts.by_footprint():
                found = await StoredChecksums(sql, footprint, receipts.ids_at(positions)).whole(len(receipts.ids))
                for at, checksum in zip(positions, found, strict=True):
                    if not receipts.has_checksum(at, checksum):
                        receipts.shape_numbers[at] = 0

    def choose(self, never: Iterable[int]) -> None:
        """Fills in `skipped`, once the file has been read. The products of the posts in `never` are planned.

        It blocks, so call it in a thread.
        """
        index, now = self._survey.index, time.time()
        self._receipts = receipts = self._receipts.for_ids(index.live)
        digests, named, unfit = self._digests()
        unfit.update(map(index.product_of, never))
        same = BitMap64()
        for at, (product_id, digest) in enumerate(zip(receipts.ids, digests, strict=True)):
            if not digest:  # The file has no row for it.
                continue
            is_valid = receipts.shape_numbers[at] and digest == receipts.digests[at] and now < receipts.expiries[at]
            if is_valid and product_id not in unfit:
                same.add(product_id)
            else:
                receipts.digests[at], receipts.shape_numbers[at] = digest, 0
                self._eligible.add(product_id)
        self._eligible -= unfit
        self.skipped = same | BitMap64(one for one in named & index.variations if index.product_of(one) in same)
        self._exposed = {harm: receipts.exposed[harm] & self.skipped for harm in EXPOSING_HARMS}

    def _digests(self) -> tuple["array[int]", BitMap64, BitMap64]:
        """Sums the digests of the file's rows by product, in the order of the receipts.

        It also returns the posts that the rows name, and the products that have a row which must not be skipped.
        """
        survey, index, receipts = self._survey, self._survey.index, self._receipts
        digests, named, unfit = array("q", [0]) * len(receipts.ids), BitMap64(), BitMap64()
        for spool in (survey.products, survey.variations):
            for page in spool.pages():
                for row in page:
                    if (product_id := index.product_of(row.post_id)) not in index.live:
                        continue
                    named.add(row.post_id)
                    digests[receipts.position_of(product_id)] += _digest_of(row)
                    if row.fault or row.warning or row.number in survey.contradicted:
                        unfit.add(product_id)
        return digests, named, unfit

    def expose(self, screening: Screening, share: float) -> None:
        """Tells the gate of the skipped posts, up to this share of them, as if they were spread among the other rows.

        The gate weighs suspect prices against the prices that it has seen so far. If it saw all the skipped ones first,
        it would notice too late that the rest are mostly wrong.
        """
        for harm, ids in self._exposed.items():
            screening.exposed[harm] |= ids[ceil(len(ids) * self._share_exposed) : ceil(len(ids) * share)]
        self._share_exposed = share

    def note(self, written: Sequence[tuple[Row, WriteResult]], outcomes: dict[int, RowOutcome]) -> None:
        """Gives a receipt to each product whose rows, which the writer has just had, are settled."""
        if not self._eligible:
            return
        product_of = self._survey.index.product_of
        # The writer may have split a product's rows between batches, each with its own copy of the product.
        settled: dict[SitePost, tuple[RowOutcome, bool]] = {}
        for row, result in written:
            if (product_id := product_of(row.post_id)) not in self._eligible:
                continue
            outcome = outcomes.get(row.number)
            if result.fate is Fate.WAITING:
                self.note_waiting(row)
            elif outcome and is_settled(row, result, outcome) and outcome.family[0].id == product_id:
                self._waiting.discard(row.post_id)
                settled[outcome.family[0]] = outcome, result.fate is Fate.UNCHANGED
            else:
                self._withdraw(product_id)
        self._note_exposure([outcome.family for outcome, _ in settled.values()])
        for outcome, is_unchanged in settled.values():
            self._give_receipt(outcome, is_unchanged=is_unchanged)

    def note_waiting(self, row: Row) -> None:
        """Keeps the row's product from getting a receipt, unless the whole row is written after all."""
        if self._survey.index.product_of(row.post_id) in self._eligible:
            self._waiting.add(row.post_id)

    def _note_exposure(self, families: list[Sequence[SitePost]]) -> None:
        """Notes which of these posts the gate would count for each harm, if their rows were planned again."""
        first_seen = BitMap64([post.id for posts in families if posts[0].id not in self._renewed for post in posts])
        named = [post for posts in families for post in posts if post.is_named]
        ids, exposures = [post.id for post in named], [exposure(post.meta, post.lists, post.columns) for post in named]
        for at, harm in enumerate(EXPOSING_HARMS):
            self._receipts.exposed[harm] -= first_seen
            self._receipts.exposed[harm].update(compress(ids, map(itemgetter(at), exposures)))

    def _give_receipt(self, outcome: RowOutcome, *, is_unchanged: bool) -> None:
        """Notes the checksum of the product in memory, which is what the write has left, whatever has come since."""
        receipts, product = self._receipts, outcome.family[0]
        if product.id not in self._eligible:
            return
        assert outcome.batch
        self._valid_from = max(self._valid_from, outcome.batch.seconds)
        at, checksum = receipts.position_of(product.id), checksum_in_memory(outcome.family)
        shape_number = receipts.number_of(product.footprint)
        if product.id not in self._renewed:
            receipts.put_checksum(at, checksum)
            receipts.expiries[at], receipts.shape_numbers[at] = expiry_of(outcome.family, outcome.batch), shape_number
            self._renewed.add(product.id)
        elif not (is_unchanged and receipts.has_checksum(at, checksum) and receipts.shape_numbers[at] == shape_number):
            self._withdraw(product.id)  # Its rows in an earlier batch have not met the product as it is now.

    def _withdraw(self, product_id: int) -> None:
        self._eligible.discard(product_id)
        self._renewed.discard(product_id)
        self._receipts.shape_numbers[self._receipts.position_of(product_id)] = 0

    async def save(self, lease: Lease) -> None:
        """Completes and stores the new receipts, unless the shop's options or terms have changed since `check_shop`."""
        for post_id in self._waiting:
            self._withdraw(self._survey.index.product_of(post_id))
        if not self._renewed or self._surroundings != await self._read_surroundings(self._rates):
            return
        await self._add_lookups()
        async with self._store.write() as connection:
            await lease.check(connection)
            await self._receipts.save(connection, self._name, self._surroundings, self._valid_from)

    async def _add_lookups(self) -> None:
        """Adds the lookup tables' rows to the new checksums. The writer has just made those agree with the products."""
        receipts = self._receipts
        async with self._target.reading() as sql:
            for footprint, every in receipts.by_footprint():
                positions = array("I", (at for at in every if receipts.ids[at] in self._renewed))
                found = await StoredChecksums(sql, footprint, receipts.ids_at(positions)).of_lookups()
                for at, checksum in zip(positions, found, strict=True):
                    receipts.put_checksum(at, receipts.checksums[at] + checksum)


def _digest_of(row: Row) -> int:
    """Returns a digest of all in a row that planning reads. It is not 0, and a sum of many fits in 64 bits."""
    said = row.post_id, row.gtin, row.sku, row.file_id, row.parent, row.key, row.owned, row.other_gtins, row.reason
    return int.from_bytes(blake2b(encode((said, bool(row.line))), digest_size=5).digest()) or 1
