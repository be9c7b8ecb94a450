"""Single calls, settings and merges."""

import copy
import math
import sys
import weakref
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

import cuckoo

from support import create_filter

KEYS = st.sampled_from(["", "ada", "é", b"\0", 0, 7, 2**64 - 1])
OPERATIONS = st.tuples(
    st.sampled_from(["add", "remove", "add_many", "remove_many", "add_if_absent", "copy"]),
    st.lists(KEYS, min_size=1, max_size=12),
)


@given(st.lists(OPERATIONS, max_size=40), st.booleans())
def test_operations_match_a_counter(operations, semi_sorted):
    subject = create_filter(1, max_capacity=7, semi_sorted=semi_sorted, allow_unsafe_removal=True)
    model = Counter()
    for name, keys in operations:
        key = keys[0]
        if name == "add":
            subject.add(key)
            model[key] += 1
        elif name == "add_if_absent":
            assert subject.add_if_absent(key) is (model[key] == 0)
            model[key] = max(model[key], 1)
        elif name == "remove":
            assert subject.remove(key) is (model[key] > 0)
            model -= Counter([key])
        elif name == "add_many":
            subject.add_many(keys)
            model.update(keys)
        elif name == "remove_many":
            assert sum(subject.remove_many(keys)) == (model & Counter(keys)).total()
            model -= Counter(keys)
        else:
            subject = subject.copy()
        assert len(subject) == model.total()
        assert subject.count_many(keys) == [model[key] for key in keys]
        assert subject.contains_many(keys) == [model[key] > 0 for key in keys]
        assert (subject.count(key), key in subject) == (model[key], model[key] > 0)


def test_stats_report_the_settings():
    subject = cuckoo.Filter(100, 0.01, max_capacity=5000, seed=987654321, semi_sorted=True)
    subject.add_many(["a", "a", "b"])
    subject.user_data = 2**64 - 1
    stats = subject.stats()
    assert (stats.len, stats.capacity, stats.max_capacity, stats.seed) == (3, 100, 5000, 987654321)
    assert (stats.semi_sorted, stats.read_only, stats.ttl, stats.time) == (True, False, None, None)
    assert stats.user_data == subject.user_data == 2**64 - 1
    assert stats.current_false_positive_rate < stats.max_false_positive_rate <= 0.01
    assert sys.getsizeof(subject) >= stats.memory_bytes
    assert "987654321" not in repr(subject) + repr(stats)

    stats = cuckoo.Filter(800, fingerprint_bits=9, bucket_size=8, load_factor=0.5).stats()
    assert (stats.fingerprint_bits, stats.bucket_size) == (9, 8)
    assert stats.slots >= 1600


@pytest.mark.parametrize(
    "create",
    [
        cuckoo.Filter,
        lambda: cuckoo.Filter(ttl=3600),
        lambda: cuckoo.Filter(100, max_capacity=math.inf),
        lambda: cuckoo.Filter.from_keys([0], max_capacity=math.inf),
    ],
)
def test_an_unlimited_filter_starts_small_and_grows(create):
    subject = create()
    assert len(subject.to_bytes()) < 100_000
    subject.add_many(range(100_000))
    assert all(subject.copy().contains_many(range(100_000)))
    assert 10**10 < subject.stats().max_capacity < 10**11
    assert subject.stats().max_false_positive_rate <= 0.001


def test_a_maximum_capacity_needs_no_capacity():
    subject = cuckoo.Filter(false_positive_rate=1e-12, max_capacity=1_000_000, seed=1)
    assert len(subject.to_bytes()) < 100_000
    subject.add_many(range(100_000))
    assert subject.contains_many(range(200_000)) == [True] * 100_000 + [False] * 100_000
    assert subject.stats().max_capacity == 1_000_000


def test_none_selects_each_default():
    options = dict.fromkeys(cuckoo.Options.__annotations__) | {"seed": 1}
    assert cuckoo.Filter(9, None, **options).stats() == cuckoo.Filter(9, 0.001, seed=1).stats()


