"""However products and listings are tangled, a pass in batches comes to what one over the whole shop would."""

import random
from itertools import count
from types import SimpleNamespace

import pytest

from shopsync.features.marketplaces.candidates import ListingCandidate
from shopsync.features.marketplaces.derivation import Derivation
from shopsync.features.marketplaces.grouping import Stream, in_batches
from shopsync.features.marketplaces.linking import keys_of_family, keys_of_listing
from shopsync.features.marketplaces.listing import Listing, ListingState
from shopsync.settings.marketplaces import Marketplace

SKUS = [f"S{number}" for number in range(40)]
ITEMS = [str(number) for number in range(1000, 1040)]


def tangle(chance, has_items):
    def ware(post_id, product_id):
        sku, item_id = chance.choice([*SKUS, ""]), chance.choice([*ITEMS, *[""] * 80])
        withheld, has_language = chance.choice(["", "", "hidden"]), chance.random() < 0.5
        return ListingCandidate(
            post_id, product_id, sku, item_id, withheld, chance.randrange(3), False, True, has_language, "", "5"
        )

    def standing(ref):
        listing = Listing(
            chance.random() < 0.7, 1, chance.choice("59"), None, chance.choice(SKUS) if has_items else ref
        )
        post_id = chance.choice([0, chance.randint(1, 30)])
        return ListingState(ref, listing, listing, post_id, post_id)

    ids = count(1)
    families = [
        [ware(id_, id_), *(ware(next(ids), id_) for _ in range(id_ % 2))]
        for id_, _ in zip(ids, range(12), strict=False)
    ]
    return families, [standing(ref) for ref in sorted(chance.sample(ITEMS if has_items else SKUS, 15))]


def outcome(channel, batches):
    found = []
    for families, standings in batches:
        derivation = Derivation(channel, {one.ref: one for one in standings}, lists_everything=channel.lists_everything)
        derivation.derive(families, None)
        found += [*derivation.result(), *derivation.troubles, *derivation.strays]
        found += derivation.updates()
    return sorted(map(repr, found))


async def one_by_one(items):
    for item in items:
        yield [item]


@pytest.mark.parametrize(("has_items", "lists_everything"), [(True, False), (False, False), (False, True)])
async def test_batches_link_as_the_whole_shop_does(monkeypatch, has_items, lists_everything):
    monkeypatch.setattr("shopsync.features.marketplaces.grouping.BATCH_SIZE", 1)
    channel = SimpleNamespace(settings=Marketplace(kind="any"), drops_counts=False, needs_vat=False)
    channel.has_items, channel.lists_everything = has_items, lists_everything
    for seed in range(50):
        families, standings = tangle(random.Random(seed), has_items)
        shop = Stream(list[ListingCandidate], one_by_one(families), keys_of_family)
        batches = [one async for one in in_batches(shop, Stream(ListingState, one_by_one(standings), keys_of_listing))]
        assert len(batches) > 1
        assert outcome(channel, batches) == outcome(channel, [(families, standings)]), seed
