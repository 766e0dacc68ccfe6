"""Rewrites a record's texts, so that the shop's IDs and addresses in them become the mirror's."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from shopsync.features.mirrors.watches import MirrorPost
from shopsync.wordpress.content.addresses import ATTACHMENT_KEY, CART_KEYS, POST_KEYS, Address
from shopsync.wordpress.content.patterns import PatternExpansion
from shopsync.wordpress.content.rewriting import Reference, Rewriter, may_refer
from shopsync.wordpress.content.rules import ReferenceKind
from shopsync.wordpress.records import References
from shopsync.wordpress.site import Site
from shopsync.writer.posts import PRODUCT

# If an address with one of these keys had no host, it would show the mirror's term or author of that number.
_OTHER_ID_KEYS = ("cat", "tag_id", "author")


class MirrorImage(NamedTuple):
    """An attachment on the mirror, with the addresses of its files."""

    id: int
    url: str
    # The addresses of the resized files, by width and height.
    sizes: dict[tuple[int, int], str]

    def url_for(self, size: tuple[int, int] | None) -> str:
        """Returns the address of the smallest file that has the aspect ratio of `size` and is at least as wide.

        The mirror's sizes may differ from the shop's. For 300x200, a 600x400 file fits and a 300x300 file does not. If
        no resized file fits, it returns the full image's address.
        """
        if size:
            for (width, height), url in sorted(self.sizes.items()):
                # Either height may have been rounded.
                if width >= size[0] and abs(height * size[0] - size[1] * width) <= width + size[0]:
                    return url
        return self.url


@dataclass
class Counterparts:
    """The mirror's own images, posts and terms that correspond to the shop's, keyed by the shop's IDs."""

    site: Site
    images: dict[int, MirrorImage] = field(default_factory=dict)
    posts: Mapping[int, MirrorPost] = field(default_factory=dict)
    terms: dict[tuple[str, int], int] = field(default_factory=dict)
    # The IDs of the mirror's global attributes, by taxonomy.
    attributes: dict[str, int] = field(default_factory=dict)
    # The addresses of the terms' archive pages.
    archives: dict[int, str] = field(default_factory=dict)
    # The pages that the mirror's WooCommerce uses as its shop, cart, checkout and account, by path.
    woocommerce_pages: dict[str, MirrorPost] = field(default_factory=dict)


def linked_posts(addresses: Collection[str], references: References) -> set[int]:
    """Returns the shop's IDs of the posts that these addresses lead to, or put into the cart."""
    home, images = Address.of(references.home), {image.id for image in references.images}
    ids = set(references.addresses.values()) - images
    for address in map(Address.of, addresses):
        if address.below(home) is not None:
            ids.update(address.ids(*POST_KEYS, *CART_KEYS).values())
    return ids - {0}


