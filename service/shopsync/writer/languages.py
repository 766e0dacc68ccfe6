"""Gives a mirrored post and its terms the languages that they have on their source, and links their translations.

Polylang lists a post or term only in its own language, so one that has none is listed nowhere.
"""

from collections import defaultdict
from collections.abc import Iterator

from msgspec.structs import replace

from shopsync.wordpress.languages import LANGUAGE
from shopsync.writer.batch import Batch
from shopsync.writer.changes import (
    SOURCE_LANGUAGE,
    WITHDRAWN,
    Choice,
    PostChange,
    SourceKey,
    SourceLanguage,
    TermName,
    TermPath,
)
from shopsync.writer.polylang import Languages, language_of
from shopsync.writer.posts import PRODUCT, SitePost
from shopsync.writer.terms import SiteTerm

Targets = list[tuple[SitePost, PostChange]]


async def translation_of(batch: Batch, term: SiteTerm, language: str) -> SiteTerm:
    """Returns a term's translation, and creates it with the same name if it is missing.

    This is for a term that no source names in that language, such as the default category. Where the site does
    not translate the term into that language, the term itself is returned.
    """
    site = await batch.translations.languages() if language else None
    if not site or language not in site.links or term.taxonomy not in {"product_cat", *site.taxonomies}:
        return term
    await batch.terms.load_languages()
    await batch.translations.of_terms.load([term.id])
    if term.language == language:
        return term
    linked = batch.translations.of_terms.translation(term.id, language)
    found = (await batch.terms.with_ids([linked])).get(linked) if linked and linked > 0 else None
    if not found:
        path: TermPath = (TermName(term.name, language=language),)
        if parent := (await batch.terms.with_ids([term.parent])).get(term.parent):
            above = await translation_of(batch, parent, language)
            path = (TermName(above.name, above.slug, language=language), *path)
            batch.terms.resolved[term.taxonomy, path[:1]] = above
        await batch.terms.resolve([wanted := (term.taxonomy, path)])
        await batch.translations.link_terms([(found := batch.terms.resolved[wanted], term)])
    return found


