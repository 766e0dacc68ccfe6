"""Gives a term the order and description that it has at its source, without overwriting the site's own edits.

The order and description are the term's details. A note is a row of term meta in which shopsync keeps track of them.
"""

from shopsync.writer.changes import TermDetails
from shopsync.writer.term import SiteTerm


def _given_key(details: TermDetails) -> str:
    """Returns the meta key of the note that lists which details the term has from the source."""
    return f"{details.owner.key}_gave"


def note_keys(details: TermDetails | None) -> tuple[str, ...]:
    """Returns the meta keys of the notes that must be loaded before `take_details` runs."""
    return (details.owner.key, _given_key(details)) if details else ()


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
