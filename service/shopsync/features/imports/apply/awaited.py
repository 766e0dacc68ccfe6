"""Tracks the fields of `on_create` that are set after a product's creation: images, links and default options.

Such a field is *awaited* until it is complete, and each later file tries it again. The product's ledger has the value
that the import has given it so far, so that a value which staff have chosen meanwhile is left alone.
"""

from shopsync.features.imports.apply.defaults import DEFAULTS_KEY
from shopsync.features.imports.apply.ledger import Ledger
from shopsync.features.imports.apply.row_changes import PlannedRow
from shopsync.features.imports.map.layout import IMAGES, Fields
from shopsync.features.imports.map.rows import Row
from shopsync.settings.fields import DEFAULT_ATTRIBUTE
from shopsync.wordpress import php
from shopsync.writer.posts import SitePost
from shopsync.writer.values import META


def without_staff_choices(row: Row, post: SitePost, ledger: Ledger, fields: Fields) -> Fields:
    """Returns a deferred row's fields, less the awaited ones that staff have changed."""
    so_far = ledger.awaited or {}
    changed = {field for field in row.awaited if value_so_far(post, field) != so_far.get(field, "")}
    return {field: value for field, value in fields.items() if field not in changed}


def still_awaited(planned: PlannedRow) -> dict[str, str]:
    """Returns what the ledger is to await once a deferred row has been applied."""
    row, awaited = planned.row, {}
    for field, so_far in (planned.ledger.awaited or {}).items():
        if field not in row.owned:
            awaited[field] = so_far
        elif field in planned.fields and (field in row.incomplete or field in planned.unchosen):
            awaited[field] = value_so_far(planned.post, field)
    return awaited


def value_so_far(post: SitePost, field: str) -> str:
    """Returns a post's present IDs or options for a field that can be awaited, with commas between."""
    if field == IMAGES:
        stored = (post.meta.get(key) for key in ("_thumbnail_id", "_product_image_gallery"))
        return ",".join(ids for ids in stored if ids and ids != "0")
    key = DEFAULTS_KEY if field.startswith(DEFAULT_ATTRIBUTE) else META[field][0]
    return ",".join(sorted(map(str, php.stored_array(post.meta.get(key)).values())))
