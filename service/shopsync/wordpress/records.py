"""Defines the feed's records. These classes are the allow-list of fields, and the source of the OpenAPI schemas."""

from typing import Annotated, Any, Literal

from msgspec import UNSET, Meta, Struct, UnsetType

# Raise this whenever the same rows would give another record: every record is then read again.
FORMAT_VERSION = 4

Money = Annotated[str, Meta(description="A decimal, or empty for none.", examples=["11.90"])]
Time = Annotated[str, Meta(description="No offset: shop time, or UTC in a `_gmt` field.")]
Language = Annotated[str, Meta(description="Only for a record or term that has one in Polylang.", examples=["el"])]
Locale = Annotated[str, Meta(description="The locale of its language.", examples=["el", "en_GB"])]
Translations = Annotated[dict[str, int], Meta(description="The IDs of its public translations, by language.")]


class _Value(Struct, kw_only=True, omit_defaults=True, gc=False):
    """The base of all records and their parts. A field that has its default value is left out of the JSON."""


class Image(_Value):
    """An image in the shop's media library."""

    id: int
    src: str
    name: str
    alt: str


class Ancestor(_Value, kw_only=True):
    """A term without its ancestors, such as a category above the one that a product is in."""

    id: int
    name: str
    slug: str
    language: Language = ""
    translations: Translations = {}
    menu_order: Annotated[int | None, Meta(description="Its position in the shop's custom order, if any.")] = None
    description: str = ""
    image: Annotated[Image | None, Meta(description="A product category's or brand's image, if it has one.")] = None


class OptionTerm(Ancestor):
    """An option of a global attribute."""


class Term(Ancestor, kw_only=True):
    """A category, tag, brand or other term, with its ancestors."""

    ancestors: Annotated[list[Ancestor], Meta(description="From the root down to the parent.")]


class FieldType(_Value):
    """The type of a custom field that holds IDs or has sub-fields."""

    type: Annotated[
        str, Meta(examples=["image", "related", "repeater", "flexible_content", "group", "taxonomy", "user"])
    ]
    key: Annotated[str, Meta(description="ACF's field key.")] = ""
    images: Annotated[list[Image], Meta(description="Those that the field's IDs stand for.")] = []


FieldTypes = Annotated[
    dict[str, FieldType], Meta(description="By meta key. Only for fields that hold IDs or have sub-fields.")
]


RepeatedFields = Annotated[
    list[str], Meta(description="The fields whose meta key has several rows. Each is the list of its rows' values.")
]


class NamedTerm(Ancestor):
    """A term that a record's texts refer to."""

    taxonomy: str


class References(_Value):
    """What the IDs and addresses in a record's texts stand for. Only what the shop shows its visitors is included."""

    home: Annotated[str, Meta(description="The shop's address, if a text has an address on the shop.")] = ""
    addresses: Annotated[
        dict[str, int], Meta(description="By an address as it is written: the image, or the record, that it leads to.")
    ] = {}
    term_addresses: Annotated[
        dict[str, int], Meta(description="By an address as it is written: the term whose archive it leads to.")
    ] = {}
    images: Annotated[
        list[Image], Meta(description="One that was uploaded to a post that is not a public record has no `name`.")
    ] = []
    galleries: Annotated[
        dict[int, list[int]], Meta(description="For a `[gallery]` with no `ids`: by a post, the images that it shows.")
    ] = {}
    patterns: Annotated[dict[int, str], Meta(description="The content of synced patterns, nested ones too.")] = {}
    terms: list[NamedTerm] = []
    attributes: Annotated[dict[int, str], Meta(description="The taxonomies of global attributes.")] = {}


class Dimensions(_Value):
    """The size of a product, in its `dimension_unit`. Each measure is a decimal, or empty for none."""

    length: str
    width: str
    height: str


class Attribute(_Value):
    """An attribute of a product, such as colour, with the options that this product has."""

    id: Annotated[int, Meta(description="0 for an attribute of this product alone.")]
    name: str
    slug: str
    position: int
    visible: bool
    variation: bool
    options: list[str]
    option_slugs: Annotated[
        list[str], Meta(description="Only if variations give slugs that the names don't tell.")
    ] = []
    # The remaining fields are set only for a global attribute.
    terms: Annotated[list[OptionTerm], Meta(description="The term behind each of `options`, in that order.")] = []
    type: Annotated[str, Meta(examples=["select"])] = ""
    order_by: Annotated[str, Meta(examples=["menu_order", "name", "name_num", "id"])] = ""
    has_archives: bool = False


