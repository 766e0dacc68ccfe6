"""Reads a hub's records, in a form in which a shop's can be compared with its mirror's."""

import json

OWN_TO_EACH_SITE = {"id", "parent_id", "permalink", "shipping_class_id", "average_rating", "rating_count", "src"}


def comparable(value, ids, key=None):
    if isinstance(value, dict):
        return {name: comparable(member, ids, name) for name, member in value.items() if name not in OWN_TO_EACH_SITE}
    if key in ("upsell_ids", "cross_sell_ids", "grouped_products"):
        return [ids[member] for member in value if member in ids]
    return [comparable(member, ids) for member in value] if isinstance(value, list) else value


async def records_of(hub, collection):
    rows = hub.store_sql(f"SELECT record_id FROM entries WHERE collection = '{collection}' AND NOT is_removal")
    return {int(id_): json.loads(await hub.service.feed.item(collection, int(id_)))["data"] for (id_,) in rows}
