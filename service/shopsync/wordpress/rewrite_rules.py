"""Learns about a site's custom post types from its saved rewrite rules. The types are declared only in PHP."""

import re
from typing import NamedTuple

from shopsync.wordpress import php

OPTION = "rewrite_rules"
# The rule for a single post ends in its slug, or in its whole path if the type is hierarchical, and a page number.
_SINGLE_POST = re.compile(r"(?P<base>.*)/\((?:\[\^/\]\+|(?P<path>\.\+\?))\)\(\?:/\(\[0-9\]\+\)\)\?/\?\$")
_QUERY = re.compile(r"index\.php\?(?:post_type=)?(?P<type>[\w-]+)(?:&(?:page)?name)?=\$matches\[1\]&page=")


class TypeRule(NamedTuple):
    """The URL base of one post type, and whether the type is hierarchical, according to the rewrite rules."""

    # This stands before the slug in a post's address, as "guides" does in /guides/boots/.
    base: str
    is_hierarchical: bool


def type_rules(stored: str | None) -> dict[str, TypeRule]:
    """Parses the `rewrite_rules` option into a `TypeRule` for each post type that has pretty permalinks."""
    rules = {}
    for pattern, query in php.stored_array(stored).items():
        if (single := _SINGLE_POST.fullmatch(pattern)) and (target := _QUERY.match(str(query))):
            rules[target["type"]] = TypeRule(single["base"], bool(single["path"]))
    return rules
