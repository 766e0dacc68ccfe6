"""Reads and writes languages and translations as Polylang stores them.

Each language is a term. So is each group of translations, which lists its members in its description.
"""

import secrets
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from shopsync.store.dialect import id_list
from shopsync.wordpress import php
from shopsync.wordpress.languages import (
    LANGUAGE,
    POLYLANG_OPTIONS,
    POST_GROUPS,
    TERM_GROUPS,
    TERM_LANGUAGE,
    locale_in,
    members_in,
    what_is_translated,
)
from shopsync.writer.changes import SourceKey
from shopsync.writer.posts import SitePost
from shopsync.writer.sql import SiteSql
from shopsync.writer.terms import DELETE_TERM_META, SiteTerm, Terms

_LINK_COLUMNS = ("object_id", "term_taxonomy_id")


class Languages(NamedTuple):
    """A site's languages, each known by its code. A site without Polylang has none."""

    # Each language has two terms, one for posts and one for terms. These are their term_taxonomy_ids.
    links: dict[str, int]
    term_links: dict[str, int]
    locales: dict[str, str]
    default: str
    # These are the post types and taxonomies that Polylang translates.
    post_types: set[str]
    taxonomies: set[str]

    def matching(self, code: str, locale: str = "") -> str:
        """Returns this site's code for another site's language, or an empty string if this site lacks the language.

        A match by locale wins over one by code.
        """
        same_locale = [own for own, own_locale in self.locales.items() if locale and own_locale == locale]
        if same_locale and code not in same_locale:
            return same_locale[0]
        return code if code in self.links else ""


async def read_languages(sql: SiteSql) -> Languages:
    rows = await sql.rows(
        "SELECT taxonomy, slug, term_taxonomy_id, description FROM {term_taxonomy} JOIN {terms} USING (term_id)"
        " WHERE taxonomy IN (?, ?) ORDER BY term_taxonomy_id",
        LANGUAGE,
        TERM_LANGUAGE,
    )
    term_links = {slug.removeprefix("pll_"): link for taxonomy, slug, link, _ in rows if taxonomy == TERM_LANGUAGE}
    # Other plugins have a taxonomy named "language" too, but only Polylang pairs it with one for terms.
    languages = [row[1:] for row in rows if row[0] == LANGUAGE and row[1] in term_links]
    if not (links := {code: link for code, link, _ in languages}):
        return Languages({}, {}, {}, "", set(), set())
    locales = {code: locale_in(description) for code, _, description in languages}
    options = await sql.options(POLYLANG_OPTIONS)
    if (default := str(php.stored_array(options.get("polylang")).get("default_lang"))) not in links:
        default = next(iter(links))
    return Languages(links, term_links, locales, default, *what_is_translated(options))


def language_of(post: SitePost) -> str:
    """Returns the code of a post's language, or an empty string. A variation has its product's."""
    return min((term.slug for term in post.head.terms_in(LANGUAGE)), default="")


@dataclass(eq=False)
class Group:
    """Posts or terms that are translations of each other. `link` is 0 until a new group is saved."""

    link: int = 0
    term_id: int = 0
    # This holds the members' IDs by language, and whatever else Polylang's add-ons keep there.
    description: dict[str, Any] = field(default_factory=dict)
    members: set[int] = field(default_factory=set)

    def __post_init__(self) -> None:
        self.stored_description, self.stored_members = self.description.copy(), self.members.copy()

    @property
    def differs(self) -> bool:
        return self.description != self.stored_description or self.members != self.stored_members

    @property
    def translations(self) -> dict[str, int]:
        """The members' IDs by language."""
        return {language: id_ for language, id_ in members_in(self.description).items() if id_ in self.members}