@pytest.mark.parametrize(
    ("options", "error_type", "message"),
    [
        ({"capacity": 0}, ValueError, "capacity is 0"),
        ({"capacity": -1}, ValueError, "invalid capacity -1"),
        ({"capacity": 1e6}, TypeError, "invalid capacity 1000000.0"),
        ({"capacity": 2**63}, ValueError, "exceeds the limit"),
        ({"false_positive_rate": 1}, ValueError, "false_positive_rate 1.0"),
        ({"max_capacity": 5}, ValueError, "max_capacity 5 is less than capacity 10"),
        ({"max_capacity": 1e6}, TypeError, "invalid max_capacity 1000000.0"),
        ({"max_capacity": -math.inf}, TypeError, "invalid max_capacity -inf"),
        ({"seed": 0}, ValueError, "invalid seed 0"),
        ({"clock": "wall"}, ValueError, 'clock is "wall"'),
        ({"error_rate": 0.1}, TypeError, "unexpected keyword argument 'error_rate'"),
    ],
)
def test_invalid_options_are_named(options, error_type, message):
    with pytest.raises(error_type, match=message):
        cuckoo.Filter(**({"capacity": 10} | options))


def test_a_full_filter_reports_which_keys_it_stored():
    subject, keys = create_filter(100), list(range(20_000))
    with pytest.raises(cuckoo.FullError, match="max_capacity") as raised:
        subject.add_many(keys)
    assert raised.value.added == subject.contains_many(keys)
    assert all(raised.value.added[:100])
    with pytest.raises(cuckoo.FullError) as raised:
        subject.add("one more")
    assert raised.value.added is None


def test_a_count_cannot_overflow():
    subject = create_filter()
    subject.add("ada")
    for _ in range(31):
        subject.merge(subject)
    with pytest.raises(cuckoo.TooManyCopiesError):
        subject.merge(subject)
    assert subject.count("ada") == 2**31


def test_from_keys_stores_each_distinct_key_once():
    subject = cuckoo.Filter.from_keys((index % 300_000 for index in range(400_000)), seed=1)
    assert len(subject) == subject.stats().capacity == 300_000
    threaded = cuckoo.Filter.from_keys(range(300_000), seed=1, thread_count=2)
    assert threaded == subject
    assert all(subject.contains_many(range(300_000)))
    assert len(cuckoo.Filter.from_keys([])) == 0
    with pytest.raises(cuckoo.FullError):
        cuckoo.Filter.from_keys(["a", "b"], capacity=1)


def test_merges_sum_or_unite_any_mixture_of_sources(tmp_path):
    east = create_filter()
    west = east.new_like()
    east.add_many(["ann", "bob"])
    west.add_many(["bob", "cy"])
    west.save(tmp_path / "west")
    mapped = cuckoo.Filter.map(tmp_path / "west")
    for sources, total in [([east, west], 2), ([mapped, east], 2), ([mapped, mapped], 2)]:
        for union, expected in [(False, total), (True, 1)]:
            target = east.new_like()
            target.merge_many(iter(sources), union=union)
            assert target.count("bob") == expected
    east.merge(mapped, union=True)
    assert east.count_many(["ann", "bob", "cy"]) == [1, 1, 1]


def test_a_failed_merge_changes_nothing():
    target, source = create_filter(), create_filter()
    source.add("ada")
    with pytest.raises(cuckoo.IncompatibleError, match="seed"):
        target.merge_many([source, create_filter(seed=2)])
    with pytest.raises(TypeError):
        target.merge_many([source, "ada"])
    assert len(target) == 0


def test_clear_and_shrink_to_fit_release_growth():
    subject = create_filter(10, max_capacity=100_000)
    initial_slot_count = subject.stats().slots
    subject.add_many(range(50_000))
    subject.clear()
    assert not subject
    assert subject.stats().slots > 50_000
    subject.shrink_to_fit()
    assert subject.stats().slots == initial_slot_count


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, cuckoo.Filter.copy])
def test_a_copy_is_equal_and_independent(duplicate):
    original = create_filter()
    original.add("ada")
    duplicated = duplicate(original)
    assert duplicated == original
    duplicated.add("grace")
    assert duplicated != original
    assert "grace" not in original


def test_it_is_an_unhashable_object_that_supports_weak_references():
    subject = create_filter()
    assert subject != "ada"
    assert weakref.ref(subject)() is subject
    with pytest.raises(TypeError, match="unhashable"):
        hash(subject)
