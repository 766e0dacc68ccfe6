"""Finds or creates the post that each change names, and applies the change to it in memory.

A source key is the meta row that holds a post's ID at its source. A change adopts an existing post by giving it a
source key. A whole change describes the entire post, so what it does not list is removed.
"""

from collections.abc import Iterator, Sequence
from functools import partial

from msgspec.structs import replace

from shopsync.core.errors import UnreadableError
from shopsync.writer.aspects import EVERY_ASPECT, declare
from shopsync.writer.attributes import (
    apply_attributes,
    apply_options,
    chosen_options,
    stored_options,
    wanted_terms,
)
from shopsync.writer.batch import Batch
from shopsync.writer.changes import KEEPS_SLUG, WITHDRAWN, PostChange, SourceKey, TermName
from shopsync.writer.global_attributes import register_attributes, unshared_options
from shopsync.writer.languages import SourceLanguages
from shopsync.writer.option_order import order_new_options
from shopsync.writer.posts import PRODUCT, VARIATION, SitePost
from shopsync.writer.reused_ids import is_of_another_record, retire
from shopsync.writer.schema import UnsafeSiteError
from shopsync.writer.terms import SiteTerm, TermUsage, Wanted
from shopsync.writer.ties import digest_of, is_copy, proof_of, tie
from shopsync.writer.tree import assign_parents
from shopsync.writer.values import apply_values, new_post


async def apply_changes(batch: Batch, changes: Sequence[PostChange]) -> list[SitePost | None]:
    """Applies changes to the batch in memory. Returns each change's post, or None if it has none.

    `Writer.write` calls this function for each batch.
    """
    every = [*changes, *(variation for change in changes for variation in change.variations)]
    batch.source_meta_keys |= {change.source_key.key for change in changes if change.source_key}
    _load_no_more_than_needed(batch, every)
    posts = await _find(batch, changes)
    languages = SourceLanguages(batch)
    found = [(post, _with_its_terms(batch, post, change)) for post, change in zip(posts, changes, strict=True) if post]
    targets = await languages.label(found)
    await apply_to(batch, targets)
    await languages.link()
    await assign_parents(batch, targets)
    return posts


def _with_its_terms(batch: Batch, post: SitePost, change: PostChange) -> PostChange:
    """Adds to a change the terms that only a new post gets, and leaves out the taxonomies that the site can't take."""
    if post.is_new and change.first_terms:
        change = replace(change, terms=change.terms | change.first_terms)
    if batch.schema.taxonomies is None:
        return change
    return replace(change, terms={name: paths for name, paths in change.terms.items() if batch.schema.takes(name)})


async def apply_to(batch: Batch, targets: list[tuple[SitePost, PostChange]]) -> None:
    """Applies each change to the post that it is paired with. A post with a value that is not valid is refused."""
    if any(post.is_merchandise for post, _ in targets):
        if batch.schema.products_fault:
            raise UnsafeSiteError(batch.schema.products_fault)
        await register_attributes(batch, (one for _, change in targets for one in change.attributes or ()))
    await _resolve_terms(batch, targets)
    for post, change in targets:
        try:
            _apply(batch, post, change)
        except UnreadableError as error:
            batch.refuse(post, str(error))
        except (ValueError, KeyError, OverflowError):
            batch.refuse(post, "it has a date or visibility that is not valid")


def _load_no_more_than_needed(batch: Batch, changes: list[PostChange]) -> None:
    """Limits loading to the meta and content that these changes and WooCommerce's rules use, if no change is whole."""
    if not any(change.is_whole for change in changes):
        names = {name for change in changes for name in change.values}
        keys = {key for change in changes for key in change.meta} | {c.source_key.key for c in changes if c.source_key}
        is_wide = not names or any(map(_goes_beyond_values, changes))
        declare(batch, EVERY_ASPECT if is_wide else (), fields=names, meta_keys=keys)


def _goes_beyond_values(change: PostChange) -> bool:
    """Whether a change may create its post, or gives it more than values, meta and the like for its variations."""
    parts = (change.post_type, change.attributes, change.options, change.ancestors, change.language)
    return bool(change.terms) or any(part is not None for part in parts)


