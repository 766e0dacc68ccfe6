from collections import defaultdict

from hypothesis import given
from hypothesis import strategies as st

from shopsync.core import packed
from shopsync.core.packed import PackedMap
from tests.support.seeded import seeded

texts = st.text('1\r\t\n"\\ż\0', max_size=3)
keys = st.integers(0, 12) | texts
steps = st.lists(st.tuples(st.sampled_from(["add", "setdefault", "set", "discard"]), keys, texts), max_size=30)


def test_it_agrees_with_a_dict_of_lists_when_every_key_is_in_one_bucket(monkeypatch):
    monkeypatch.setattr(packed, "_LAST_BUCKET", 0)

    @seeded(100)
    @given(steps, keys)
    def check(steps, other):
        ours, model = PackedMap(str), defaultdict(list)
        for step, key, value in steps:
            if step == "add":
                ours.add(key, value)
                model[key].append(value)
            elif step == "setdefault":
                model[key] = model[key] or [value]
                assert ours.setdefault(key, value) == model[key][0]
            elif step == "set":
                ours[key], model[key] = value, [value]
            else:
                ours.discard(key)
                model[key] = []
        for key in [*model, other]:
            values = model[key]
            assert (ours.all(key), ours.get(key), key in ours) == (values, next(iter(values), None), bool(values))
        pairs = [(key, value) for key, values in model.items() for value in values]
        assert sorted(ours.pairs(), key=repr) == sorted(pairs, key=repr)
        assert len(ours) == len(pairs)

    check()
