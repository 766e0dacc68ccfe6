"""Serialised values, for any value and beside PHP itself."""

import json
import re
import subprocess

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from shopsync.core.errors import UnreadableError
from shopsync.wordpress import php
from tests.support.seeded import seeded

# Gives, for each value, its serialised form; and for each text, what it holds or false.
SCRIPT = """
[$values, $texts] = json_decode(stream_get_contents(STDIN), true);
$read = fn($text) => ($value = @unserialize($text)) === false && $text !== 'b:0;' ? false : [$value];
echo json_encode([array_map('serialize', $values), array_map($read, $texts)], JSON_PRESERVE_ZERO_FRACTION);
"""
LOOKALIKES = ["N;", "i:5;", "b:1; ", 's:1:"a";', "a:0:{}", 'a:1:{i:0;s:3:"cu', 'O:1:"A":0:{}', "a:٣:{}", '";}', "ż€😀"]

texts = st.text(max_size=8) | st.sampled_from(LOOKALIKES)
scalars = st.none() | st.booleans() | st.integers(-(2**63), 2**63 - 1) | st.floats(-1e30, 1e30) | texts


def arrays_of(members):
    """To PHP, a map whose keys count up from 0 is a list."""
    keys = texts.filter(lambda key: key != "0") | st.integers(1, 99).map(str)
    return st.lists(members, max_size=4) | st.dictionaries(keys, members, min_size=1, max_size=4)


arrays = arrays_of(scalars | arrays_of(scalars | arrays_of(scalars)))
damage = st.tuples(st.integers(0, 200), st.sampled_from([0, 1, 2, 1000]), st.text('abdisNO:;{}"019-.ż', max_size=2))


def damaged(text, place, lost, junk):
    """Behind its first "{", so that it still looks serialised."""
    start = text.index("{") + 1
    place = start + place % (len(text) - start)
    return text[:place] + junk + text[place + lost :]


def read(text):
    try:
        return [php.unserialise(text, "it")]
    except UnreadableError:
        return False


def ask_php(values, stored):
    done = subprocess.run(["php", "-r", SCRIPT], input=json.dumps([values, stored]), capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return json.loads(done.stdout)


@seeded(100)
@given(texts | arrays)
@example('a:1:{i:0;s:3:"cu')
def test_what_is_stored_is_read_back(value):
    assert repr(php.unserialise(php.to_stored(value), "it")) == repr(value)


def test_php_reads_what_we_write_and_we_read_and_refuse_what_it_does():
    values, broken = [], ["a:1:{N;i:1;}", "a:1:{b:0;i:1;}", "a:1:{d:0.5;i:1;}", "a:1:{a:0:{}i:1;}"]

    @seeded(100)
    @given(arrays, st.lists(damage, min_size=4, max_size=4))
    def gather(value, damages):
        values.append(value)
        broken.extend(damaged(php.to_stored(value), *one) for one in damages)

    gather()
    # phpserialize takes any number for a boolean, and JSON can't bring an infinite one back.
    broken = [text for text in broken if not re.search(r"b:(?![01];)|e\+?\d{3}", text)]
    serialised, held = ask_php(values, [*map(php.to_stored, values), *broken])
    assert list(map(read, serialised)) == held[: len(values)] == [[value] for value in values]
    assert dict(zip(broken, map(read, broken), strict=True)) == dict(zip(broken, held[len(values) :], strict=True))
    assert len(broken) / 2 < held.count(False) < len(broken)


@pytest.mark.parametrize("opening", ["a:1:{i:0;", 'O:1:"A":1:{s:1:"a";'])
def test_nesting_is_read_up_to_the_limit_and_refused_past_it(opening):
    def nested(depth):
        return f"{opening * depth}N;{'}' * depth}"

    assert read(nested(php.MAX_NESTING))
    for depth in (php.MAX_NESTING + 1, 100_000):
        with pytest.raises(UnreadableError, match="it is nested more than 32 deep"):
            php.unserialise(nested(depth), "it")