class ContentRewriter:
    """Rewrites one record's texts for the mirror, and lists the references that have no counterpart there.

    `Rewriter` finds the IDs and addresses in a text, and asks this class for their replacements.
    """

    def __init__(self, record_id: int, references: References, own: Counterparts, exempt: Collection[str]) -> None:
        self._record_id = record_id
        self._references = references
        self._own = own
        self._home = Address.of(references.home)
        self._image_ids = {image.id for image in references.images}
        self._rewriter = Rewriter(self, exempt)
        self._left_at_the_shop: list[str] = []

    def rewrite(self, text: str) -> str:
        if not may_refer(text):
            return text
        expansion = PatternExpansion(text, self._references.patterns)
        self._rewriter.taken_out += (f"wp:block ref {pattern_id}" for pattern_id in sorted(expansion.left_out))
        return self._rewriter.rewrite(expansion.text)

    def note_taken_out(self, what: str) -> None:
        self._rewriter.taken_out.append(what)

    def report(self) -> str:
        """Describes the references that were removed from the texts, or still point at the shop. It is "" for none."""
        lists = {"taken out": self._rewriter.taken_out, "left on the shop": self._left_at_the_shop}
        return "; ".join(f"{what}: {_listed(members)}" for what, members in lists.items() if members)

    def own_id(self, reference: Reference) -> int | None:
        """Returns the mirror's ID for one of the shop's, or None if the mirror has no counterpart."""
        if reference.kind is ReferenceKind.TERM:
            return self._own.terms.get((reference.taxonomy, reference.id))
        if reference.kind is ReferenceKind.ATTRIBUTE:
            return self._own.attributes.get(self._references.attributes.get(reference.id, ""))
        found = self._own.posts.get(reference.id) if reference.kind is ReferenceKind.POST else self._image(reference.id)
        return found.id if found else None

    def attached_images(self, post_id: int) -> list[int]:
        return self._references.galleries.get(post_id or self._record_id, [])

    def _image(self, image_id: int) -> MirrorImage | None:
        return self._own.images.get(image_id) if image_id in self._image_ids else None

    def own_address(self, text: str) -> str:
        """Returns the address that the mirror should use in place of one in the shop's text."""
        address, named = Address.of(text), self._references.addresses.get(text, 0)
        if image := self._image(named):
            return image.url_for(address.size)
        if named in self._image_ids:
            return self._on_the_shop(text, address)
        if (path := address.below(self._home)) is None:
            return text
        term_id = self._references.term_addresses.get(text, 0)
        if own := self._own_archive(address, path, term_id) if term_id else self._own_link(address, path, named):
            return own.replace("&", "&amp;") if "&amp;" in text or "&#038;" in text else own
        has_ids = address.ids(*POST_KEYS, ATTACHMENT_KEY, *CART_KEYS, *_OTHER_ID_KEYS)
        if address.host or named or term_id or has_ids or "/uploads/" in address.path:
            return self._on_the_shop(text, address)
        return text  # such as /cart/, which means the same on any site

    def _own_archive(self, address: Address, path: str, term_id: int) -> str | None:
        """Returns the mirror's address for a link to a term's archive, or None if the mirror lacks the term."""
        # With no path, it is the query's first pair that names the term.
        query = address.query if path else address.query[1:]
        link = self._own.archives.get(term_id)
        return link and _joined(link, query, address.fragment)

    def _own_link(self, address: Address, path: str, named: int) -> str | None:
        """Returns the mirror's address for a post, image or add-to-cart link, or None if it has no counterpart."""
        in_cart = {key: self._own.posts.get(id_) for key, id_ in address.ids(*CART_KEYS).items()}
        replaced = {*POST_KEYS, ATTACHMENT_KEY, *in_cart, "post_type"}
        query = [pair for pair in address.query[bool(named and not path) :] if pair.partition("=")[0] not in replaced]
        if not all(in_cart.values()):
            return None
        query[:0] = [f"{key}={post.id}" for key, post in in_cart.items() if post]
        if named and (page := self._own.woocommerce_pages.get(path)):
            # The copy of the shop's page of that name is an ordinary page there, which lists no products.
            link: str | None = self._permalink(page)
        elif post_id := named or next(iter(address.ids(*POST_KEYS).values()), 0):
            link = self._permalink(self._own.posts[post_id]) if post_id in self._own.posts else None
        elif image_id := address.ids(ATTACHMENT_KEY).get(ATTACHMENT_KEY):
            link = f"{self._own.site.home}/?{ATTACHMENT_KEY}={image.id}" if (image := self._image(image_id)) else None
        elif in_cart:
            link = address.path and self._own.site.home + address.path.removeprefix(self._home.path)
        else:
            link = None
        return None if link is None else _joined(link, query, address.fragment)

    def _permalink(self, post: MirrorPost) -> str:
        """Returns a post's address on the mirror.

        If the permalink needs more than the post's path, an address with the post's ID is used, and WordPress redirects
        from that.
        """
        site = self._own.site
        if post.type == PRODUCT and (url := site.plain_product_url(post.path)):
            return url
        if site.permalink_structure and post.type == "page":
            return site.url_of(post.path)
        query = {"post": "p", "page": "page_id"}.get(post.type, f"post_type={post.type}&p")
        return f"{site.home}/?{query}={post.id}"

    def _on_the_shop(self, text: str, address: Address) -> str:
        """Returns the address as an absolute link to the shop, and lists it for the report.

        If the address has no host and the shop's is not known, returns "#" and lists the address as taken out.
        """
        home = self._references.home
        if not address.host:
            text = home.removesuffix(self._home.path) + text if address.path else f"{home}/{text}"
            if not home:  # the hub does not tell where the shop is
                self._rewriter.taken_out.append(text)
                return "#"
        self._left_at_the_shop.append(text)
        return text


def _joined(link: str, query: list[str], fragment: str) -> str:
    if query:
        link += ("&" if "?" in link else "?") + "&".join(query)
    return link + fragment


def _listed(members: list[str], limit: int = 10) -> str:
    distinct = list(dict.fromkeys(members))
    more = f" and {len(distinct) - limit} more" if len(distinct) > limit else ""
    return ", ".join(member[:200] for member in distinct[:limit]) + more