async def _find(batch: Batch, changes: Sequence[PostChange]) -> list[SitePost | None]:
    """Returns the post of each change: found by its source key or ID, adopted, or new. It is None if there is none."""
    loaded = batch.posts.by_id
    source_keys = [change.source_key for change in changes if change.source_key]
    for afresh in (False, True):
        indexed_ids = await batch.post_ids_of(source_keys, afresh=afresh)
        await batch.posts.load([*indexed_ids.values(), *(change.id for change in changes if change.id)])
        found: dict[SourceKey | None, SitePost]
        found = {key: one for key, id_ in indexed_ids.items() if (one := loaded.get(id_)) and _has_source_key(one, key)}
        if len(found) == len(indexed_ids):  # Otherwise someone has deleted posts, and the index must be read again.
            break
    await batch.posts.widen(
        post
        for change in changes
        if (post := found.get(change.source_key) or loaded.get(change.id or 0))
        and post.is_narrow
        and not _is_plainly_meant(post, change)
    )
    posts: list[SitePost | None] = []
    for change in changes:
        post = found.get(change.source_key) if change.source_key else None
        predecessor = None
        if post and change.source_key and is_of_another_record(post, change):
            if change.post_type:  # Otherwise no successor is made, and the post stays as it is.
                retire(post, change.source_key.key)
            predecessor, post = post, None
        if not post and change.id:
            post = loaded.get(change.id)
            if post and change.source_key and post.meta.get(change.source_key.key):
                batch.refuse(post, f"post {post.id} belongs to another record")
            elif post and change.source_key:
                post.meta |= {change.source_key.key: change.source_key.value, KEEPS_SLUG: "1"}
        elif not post and change.post_type:
            post = new_post(batch, change.post_type, change)
        if post and change.source_key:
            found[change.source_key] = post
        if post and predecessor:
            batch.successors[predecessor] = post
        posts.append(post)
    return posts


def _is_plainly_meant(post: SitePost, change: PostChange) -> bool:
    """Whether the post, and a variation for each that the change names, is known without a look at its identity."""
    if change.clues and change.clues != proof_of(post):
        return False
    known = _known_variations(post, change) if change.variations else {}
    return all(
        (variation := known.get(one.id or one.source_key)) and _is_plainly_meant(variation, one)
        for one in change.variations
    )


def _has_source_key(post: SitePost, source_key: SourceKey) -> bool:
    return post.meta.get(source_key.key) == source_key.value and not is_copy(post)


async def _resolve_terms(batch: Batch, targets: list[tuple[SitePost, PostChange]]) -> None:
    """Finds or creates every term that the changes name, so that applying them needs no more queries."""
    naming = [
        (post, one) for post, one in targets if post.is_new or one.terms or one.variations or "type" in one.values
    ]
    wanted = dict.fromkeys(term for post, change in naming for term in _terms_of(post, change))
    attributes = [(post, one) for post, change in targets for one in change.attributes or () if one.taxonomy]
    wanted |= dict.fromkeys(term for _, attribute in attributes for term in wanted_terms(attribute))

    def has_already(wanted: Wanted, term: SiteTerm) -> bool:
        taxonomy, path = wanted
        if term.is_option:
            return any(term in post.terms_in(taxonomy) and path[0] in one.options for post, one in attributes)
        return any(term in post.terms_in(taxonomy) and path in one.terms.get(taxonomy, ()) for post, one in naming)

    await batch.terms.resolve(wanted, TermUsage(has_already, partial(unshared_options, batch)))
    if batch.terms.has_new:
        await order_new_options(batch, [one for _, one in attributes if not one.settings])
    if any(post.is_merchandise for post, _ in targets):
        await batch.terms.load_flags()
    if any(_sets_categories(post, change) for post, change in targets):
        await batch.load_default_category()


def _sets_categories(post: SitePost, change: PostChange) -> bool:
    return post.type == PRODUCT and (post.is_new or "product_cat" in change.terms)


def _terms_of(post: SitePost, change: PostChange) -> Iterator[Wanted]:
    if kind := _product_type(post, change):
        yield kind
    for one in (change, *change.variations):
        for taxonomy, paths in one.terms.items():
            yield from ((taxonomy, path) for path in paths)


