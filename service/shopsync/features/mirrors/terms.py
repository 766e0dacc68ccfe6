"""Converts a record's terms and attributes to the names by which the writer finds them on the mirror.

The *mapping* is the mirror's settings for a collection. It can rename a term or leave it out.
"""

from collections.abc import Mapping
from urllib.parse import parse_qsl, unquote, urlsplit

from shopsync.core.errors import UnreadableError
from shopsync.core.logs import log
from shopsync.features.mirrors.collection import MirroredCollection
from shopsync.wordpress.attributes import VARIATION_KEY_PREFIX
from shopsync.wordpress.content.rewriting import Reference, Rewriter, may_refer
from shopsync.wordpress.records import Ancestor, Attribute, Product, Term, Variation, VariationAttribute
from shopsync.wordpress.site import GlobalAttribute
from shopsync.wordpress.slugs import slugify
from shopsync.writer.changes import AttributeChange, Choice, SourceKey, TermDetails, TermName, TermPath
from shopsync.writer.term import folded

_REMEMBERED_TERMS = 10_000


class _NoCounterparts:
    """Tells `Rewriter` that the mirror has none of the shop's IDs, so that it removes them all. Addresses stay."""

    def own_id(self, reference: Reference) -> None:
        return None

    def attached_images(self, post_id: int) -> list[int]:
        return []

    def own_address(self, address: str) -> str:
        return address


class TermNames:
    """Converts the shop's terms and attributes for the writer, applying the renames in the mirror's mapping."""

    def __init__(self, collection: MirroredCollection) -> None:
        self._collection, mapping = collection, collection.mapping
        self._source_meta_key = collection.keys.other("term")
        self._original_key = collection.keys.other("original_term")
        self._paths: dict[tuple[str, int], tuple[Ancestor, TermPath]] = {}
        self._keep_ids_in = mapping.keep_ids_in
        # The mapping's new names, by the shop's taxonomy and the term's name or slug.
        self._renames = {
            taxonomy: {folded(old): new for old, new in names.items()} for taxonomy, names in mapping.terms.items()
        }

    def path(self, taxonomy: str, term: Ancestor) -> TermPath:
        """Returns the names of a term's ancestors and then its own, or () if the mapping leaves the term out."""
        known = self._paths.get((taxonomy, term.id))
        if not known or known[0] != term:
            if len(self._paths) > _REMEMBERED_TERMS:
                self._paths.clear()
            lineage = [*term.ancestors, term] if isinstance(term, Term) else [term]
            names = [self._name(taxonomy, one) for one in lineage]
            known = self._paths[taxonomy, term.id] = term, tuple(filter(None, names)) if names[-1] else ()
        return known[1]

    def with_images(self, taxonomy: str, term: Term, ids: Mapping[int, int]) -> TermPath:
        """Does as `path`, and gives each name its image. `ids` maps the shop's IDs of images to the mirror's."""
        # Until a new image has arrived on the mirror, the old one stays.
        images = {str(one.id): ids.get(one.image.id) if one.image else 0 for one in self.unrenamed(taxonomy, term)}
        return tuple(
            name._replace(details=name.details._replace(image_id=images.get(name.details.owner.value)))
            for name in self.path(taxonomy, term)
            if name.details
        )

    def unrenamed(self, taxonomy: str, term: Term) -> list[Ancestor]:
        """Returns those of a term and its ancestors that the mirror has under their own names."""
        if self.renamed(taxonomy, term) == "":
            return []
        return [one for one in (*term.ancestors, term) if self.renamed(taxonomy, one) is None]

    def _name(self, taxonomy: str, term: Ancestor) -> TermName | None:
        """Returns the writer's name for one term, or None if the mapping leaves the term out."""
        # A slug is more particular than a name, which two terms may share.
        new_name = self.renamed(taxonomy, term)
        owner = SourceKey(f"{self._source_meta_key}_{'match' if new_name is None else 'renamed'}", str(term.id))
        details = TermDetails(owner, term.menu_order, self._description(taxonomy, term))
        # The oldest among a term and its translations stands for them all.
        original = SourceKey(self._original_key, str(min([term.id, *term.translations.values()])))
        name = TermName(term.name, source_language=term.language, original=original, details=details)
        if new_name is None:
            return name._replace(slug=term.slug, source_key=SourceKey(self._source_meta_key, str(term.id)))
        return name._replace(name=new_name) if new_name else None

    def _description(self, taxonomy: str, term: Ancestor) -> str:
        """Returns a term's description with the shop's IDs taken out.

        WooCommerce runs the shortcodes in a description, and on the mirror the shop's IDs would show unrelated posts.
        """
        if not may_refer(term.description):
            return term.description
        rewriter = Rewriter(_NoCounterparts(), self._keep_ids_in)
        description = rewriter.rewrite(term.description)
        if rewriter.taken_out:
            log.warning("term.ids_taken_out", taxonomy=taxonomy, ids=[term.id], taken_out=rewriter.taken_out)
        return description

    def renamed(self, taxonomy: str, term: Ancestor) -> str | None:
        """Returns a term's new name: "" to leave it out, None to keep it. A rename in the shop does not change that."""
        new_name = self._new_name(taxonomy, term.slug, term.name)
        return self._collection.renames_by_id.get((taxonomy, term.id)) if new_name is None else new_name

    def _new_name(self, taxonomy: str, *names: str) -> str | None:
        """Returns what the mapping has for the first of these slugs or names that it mentions."""
        if not (renames := self._renames.get(taxonomy)):
            return None
        return next((renames[key] for name in names if (key := folded(unquote(name))) in renames), None)

    def attribute(self, one: Attribute) -> AttributeChange:
        options: list[Choice] = [self.path(one.slug, term)[0] for term in one.terms]
        options = options or [self._by_name(one.slug, option) for option in one.options]
        change = AttributeChange(
            one.name, options, one.slug if one.id else "", one.visible, one.variation, one.position
        )
        if one.order_by:
            change.settings = GlobalAttribute(0, one.name, one.order_by, one.type, one.has_archives)
        return change

    def defaults(self, product: Product) -> dict[str, Choice]:
        """Returns a product's default option for each attribute. For a global attribute, the record has a slug."""
        choices: dict[str, Choice] = {}
        for default in product.default_attributes:
            attribute = _attribute_of(product, default.id)
            if not attribute:
                choices[default.name] = self._by_name(default.name, default.option)
            elif attribute.terms:
                choices[attribute.slug] = self._by_slug(attribute, default.option)
            else:
                name = _names_by_slug(product, attribute).get(default.option, default.option)
                choices[attribute.slug] = self._by_name(attribute.slug, _option_name(attribute, name))
        return choices

    def choices(self, product: Product, variation: Variation) -> dict[str, Choice]:
        """Returns the option that a variation has for each attribute."""
        return dict(self._choice(product, chosen) for chosen in variation.attributes)

    def _choice(self, product: Product, chosen: VariationAttribute) -> tuple[str, Choice]:
        if not (attribute := _attribute_of(product, chosen.id)):
            return chosen.name, self._by_name(chosen.name, chosen.option)
        if attribute.terms and chosen.option_slug:
            return attribute.slug, self._by_slug(attribute, chosen.option_slug)
        name = _option_name(attribute, chosen.option)
        terms = [term for term in attribute.terms if term.name == name]
        if len(terms) > 1:
            raise UnreadableError(f"the source does not tell which term of {attribute.slug} a variation has")
        return attribute.slug, self.path(attribute.slug, terms[0])[0] if terms else self._by_name(attribute.slug, name)

    def _by_slug(self, attribute: Attribute, slug: str) -> TermName:
        for term in attribute.terms:
            if term.slug == slug:
                return self.path(attribute.slug, term)[0]
        return TermName("", slug)  # the product does not offer it, so the shop does not sell it either

    def _by_name(self, taxonomy: str, option: str) -> str:
        return self._new_name(taxonomy, option) or option


