"""Reads and sends the images of products and variations, as the IDs of their attachments.

WooCommerce's API has one list for a product's main image and its gallery, and takes the first for the main one.
"""

import re

from shopsync.wordpress import php
from shopsync.wordpress.rest.api import Json
from shopsync.writer.changes import OWN_PREFIX
from shopsync.writer.posts import SitePost

MAIN_KEY, GALLERY_KEY = "_thumbnail_id", "_product_image_gallery"
FIELDS = ("images", "image", "gallery_image_ids")
# This has the ID of a gallery's first image while it stands in for a main image that the product lacks.
_STAND_IN = f"{OWN_PREFIX}stand_in_image"
_NO_IMAGE_CODES = ("woocommerce_product_invalid_image_id", "woocommerce_variation_invalid_image_id")


def image_meta(reply: Json, meta: Json) -> dict[str, str | None]:
    """Returns the meta rows of a product's or variation's images. `meta` has its other meta."""
    if reply["type"] == "variation":
        main, gallery = (reply.get("image") or {}).get("id"), reply.get("gallery_image_ids") or []
    else:
        gallery = [image["id"] for image in reply.get("images") or () if image["id"]]
        main = gallery.pop(0) if gallery and str(gallery[0]) != meta.get(_STAND_IN) else None
    return {MAIN_KEY: str(main) if main else None, GALLERY_KEY: ",".join(map(str, gallery)) or None, _STAND_IN: None}


def add_images(post: SitePost, body: Json) -> None:
    """Adds a post's images to its request, if they have changed."""
    if not any(post.changes(key) for key in (MAIN_KEY, GALLERY_KEY) if post.footprint.has_key(key)):
        return
    (main, gallery), (stored_main, stored_gallery) = _ids(post.meta), _ids(post.stored_meta)
    if post.parent:
        if main != stored_main:
            body["image"] = {"id": main}
        # The API leaves a variation's main image out of its gallery.
        if post.changes(GALLERY_KEY) and (others := [one for one in gallery if one != main]) != stored_gallery:
            body["gallery_image_ids"] = others
        return
    body["images"] = [{"id": one} for one in (main, *gallery) if one]
    stand_in = str(gallery[0]) if gallery and not main else None
    if stand_in or (stored_gallery and not stored_main):
        body.setdefault("meta_data", []).append({"key": _STAND_IN, "value": stand_in})


def _ids(meta: dict[str, str | None]) -> tuple[int, list[int]]:
    gallery = map(php.intval, (meta.get(GALLERY_KEY) or "").split(","))
    return max(php.intval(meta.get(MAIN_KEY)), 0), [one for one in gallery if one > 0]


def without_refused_image(body: Json, reply: Json) -> Json | None:
    """If a request was refused for an image that has been deleted, returns it without that image."""
    error = reply.get("error") or {}
    if error.get("code") not in _NO_IMAGE_CODES or not ("images" in body or "image" in body):
        return None
    named = set(map(int, re.findall(r"\d+", str(error.get("message")))))
    rest = {name: value for name, value in body.items() if name not in ("images", "image")}
    others = [image for image in body.get("images", ()) if image["id"] not in named]
    return rest | {"images": others} if 0 < len(others) < len(body.get("images", ())) else rest
