"""The changes that callers hand to the writer, the results that they get back, and shopsync's own meta keys.

Whatever a change leaves out stays as it is. A source is where the data comes from, such as another shop or an ERP. The
writer adopts one of the site's existing posts by giving it a `SourceKey`.
"""

from decimal import Decimal
from enum import Enum, auto
from typing import Any, NamedTuple, TypedDict

from msgspec import Struct

from shopsync.runs.gate.limits import Harm
from shopsync.wordpress.quantities import Quantity
from shopsync.wordpress.site import GlobalAttribute

# Meta keys that are shopsync's own bookkeeping begin with this.
OWN_PREFIX = "_shopsync_"
# This flags an adopted post, which keeps the slug and date that it had.
KEEPS_SLUG = f"{OWN_PREFIX}keeps_slug"
# This flags a post that shopsync has made a draft, to take it off the site.
WITHDRAWN = f"{OWN_PREFIX}withdrawn"
# This flags a post that is higher in the tree than on its source, since its parent is not published here.
MOVED_UP = f"{OWN_PREFIX}moved_up"
# This holds what the stock would be if the site had sold none: see `mirrored_stock`.
UNSOLD_STOCK = f"{OWN_PREFIX}stock"
# This holds the sales of mirrors and marketplaces that the stock of a post in the shop includes: see `stock.ledger`.
SALES_LEDGER = f"{OWN_PREFIX}sales"
# This holds the code by which an ERP knows a term.
CODE = f"{OWN_PREFIX}code"
# This flags a product whose stock an undo has put back, so that what we remember of the source no longer fits it.
STOCK_UNDONE = f"{OWN_PREFIX}stock_undone"
# This holds the source price that repricing last used and, after a space, the source sale price.
REPRICED_FROM = f"{OWN_PREFIX}repriced_from"
# This lists the meta keys that the last whole change gave.
GIVEN_KEYS = f"{OWN_PREFIX}keys"
# This holds the term_taxonomy_id of the attribute term that the product has while its sale runs.
BADGE = f"{OWN_PREFIX}badge"
FORMER_PRICES = f"{OWN_PREFIX}former_prices"
# This holds the code and locale of a mirrored post's language on its source, whether or not the site has that language.
SOURCE_LANGUAGE = f"{OWN_PREFIX}language"
# This holds the ID of the post that our keys were written on: see `ties`.
TIE = f"{OWN_PREFIX}post"


class Values(TypedDict, total=False):
    """The fields that a change can set on a post. An empty value clears its field.

    They are named as in WooCommerce's REST API, where it has the same field.
    """

    name: str
    slug: str
    status: str
    description: str
    short_description: str
    menu_order: int
    reviews_allowed: bool
    # An adopted post keeps its own date.
    date_created_gmt: str | None
    # The guid is used only for a new post.
    guid: str
    mime_type: str

    type: str
    featured: bool
    catalog_visibility: str
    sku: str
    global_unique_id: str
    # This is what a shopper is charged. It counts only where it overrides the price tag: see `PriceTag.override`.
    price: str
    regular_price: str
    sale_price: str
    # The sale's dates are in Unix seconds.
    sale_from: int | None
    sale_to: int | None
    manage_stock: bool
    stock_quantity: float | Decimal | None
    stock_status: str
    backorders: str
    sold_individually: bool
    virtual: bool
    downloadable: bool
    download_limit: int
    download_expiry: int
    tax_status: str
    tax_class: str
    weight: str
    length: str
    width: str
    height: str
    external_url: str
    button_text: str
    purchase_note: str
    # The IDs below are those of the site that is written to.
    image_id: int | None
    gallery_ids: list[int]
    upsell_ids: list[int]
    cross_sell_ids: list[int]
    grouped_products: list[int]


class SourceKey(NamedTuple):
    """A meta row that holds the ID of a post or term at its source. Later writes find the post or term by this row."""

    key: str
    value: str


class MetaRows(NamedTuple):
    """A meta value that is stored as several rows, in order. A plain list would be serialised into one row."""

    values: list[Any]


class TermDetails(NamedTuple):
    """The order, description and image that a term has on its source site."""

    # This names the source's term. It is noted on a term that was only matched, so that one source term alone gives it
    # details.
    owner: SourceKey
    order: int | None
    description: str
    # This is the site's own copy of the image, or 0 if the source has none. With None, the term's image is left alone.
    image_id: int | None = None


class TermName(NamedTuple):
    """How a change names a term. `Terms.resolve` finds the site's term for it, or creates one."""

    name: str
    slug: str = ""
    # A term created with a source key follows the source's name, slug and parent. Other terms are only matched.
    source_key: SourceKey | None = None
    # With a language, the name matches only a term of that language, or one that has none yet.
    language: str = ""
    # A mirrored term has the source's code for its language, and a source key that it shares with its translations.
    source_language: str = ""
    original: SourceKey | None = None
    details: TermDetails | None = None
    # This is the term_taxonomy_id of a term that the batch has loaded. If it is set, the other fields are ignored.
    link: int = 0
    # This picks among the terms with exactly this name, counting from 1. If it is set, the case must match too.
    nth: int = 0