def _attribute_of(product: Product, attribute_id: int) -> Attribute | None:
    """Returns the product's global attribute with this ID. A local attribute, whose ID is 0, gives None."""
    return next((one for one in product.attributes if one.id == attribute_id), None) if attribute_id else None


# The functions below serve records whose attributes have no `terms`, as from a shop that refuses to list them.


def _option_name(attribute: Attribute, option: str) -> str:
    """Returns the name of the term that a variation's option stands for.

    If the taxonomy's name is not ASCII, a variation gives its term's slug in place of the name.
    """
    if attribute.slug.isascii():
        return option
    slugs = attribute.option_slugs or map(slugify, attribute.options)
    names = dict(zip(map(unquote, slugs), attribute.options, strict=False))
    if unquote(option) not in names and not attribute.option_slugs:
        raise UnreadableError(f"the source does not tell which term of {attribute.slug} a variation has")
    return names.get(unquote(option), option)


def _names_by_slug(product: Product, attribute: Attribute) -> dict[str, str]:
    """Returns an attribute's term names by slug, pairing each variation's options with the slugs in its permalink."""
    names: dict[str, str] = {}
    for variation in product.variations:
        query = parse_qsl(urlsplit(variation.permalink).query)
        slugs = [slug for key, slug in query if key.startswith(VARIATION_KEY_PREFIX)]
        pairs = zip(variation.attributes, slugs, strict=False)
        names |= {slug: chosen.option for chosen, slug in pairs if chosen.id == attribute.id}
    return names
