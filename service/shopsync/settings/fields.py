"""Defines the product fields that an import can fill, and the settings that say where each value comes from."""

from enum import Enum, auto
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from shopsync.settings.sections import Section


class FieldKind(Enum):
    """The type of a product field, which decides how an import parses and checks the values for it."""

    TEXT = auto()
    CODE = auto()
    BARCODE = auto()
    HTML = auto()
    ADDRESS = auto()
    PRICE = auto()
    MEASURE = auto()
    COUNT = auto()
    QUANTITY = auto()
    SWITCH = auto()
    CHOICE = auto()
    START = auto()
    END = auto()
    IMAGES = auto()
    ALT_TEXTS = auto()
    LINKS = auto()
    META = auto()
    TERMS = auto()
    ATTRIBUTE = auto()
    DEFAULT_OPTION = auto()


ATTRIBUTE = "attribute:"
ANY_ATTRIBUTE = "attribute:*"
IMAGE_ALT = "image_alt"
DEFAULT_ATTRIBUTE = "default_attribute:"
# The settings may call these two `shipping_class` and `low_stock_amount`.
SHIPPING_CLASS = "taxonomy:product_shipping_class"
LOW_STOCK = "meta:_low_stock_amount"
CHOICES = {
    "type": ("simple", "variable", "grouped", "external"),
    "status": ("publish", "draft", "pending", "private"),
    "catalog_visibility": ("visible", "catalog", "search", "hidden"),
    "stock_status": ("instock", "outofstock", "onbackorder"),
    "backorders": ("no", "notify", "yes"),
    "tax_status": ("taxable", "shipping", "none"),
}
_KINDS = {
    **dict.fromkeys(("name", "button_text"), FieldKind.TEXT),
    **dict.fromkeys(("sku", "slug", "tax_class"), FieldKind.CODE),
    **dict.fromkeys(("description", "short_description", "purchase_note"), FieldKind.HTML),
    **dict.fromkeys(("regular_price", "sale_price"), FieldKind.PRICE),
    **dict.fromkeys(("weight", "length", "width", "height"), FieldKind.MEASURE),
    **dict.fromkeys(("menu_order", "download_limit", "download_expiry"), FieldKind.COUNT),
    **dict.fromkeys(("manage_stock", "featured", "virtual", "downloadable"), FieldKind.SWITCH),
    **dict.fromkeys(("sold_individually", "reviews_allowed"), FieldKind.SWITCH),
    **dict.fromkeys(CHOICES, FieldKind.CHOICE),
    **dict.fromkeys(("upsell_ids", "cross_sell_ids", "grouped_products"), FieldKind.LINKS),
    "stock_quantity": FieldKind.QUANTITY,
    "gtin": FieldKind.BARCODE,
    "external_url": FieldKind.ADDRESS,
    "sale_from": FieldKind.START,
    "sale_to": FieldKind.END,
    "images": FieldKind.IMAGES,
    IMAGE_ALT: FieldKind.ALT_TEXTS,
}
_PREFIXED = {"meta": FieldKind.META, "taxonomy": FieldKind.TERMS, "attribute": FieldKind.ATTRIBUTE}
_PREFIXED["default_attribute"] = FieldKind.DEFAULT_OPTION
_ALIASES = {"categories": "taxonomy:product_cat", "tags": "taxonomy:product_tag", "brands": "taxonomy:product_brand"}
_ALIASES |= {"shipping_class": SHIPPING_CLASS, "low_stock_amount": LOW_STOCK}
# Setting one of these fields can undo the field that it maps to here, so one import must own both.
_CLAIMED_AS = {
    **dict.fromkeys(("stock_status", "manage_stock"), "stock_quantity"),
    **dict.fromkeys(("sale_from", "sale_to"), "sale_price"),
}
_WITHOUT_A_KEY = ("name", "slug", "type", "status", "gtin", "description", IMAGE_ALT)
# Written as plain meta, these keys would bypass WooCommerce's rules, the guards and the check of ownership.
RESERVED_KEYS = frozenset(
    (
        *(f"_{name}" for name in _KINDS if name not in _WITHOUT_A_KEY),
        *("_price", "_stock", "_global_unique_id", "_sale_price_dates_from", "_sale_price_dates_to"),
        *("_thumbnail_id", "_product_image_gallery", "_product_attributes", "_default_attributes", "_children"),
        *("_crosssell_ids", "_product_url", "_variation_description", "_wp_old_slug", "total_sales"),
    )
)
_RESERVED_TAXONOMIES = ("product_type", "product_visibility")


def canonical_field(name: str) -> str:
    """Resolves an alias: `tags` becomes `taxonomy:product_tag`."""
    return _ALIASES.get(name, name)


def is_named_by_data(field: str) -> bool:
    """Tells whether the file's own cells name the field's attributes, as for `attribute:{Option}` or `attribute:*`."""
    return field == ANY_ATTRIBUTE or (field.startswith(ATTRIBUTE) and "{" in field)


def _kind(field: str) -> FieldKind | None:
    return _KINDS.get(field) or _PREFIXED.get(field.partition(":")[0])


def kind_of(field: str) -> FieldKind:
    kind = _kind(field)
    assert kind
    return kind


def depends_on_language(field: str) -> bool:
    """Tells whether the field's value depends on the language, as a name does and a price does not."""
    worded = (FieldKind.TEXT, FieldKind.HTML, FieldKind.TERMS, FieldKind.ATTRIBUTE, FieldKind.DEFAULT_OPTION)
    return field == "slug" or _kind(field) in worded


