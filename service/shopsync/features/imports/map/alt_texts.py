"""Reads the field `image_alt`: a list of alt texts that is in step with the row's list of images."""

from itertools import zip_longest

from shopsync.features.imports.faults import BadRowError
from shopsync.features.imports.map.kinds import Notation
from shopsync.features.imports.map.layout import Cells, Header
from shopsync.features.imports.map.values import Reader, field_reader
from shopsync.settings.fields import IMAGE_ALT, ValueSpec


def alt_texts_reader(spec: ValueSpec, images: ValueSpec, header: Header, notation: Notation) -> Reader:
    """Makes the reader of a row's alt texts. It gives pairs of an image's address and its text.

    They are paired here, while blanks still have their place: with the images `a.jpg,,c.jpg`, the third text is c's.
    """
    read_texts = field_reader(IMAGE_ALT, spec, header, notation, keeps_blanks=True)
    read_addresses = field_reader("images", images, header, notation, keeps_blanks=True)

    def read(cells: Cells) -> list[tuple[str, str]] | None:
        if not ((texts := read_texts(cells)) and (addresses := read_addresses(cells))):
            return None
        if any(texts[len(addresses) :]):
            raise BadRowError(f"{spec.column or IMAGE_ALT}: it has more texts than the row has images")
        pairs = zip_longest(addresses, texts, fillvalue="")
        return [(address, text) for address, text in pairs if address and (text or spec.clears)] or None

    return read
