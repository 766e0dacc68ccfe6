"""Reads terms, attribute options and languages from the REST API's JSON. Languages need shopsync's WordPress plugin."""

from urllib.parse import parse_qsl, unquote, urlsplit

from shopsync.wordpress.attributes import VARIATION_KEY_PREFIX
from shopsync.wordpress.records import Image
from shopsync.wordpress.rest.api import Json

# Our plugin adds a field of this name to a post, product or term.
PLUGIN_FIELD = "shopsync"
TERM_FIELDS = ("id", "name", "slug", "parent", "description", "menu_order", "image", PLUGIN_FIELD)


def language_values(reply: Json) -> Json:
    """Returns a record's `language`, `locale` and `translations`."""
    ours = reply.get(PLUGIN_FIELD) or {}
    translations = dict(sorted((ours.get("public_translations") or {}).items()))
    return {"language": ours.get("language") or "", "locale": ours.get("locale") or "", "translations": translations}


def term_values(reply: Json) -> Json:
    """Returns the values that a record shows for any term, whether a category, an ancestor or an attribute's option."""
    ours = reply.get(PLUGIN_FIELD) or {}
    members = sorted((ours.get("translations") or {}).items())
    translations = {language: term_id for language, term_id in members if term_id != reply["id"]}
    values = {name: reply[name] for name in ("id", "name", "slug")}
    # WooCommerce gives 0 both for position 0 and for no position in the custom order. Our plugin distinguishes them.
    values |= {"menu_order": ours.get("order", reply.get("menu_order") or None)}
    values |= {"description": reply.get("description") or ""}
    return values | {"language": ours.get("language") or "", "translations": translations}


def term_image(reply: Json) -> Image | None:
    """Returns a category's or brand's image. WooCommerce lists one that has been deleted too, with no address."""
    image = reply.get("image")
    if not (isinstance(image, dict) and image.get("src") and image.keys() >= {"id", "name", "alt"}):
        return None
    return Image(id=image["id"], src=image["src"], name=image["name"], alt=image["alt"] or "")


def chosen_slugs(variation: Json) -> dict[str, str]:
    """Returns the slugs of a variation's options, by taxonomy. The API shows them only in the variation's address."""
    query = parse_qsl(urlsplit(variation.get("permalink") or "").query)
    return {unquote(key.removeprefix(VARIATION_KEY_PREFIX)): slug for key, slug in query}


def custom_names(product: Json) -> dict[str, str]:
    """Maps the name that the API gives each of a product's non-global attributes to the attribute's real name.

    The two differ if a global attribute has the same slug: the API then gives the global one's label.
    """
    return {one["name"]: one.get("slug") or one["name"] for one in product.get("attributes") or () if not one["id"]}
