"""Cursors, for any place in a feed and any edits between a follower's pages."""

import json
from itertools import count

import pytest
from hypothesis import assume, example, given
from hypothesis import strategies as st

from shopsync.catalogue.catalogue import Catalogue
from shopsync.catalogue.cursor import BadCursorError, Cursor
from shopsync.catalogue.feed import Feed
from shopsync.catalogue.readings import MAX_ID, Reading, ReadingBatch, ReadingState
from shopsync.settings import Collection
from tests.support.seeded import seeded

cursors = st.builds(Cursor, st.integers(0, MAX_ID), st.integers(0, MAX_ID), st.integers(0, 2**32 - 1))
# By ID: a price, or what else the source says.
edits = st.dictionaries(
    st.integers(1, 6), st.sampled_from([1, 2, 3, ReadingState.HIDDEN, ReadingState.ABSENT]), min_size=1
)
limits = st.integers(1, 4)
_collections = (f"made{number}" for number in count())


@seeded(50)
@given(cursors)
def test_a_cursor_comes_back_as_it_left_and_fits_no_other_collection(cursor):
    text = cursor.encode("products")
    assert Cursor.decode(text, "products") == cursor
    with pytest.raises(BadCursorError):
        Cursor.decode(text, "practitioners")


@seeded(150)
@given(
    cursors, st.integers(0, 48), st.integers(0, 2) | st.just(48), st.text("0123456789abcdefAF ", max_size=2) | st.text()
)
@example(Cursor(10), 15, 1, "A")
@example(Cursor(10), 16, 0, " ")
def test_a_damaged_cursor_is_refused(cursor, place, lost, junk):
    text = cursor.encode("products")
    assume((damaged := text[:place] + junk + text[place + lost :]) != text)
    with pytest.raises(BadCursorError):
        Cursor.decode(damaged, "products")


@pytest.fixture
async def store(hub):
    return (await hub.open()).store


@seeded(20)
@given(steps=st.lists(edits | limits | st.just("restart"), min_size=6, max_size=14), last_limit=limits)
async def test_a_follower_ends_with_exactly_the_public_records(store, steps, last_limit):
    name, public, followed = next(_collections), {}, {}
    cursor = Cursor().encode(name)

    def start():
        return Catalogue(store, {name: Collection(post_type="post")}, lambda name: None)

    async def change(news):
        readings = [
            Reading(id_, one, "gone")
            if isinstance(one, ReadingState)
            else Reading(id_, ReadingState.PUBLIC, data=b"%d" % one)
            for id_, one in news.items()
        ]
        noted = await catalogue.version(name)
        async with catalogue.edit(name) as edit:
            await edit.apply(ReadingBatch(noted, readings), "test")
            await edit.remove_missing(await edit.missing(), "gone", "test")
        return {id_: one for id_, one in (public | news).items() if not isinstance(one, ReadingState)}

    async def follow(limit):
        nonlocal cursor
        page = await Feed(store).page(name, Cursor.decode(cursor, name), limit, 0, None)
        assert len(page.items) == limit if page.has_more else len(page.items) <= limit
        for item in map(json.loads, page.items):
            followed[item["id"]] = item.get("data")
        assert (page.next_cursor.encode(name) != cursor) == bool(page.items)
        cursor = page.next_cursor.encode(name)
        return page

    await (catalogue := start()).register(name)
    for step in steps:
        if step == "restart":
            catalogue = start()
        elif isinstance(step, dict):
            public = await change(step)
        else:
            await follow(step)
    while (await follow(last_limit)).has_more:
        pass
    assert {id_: price for id_, price in followed.items() if price} == public
    assert not (await follow(1)).items
