"""Fills in each record's `references`: the images, posts and terms that the IDs and URLs in its texts point to."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol, TypeVar

from shopsync.core.errors import UnreadableError
from shopsync.wordpress.content.addresses import Address, slug_in
from shopsync.wordpress.content.rules import ReferenceKind
from shopsync.wordpress.content.survey import ContentSurvey, texts_of
from shopsync.wordpress.records import Image, NamedTerm, Post, Product, References
from shopsync.wordpress.term_archives import QUERY_NAMES

Value = TypeVar("Value")

_USUAL_UPLOADS = "/wp-content/uploads/"


class ContentLibrary(Protocol):
    """Looks up the things on the shop that content refers to. Results omit whatever is missing or not public."""

    async def home(self) -> str: ...

    async def uploads_url(self) -> str: ...

    async def patterns(self, ids: set[int]) -> dict[int, str]:
        """Returns the content of synced patterns, by ID."""

    async def galleries(self, post_ids: set[int]) -> dict[int, list[int]]:
        """Returns the IDs of each post's uploaded images: in gallery order from a database, and by ID through REST."""

    async def images(self, ids: set[int]) -> dict[int, Image]:
        """Returns images by ID. An image has a name only if it belongs to no post, or to a public record.

        WordPress hides an image's title if the post that it was uploaded to is private, though the file itself is
        public.
        """

    async def images_with_files(self, paths: set[str]) -> list[Image]:
        """Returns the images that have a file at one of these paths in the uploads folder, and possibly others."""

    async def records_at(self, routes: set[str]) -> dict[str, int]:
        """Maps each route (see `Address.route`) to the ID of the record that it leads to, in any collection."""

    async def terms_at(self, routes: set[str]) -> dict[str, NamedTerm]:
        """Maps each route (see `Address.route`) to the category, tag or brand whose archive page it leads to."""

    async def terms(self, wanted: set[tuple[str, int]]) -> list[NamedTerm]:
        """Returns the terms for these pairs of a taxonomy and a term ID."""

    async def attributes(self) -> dict[int, str]:
        """Returns the taxonomy of each global attribute, by the attribute's ID."""


@dataclass
class LookedUp:
    """The IDs and slugs looked up for one record's texts, found or not. A change to any may change the record."""

    patterns: set[int] = field(default_factory=set)
    galleries: set[int] = field(default_factory=set)
    images: set[int] = field(default_factory=set)
    terms: set[int] = field(default_factory=set)
    slugs: set[str] = field(default_factory=set)
    # This says why the record can't be read, if its texts are past a limit.
    error: UnreadableError | None = None


