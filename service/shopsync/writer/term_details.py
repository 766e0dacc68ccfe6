"""Gives a term the order, description and image that it has at its source, except where the site has its own.

These three are the term's details. A note is a row of term meta in which shopsync keeps track of them.
"""

from shopsync.wordpress.rows import TERM_IMAGE_KEY
from shopsync.writer.changes import TermDetails
from shopsync.writer.term import TERM_IMAGE_SUFFIX, SiteTerm


def _given_key(details: TermDetails) -> str:
    """Returns the meta key of the note that lists which details the term has from the source."""
    return f"{details.owner.key}_gave"


def _image_key(details: TermDetails) -> str:
    """Returns the meta key of the note that has the ID of the source's image on the site."""
    return details.owner.key + TERM_IMAGE_SUFFIX


def note_keys(details: TermDetails | None) -> tuple[str, ...]:
    """Returns the meta keys of the notes that must be loaded before `take_details` runs."""
    if not details:
        return ()
    image_keys = () if details.image_id is None else (TERM_IMAGE_KEY, _image_key(details))
    return details.owner.key, _given_key(details), *image_keys


def take_image(term: SiteTerm, details: TermDetails) -> None:
    """Gives a term its source's image, unless the site or another source has given it one.

    The source's image is noted in either case. That keeps it on the site, or each record would have it fetched again.
    """
    if details.image_id is None:
        return
    offered_before, shown = term.notes.pop(_image_key(details), None), term.notes.get(TERM_IMAGE_KEY)
    if details.image_id:
        term.notes[_image_key(details)] = str(details.image_id)
        if shown in (None, "", "0", offered_before):
            term.notes[TERM_IMAGE_KEY] = str(details.image_id)
    elif shown == offered_before:
        term.notes.pop(TERM_IMAGE_KEY, None)


def take_details(term: SiteTerm, details: TermDetails, *, has_source_key: bool) -> bool:
    """Gives a term its source's description and order, except where the site has its own.

    Once the source has set a detail, that detail follows the source, even when the source clears it.

    Returns False, and changes nothing, if the term already takes its details from a different source term. That happens
    when the settings map two source terms to one name.
    """
    owner = details.owner
    if not has_source_key and term.notes.setdefault(owner.key, owner.value) != owner.value:
        return False
    given_before, given = term.notes.pop(_given_key(details), "").split(), []
    if "description" in given_before or not term.description:
        term.description = details.description
        if details.description:
            given.append("description")
    if details.order is None:
        if "order" in given_before or (has_source_key and term.is_option):
            term.order = None
    # An attribute's options are ordered as a whole, including those that the site's own products use too.
    elif "order" in given_before or has_source_key or term.is_option or not term.order:
        term.order = details.order
        given.append("order")
    if given:
        term.notes[_given_key(details)] = " ".join(given)
    return True
