"""Defines a media library: the part of the writer that keeps images on a site, by SQL or through REST.

A source key ties an attachment to the picture that it was made from. To *withdraw* an image is to take it out of the
site's API and delete its files.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from pyroaring import BitMap64

from shopsync.core.errors import ShopsyncError, UnavailableError
from shopsync.runs.lease import Lease
from shopsync.wordpress import php
from shopsync.writer.changes import PostChange, SourceKey, WriteResult
from shopsync.writer.journal import Revision
from shopsync.writer.media.sizes import ResizeRule

if TYPE_CHECKING:
    from shopsync.writer.media.pictures import Picture

ATTACHMENT = "attachment"
ALT_KEY = "_wp_attachment_image_alt"

# This is told the paths of files that are about to be deleted.
BeforeRemoval = Callable[[list[str]], None]


class UnknownUsesError(ShopsyncError):
    """The site does not tell whether it still uses an attachment, so none may be deleted."""


class WithdrawalError(UnavailableError):
    """The site refuses what it takes to withdraw an image, though its posts may still be written."""


class Caption(NamedTuple):
    """The title and alt text that an attachment is to have. An empty title overwrites nothing."""

    source_key: SourceKey
    title: str
    alt: str


class ImageFiles(NamedTuple):
    """The addresses of an attachment's files."""

    url: str
    # These are the resized files, by width and height.
    sizes: dict[tuple[int, int], str]


def dimensions_of(size: Mapping[Any, Any]) -> tuple[int, int]:
    """Returns the width and height of one size in an attachment's metadata."""
    return php.intval(size.get("width")), php.intval(size.get("height"))


class MediaLibrary(Protocol):
    """A site's images. `SqlLibrary` writes its tables and uploads folder, and `RestLibrary` calls WordPress's API."""

    # This says which setting is missing if no image can be added, and is otherwise empty.
    obstacle: str

    @property
    def sees_all_uses(self) -> bool:
        """Whether `unshown_among` can look in the site's options and custom fields too."""

    async def aclose(self) -> None: ...

    def source_key(self, meta_key: str, value: str) -> SourceKey:
        """Returns a source key in the form that this site keeps. A word of up to 32 hexadecimal digits stays whole."""

    async def by_source(self, meta_key: str, *, afresh: bool = False) -> Mapping[str, int]:
        """Maps the value of each source key with this meta key to its attachment.

        Without `afresh`, it may still have a deleted attachment, until `write_captions` has named that.
        """

    async def public_ones(self, meta_key: str, values: Collection[str]) -> dict[str, int]:
        """Maps those of the source keys' values that have an attachment, which is not withdrawn, to its ID."""

    async def addresses(self) -> list[tuple[str, int]]:
        """Lists each address by which an attachment is known, with its ID. Of two for one address, the later counts."""

    async def files_of(self, ids: Collection[int]) -> dict[int, ImageFiles]: ...

    async def sizes(self) -> Mapping[str, ResizeRule]:
        """Returns the sizes that shopsync must make of each picture. It is empty if the site makes its own."""

    async def store(self, picture: "Picture", title: str, source_key: SourceKey) -> PostChange:
        """Puts a picture's files on the site, and returns what to pass to `attach`. It may run beside other writes.

        Raises UnreadableError if the site refuses this picture, and UnavailableError if it takes none.
        """

    async def attach(self, stored: Sequence[PostChange], lease: Lease) -> list[WriteResult]:
        """Makes sure that each stored picture is an attachment, and notes it in the journal."""

    async def write_captions(self, captions: Sequence[Caption], lease: Lease) -> list[WriteResult]:
        """Gives attachments their titles and alt texts. As with any write, there is a journal and a dry run."""

    async def write_alt_texts(self, texts: Mapping[int, str], lease: Lease) -> list[WriteResult]:
        """Gives any attachments, by their IDs, these alt texts. One that has its text already may get no result."""

    async def undo(self, revisions: list[Revision], lease: Lease) -> list[Revision]:
        """Reverts those of a batch's revisions that the sink can't reach, and returns the others."""

    async def unshown_among(self, ids: BitMap64) -> BitMap64:
        """Returns those of the attachments that are public, though no public post or term shows them."""

    async def withdraw(self, ids: Sequence[int], lease: Lease) -> int:
        """Takes attachments out of the site's API, and returns how many were in it. Call `finish_withdrawals` next."""

    async def finish_withdrawals(self, meta_key: str, lease: Lease, before_removal: BeforeRemoval) -> None:
        """Deletes the files that withdrawn attachments with this kind of source key still have."""

    async def unmentioned_among(self, ids: Collection[int]) -> set[int]:
        """Returns those of the attachments that nothing uses, public or not. It may raise UnknownUsesError."""

    async def delete(self, ids: Collection[int], lease: Lease) -> None:
        """Deletes attachments for good, with their files. One that a post or term has just been given stays."""
