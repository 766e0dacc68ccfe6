"""Turns a record into the writer's change that creates or updates its post on the mirror."""

from collections.abc import Mapping
from urllib.parse import unquote

from shopsync.features.mirrors.collection import MirroredCollection
from shopsync.features.mirrors.field_meta import FieldMeta
from shopsync.features.mirrors.terms import TermNames
from shopsync.settings.staff_fields import TAXONOMY
from shopsync.wordpress.clues import clues_of, clues_of_variation
from shopsync.wordpress.field_types import ids_in, with_members
from shopsync.wordpress.prices import seconds_of, shop_prices
from shopsync.wordpress.quantities import read_quantity
from shopsync.wordpress.records import Image, Post, Product, Variation
from shopsync.wordpress.rows import TAXONOMIES_WITH_IMAGES
from shopsync.writer.changes import (
    PostChange,
    SourceKey,
    SourceLanguage,
    StockMode,
    TermName,
    TermPath,
    Values,
)
from shopsync.writer.media.shown import FIELD_IMAGES

Record = Product | Post


def _clues(item: Record | Variation) -> str:
    """Returns a text made from a record's date, name and so on, to detect when the shop reuses its ID for another."""
    if isinstance(item, Product):
        return clues_of(item.date_created_gmt, item.name, item.slug, item.sku)
    if isinstance(item, Variation):
        return clues_of_variation(item.date_created_gmt, (one.option for one in item.attributes), item.sku)
    return clues_of(
        item.date_created_gmt or None, item.title, item.slug, None, item.content or f"{item.excerpt} {item.fields}"
    )


def _field_images(record: Record) -> list[Image]:
    return [image for field in record.field_types.values() for image in field.images]


def embedded_images(record: Record) -> list[Image]:
    """Returns the images that a record's custom fields and texts show."""
    return _field_images(record) + (record.references.images if record.references else [])


def images_of(record: Record) -> list[Image]:
    """Returns all the images that a record shows, including those of its variations, custom fields and texts."""
    found = embedded_images(record)
    if isinstance(record, Post):
        return [record.image, *found] if record.image else found
    return [*record.images, *(variation.image for variation in record.variations if variation.image), *found]


def related_ids(record: Record) -> list[int]:
    """Returns the shop's IDs of a record's upsells, cross-sells, group members and posts in relation fields."""
    found = []
    if isinstance(record, Product):
        found = [*record.upsell_ids, *record.cross_sell_ids, *record.grouped_products]
    if record.field_types:
        for key, value in with_members(record.fields):
            if (field := record.field_types.get(key)) and field.type == "related":
                found += ids_in(value)
    return found


