"""Reads the languages and translations of posts and terms from Polylang's taxonomies.

Polylang links the translations of one post or term to a group. A group is a term whose description lists the IDs of its
members by language.
"""

from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from shopsync.wordpress import php
from shopsync.wordpress.rows import PostRow, TermRow

LANGUAGE, POST_GROUPS = "language", "post_translations"
# These two are linked to terms, whose IDs share a column with those of posts.
TERM_LANGUAGE, TERM_GROUPS = "term_language", "term_translations"
POLYLANG_SETTINGS = "polylang"
# In the second option, our plugin lists what PHP code makes Polylang translate. Polylang's settings do not show that.
POLYLANG_OPTIONS = (POLYLANG_SETTINGS, "shopsync_translated")


class Translated(NamedTuple):
    """The post types and taxonomies that Polylang translates on a site."""

    post_types: set[str]
    taxonomies: set[str]


class PostLanguage(NamedTuple):
    """A post's language, and its translations."""

    code: str
    locale: str
    # The IDs of the post's public translations, by language.
    translations: dict[str, int]


NO_LANGUAGE = PostLanguage("", "", {})


def what_is_translated(options: Mapping[str, str]) -> Translated:
    # Polylang translates these whatever its settings say.
    found = Translated({"post", "page", "wp_block"}, {"category", "post_tag"})
    for name in POLYLANG_OPTIONS:
        option = php.stored_array(options.get(name))
        found.post_types.update(map(str, php.as_array(option.get("post_types")).values()))
        found.taxonomies.update(map(str, php.as_array(option.get("taxonomies")).values()))
    return found


def default_language(options: Mapping[str, str]) -> str:
    """Returns the code of the site's default language, or "" if Polylang has none."""
    return str(php.stored_array(options.get(POLYLANG_SETTINGS)).get("default_lang") or "")


def language_term(terms: Mapping[str, list[TermRow]]) -> TermRow | None:
    """Finds Polylang's language term among a post's terms, which are given by taxonomy.

    Other plugins have a taxonomy named "language" too, but store no locale in the term's description.
    """
    return next((term for term in terms[LANGUAGE] if term.description), None)


@lru_cache(maxsize=64)
def locale_in(description: str | None) -> str:
    """Returns the locale in the description of a language's term."""
    return str(php.stored_array(description).get("locale") or "")


def members_in(description: Mapping[str, Any]) -> dict[str, int]:
    """Returns the IDs in a translation group's description, by language. An ID may be stored as a number or as text."""
    ids = {language: php.intval(value) for language, value in description.items() if type(value) in (int, str)}
    return {language: id_ for language, id_ in ids.items() if id_}


def members_of(groups: Iterable[TermRow]) -> dict[str, int]:
    """Returns the post IDs, by language, of the first translation group among these terms."""
    description = next((group.description for group in groups if group.taxonomy == POST_GROUPS), None)
    return members_in(php.stored_array(description))


def translated_ids(terms: Iterable[TermRow]) -> set[int]:
    """Returns the IDs of the posts in all the translation groups among these terms."""
    return {post_id for term in terms if term.description for post_id in members_of([term]).values()}


def language_of_post(
    post: PostRow, terms: Mapping[str, list[TermRow]], linked_post: Callable[[int], PostRow | None]
) -> PostLanguage:
    """Returns a post's language and its public translations. `terms` are the post's, by taxonomy."""
    language = language_term(terms)
    others = {key: linked_post(id_) for key, id_ in members_of(terms[POST_GROUPS]).items() if id_ != post.id}
    public = {key: one.id for key, one in sorted(others.items()) if one and one.is_public and one.type == post.type}
    if not language:
        return NO_LANGUAGE
    return PostLanguage(language.slug, locale_in(language.description), public)


def language_of_term(term: TermRow) -> tuple[str, dict[str, int]]:
    """Returns the code of a term's language, and the IDs of its translations by language."""
    if not term.language:
        return "", {}
    members = sorted(members_in(php.stored_array(term.translations)).items())
    return term.language.removeprefix("pll_"), {language: id_ for language, id_ in members if id_ != term.id}
