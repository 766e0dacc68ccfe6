"""The names that a mirror's `staff_fields` takes: the parts of a post that the mirror's own staff look after."""

from collections.abc import Mapping

from shopsync.settings.sections import Collection

META, TAXONOMY = "meta:", "taxonomy:"
OF_ANY_POST = ("name", "slug", "description", "short_description", "images", "menu_order")
_PRODUCT_TAXONOMIES = {"categories": "product_cat", "tags": "product_tag", "brands": "product_brand"}
_OF_PRODUCTS = ("prices", *_PRODUCT_TAXONOMIES, "featured", "catalog_visibility", "linked_products")


def names_on_mirror(names: list[str], taxonomies: Mapping[str, str], fields: Mapping[str, str]) -> list[str]:
    """Returns the names with each taxonomy and custom field called as on the mirror, which has these renames.

    "categories" becomes "taxonomy:product_cat". Whatever the mirror leaves out is dropped.
    """
    found = set()
    for name in names:
        if name.startswith(META):
            key = name.removeprefix(META)
            found.add(META + fields.get(key, key))
        elif name.startswith(TAXONOMY) or name in _PRODUCT_TAXONOMIES:
            taxonomy = _PRODUCT_TAXONOMIES.get(name) or name.removeprefix(TAXONOMY)
            found.add(TAXONOMY + taxonomies.get(taxonomy, taxonomy))
        else:
            found.add(name)
    return sorted(found - {META, TAXONOMY})


def fault_in(names: list[str], collection: Collection, *, holds_products: bool, is_listed: bool) -> str | None:
    """Returns a message about the first name that the collection's posts lack, or None.

    `is_listed` says that the settings list all the collection's taxonomies and fields, which a follower's do not.
    """
    known = [*OF_ANY_POST, *(_OF_PRODUCTS if holds_products else ())]
    known += (TAXONOMY + taxonomy for taxonomy in collection.taxonomies)
    known += dict.fromkeys(META + path.partition(".")[0] for path in collection.fields)
    synonyms = [TAXONOMY + taxonomy for taxonomy in _PRODUCT_TAXONOMIES.values()] if holds_products else []
    for name in names:
        may_be_upstream = not is_listed and name.startswith((META, TAXONOMY)) and name not in (META, TAXONOMY)
        if name in known or name in synonyms or may_be_upstream:
            continue
        if holds_products and name.startswith("stock"):
            return f'does not take {name!r}: give the mirror stock = "separate"'
        choices = known if is_listed else [*known, f"{TAXONOMY}NAME", f"{META}KEY"]
        return f"does not take {name!r}. It takes {', '.join(choices)}"
    return None
