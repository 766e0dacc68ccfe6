"""Works out which caches a write makes stale, and deletes those in the options table. Our plugin purges the rest."""

from collections.abc import Collection

from more_itertools import chunked
from msgspec import Struct
from msgspec.structs import replace

from shopsync.settings.sites import PRODUCT_TAXONOMIES
from shopsync.wordpress import php
from shopsync.wordpress.languages import LANGUAGE
from shopsync.writer.batch import Batch
from shopsync.writer.posts import SitePost
from shopsync.writer.terms import SiteTerm

_SHOP_TRANSIENTS = ("wc_products_onsale", "wc_featured_products", "wc_outofstock_count", "wc_low_stock_count")
_PARENT_TRANSIENT_PREFIXES = (
    "wc_product_children_",
    "wc_var_prices_",
    "wc_child_has_weight_",
    "wc_child_has_dimensions_",
)
# Polylang caches its list of languages, with their counts, in this transient.
_LANGUAGES_TRANSIENT = "pll_languages_list"
_VERSIONS = ("_transient_product_query-transient-version", "_transient_filter_data-transient-version")
# This transient counts the product filters' cache entries of one version. At its limit, they cache nothing more.
_FILTER_CACHE_SIZE = "wc_filter_data_entry_count"
# A purge call must end within PHP's time limit.
POSTS_A_PURGE = 200


class StaleCaches(Struct):
    """The posts, terms and options whose caches a write has made stale.

    It is also the body of the plugin's purge call.
    """

    posts: set[int] = set()
    unpublished: set[int] = set()
    # These are published posts whose address has changed, or that have left a term's archive.
    moved: set[int] = set()
    terms: set[int] = set()
    # These terms have a new name, slug, parent, order or description, which shows on the pages of unchanged posts.
    renamed: set[int] = set()
    # The taxonomies are listed because the plugin can't know of an attribute that this write has added.
    taxonomies: set[str] = set()
    # Transients that are named after a product are not listed here.
    transients: set[str] = set()
    options: set[str] = set()
    # These posts were deleted for good. Each comes with its collection and its ID in the shop.
    erased: set[tuple[int, str, int]] = set()

    def __bool__(self) -> bool:
        return bool(self.posts or self.terms)

    def pieces(self) -> list["StaleCaches"]:
        """Splits the posts into groups that are small enough for one purge call.

        Each piece keeps all the other fields.
        """
        return [
            replace(
                self,
                posts=posts,
                unpublished=self.unpublished & posts,
                moved=self.moved & posts,
                erased={one for one in self.erased if one[0] in posts},
            )
            for posts in map(set, list(chunked(sorted(self.posts), POSTS_A_PURGE)) or [[]])
        ]

    def add(self, other: "StaleCaches") -> None:
        for name in self.__struct_fields__:
            getattr(self, name).update(getattr(other, name))


async def drop_caches(batch: Batch, posts: Collection[SitePost], terms: Collection[SiteTerm]) -> StaleCaches:
    """Deletes the transients and options that these posts and terms make stale. Returns what the plugin must purge."""
    once_published = [post for post in posts if post.stored_columns.get("post_status") == "publish"]
    stale = StaleCaches(
        posts={one.id for post in posts for one in (post, post.head)},
        unpublished={post.id for post in once_published if post.status != "publish"},
        moved={post.id for post in once_published if not post.is_narrow and _has_moved(post)},
        terms={term.id for term in terms},
        renamed={term.id for term in terms if term.looks_different},
    )
    for term in terms:
        stale.options |= {f"{term.taxonomy}_children", f"wc_taxonomy_hierarchy_{term.taxonomy}"}
    if products := {post.head for post in posts if post.is_merchandise}:
        stale.taxonomies = {name for product in products for name in (*product.terms, *product.stored_terms)}
        if any(product.is_narrow for product in products):  # Its terms are not known, so it may have any.
            stale.taxonomies.update(PRODUCT_TAXONOMIES, batch.site.attributes)
        filter_counts = [f"wc_layered_nav_counts_{batch.slugify(name)}" for name in stale.taxonomies]
        stale.transients.update(_SHOP_TRANSIENTS, filter_counts)
    if products or (stale.renamed and not batch.schema.products_fault):
        await _advance_versions(batch)
        stale.transients.add(_FILTER_CACHE_SIZE)
    stale.terms |= batch.translations.stale_terms
    if any(term.is_newly_labelled for term in terms) or LANGUAGE in stale.taxonomies:
        stale.transients.add(_LANGUAGES_TRANSIENT)
    _add_attributes(batch, stale)
    own = [f"wc_related_{product.id}" for product in products if not product.is_new]
    parents = [one for one in products if not one.is_new and (one.variations or one.product_type != "simple")]
    own += [f"{name}{product.id}" for product in parents for name in _PARENT_TRANSIENT_PREFIXES]
    await _delete_options(batch, {*stale.transients, *own}, stale.options)
    return stale


def _add_attributes(batch: Batch, stale: StaleCaches) -> None:
    """Adds to `stale` the caches that are affected by the global attributes which the batch adds or edits."""
    for taxonomy, former in batch.former_attributes.items():
        stale.transients.add("wc_attribute_taxonomies")
        if batch.site.attributes[taxonomy].has_archives != bool(former and former.has_archives):
            stale.options.add("rewrite_rules")  # WordPress rebuilds the rules when they are missing.
        if former:
            stale.renamed |= {term.id for term in batch.terms.by_link.values() if term.taxonomy == taxonomy}


def _has_moved(post: SitePost) -> bool:
    """Whether a post's address may have changed, or the post has left a term's archive."""
    return (
        any(map(post.changes_column, ("post_name", "post_type", "post_parent", "post_date")))
        # Visibility has no archives, and follows the stock.
        or any(not is_linked and term.taxonomy != "product_visibility" for term, is_linked in post.changed_links())
    )


async def drop_counts(batch: Batch, term_ids: set[int]) -> StaleCaches:
    """Deletes the cached counts after these terms were recounted. Returns what the plugin must purge."""
    stale = StaleCaches(terms=term_ids, transients={"wc_term_counts", _LANGUAGES_TRANSIENT} if term_ids else set())
    await _delete_options(batch, stale.transients, set())
    return stale


async def _delete_options(batch: Batch, transients: set[str], options: set[str]) -> None:
    query = "SELECT option_name FROM {options} WHERE option_name IN"
    found = [row[0] for row in await batch.sql.rows_among(query, [*options, *(f"_transient_{n}" for n in transients)])]
    timeouts = [name.replace("_transient_", "_transient_timeout_", 1) for name in found if name not in options]
    await batch.sql.execute_among("DELETE FROM {options} WHERE option_name IN", [*found, *timeouts])


async def _advance_versions(batch: Batch) -> None:
    """Raises the version numbers of WooCommerce's query and filter caches, which makes their entries stale.

    A missing version is added. Otherwise our deletions could leave the site with no transients at all, which
    `object_cache_sign` would read as a sign of an object cache.
    """
    versions = await batch.sql.options(_VERSIONS)
    for name, version in versions.items():
        later = max(batch.seconds, php.intval(version) + 1)
        await batch.sql.execute("UPDATE {options} SET option_value = ? WHERE option_name = ?", str(later), name)
    missing = [(name, str(batch.seconds), "yes") for name in _VERSIONS if name not in versions]
    await batch.sql.insert("options", ("option_name", "option_value", "autoload"), missing)