# A path lists a term's ancestors from the root down, and then the term.
TermPath = tuple[TermName, ...]
# An option is a custom attribute's text, or a global attribute's term, for which its name may be enough.
Choice = str | TermName


class AttributeChange(Struct, gc=False):
    """One attribute that a product is to have, with its options."""

    label: str
    options: list[Choice]
    # A global attribute has a taxonomy, such as pa_color. It is empty for an attribute of this product alone.
    taxonomy: str = ""
    visible: bool = True
    varies: bool = False
    position: int | None = None
    language: str = ""
    # This lists the options whose order the source tells, if not all. It decides the positions of those new to the
    # site.
    sequence: list[Choice] | None = None
    # These are a global attribute's settings on the source site, which this site's then follow. The ID is ignored.
    settings: GlobalAttribute | None = None


class SourceLanguage(NamedTuple):
    """A mirrored post's language, as its source names it. `code` is empty if the post has no language at the source."""

    code: str
    locale: str
    # These are the values of its translations' source keys.
    translations: tuple[str, ...]


class StockMode(Enum):
    """How a change's `stock_quantity` is applied to the stock that the site has."""

    SET = auto()
    # The stock moves by as much as the given figure has moved, so that what the site has sold stays sold.
    FOLLOW = auto()
    # This works as FOLLOW for a product that has sold on the site. Any other gets the given figure.
    REPAIR = auto()
    # Only a new post takes the stock and its settings. From then on they are the site's own.
    KEEP = auto()


class StockTerms(Struct, gc=False):
    """What a mirrored post's stock depends on, besides the shop's figure: see `mirrored_stock`."""

    buffer: int = 0
    # The figure includes so many of this site's sales, which shopsync has booked. It is None if the site has no order
    # for the product.
    included: Quantity | None = None
    # It also includes these, which people have booked.
    by_hand: Quantity = 0
    # The site's orders have so many more units, which the figure lacks.
    waiting: Quantity = 0
    # The post notes these two for a store that is lost: see `StockCount`.
    earlier: Quantity = 0
    by_hand_until: int = 0
    # It is not known what the figure includes, so the post keeps its last one.
    is_figure_doubtful: bool = False
    # Sales have brought the figure down, so the gate does not judge a sell-out.
    is_sold_down: bool = False
    # If the stock has moved by just so many units that no order explains, it is put right.
    to_forget: Quantity = 0
    # The writer sets this to the units that have left the stock with no order to explain them.
    unexplained: Quantity = 0


class PostChange(Struct, kw_only=True, gc=False):
    """What one post is to become. Whatever it leaves out stays as it is.

    The post is found by `id` or by `source_key`. If both are given and no post has the source key, the post with that
    ID is adopted, and keeps its slug.
    """

    id: int | None = None
    source_key: SourceKey | None = None
    # The clues identify the source's record. If the post that is found was another record's, it is retired and a new
    # one is made.
    clues: str = ""
    # Without a type, a post that is not found is not created.
    post_type: str | None = None
    values: Values = {}
    # Lists and dicts are serialised, and None deletes.
    meta: dict[str, Any] = {}
    # This lists the ancestors from the root down to the parent, each as the source keys that its post may have.
    ancestors: list[list[SourceKey]] | None = None
    terms: dict[str, list[TermPath]] = {}
    # These are further terms, which the post gets only if it is created.
    first_terms: dict[str, list[TermPath]] = {}
    attributes: list[AttributeChange] | None = None
    # These are a variation's options or a product's defaults, by an attribute's taxonomy or else its label.
    options: dict[str, Choice] | None = None
    variations: list["PostChange"] = []
    # A whole change describes the entire post. Attributes and variations that it lacks are taken away, and so is meta
    # that an earlier whole change gave.
    is_whole: bool = False
    stock_mode: StockMode = StockMode.SET
    stock_terms: StockTerms | None = None
    language: SourceLanguage | None = None


def former_key(meta_key: str) -> str:
    """Returns the meta key under which a post keeps its source ID, once the source has reused that ID for another post.

    The key ends in `_id`, like a source key, so that the post is never adopted.
    """
    return f"{meta_key.removesuffix('_id')}.former_id"


def withdrawal(source_key: SourceKey) -> PostChange:
    """Returns the change that withdraws a post.

    The post becomes a draft, and gives up its slug and SKU if another post needs them.
    """
    return PostChange(source_key=source_key, values={"status": "draft"}, meta={WITHDRAWN: "1"})


class Fate(Enum):
    """What became of one item that was handed to the writer."""

    CREATED = auto()
    CHANGED = auto()
    UNCHANGED = auto()
    ABSENT = auto()
    REFUSED = auto()
    # Something else kept its rows locked for too long. It is worth another try soon.
    BUSY = auto()
    # The gate has yet to let it through. Nothing of its product was written.
    WAITING = auto()


class WriteResult(NamedTuple):
    """The writer's answer for one item: its outcome, its post, and the reason if it was not written."""

    fate: Fate
    post_id: int = 0
    reason: str = ""
    # This says whether a value that the site had, other than our bookkeeping, is replaced.
    overwrites: bool = False
    # These are the harms for which the item waits.
    harms: frozenset[Harm] = frozenset()
