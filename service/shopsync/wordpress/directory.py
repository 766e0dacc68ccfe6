"""Turns the definition that the plugin shopsync-directory publishes on the shop into a collection's settings.

The definition is JSON, in a meta row of the plugin's own post. It lists the taxonomies and the public fields of a
profile. Fields for admins only are not in it, so they never reach a record.
"""

import msgspec

from shopsync.core.errors import UnreadableError
from shopsync.settings import Collection

NO_DEFINITION = "the shop has no definition of its directory"
NO_DEFINITION_ADVICE = "activate the plugin shopsync-directory there, and give it the shop's role"
_IMAGE_TYPES = ("image", "gallery")


class _Field(msgspec.Struct):
    type: str = "text"


class _Definition(msgspec.Struct):
    """The part of a definition that says what a record holds. PHP writes an empty map as an empty list."""

    taxonomies: dict[str, msgspec.Raw] | tuple[()]
    fields: dict[str, _Field] | tuple[()]


def with_definition(collection: Collection, text: str) -> Collection:
    """Returns a directory's collection with the taxonomies and fields of the definition in `text`.

    If that is no definition, the collection is returned as it is, and its `lacks_definition` stays true.
    """
    try:
        definition = msgspec.json.decode(text, type=_Definition)
    except msgspec.DecodeError:
        return collection
    fields = dict(definition.fields)
    images = {name: "image" for name, field in fields.items() if field.type in _IMAGE_TYPES}
    return collection.model_copy(
        update={"taxonomies": list(definition.taxonomies), "fields": list(fields), "field_types": images}
    )


def require_definition(collection: Collection) -> None:
    """Raises UnreadableError for a directory with no definition, so that its records stay as they were."""
    if collection.lacks_definition:
        raise UnreadableError(NO_DEFINITION)