class Groups:
    """The translation groups of either posts or terms. The two are kept apart because their IDs overlap."""

    def __init__(self, sql: SiteSql, taxonomy: str) -> None:
        self._sql = sql
        self._taxonomy = taxonomy
        self._by_member: dict[int, Group] = {}
        self._asked: set[int] = set()
        self._by_link: dict[int, Group] = {}

    @property
    def changed(self) -> list[Group]:
        return [group for group in self._by_link.values() if group.differs]

    async def load(self, ids: Iterable[int]) -> None:
        """Loads the groups that these posts or terms are in."""
        if not (wanted := {id_ for id_ in ids if id_ > 0} - self._asked):
            return
        self._asked |= wanted
        rows = await self._sql.rows(
            "SELECT DISTINCT tt.term_taxonomy_id, tt.term_id, tt.description FROM {term_relationships} r"
            " JOIN {term_taxonomy} tt ON tt.term_taxonomy_id = r.term_taxonomy_id"
            f" WHERE r.object_id IN {id_list(wanted)} AND tt.taxonomy = ?",
            self._taxonomy,
        )
        if not (rows := [row for row in rows if row[0] not in self._by_link]):
            return
        members: dict[int, set[int]] = {row[0]: set() for row in rows}
        linked = "SELECT object_id, term_taxonomy_id FROM {term_relationships} WHERE term_taxonomy_id IN"
        for member, link in await self._sql.rows(f"{linked} {id_list(members)}"):
            members[link].add(member)
        for link, term_id, description in sorted(rows):
            self._by_link[link] = group = Group(link, term_id, php.stored_array(description), members[link])
            self._by_member.update((member, group) for member in group.members if member not in self._by_member)

    def translation(self, member: int, language: str) -> int | None:
        return group.translations.get(language) if (group := self._by_member.get(member)) else None

    def family(self, member: int) -> set[int]:
        """Returns the IDs in a member's group, its own included."""
        return group.members if (group := self._by_member.get(member)) else {member}

    def join(self, members: dict[str, int], *, displaces: bool) -> None:
        """Puts these IDs, keyed by language, into one group: the largest that any of them is in, or a new one.

        Without `displaces`, a member is left out if the group has another member in that language, or if it has
        translations in another group.
        """
        groups = [self._by_member[member] for member in members.values() if member in self._by_member]
        group = max(groups, key=lambda one: len(one.members), default=None) or Group()
        self._by_link.setdefault(group.link or -id(group), group)
        for language, member in members.items():
            holder, former = group.translations.get(language), self._by_member.get(member)
            is_taken = holder not in (None, member) or (former not in (None, group) and len(former.members) > 1)
            if holder == member or (is_taken and not displaces):
                continue
            for leaving in filter(None, (holder, member)):
                self.leave(leaving)
            group.description[language] = member
            group.members.add(member)
            self._by_member[member] = group

    def leave(self, member: int) -> None:
        if group := self._by_member.pop(member, None):
            group.members.discard(member)
            for language in [key for key, id_ in members_in(group.description).items() if id_ == member]:
                del group.description[language]

    async def save(self) -> None:
        """Writes the changed groups: creates new ones, updates the members, and deletes groups that are now empty."""
        sql, changed = self._sql, self.changed
        new = {f"pll_{secrets.token_hex(7)[:13]}": group for group in changed if not group.link and group.members}
        edits = {
            one.link: {"description": php.to_stored(one.description), "count": len(one.members)}
            for one in changed
            if one.link
        }
        await sql.update("term_taxonomy", "term_taxonomy_id", edits)
        rows = [
            (name, name, self._taxonomy, php.to_stored(group.description), 0, len(group.members))
            for name, group in new.items()
        ]
        for group, (_, link) in zip(new.values(), await sql.create_terms(rows), strict=True):
            group.link = link
        left = [(member, group.link) for group in changed for member in group.stored_members - group.members]
        await sql.delete_pairs("term_relationships", *_LINK_COLUMNS, left)
        joined = [(member, group.link) for group in changed for member in group.members - group.stored_members]
        await sql.insert("term_relationships", _LINK_COLUMNS, joined)
        emptied = [group.term_id for group in changed if group.term_id and not group.members]
        await sql.execute_among("DELETE FROM {term_taxonomy} WHERE term_id IN", emptied)
        await sql.execute_among("DELETE FROM {terms} WHERE term_id IN", emptied)


class _Regrouping(NamedTuple):
    """A change to one post's group of translations, to be made once all the posts have IDs."""

    # These posts are to be each other's translations.
    family: list[SitePost]
    # These posts leave the group, unless they are in the family.
    former: list[SitePost]


