"""Gives each row's product and terms their language, and links them to their translations."""

from collections.abc import Iterator, Sequence

from shopsync.features.imports.apply.attribute_labels import taxonomy_called
from shopsync.features.imports.apply.row_changes import PlannedRow
from shopsync.features.imports.map.layout import AttributeCell
from shopsync.settings.imports import Import
from shopsync.wordpress.languages import LANGUAGE
from shopsync.writer.batch import Batch
from shopsync.writer.changes import PostChange, TermName, TermPath
from shopsync.writer.languages import translation_of
from shopsync.writer.polylang import language_of
from shopsync.writer.posts import PRODUCT, SitePost
from shopsync.writer.terms import Wanted


def in_language(path: TermPath, language: str) -> TermPath:
    return tuple(name._replace(language=language) for name in path)


class LanguageLinker:
    """Gives one batch's products and terms their Polylang languages, and links their translations."""

    def __init__(self, batch: Batch, settings: Import, first_language: str) -> None:
        self._batch = batch
        self._settings = settings
        self._first = first_language
        self._translated: set[str] = set()

    async def label_terms(self, planned_rows: Sequence[PlannedRow], parents: list[tuple[SitePost, PostChange]]) -> None:
        """Sets the language of the terms in the rows' changes, and in the changes to the variations' `parents`.

        Call it before the changes are applied, so that each row finds the terms of its own language.
        """
        worded = [name for one in self._settings.languages.values() for name in (*one.fields, *one.on_create)]
        self._translated = {"product_cat", *(await self._batch.translations.languages()).taxonomies}
        self._translated.update(filter(None, map(self._taxonomy_of, worded)))
        for parent, change in parents:
            self._label(change, language_of(parent))
        for planned in planned_rows:
            self._label(planned.change, planned.row.language)
        if self._settings.languages:
            pairs = (pair for planned in planned_rows for pair in self._pairs_in(planned))
            await self._resolve(list(dict.fromkeys(pairs)))

    def _label(self, change: PostChange, language: str) -> None:
        terms = change.terms
        for taxonomy in self._translated.intersection(terms):
            terms[taxonomy] = [path if path[-1].source_key else in_language(path, language) for path in terms[taxonomy]]
        for attribute in change.attributes or ():
            attribute.language = language if attribute.taxonomy in self._translated else ""

    def _taxonomy_of(self, field: str) -> str:
        """The taxonomy that a `taxonomy:` or `attribute:` field fills. Any other field gives an empty string."""
        prefix, _, name = field.partition(":")
        return name if prefix == "taxonomy" else taxonomy_called(self._batch, name) if prefix == "attribute" else ""

    def _pairs_in(self, planned: PlannedRow) -> Iterator[tuple[Wanted, Wanted]]:
        """Pairs each term in a row with its original, which is at the same position in the first language's cell."""
        language, original = planned.row.language, planned.row.original
        for field, value in planned.fields.items():
            if (taxonomy := self._taxonomy_of(field)) not in self._translated or field in planned.coded:
                continue
            own, first = _paths(field, value), _paths(field, original.get(field))
            for position, path in enumerate(own):
                twin = first[position] if len(first) == len(own) and len(first[position]) == len(path) else None
                for depth in range(1, len(path) + 1):
                    wanted = taxonomy, in_language(path[:depth], language)
                    yield wanted, (taxonomy, in_language(twin[:depth], self._first)) if twin else wanted

    async def _resolve(self, pairs: list[tuple[Wanted, Wanted]]) -> None:
        """Finds or makes both terms of each pair, and links them as translations."""
        terms, groups = self._batch.terms, self._batch.translations.of_terms
        await terms.resolve([original for _, original in pairs])
        # Where the file has one name for all languages, the staff's translation of it counts.
        alike = [(own, first) for own, first in pairs if own != first and own[1][-1].name == first[1][-1].name]
        await groups.load(terms.resolved[original].id for _, original in alike)
        linked = {own: groups.translation(terms.resolved[original].id, own[1][-1].language) for own, original in alike}
        known = await terms.with_ids({id_ for id_ in linked.values() if id_ and id_ > 0})
        await terms.load_languages()
        terms.resolved |= {own: known[id_] for own, id_ in linked.items() if id_ in known}
        await terms.resolve([own for own, _ in pairs])
        await self._batch.translations.link_terms((terms.resolved[own], terms.resolved[first]) for own, first in pairs)

    async def label_posts(self, planned_rows: Sequence[PlannedRow]) -> None:
        """Sets each product's language once its row is applied, and links the product to its translations."""
        batch = self._batch
        links = (await batch.translations.languages()).links
        known = await batch.terms.load(links.values())
        await batch.translations.of_terms.load([batch.default_category.id] if batch.default_category else [])
        for planned in planned_rows:
            if planned.post.type != PRODUCT or planned.row.language not in links:
                continue
            family = {planned.row.language: planned.post, **planned.translations}
            # An import that names no languages labels only what it creates, and links nothing.
            if self._settings.languages or planned.post.is_new:
                for language, post in family.items():
                    if not language_of(post) and language in links:
                        post.put_terms(LANGUAGE, [known[links[language]]])
            if self._settings.languages and len(family) > 1:
                batch.translations.families.append({key: post for key, post in family.items() if key in links})
            default = batch.default_category
            if default and planned.post.is_new and default in planned.post.terms_in("product_cat"):
                planned.post.put_terms("product_cat", [await translation_of(batch, default, planned.row.language)])


def _paths(field: str, value: object) -> list[TermPath]:
    """Lists the terms in a field's value, as paths. A custom attribute has none."""
    if not isinstance(value, list | tuple):
        return []
    if field.startswith("attribute:"):
        option = AttributeCell(*value)
        return [(TermName(name),) for name in option.names] if option.is_global else []
    return [tuple(map(TermName, names)) for names in value]
