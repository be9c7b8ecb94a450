"""TTLs and clocks."""

import copy
import pickle
import time
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

import cuckoo

from support import create_filter

START = 1_800_000_000


def test_keys_expire_on_a_manual_clock():
    subject = create_filter(10_000, ttl=timedelta(minutes=15), clock="manual")
    subject.set_time(datetime.fromtimestamp(START, UTC))
    subject.add_many(np.arange(5000))
    subject.add("short", ttl=60)
    assert subject.add_if_absent("medium", ttl=timedelta(minutes=5))
    for elapsed, expected in [(59, 3), (120, 2), (360, 1), (899, 1), (960, 0)]:
        subject.set_time(START + elapsed)
        assert sum(subject.contains_many(["short", "medium", 0])) == expected
    subject.sweep_expired()
    assert len(subject) == 0


def test_the_system_clock_is_the_default():
    before = time.time()
    subject = create_filter(ttl=3600)
    subject.add("ada")
    assert "ada" in subject
    assert subject.stats().time >= before - 1
    with pytest.raises(cuckoo.IncompatibleError, match="system clock"):
        subject.set_time(START)


@pytest.mark.parametrize(
    ("ttl", "expected"), [(0.1, 0.1), (1e-12, 0.001), (1e8 + 0.001, 1e8 + 0.001)]
)
def test_a_ttl_is_rounded_up_to_milliseconds(ttl, expected):
    assert create_filter(ttl=ttl).stats().ttl == expected


def test_the_clock_survives_copies_pickles_and_files(tmp_path):
    subject = create_filter(ttl=60, clock="manual")
    subject.set_time(1000.001)
    subject.add("ada")
    subject.save(tmp_path / "filter")
    for duplicate in [
        pickle.loads(pickle.dumps(subject)),
        subject.copy(),
        copy.deepcopy(subject),
        cuckoo.Filter.from_bytes(subject.to_bytes()),
        cuckoo.Filter.load(tmp_path / "filter"),
        cuckoo.Filter.map(tmp_path / "filter"),
    ]:
        assert (duplicate.stats().time, "ada" in duplicate) == (1000.001, True)
        duplicate.set_time(2000)
        assert "ada" not in duplicate
    empty = subject.new_like().stats()
    assert (empty.clock, empty.time) == ("manual", 1000.001)


@pytest.mark.parametrize(("saved", "override"), [("manual", "system"), ("system", "manual")])
def test_the_saved_clock_can_be_overridden(tmp_path, saved, override):
    subject = create_filter(ttl=3600, clock=saved)
    subject.add("ada")
    subject.save(tmp_path / "filter")
    for duplicate in [
        subject.copy(clock=override),
        cuckoo.Filter.from_bytes(subject.to_bytes(), override),
        cuckoo.Filter.load(tmp_path / "filter", clock=override),
        cuckoo.Filter.map(tmp_path / "filter", clock=override),
    ]:
        assert (duplicate.stats().clock, "ada" in duplicate) == (override, saved == "system")
        assert pickle.loads(pickle.dumps(duplicate)).stats().clock == override


def test_setting_the_real_time_does_not_expire_keys_of_an_unset_clock():
    filled = create_filter(ttl=60, clock="manual")
    filled.add("ada")
    for subject in [filled, cuckoo.Filter.from_keys(["ada"], ttl=60, clock="manual")]:
        with pytest.raises(cuckoo.IncompatibleError, match="manual clock was unset"):
            subject.set_time(START)
        assert (subject.stats().time, "ada" in subject) == (0, True)


@pytest.mark.parametrize("start", [START, datetime.fromtimestamp(START, UTC)])
def test_a_starting_time_implies_the_manual_clock_and_survives_clear(start):
    subject = cuckoo.Filter.from_keys(["ada"], ttl=60, time=start)
    subject.set_time(START + 59)
    assert "ada" in subject
    subject.clear()
    assert (subject.stats().clock, subject.stats().time) == ("manual", START)
    with pytest.raises(ValueError, match="only a manual clock"):
        create_filter(ttl=60, clock="system", time=start)


@pytest.mark.parametrize(
    "value", [-1, float("nan"), float("inf"), "1", True, np.timedelta64(1, "ns")]
)
def test_invalid_ttls_and_times_are_named(value):
    error_type = ValueError if type(value) in (int, float) else TypeError
    with pytest.raises(error_type, match=r"^ttl"):
        create_filter(ttl=value)
    with pytest.raises(error_type, match=r"^time"):
        create_filter(ttl=1, clock="manual").set_time(value)


def test_calls_that_do_not_apply_raise():
    expiring = create_filter(ttl=60)
    for ttl in [0, 61]:
        with pytest.raises(ValueError, match="ttl"):
            expiring.add("ada", ttl=ttl)
    for call in [
        lambda: expiring.remove("ada"),
        lambda: expiring.remove_many(["ada"]),
        lambda: create_filter().add("ada", ttl=1),
        create_filter().sweep_expired,
    ]:
        with pytest.raises(cuckoo.IncompatibleError):
            call()