class Translations:
    """The links between translations that one batch makes, for both posts and terms."""

    def __init__(self, sql: SiteSql, terms: Terms) -> None:
        self._sql = sql
        self._terms = terms
        self._languages: Languages | None = None
        # Each family has its posts by language. They are not kept as IDs, since new posts have none until they are
        # saved.
        self.families: list[dict[str, SitePost]] = []
        self._regroupings: dict[SitePost, _Regrouping] = {}
        self.new_originals: dict[SiteTerm, SourceKey] = {}
        self.of_posts, self.of_terms = Groups(sql, POST_GROUPS), Groups(sql, TERM_GROUPS)

    async def languages(self) -> Languages:
        self._languages = self._languages or await read_languages(self._sql)
        return self._languages

    async def link_terms(self, pairs: Iterable[tuple[SiteTerm, SiteTerm]]) -> None:
        """Links each pair of terms as translations. A term may pair with itself: Polylang groups even a lone term."""
        distinct = [pair for pair in dict.fromkeys(pairs) if all(term.language for term in pair)]
        await self.of_terms.load(term.id for pair in distinct for term in pair)
        for pair in distinct:
            self.of_terms.join({term.language: term.id for term in pair}, displaces=False)

    async def group_terms(self, originals: Mapping[SiteTerm, SourceKey]) -> None:
        """Links as translations the terms that have the same original term at their source, even across batches.

        The original is kept in each term's meta, which is how the terms of earlier batches are found.
        """
        noted: dict[int, SourceKey] = {}
        for key in {source_key.key for source_key in originals.values()}:
            rows = await self._sql.term_meta(key, "term_id", [term.id for term in originals])
            rows += await self._sql.term_meta(key, "meta_value", {one.value for one in originals.values()})
            noted |= {term_id: SourceKey(key, value) for term_id, value in rows}
        earlier = await self._terms.with_ids(noted)
        await self._terms.load_languages()
        await self.of_terms.load(term.id for term in (*earlier.values(), *originals))
        for term, original in originals.items():
            if noted.get(term.id) != original:
                self.new_originals[term] = original
                if term.id in noted:
                    self.of_terms.leave(term.id)
        families: defaultdict[tuple[str, SourceKey], dict[str, int]] = defaultdict(dict)
        every = {term: noted[term_id] for term_id, term in earlier.items()} | dict(originals)
        # Of two terms in one language the newer counts, since the source has replaced the other.
        for term in sorted(every, key=lambda term: (not term.stored, term.id)):
            if term.language:
                families[term.taxonomy, every[term]][term.language] = term.id
        for family in families.values():
            self.of_terms.join(family, displaces=True)

    def regroup(self, post: SitePost, family: list[SitePost], former: list[SitePost]) -> None:
        """Notes that the `family` posts are to form one group, and that any other `former` post is to leave it."""
        self._regroupings[post] = _Regrouping(family, former)

    def put_back(self, posts: set[SitePost]) -> None:
        """Discards the links that these posts' changes would have made."""
        self.families = [family for family in self.families if posts.isdisjoint(family.values())]
        for post in posts:
            self._regroupings.pop(post, None)

    async def link_posts(self) -> set[SitePost]:
        """Applies `families` and the calls to `regroup` to the groups in memory. Call it once all posts have IDs.

        Returns the posts whose translations change.
        """
        await self.of_posts.load(post.id for family in self.families for post in family.values() if not post.is_new)
        for family in self.families:
            self.of_posts.join({language: post.id for language, post in family.items()}, displaces=True)
        concerned = {post for family in self.families for post in family.values()}
        for regrouping in self._regroupings.values():
            self._apply_regrouping(regrouping)
            concerned.update(*regrouping)
        changed = {member for group in self.of_posts.changed for member in group.members | group.stored_members}
        return {post for post in concerned if post.id in changed}

    def _apply_regrouping(self, regrouping: _Regrouping) -> None:
        members: dict[str, int] = {}
        # A post has no ID if the gate holds its creation. Of two in one language, the older is linked.
        for post in sorted(regrouping.family, key=lambda post: post.id):
            if post.id and language_of(post):
                members.setdefault(language_of(post), post.id)
        for post in regrouping.former:
            if post.id not in members.values():
                self.of_posts.leave(post.id)
        # Polylang makes no group for one post.
        if len(members) > 1 or any(len(self.of_posts.family(member)) > 1 for member in members.values()):
            self.of_posts.join(members, displaces=True)
        else:
            for member in members.values():
                self.of_posts.leave(member)

    async def save(self) -> None:
        """Writes the groups, each term's original, and the languages that terms have been given."""
        await self.of_posts.save()
        await self.of_terms.save()
        for key in {source_key.key for source_key in self.new_originals.values()}:
            await self._sql.execute_among(DELETE_TERM_META, [term.id for term in self.new_originals], key)
        originals = [(term.id, *source_key) for term, source_key in self.new_originals.items()]
        await self._sql.insert("termmeta", ("term_id", "meta_key", "meta_value"), originals)
        if labelled := [term for term in self._terms.by_link.values() if term.is_newly_labelled]:
            links = (await self.languages()).term_links
            is_language = f"term_taxonomy_id IN {id_list(links.values())}"
            moved = [term.id for term in labelled if term.stored.get("language")]
            unlink = f"DELETE FROM {{term_relationships}} WHERE {is_language} AND object_id IN"
            await self._sql.execute_among(unlink, moved)
            await self._sql.insert("term_relationships", _LINK_COLUMNS, [(t.id, links[t.language]) for t in labelled])
            own = "r.term_taxonomy_id = {term_taxonomy}.term_taxonomy_id"
            members = f"SELECT COUNT(*) FROM {{term_relationships}} r WHERE {own}"
            await self._sql.execute(f"UPDATE {{term_taxonomy}} SET count = ({members}) WHERE {is_language}")

    @property
    def stale_terms(self) -> set[int]:
        """The IDs of the changed groups and of the terms in them, whose caches must be purged."""
        groups = [*self.of_posts.changed, *self.of_terms.changed]
        members = {member for group in self.of_terms.changed for member in group.members | group.stored_members}
        return members | {group.term_id for group in groups if group.term_id}
