"""Lists the posts and terms that a record was built from, so that a later scan can check them for changes."""

import msgspec


class PatchBase(msgspec.Struct, array_like=True, gc=False):
    """Two checksums that are stored with a product's record, so that its price and stock can be patched."""

    # This covers the settings, and the posts' rows and term links. A record is patched only while it stays the same.
    frame: int
    # This is the share of the record's checksum that a patch replaces: that of the meta rows with price and stock.
    price_and_stock: int


class Dependencies(msgspec.Struct, array_like=True, omit_defaults=True, gc=False):
    """The posts and terms, besides its own rows, that a record was made from. It is stored with the record."""

    posts: set[int]
    terms: set[int]
    # These are the record's links to terms that did not exist.
    loose_links: set[int]
    # Its content links to posts by these slugs, and has galleries of the uploads to these posts.
    slugs: set[str] = set()
    galleries: set[int] = set()
    # Only the REST source sets this: each synced pattern that the content names, with a checksum of the pattern's text.
    patterns: dict[int, int] = {}
    # Only the database source sets this, for a record that can be patched.
    patch_base: PatchBase | None = None

    def pack(self) -> bytes:
        return msgspec.msgpack.encode(self)

    @staticmethod
    def unpack(packed: bytes | None) -> "Dependencies":
        return _decode(packed) if packed else NO_DEPENDENCIES


NO_DEPENDENCIES = Dependencies(set(), set(), set())
_decode = msgspec.msgpack.Decoder(Dependencies).decode