class DefaultAttribute(_Value):
    """An option that is preselected on a variable product's page."""

    id: int
    name: str
    option: str


class VariationAttribute(_Value):
    """The option that a variation has for one of its product's attributes."""

    id: int
    name: str
    slug: str
    option: str
    option_slug: Annotated[str, Meta(description="For a global attribute, the slug of the chosen term.")] = ""


class _Merchandise(_Value):
    """The fields that products and variations both have."""

    id: int
    name: str
    type: str
    status: Literal["publish"]
    permalink: str
    date_created: Time | None
    date_created_gmt: Time | None
    description: str
    sku: str
    global_unique_id: str
    price: Money
    regular_price: Money
    sale_price: Money
    date_on_sale_from: Time | None
    date_on_sale_from_gmt: Time | None
    date_on_sale_to: Time | None
    date_on_sale_to_gmt: Time | None
    on_sale: bool
    purchasable: bool
    virtual: bool
    downloadable: bool
    download_limit: int
    download_expiry: int
    tax_status: str
    tax_class: str
    manage_stock: bool | Literal["parent"]
    stock_quantity: Annotated[int | float | None, Meta(description="An integer, unless it has a fraction.")]
    stock_status: str
    backorders: str
    backorders_allowed: bool
    backordered: bool
    weight: str
    dimensions: Dimensions
    shipping_class: str
    shipping_class_id: int
    menu_order: int
    parent_id: int


class Variation(_Merchandise):
    """An enabled variation. A SKU or stock that it inherits is not repeated as its own."""

    image: Image | None
    gallery_image_ids: list[int]
    attributes: list[VariationAttribute]


class Product(_Merchandise):
    """A product, with the names and formats of WooCommerce's REST API v3 in its edit context."""

    slug: str
    short_description: str
    featured: bool
    catalog_visibility: str
    external_url: str
    button_text: str
    sold_individually: bool
    shipping_required: bool
    shipping_taxable: bool
    reviews_allowed: bool
    average_rating: str
    rating_count: int
    upsell_ids: list[int]
    cross_sell_ids: list[int]
    categories: list[Term]
    brands: list[Term]
    tags: list[Term]
    images: list[Image]
    attributes: list[Attribute]
    default_attributes: list[DefaultAttribute]
    has_options: bool
    variations: list[Variation]
    grouped_products: list[int]
    # These five say what the numbers of the product and its variations are in. If `currency` is empty, the other four
    # are left out.
    currency: Annotated[
        str | None, Meta(description="Of all prices. Empty if the shop does not tell its settings.", examples=["EUR"])
    ] = None
    taxes_enabled: Annotated[bool | None, Meta(description="Whether the shop calculates taxes at all.")] = None
    prices_include_tax: Annotated[bool | None, Meta(description="False if taxes are not enabled.")] = None
    weight_unit: Annotated[str | None, Meta(examples=["kg", "g", "lbs", "oz"])] = None
    dimension_unit: Annotated[str | None, Meta(examples=["m", "cm", "mm", "in", "yd"])] = None
    terms: Annotated[dict[str, list[Term]], Meta(description="Only where `taxonomies` is set.")] = {}
    fields: Annotated[dict[str, Any], Meta(description="Only where `fields` is set.")] = {}
    field_types: FieldTypes = {}
    repeated_fields: RepeatedFields = []
    references: References | None = None
    language: Language = ""
    locale: Locale = ""
    translations: Translations = {}


class Post(_Value):
    """A post of any type other than product, such as a page."""

    id: int
    title: str
    slug: str
    content: str
    excerpt: str
    terms: dict[str, list[Term]]
    image: Image | None
    fields: dict[str, Any]
    # These four are unset only in what a follower passes on from a hub that does not give them.
    date_created: Time | UnsetType | None = UNSET
    date_created_gmt: Time | UnsetType | None = UNSET
    menu_order: int | UnsetType = UNSET
    parent_id: Annotated[int, Meta(description="0 for none. The parent need not be public.")] | UnsetType = UNSET
    ancestor_ids: Annotated[list[int], Meta(description="From the root down to the parent.")] = []
    field_types: FieldTypes = {}
    repeated_fields: RepeatedFields = []
    references: References | None = None
    language: Language = ""
    locale: Locale = ""
    translations: Translations = {}
