"""Decides whether a planned row may get a receipt, and until when that holds.

A receipt says that the same rows would change nothing, and give no remark, if they were planned again on the product as
they left it. That is known if they have just changed nothing. It is also true of most prices and stock figures that
have just been written, but not of every field: an option that a variation has just given up leaves its product only
with the next file.
"""

from collections.abc import Iterable

from shopsync.core.errors import UnreadableError
from shopsync.features.imports.apply.ledger import ARCHIVED
from shopsync.features.imports.apply.plan import RowOutcome, is_price_or_stock
from shopsync.features.imports.map.layout import PROMOTION, Offer
from shopsync.features.imports.map.rows import Row
from shopsync.features.imports.skip.receipts import NEVER
from shopsync.wordpress.price_tag import SALE_DATE_KEYS, PriceTag
from shopsync.writer.batch import Batch
from shopsync.writer.changes import WITHDRAWN, Fate, WriteResult
from shopsync.writer.posts import SitePost

_DATE_KEYS = frozenset(SALE_DATE_KEYS)


def is_settled(row: Row, result: WriteResult, outcome: RowOutcome) -> bool:
    """Whether planning this row again would do nothing, for as long as its product stays as the writer has left it."""
    post = outcome.post
    if not post or row.warning or outcome.warnings or outcome.movement or _depends_on_more(row, post, outcome):
        return False
    return result.fate is Fate.UNCHANGED or (result.fate is Fate.CHANGED and _settles_at_once(row, post))


def _depends_on_more(row: Row, post: SitePost, outcome: RowOutcome) -> bool:
    """Whether a row's outcome depends on something that neither a checksum nor an expiry covers."""
    if outcome.has_open_orders or post.head.product_type == "grouped":
        return True
    if "slug" in row.owned and row.owned["slug"] != post.columns["post_name"]:
        return True  # Another post has the slug, and may give it up.
    # A `_price` that overrides the product's prices is charged for longer with every second.
    return post.price_override is not None and _needs_prior_price(row)


def _settles_at_once(row: Row, post: SitePost) -> bool:
    """Whether a row that has changed its product leaves nothing for a second time to do."""
    if post.has_parts or post.meta.get(WITHDRAWN) or post.meta.get(ARCHIVED) or post.head.meta.get(ARCHIVED):
        return False
    # A fraction of a unit takes the file's status only once the quantity is the shop's own.
    if "stock_status" in row.owned and "stock_quantity" in row.owned:
        return False
    return all(map(is_price_or_stock, row.owned)) and not _needs_prior_price(row)


def _needs_prior_price(row: Row) -> bool:
    """Whether the row has a sale whose prior price is worked out from the product's history."""
    if PROMOTION not in row.owned:
        return False
    offer = Offer(*row.owned[PROMOTION])
    return bool(offer.price and not offer.prior_price)


def expiry_of(posts: Iterable[SitePost], batch: Batch) -> int:
    """Returns the next moment at which a sale of these posts starts or ends. It is 0 if that can't be told."""
    expiry = NEVER
    for post in posts:
        if not _DATE_KEYS.isdisjoint(post.meta):
            try:
                boundaries = PriceTag.read(post.meta, batch.site).boundaries
            except UnreadableError:
                return 0
            expiry = min([expiry, *(moment for moment in boundaries if moment > batch.seconds)])
    return expiry
