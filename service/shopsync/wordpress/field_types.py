"""Works out which custom fields hold IDs or have sub-fields, so that another site can copy those fields correctly."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from shopsync.wordpress import php
from shopsync.wordpress.fields import CustomFields
from shopsync.wordpress.records import FieldType, Image

_TYPE_BY_ACF_TYPE = {
    **dict.fromkeys(("image", "gallery", "file"), "image"),
    **dict.fromkeys(("relationship", "post_object", "page_link"), "related"),
    **{name: name for name in ("repeater", "flexible_content", "group", "taxonomy", "user")},
}


def members(value: Any) -> Iterator[tuple[str, Any]]:
    """Yields the name and value of each member of a list or dict, and nothing for any other value.

    ACF stores a member under the meta key `<field>_<name>`, as in `hours_0` or `address_city`.
    """
    return iter(php.as_array(value).items() if isinstance(value, list | dict) else ())


def with_members(fields: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    """Yields each field, and each member within it at any depth, as its meta key and its value."""
    waiting = list(fields.items())
    while waiting:
        key, value = waiting.pop()
        yield key, value
        waiting += ((f"{key}_{label}", member) for label, member in members(value))


def as_id(value: Any) -> int:
    """Returns a value as an ID, if it is a number or a string of digits, and otherwise 0."""
    is_id = isinstance(value, int | str) and not isinstance(value, bool) and str(value).isdecimal()
    return php.intval(str(value)) if is_id else 0


def ids_in(value: Any) -> list[int]:
    """Returns the IDs in a field's value, which may be one ID, a list of them, or a list of such lists."""
    if isinstance(value, list):
        return [id_ for member in value for id_ in ids_in(member)]
    return [id_] if (id_ := as_id(value)) else []


def type_fields(
    fields: CustomFields, declared: Mapping[str, str], image: Callable[[int], Image | None]
) -> dict[str, FieldType]:
    """Makes a record's `field_types`: by meta key, the type of each field that holds IDs or has sub-fields.

    `declared` has the types that the settings give, by dotted name. They take precedence over ACF's. `image` looks up
    an image by its ID.
    """
    found, types = fields.types, {}

    def visit(key: str, name: str, value: Any, is_row: bool = False) -> None:
        acf_type, reference = found.get(key, ("", ""))
        kind = None if is_row else declared.get(name) or _TYPE_BY_ACF_TYPE.get(acf_type)
        if kind and value is not None:
            images = filter(None, map(image, ids_in(value))) if kind == "image" else ()
            types[key] = FieldType(type=kind, key=reference, images=list(images))
        for label, member in members(value):
            in_list = isinstance(value, list)
            visit(f"{key}_{label}", name if in_list else f"{name}.{label}", member, in_list)

    if found or declared:
        for name, value in fields.values.items():
            visit(name, name, value)
    return types