class SourceLanguages:
    """Gives one batch's posts and terms their languages. Call `label` before applying the changes, and `link` after."""

    def __init__(self, batch: Batch) -> None:
        self._batch = batch
        self._labelled: Targets = []
        # This has, for each term that the source shares among all languages, the language of the site's first term for
        # it.
        self._first_languages: dict[tuple[str, SourceKey], str] = {}

    async def label(self, targets: Targets) -> Targets:
        """Gives the posts their languages.

        Returns the targets with changes in which each term has its language on the site.
        """
        copies = [(post, change.language) for post, change in targets if change.language]
        for post, source in copies:
            post.put(SOURCE_LANGUAGE, f"{source.code} {source.locale}".strip())
        if not copies or not (site := await self._batch.translations.languages()).links:
            return targets
        known = await self._batch.terms.load(site.links.values())
        for post, source in copies:
            # Where the source has no language, one that staff have chosen stays.
            language = site.matching(source.code, source.locale) if source.code else language_of(post) or site.default
            post.put_terms(LANGUAGE, [known[site.links[language]]] if language in site.links else [])
        await self._find_first_languages(site, targets)
        self._labelled = [(post, self._with_languages(site, post, change)) for post, change in targets]
        return self._labelled

    async def _find_first_languages(self, site: Languages, targets: Targets) -> None:
        """Chooses a language for each term whose taxonomy is translated on the site but not at the source.

        A term that exists keeps its language. A new one gets the language of a post that has it, the default language
        if possible.
        """
        wanted: defaultdict[str, dict[SourceKey, str]] = defaultdict(dict)
        for post, change in sorted(targets, key=lambda target: language_of(target[0]) != site.default):
            language = language_of(post)
            for taxonomy, path in _paths_in(change):
                for name in path:
                    if language and name.source_key and not name.source_language and taxonomy in site.taxonomies:
                        wanted[taxonomy].setdefault(name.source_key, language)
        for taxonomy, languages in wanted.items():
            existing = await self._batch.terms.with_source_keys(taxonomy, languages)
            await self._batch.terms.load_languages()
            languages |= {source_key: term.language for source_key, term in existing.items() if term.language}
            self._first_languages |= {(taxonomy, source_key): language for source_key, language in languages.items()}

    def _with_languages(self, site: Languages, post: SitePost, change: PostChange) -> PostChange:
        """Returns a copy of the change in which each term and option has its language on the site."""
        if not (source := change.language):
            return change
        language = language_of(post)

        def labelled(taxonomy: str, path: TermPath) -> TermPath:
            return tuple(self._name_on_site(site, taxonomy, name, source, language) for name in path)

        def option(taxonomy: str, one: Choice) -> Choice:
            return one if isinstance(one, str) else self._name_on_site(site, taxonomy, one, source, language)

        def with_choices(one: PostChange) -> PostChange:
            return replace(one, options=one.options and {key: option(key, own) for key, own in one.options.items()})

        terms = {taxonomy: [labelled(taxonomy, path) for path in paths] for taxonomy, paths in change.terms.items()}
        attributes = change.attributes and [
            replace(
                one,
                options=[option(one.taxonomy, own) for own in one.options],
                language=language if one.taxonomy in site.taxonomies else "",
            )
            for one in change.attributes
        ]
        variations = list(map(with_choices, change.variations))
        return replace(with_choices(change), terms=terms, attributes=attributes, variations=variations)

    def _name_on_site(
        self, site: Languages, taxonomy: str, name: TermName, source: SourceLanguage, post_language: str
    ) -> TermName:
        """Returns a term's name with the language that the term is to have on the site."""
        if name.source_language:
            is_as_its_post = name.source_language == source.code
            return name._replace(language=post_language if is_as_its_post else site.matching(name.source_language))
        if taxonomy not in site.taxonomies or not post_language:
            return name
        # The site translates this taxonomy and the source does not, so each language needs a term of its own.
        if name.source_key and self._first_languages[taxonomy, name.source_key] != post_language:
            source_key = SourceKey(name.source_key.key, f"{name.source_key.value}:{post_language}")
            name = name._replace(source_key=source_key, slug=name.slug and f"{name.slug}-{post_language}")
        return name._replace(language=post_language)

    async def link(self) -> None:
        """Links the labelled posts, and their terms, to their translations."""
        if self._labelled:
            await self._translate_default_category()
            await self._link_terms()
            await self._link_posts()

    async def _translate_default_category(self) -> None:
        """Gives each product that has no category the default category, translated into the product's language."""
        batch = self._batch
        if not batch.default_category or "product_cat" not in (await batch.translations.languages()).taxonomies:
            return
        for post, change in self._labelled:
            if post.type == PRODUCT and change.terms.get("product_cat") == []:
                post.put_terms("product_cat", [await translation_of(batch, batch.default_category, language_of(post))])

    async def _link_terms(self) -> None:
        terms, originals = self._batch.terms, dict[SiteTerm, SourceKey]()
        paths = dict.fromkeys(wanted for _, change in self._labelled for wanted in _paths_in(change))
        for taxonomy, path in paths:
            for depth, name in enumerate(path, 1):
                term = terms.resolved[taxonomy, path[:depth]]
                if name.language and name.source_key and terms.source_key_of(term) == name.source_key:
                    term.language = name.language
                if name.language and name.original:
                    originals[term] = name.original
        await self._batch.translations.group_terms(originals)

    async def _link_posts(self) -> None:
        """Links each post to its translations on the site.

        A translation that arrives later is linked when it is written.
        """
        batch, groups = self._batch, self._batch.translations.of_posts
        # This has each post's meta key, and the source keys of its translations.
        named = {
            post: (own.key, [SourceKey(own.key, value) for value in change.language.translations])
            for post, change in self._labelled
            if (own := change.source_key) and change.language and change.language.code
        }
        in_batch = {change.source_key: post for post, change in self._labelled}
        post_ids = await batch.post_ids_of([one for _, source_keys in named.values() for one in source_keys])
        await groups.load([*(post.id for post in named), *post_ids.values()])
        linked_before = {member for post in named for member in groups.family(post.id)}
        await batch.posts.load({*post_ids.values(), *linked_before} - {0})
        on_site = batch.posts.by_id
        for post, (meta_key, source_keys) in named.items():
            found = (in_batch.get(one) or on_site.get(post_ids.get(one, 0)) for one in source_keys)
            family = [post, *filter(None, found)]
            # A translation that the site's staff have written is not ours to unlink.
            others = filter(None, map(on_site.get, groups.family(post.id)))
            former = [one for one in others if one.meta.get(meta_key) or one.meta.get(WITHDRAWN)]
            batch.translations.regroup(post, family, former)


def _paths_in(change: PostChange) -> Iterator[tuple[str, TermPath]]:
    """Yields the taxonomy and path of each term that a change names, attribute options included."""
    for taxonomy, paths in change.terms.items():
        for path in paths:
            yield taxonomy, path
    for attribute in change.attributes or ():
        yield from ((attribute.taxonomy, (one,)) for one in attribute.options if isinstance(one, TermName))