class ReferenceFinder:
    """Fills in the `references` of one batch of records. Each call to `library` serves the whole batch."""

    def __init__(self, library: ContentLibrary, taxonomies: Collection[str]) -> None:
        self._library = library
        # Categories, tags and brands are public whatever the settings say. So are the terms of global attributes.
        self._taxonomies = {*QUERY_NAMES, *taxonomies}
        self.patterns: dict[int, str] = {}
        self._galleries: dict[int, list[int]] = {}
        self._images: dict[int, Image] = {}
        self._images_by_path: dict[str, Image] = {}
        self._terms: dict[tuple[str, int], NamedTerm] = {}
        self._attributes: dict[int, str] = {}
        self._records_by_route: dict[str, int] = {}
        self._terms_by_route: dict[str, NamedTerm] = {}
        self._home_url = ""
        self._home = self._uploads = Address.of("")

    async def complete(self, records: Sequence[Product | Post]) -> dict[int, LookedUp]:
        """Sets each record's `references`, and returns what was looked up for each, by ID.

        A record is left out of the result if a quick test finds no ID or URL in its texts.
        """
        texts = {record.id: some for record in records if (some := texts_of(record))}
        surveys, errors = await self._survey(texts)
        await self._load_by_id(surveys.values())
        await self._load_by_address(surveys.values())
        sought = {record.id: self._complete(record, surveys[record.id]) for record in records if record.id in surveys}
        return sought | {record_id: LookedUp(error=error) for record_id, error in errors.items()}

    async def _survey(
        self, texts: Mapping[int, list[str]]
    ) -> tuple[dict[int, ContentSurvey], dict[int, UnreadableError]]:
        """Finds what each record's texts refer to. Returns the results and the errors, both by record ID.

        A synced pattern or a gallery may refer to more things, so a text is searched again after those have been
        loaded.
        """
        surveys: dict[int, ContentSurvey] = {}
        errors = {}
        asked_patterns, asked_galleries, unfinished = set[int](), set[int](), list(texts)
        while unfinished:
            for record_id in unfinished:
                try:
                    surveys[record_id] = ContentSurvey(record_id, texts[record_id], self.patterns, self._galleries)
                except UnreadableError as error:
                    errors[record_id] = error
                    surveys.pop(record_id, None)
            patterns = {id_ for survey in surveys.values() for id_ in survey.patterns} - asked_patterns
            galleries = {id_ for survey in surveys.values() for id_ in survey.galleries} - asked_galleries
            if patterns:
                self.patterns |= await self._library.patterns(patterns)
            if galleries:
                self._galleries |= await self._library.galleries(galleries)
            asked_patterns |= patterns
            asked_galleries |= galleries
            unfinished = [id_ for id_, one in surveys.items() if one.patterns & patterns or one.galleries & galleries]
        return surveys, errors

    async def _load_by_id(self, surveys: Collection[ContentSurvey]) -> None:
        """Loads the images, terms and attributes that the texts name by ID."""
        if images := {id_ for survey in surveys for id_ in survey.ids(ReferenceKind.IMAGE, ReferenceKind.IMAGE_LABEL)}:
            self._images = await self._library.images(images)
        if terms := {term for survey in surveys for term in self._public_terms(survey)}:
            self._terms = {(term.taxonomy, term.id): term for term in await self._library.terms(terms)}
        if any(survey.ids(ReferenceKind.ATTRIBUTE) for survey in surveys):
            self._attributes = await self._library.attributes()

    async def _load_by_address(self, surveys: Collection[ContentSurvey]) -> None:
        """Loads the images, records and term archives that the texts' addresses lead to."""
        if not any(survey.addresses for survey in surveys):
            return
        self._home_url = await self._library.home()
        self._home, self._uploads = Address.of(self._home_url), Address.of(await self._library.uploads_url())
        paths, routes = {}, set()
        for survey in surveys:
            named = self._images_by_file(survey)
            for address in map(Address.of, survey.addresses):
                if path := self._path_in_uploads(address):
                    if address.is_of_an_image and not _image_at(address, named):
                        paths[path] = address
                elif route := address.route(self._home):
                    routes.add(route)
        if paths:
            found = _by_file(await self._library.images_with_files(set(paths)))
            self._images_by_path = {path: image for path, at in paths.items() if (image := _image_at(at, found))}
        if routes:
            self._records_by_route = await self._library.records_at(routes)
        if others := routes - self._records_by_route.keys():
            self._terms_by_route = await self._library.terms_at(others)

    def _complete(self, record: Product | Post, survey: ContentSurvey) -> LookedUp:
        """Sets one record's `references` from what has been loaded for the batch.

        Returns the IDs and slugs that were looked up for the record, found or not.
        """
        found = References()
        named_terms = self._public_terms(survey)
        terms = {key: self._terms[key] for key in named_terms if key in self._terms}
        sought = LookedUp(survey.patterns, survey.galleries, survey.ids(ReferenceKind.IMAGE, ReferenceKind.IMAGE_LABEL))
        images = _among(self._images, survey.ids(ReferenceKind.IMAGE))
        named = self._images_by_file(survey)
        for text in sorted(survey.addresses):
            address = Address.of(text)
            path = self._path_in_uploads(address)
            if image := _image_at(address, named) or self._images_by_path.get(path or ""):
                images[image.id], found.addresses[text] = image, image.id
            elif not path and (route := address.route(self._home)):
                sought.slugs.add(slug_in(route))
                if route in self._records_by_route:
                    found.addresses[text] = self._records_by_route[route]
                elif term := self._terms_by_route.get(route):
                    terms[term.taxonomy, term.id], found.term_addresses[text] = term, term.id
            if path or address.below(self._home) is not None:
                found.home = self._home_url
        sought.images |= images.keys()
        sought.terms = {term_id for _, term_id in (*named_terms, *terms)}
        found.images = [images[id_] for id_ in sorted(images)]
        found.patterns = _among(self.patterns, survey.patterns)
        galleries = _among(self._galleries, survey.galleries)
        found.galleries = {post_id: [id_ for id_ in ids if id_ in images] for post_id, ids in galleries.items()}
        found.terms = [terms[key] for key in sorted(terms)]
        found.attributes = _among(self._attributes, survey.ids(ReferenceKind.ATTRIBUTE))
        record.references = None if found == References() else found
        return sought

    def _public_terms(self, survey: ContentSurvey) -> set[tuple[str, int]]:
        """Returns the taxonomy and ID of each term that a record's texts name, except in taxonomies kept private."""
        terms = {(one.taxonomy, one.id) for one in survey.references if one.kind is ReferenceKind.TERM}
        return {term for term in terms if term[0] in self._taxonomies or term[0].startswith("pa_")}

    def _images_by_file(self, survey: ContentSurvey) -> dict[str, Image]:
        """Maps file names to the images that a record names by ID, so that their URLs are recognised even on a CDN."""
        return _by_file(_among(self._images, survey.ids(ReferenceKind.IMAGE, ReferenceKind.IMAGE_LABEL)).values())

    def _path_in_uploads(self, address: Address) -> str | None:
        """Returns an address's path within the shop's uploads folder, or None if it leads elsewhere."""
        if address.host in ("", self._home.host) and _USUAL_UPLOADS in address.path:
            return address.path.rpartition(_USUAL_UPLOADS)[2]
        # An address with no host is on the shop's own.
        return address._replace(host=address.host or self._home.host).below(self._uploads)


def _among(values: Mapping[int, Value], ids: Iterable[int]) -> dict[int, Value]:
    return {id_: values[id_] for id_ in sorted(ids) if id_ in values}


def _by_file(images: Iterable[Image]) -> dict[str, Image]:
    """Indexes images by file. Where several attachments share a file, as translations do, the oldest is taken."""
    return {Address.of(image.src).files()[0]: image for image in sorted(images, key=lambda image: -image.id)}


def _image_at(address: Address, images_by_file: Mapping[str, Image]) -> Image | None:
    return next((images_by_file[file] for file in address.files() if file in images_by_file), None)
