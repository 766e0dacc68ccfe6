"""Explains a mirror's prices stage by stage, for `shopsync price`."""

from shopsync.catalogue.scope import ScopeFilter
from shopsync.features.mirrors.loading import Loader
from shopsync.features.mirrors.price_watch import PriceWatch
from shopsync.features.mirrors.refusals import knows_prices, with_assumptions
from shopsync.framework.parts import Parts
from shopsync.pricing.breakdowns import PriceBreakdown, breakdowns_of
from shopsync.wordpress.records import Product
from shopsync.wordpress.units import Units


async def break_down(parts: Parts, name: str, watch: PriceWatch, ids: list[int]) -> list[PriceBreakdown]:
    """Returns a breakdown of each price that these products or variations get on the mirror.

    It starts from the catalogue's records, as a push does. A variable product's ID includes its variations.
    """
    mirror, collection = parts.settings.mirrors[name], watch.collection
    owners = await parts.catalogue.owners(ids)
    loader = Loader(parts.store, collection, ScopeFilter(mirror, collection), holds_products=True)
    portion = await loader.load(sorted({owners.get(id_, id_) for id_ in ids}))
    found = []
    for id_ in sorted(portion.gone):
        reason = "it is out of the mirror's scope" if id_ in portion.out_of_scope else "it is not on the feed"
        found += breakdowns_of(id_, name, "", reason)
    products = [record for record in portion.public if isinstance(record, Product)]
    private = await watch.sources.private_inputs.of(products)
    await watch.sources.former_names.refresh()
    is_first_only = "prices" in mirror.mapping_of(collection).staff_fields
    purpose = f"{name}, when it is new" if is_first_only else name
    for product in products:
        if not knows_prices(with_assumptions(Units.of(product), mirror.assume)):
            found += breakdowns_of(product.id, name, "", "the source does not tell its currency and tax basis")
        elif product.type == "grouped":
            found += breakdowns_of(product.id, name, "", "a grouped product has no price of its own")
        else:
            pricer = await watch.sources.pricer(Units.of(product))
            for item_id, outcome in pricer.explain(product, private):
                if item_id in ids or product.id in ids:
                    found += breakdowns_of(item_id, purpose, pricer.currency, outcome)
    return found