def claim_of(field: str) -> str:
    """Returns the field's claim: the name under which one import owns it on a product.

    Fields that affect each other share a claim: `stock_status` is claimed as `stock_quantity`. So do spellings of one
    attribute: `attribute:pa_Size` is claimed as `attribute:size`.
    """
    if is_named_by_data(field):
        return ANY_ATTRIBUTE
    if _kind(field) in (FieldKind.ATTRIBUTE, FieldKind.DEFAULT_OPTION):
        return field.casefold().replace(":pa_", ":")
    return _CLAIMED_AS.get(field, field)


def is_plain_meta_key(key: str) -> bool:
    """Tells whether a meta key has a valid length, and is not reserved by WooCommerce or shopsync."""
    return 0 < len(key) <= 255 and key not in RESERVED_KEYS and not key.startswith(("_shopsync_", "attribute_"))


def _check_key(key: str) -> str:
    if not is_plain_meta_key(key):
        raise ValueError("is a key that WooCommerce or shopsync keeps by its own rules: use the field for it")
    return key


def _check_field(name: str) -> str:
    """Validates a field's name, and resolves an alias."""
    name = canonical_field(name)
    prefix, _, rest = name.partition(":")
    if name not in _KINDS and not (prefix in _PREFIXED and rest):
        known = ", ".join(sorted([*_KINDS, *_ALIASES]))
        prefixed = "meta:KEY, taxonomy:NAME, attribute:NAME, default_attribute:NAME"
        raise ValueError(f"is not a field; there are {prefixed}, {known}")
    if prefix == "meta":
        _check_key(rest)
    if prefix == "taxonomy" and (rest.startswith("pa_") or rest in _RESERVED_TAXONOMIES or len(rest) > 32):
        raise ValueError("is not a plain taxonomy: use attribute:NAME, type or catalog_visibility")
    return name


def is_field(name: str) -> bool:
    """Tells whether an import can write the field with this name or alias."""
    try:
        return bool(_check_field(name))
    except ValueError:
        return False


FieldName = Annotated[str, AfterValidator(_check_field)]
MetaKey = Annotated[str, AfterValidator(_check_key)]
Text = Annotated[str, Field(min_length=1, max_length=2000)]
WeightUnit = Literal["kg", "g", "lbs", "oz"]
DimensionUnit = Literal["m", "cm", "mm", "in", "yd"]
Plain = str | bool | int | float


class TermList(Section):
    """A field's `tree`: a list elsewhere in the file that gives each term's name and parent by its code."""

    item: Text
    code: Text
    name: Text
    parent: Text | None = None


class ValueSpec(Section):
    """Says how an import gets one value from a row: from a column, a template, a formula or a constant.

    The other options say how to split, look up and convert the value.
    """

    column: Text | None = None
    template: Text | None = None
    formula: Text | None = None
    value: Plain | None = None

    split: Text | None = None
    levels: str = ">"
    table: dict[str, Plain] | None = None
    otherwise: Literal["reject", "keep", "blank"] = "reject"
    default: Plain | None = None
    clears: bool = False
    # If this is set, a product keeps no terms but the file's. Otherwise those that staff gave it stay.
    replaces: bool = False
    optional: bool = False
    number: bool = False
    digits: int | None = Field(None, ge=0, le=8)
    # This is the unit of a weight or dimension. It defaults to the one that ends the column's heading, or the shop's.
    unit: WeightUnit | DimensionUnit | None = None
    trusted_html: bool = False
    # If this is set, the file names terms by the codes that an import of terms gave them.
    by_code: bool = False
    # These two apply to attributes. A local one belongs to its product alone, and is not a taxonomy.
    local: bool = False
    visible: bool = True
    # This stands between the pairs in a cell such as `color=Red,size=S`.
    pairs: Text | None = None
    # Of the attributes that the file names, these are left out.
    skip: list[Text] = []
    # This goes before an image that has only a path. If it is blank, such images are left out.
    base_url: Annotated[str, Field(pattern=r"^(https?://\S+)?$")] | None = None
    # With this set, the cell has the codes of terms.
    tree: TermList | None = None

    @model_validator(mode="before")
    @classmethod
    def _text_is_short_for_a_table(cls, given: Any) -> Any:
        """Expands a value that was given in place of a table.

        Text is a template if it has braces, and otherwise a column's name. A number or a boolean is a constant.
        """
        if isinstance(given, str):
            return {"template" if "{" in given else "column": given}
        return {"value": given} if isinstance(given, bool | int | float) else given

    @property
    def is_number(self) -> bool:
        return self.number or self.digits is not None

    @model_validator(mode="after")
    def _has_one_origin(self) -> Self:
        if sum(origin is not None for origin in (self.column, self.template, self.formula, self.value)) != 1:
            raise ValueError("takes one of column, template, formula and value")
        return self


def check_options(field: str, spec: ValueSpec) -> None:
    """Raises ValueError if a field has an option that is for another kind of field."""
    if (field == ANY_ATTRIBUTE) != bool(spec.pairs):
        raise ValueError(f'"{ANY_ATTRIBUTE}" and pairs go together, as for a cell such as color=Red,size=S')
    if spec.skip and not is_named_by_data(field):
        raise ValueError(f"skip is for attributes that the file names, and not for {field}")
    if spec.base_url is not None and kind_of(field) is not FieldKind.IMAGES:
        raise ValueError(f"base_url is for images, and not for {field}")
    if spec.tree and (kind_of(field) is not FieldKind.TERMS or spec.table or spec.by_code):
        raise ValueError("tree is for categories and other terms, and takes neither table nor by_code")
