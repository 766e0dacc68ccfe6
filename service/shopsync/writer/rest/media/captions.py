"""Compares and sends the titles and alt texts of attachments."""

import re
from collections.abc import Mapping

from shopsync.wordpress.rest.api import Json
from shopsync.wordpress.saved_values import is_same_value
from shopsync.writer.journal import FieldEdit
from shopsync.writer.media.library import ALT_KEY

TITLE = "post_title"
FIELDS = ("id", "slug", "title.raw", "alt_text")
# WordPress takes tags, and a % with two hexadecimal digits, out of an alt text.
_TAKEN_OUT = re.compile("<[a-zA-Z/!][^<>]*>|%[0-9a-fA-F]{2}")


def texts_in(reply: Json) -> dict[str, str]:
    """Returns an attachment's title and alt text, under the names that the journal has for them."""
    return {TITLE: reply["title"]["raw"], ALT_KEY: reply["alt_text"]}


def is_same_text(name: str, stored: str | None, wanted: str | None) -> bool:
    """Whether a title or alt text is what WordPress would make of the wanted one."""
    if is_same_value(name, stored, wanted):
        return True
    return name == ALT_KEY and is_same_value(name, stored, " ".join(_TAKEN_OUT.sub("", wanted or "").split()))


def edits_of(reply: Json, wanted: Mapping[str, str | None]) -> list[FieldEdit]:
    """Returns an edit for each of the wanted texts that an attachment lacks."""
    stored = texts_in(reply)
    return [
        FieldEdit("column" if name == TITLE else "meta", name, stored[name] or None, text or None)
        for name, text in wanted.items()
        if not is_same_text(name, stored[name], text)
    ]


def request_for(edits: list[FieldEdit]) -> Json:
    body = {"title" if edit.name == TITLE else "alt_text": edit.after or "" for edit in edits}
    if "alt_text" in body:  # WordPress takes one level of backslashes off it.
        body["alt_text"] = body["alt_text"].replace("\\", "\\\\")
    return body
