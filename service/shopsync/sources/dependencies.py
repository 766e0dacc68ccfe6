"""Lists the posts and terms that a record was built from, so that a later scan can check them for changes."""

import msgspec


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

    def pack(self) -> bytes:
        return msgspec.msgpack.encode(self)

    @staticmethod
    def unpack(packed: bytes | None) -> "Dependencies":
        return _decode(packed) if packed else NO_DEPENDENCIES


NO_DEPENDENCIES = Dependencies(set(), set(), set())
_decode = msgspec.msgpack.Decoder(Dependencies).decode