def _product_type(post: SitePost, change: PostChange) -> Wanted | None:
    """Returns the `product_type` term that the change gives a product, if any. A new product is simple by default."""
    name = change.values.get("type", "simple" if post.is_new else "") if post.type == PRODUCT else ""
    return ("product_type", (TermName(name, name),)) if name else None


def _apply(batch: Batch, post: SitePost, change: PostChange) -> None:
    """Applies one change to its post in memory: values, source key, terms, attributes and variations."""
    if WITHDRAWN in change.meta and post.status == "trash":
        return
    post.is_named = True
    if change.post_type and change.post_type != post.type:
        if post.is_merchandise or change.post_type in (PRODUCT, VARIATION):
            raise UnreadableError(f"post {post.id} is a {post.type}, and can't become a {change.post_type}")
        post.columns["post_type"] = change.post_type
    if "status" in change.values:
        post.put(WITHDRAWN, None)
    apply_values(batch, post, change)
    if change.source_key:
        post.meta[change.source_key.key] = change.source_key.value
        # A mirror's digest covers neither prices nor stock, so it stays true after a narrow write.
        tie(post, change.clues or proof_of(post), digest_of(post) if post.is_narrow else "")
    if kind := _product_type(post, change):
        post.put_terms("product_type", [batch.terms.resolved[kind]])
    for taxonomy, paths in change.terms.items():
        post.put_terms(taxonomy, [batch.terms.resolved[taxonomy, path] for path in paths])
    if change.attributes is not None:
        apply_attributes(batch, post, change.attributes, is_whole=change.is_whole)
    if change.options is not None:
        apply_options(batch, post, change.options)
    if post.type == PRODUCT:
        if batch.default_category and _sets_categories(post, change) and not post.terms_in("product_cat"):
            post.put_terms("product_cat", [batch.default_category])
        if change.variations or change.is_whole:
            _apply_variations(batch, post, change)


def _apply_variations(batch: Batch, product: SitePost, change: PostChange) -> None:
    """Applies the changes of a product's variations, creating those that are missing.

    A whole change also trashes the published variations that it does not list.
    """
    keys = {one.source_key.key for one in change.variations if one.source_key}
    batch.variation_source_meta_keys |= keys
    known, originals = _known_variations(product, change), _originals(product)
    unkeyed = [one for one in reversed(originals) if not any(map(one.meta.get, keys)) and one.status != "trash"]
    for one in change.variations:
        found = known.get(one.id or one.source_key)
        if found and one.source_key and is_of_another_record(found, one):
            retire(found, one.source_key.key)
            found = None
        if not found and (found := _lookalike(batch, product, one, unkeyed)):
            unkeyed.remove(found)
        _apply(batch, found or new_post(batch, VARIATION, one, product), one)
    for variation in originals:
        if change.is_whole and not variation.is_named and variation.status == "publish":
            variation.columns["post_status"] = "trash"
            variation.is_named = product.is_repriced = product.is_restocked = True


def _originals(product: SitePost) -> list[SitePost]:
    """Returns a product's variations, apart from copies that staff have made of ours. Those are theirs."""
    return [variation for variation in product.variations if not is_copy(variation)]


def _known_variations(product: SitePost, change: PostChange) -> dict[SourceKey | int | None, SitePost]:
    """Returns a product's variations by their IDs, and by their source keys of the kinds that the change uses."""
    keys = {one.source_key.key for one in change.variations if one.source_key}
    known: dict[SourceKey | int | None, SitePost] = {variation.id: variation for variation in product.variations}
    for variation in reversed(_originals(product)):
        known.update((SourceKey(key, value), variation) for key in keys if (value := variation.meta.get(key)))
    return known


def _lookalike(batch: Batch, product: SitePost, change: PostChange, candidates: list[SitePost]) -> SitePost | None:
    """Picks an existing variation for the change to adopt: the candidate with its SKU, or else with its options."""
    if not candidates:
        return None
    sku, options = change.values.get("sku"), stored_options(batch, product, change.options or {})
    alike = [one for one in candidates if sku and one.meta.get("_sku") == sku]
    alike = alike or [one for one in candidates if chosen_options(one) == options]
    return alike[-1] if alike else None