class MirrorChangeBuilder:
    """Builds a `PostChange` for each record of one collection, with the renames in the mirror's settings."""

    def __init__(self, collection: MirroredCollection) -> None:
        self._collection = collection
        self._mapping = collection.mapping
        self._variation_key = collection.keys.other("variation")
        self._terms = TermNames(collection)
        self._staff_fields = set(collection.mapping.staff_fields_on_mirror)
        names = {taxonomy: self._mapping.taxonomies.get(taxonomy, taxonomy) for taxonomy in TAXONOMIES_WITH_IMAGES}
        self._taxonomies_with_images = {
            taxonomy
            for taxonomy, name in names.items()
            if name in TAXONOMIES_WITH_IMAGES and TAXONOMY + name not in self._staff_fields
        }

    def term_images(self, record: Record) -> list[Image]:
        """Returns the images that a product's categories and brands, and their ancestors, are to have on the mirror."""
        if not isinstance(record, Product):
            return []
        attached = {"product_cat": record.categories, "product_brand": record.brands}
        terms = ((taxonomy, term) for taxonomy in self._taxonomies_with_images for term in attached[taxonomy])
        return [one.image for taxonomy, term in terms for one in self._terms.unrenamed(taxonomy, term) if one.image]

    def change(
        self, record: Record, ids: Mapping[int, int], acf_keys: Mapping[str, str], mode: StockMode
    ) -> PostChange:
        """Returns the change that makes the mirror's post match a record.

        `ids` maps the shop's IDs to the mirror's, for the images and records that the mirror has already.
        """
        collection = self._collection
        change = PostChange(source_key=collection.source_key(record.id), post_type=collection.post_type, is_whole=True)
        change.clues = _clues(record)
        change.language = SourceLanguage(record.language, record.locale, tuple(map(str, record.translations.values())))
        terms = record.terms
        if isinstance(record, Product):
            self._add_product(change, record, ids, mode)
            built_in = {"product_cat": record.categories, "product_tag": record.tags, "product_brand": record.brands}
            terms = built_in | terms
        else:
            change.values = {"name": record.title, "slug": record.slug, "status": "publish"}
            change.values |= {"description": record.content, "short_description": record.excerpt}
            change.values |= {"menu_order": record.menu_order or 0, "date_created_gmt": record.date_created_gmt or None}
            _add_image(change.values, record.image, ids)
        for taxonomy, attached in terms.items():
            if name := self._mapping.taxonomies.get(taxonomy, taxonomy):
                given = change.first_terms if TAXONOMY + name in self._staff_fields else change.terms
                if taxonomy in self._taxonomies_with_images:
                    paths = [self._terms.with_images(taxonomy, term, ids) for term in attached]
                else:
                    paths = [self._terms.path(taxonomy, term) for term in attached]
                given.setdefault(name, []).extend(filter(None, paths))
        if record.fields:
            change.meta = FieldMeta(record, self._mapping.fields, ids, acf_keys).rows
            if images := [ids[image.id] for image in _field_images(record) if image.id in ids]:
                change.meta[FIELD_IMAGES] = ",".join(map(str, images))
        return change

    def _add_product(self, change: PostChange, product: Product, ids: Mapping[int, int], mode: StockMode) -> None:
        change.stock_mode = mode
        change.values = values = _shared_values(product)
        values |= {"name": product.name, "slug": product.slug, "type": product.type}
        values |= {"short_description": product.short_description, "reviews_allowed": product.reviews_allowed}
        values |= {"featured": product.featured, "catalog_visibility": product.catalog_visibility}
        values |= {"external_url": product.external_url, "button_text": product.button_text}
        values |= {"sold_individually": product.sold_individually, "tax_status": product.tax_status}
        values["upsell_ids"] = [ids[id_] for id_ in product.upsell_ids if id_ in ids]
        values["cross_sell_ids"] = [ids[id_] for id_ in product.cross_sell_ids if id_ in ids]
        values["grouped_products"] = [ids[id_] for id_ in product.grouped_products if id_ in ids]
        _add_image(values, product.images[0] if product.images else None, ids)
        if (gallery := [ids[image.id] for image in product.images[1:] if image.id in ids]) or not product.images[1:]:
            values["gallery_ids"] = gallery
        change.terms["product_shipping_class"] = _shipping_class(product.shipping_class)
        change.attributes = list(map(self._terms.attribute, product.attributes))
        change.options = self._terms.defaults(product)
        self._add_variations(change, product, ids)

    def _add_variations(self, change: PostChange, product: Product, ids: Mapping[int, int]) -> None:
        for variation in product.variations:
            values = _shared_values(variation)
            _add_image(values, variation.image, ids)
            values["gallery_ids"] = [ids[id_] for id_ in variation.gallery_image_ids if id_ in ids]
            # The record repeats the product's measures and class for a variation that has none of its own.
            for name in ("weight", "length", "width", "height"):
                if values[name] == change.values[name]:
                    values[name] = ""
            own_class = variation.shipping_class if variation.shipping_class != product.shipping_class else ""
            change.variations.append(
                PostChange(
                    source_key=SourceKey(self._variation_key, str(variation.id)),
                    clues=_clues(variation),
                    values=values,
                    terms={"product_shipping_class": _shipping_class(own_class)},
                    options=self._terms.choices(product, variation),
                    stock_mode=change.stock_mode,
                )
            )


def narrow_changes(product: Product, mode: StockMode) -> dict[str, PostChange]:
    """Returns changes that set only the prices and stock of a product and of each variation, by their IDs as text."""
    family: list[Product | Variation] = [product, *product.variations]
    return {str(one.id): PostChange(values=_prices_and_stock(one), stock_mode=mode) for one in family}


def _shared_values(item: Product | Variation) -> Values:
    """Returns the values that products and variations both have."""
    return {
        "status": "publish",
        "description": item.description,
        "menu_order": item.menu_order,
        "date_created_gmt": item.date_created_gmt,
        "sku": item.sku,
        "global_unique_id": item.global_unique_id,
        **_prices_and_stock(item),
        "virtual": item.virtual,
        "downloadable": item.downloadable,
        "download_limit": item.download_limit,
        "download_expiry": item.download_expiry,
        "tax_class": item.tax_class,
        "weight": _measure(item.weight),
        "length": _measure(item.dimensions.length),
        "width": _measure(item.dimensions.width),
        "height": _measure(item.dimensions.height),
    }


def _prices_and_stock(item: Product | Variation) -> Values:
    is_managed = item.manage_stock is True
    regular_price, sale_price = shop_prices(item)
    values: Values = {
        "regular_price": regular_price,
        "sale_price": sale_price,
        "sale_from": seconds_of(item.date_on_sale_from_gmt) if item.date_on_sale_from_gmt else None,
        "sale_to": seconds_of(item.date_on_sale_to_gmt) if item.date_on_sale_to_gmt else None,
        "manage_stock": is_managed,
        "stock_quantity": item.stock_quantity if is_managed else None,
        "stock_status": item.stock_status,
        "backorders": item.backorders,
    }
    if isinstance(item, Product) and "variable" not in item.type and item.type != "grouped":
        values["price"] = item.price
    return values


def _measure(text: str) -> str:
    """Returns a weight or dimension as WooCommerce reads it: "1-2" gives "1", and "-" gives ""."""
    if not text or text.replace(".", "", 1).isdecimal():
        return text
    return str(read_quantity(text) or "")


def _add_image(values: Values, image: Image | None, ids: Mapping[int, int]) -> None:
    """Sets the main image in `values`. Until a new image has arrived on the mirror, the old one stays."""
    if not image or image.id in ids:
        values["image_id"] = ids[image.id] if image else None


def _shipping_class(slug: str) -> list[TermPath]:
    return [(TermName(unquote(slug), slug),)] if slug else []
