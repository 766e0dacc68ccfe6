"""Parses an address in content, to tell which post or file it leads to."""

import re
from typing import NamedTuple
from urllib.parse import quote, unquote

_PARTS = re.compile(
    r"(?:(?:https?:)?//(?:www\.)?(?P<host>[^/?#]*))?(?P<path>[^?#]*)(?:\?(?P<query>[^#]*))?(?P<fragment>.*)",
    re.IGNORECASE | re.DOTALL,
)
# In HTML an ampersand may be written as an entity, whose # begins no fragment.
_AMPERSAND = re.compile("&(?:amp;|#0?38;)?")
_MONTH = re.compile(r"/\d{4}/\d\d/")
_SIZE = re.compile(r"-(\d{1,5})x(\d{1,5})(?=\.\w+$)")
# WordPress makes a large or sideways photo's sizes under the name that it was uploaded with.
_SCALED_OR_ROTATED = re.compile(r"-(?:scaled|rotated)(?=\.\w+$)")
_IMAGE_FILE = re.compile(r"\.(?:jpe?g|png|gif|webp|avif)$", re.IGNORECASE)

# In an address's query, these names lead to a post, lead to an attachment, or put a product into the cart.
POST_KEYS = ("p", "page_id")
ATTACHMENT_KEY = "attachment_id"
CART_KEYS = ("add-to-cart", "variation_id")


class Address(NamedTuple):
    """A URL in content, split into parts. Its scheme and any "www." are dropped."""

    # The host is empty in a relative address, which is on whichever site shows it.
    host: str
    path: str
    # Each member of the query has the form "name=value".
    query: list[str]
    fragment: str

    @classmethod
    def of(cls, address: str) -> "Address":
        parts = _PARTS.fullmatch(_AMPERSAND.sub("&", address))
        assert parts
        query = list(filter(None, (parts["query"] or "").split("&")))
        return cls((parts["host"] or "").lower(), parts["path"], query, parts["fragment"])

    def below(self, folder: "Address") -> str | None:
        """Returns the part of this path inside `folder`, with no slash at either end, or None if it is outside."""
        root = folder.path.rstrip("/")
        if not self.host and not self.path:
            return ""
        if self.host in ("", folder.host) and f"{self.path}/".startswith(f"{root}/"):
            return self.path.removeprefix(root).strip("/")
        return None

    def ids(self, *keys: str) -> dict[str, int]:
        """Returns the IDs that the query has under these names: `?p=12` gives `{"p": 12}`."""
        pairs = (pair.partition("=") for pair in self.query)
        return {name: int(value) for name, _, value in pairs if name in keys and value.isdecimal() and len(value) < 19}

    def route(self, home: "Address") -> str | None:
        """Returns the part of the address that names a post or term by slug, such as "boots/care" or "?product=boots".

        It is in lower case and percent-encoded, so that routes can be compared. It is None for the home page, an
        address that is not under `home`, or one that names a post by ID.
        """
        path = self.below(home)
        if path is None or self.ids(*POST_KEYS, ATTACHMENT_KEY):
            return None
        if path := path.removeprefix("index.php").lstrip("/"):
            return quote(unquote(path)).lower()
        return f"?{quote(unquote(self.query[0]), safe='=/').lower()}" if self.query else None

    @property
    def is_of_an_image(self) -> bool:
        return bool(_IMAGE_FILE.search(self.path))

    @property
    def size(self) -> tuple[int, int] | None:
        """The width and height in the name of a resized image, such as front-300x200.png, or None."""
        found = _SIZE.search(self.path)
        return (int(found[1]), int(found[2])) if found else None

    def files(self) -> list[str]:
        """Returns the uploads that this address may show, each as a file name with its month's folder, if any.

        An address that ends in /2027/01/front-300x200.png gives "/2027/01/front-300x200.png" and "/2027/01/front.png",
        since the file may be an original upload or a resized copy.
        """
        month = _MONTH.search(self.path)
        file = (month[0] if month else "/") + _SCALED_OR_ROTATED.sub("", unquote(self.path.rpartition("/")[2]))
        return list(dict.fromkeys([file, _SIZE.sub("", file)]))


def slug_in(route: str) -> str:
    """Returns the slug at the end of a route: "care" for "boots/care", and "boots" for "?product=boots"."""
    return re.split("[/=]", route)[-1].removesuffix(".html")


def stored_files(path: str) -> set[str]:
    """Returns the values that an image's `_wp_attached_file` may have, given the path of one of its files.

    The path is within the uploads folder, and may be that of a resized copy.
    """
    files = set()
    for file in (unquote(path), _SIZE.sub("", unquote(path))):
        stem, _, extension = _SCALED_OR_ROTATED.sub("", file).rpartition(".")
        files |= {f"{stem}{ending}.{extension}" for ending in ("", "-scaled", "-rotated")}
    return files
