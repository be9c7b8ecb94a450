"""Saves or checks filters that hold the golden keys. See ../README.md."""

import sys
from pathlib import Path

import cuckoo

SEED = 20_270_104
USER_DATA = 7

# The schedule of the expiring golden files.
TTL_SECONDS = 3600
KEYS_PER_TICK = 60
EXPIRED_KEY_COUNT = 360
SAVE_TICK = 21
ALL_EXPIRED_TICK = 35


def get_time(tick: int) -> int:
    return 1_800_000_000 + 240 * tick


def get_copy_count(variant: str, key_index: int) -> int:
    if variant != "repeats":
        return 1
    return 70_000 if key_index == 0 else 1 + key_index % 5


def fill_filter(target: cuckoo.Filter, variant: str, keys: list[bytes]) -> cuckoo.Filter:
    # This resets the time that new_like inherits.
    target.clear()
    for index, key in enumerate(keys):
        if variant == "expiring":
            target.set_time(get_time(index // KEYS_PER_TICK))
        for _ in range(get_copy_count(variant, index)):
            target.add(int.from_bytes(key, "little") if len(key) == 8 else key)
    if variant == "expiring":
        target.set_time(get_time(SAVE_TICK))
    else:
        target.user_data = USER_DATA
    return target


def check_filter(opened: cuckoo.Filter, variant: str, keys: list[bytes]) -> None:
    rebuilt, stats = fill_filter(opened.new_like(), variant, keys), opened.stats()
    assert opened == rebuilt
    assert stats.seed == SEED
    live_keys = keys[EXPIRED_KEY_COUNT:] if variant == "expiring" else keys
    assert all(opened.contains_many(live_keys))
    assert all(key in opened for key in live_keys)
    if variant == "expiring":
        assert (stats.ttl, stats.time) == (TTL_SECONDS, get_time(SAVE_TICK))
        opened.set_time(get_time(ALL_EXPIRED_TICK))
        assert not any(opened.contains_many(keys))
    else:
        assert opened.user_data == USER_DATA
        counts = opened.count_many(keys)
        assert counts == rebuilt.count_many(keys)
        assert all(count >= get_copy_count(variant, index) for index, count in enumerate(counts))


def main() -> None:
    command, keys_path, *paths = sys.argv[1:]
    action, _, variant = command.partition("-")
    keys = [bytes.fromhex(line[2:]) for line in Path(keys_path).read_text().splitlines()]
    for path in paths:
        if action == "save":
            ttl = TTL_SECONDS if variant == "expiring" else None
            target = cuckoo.Filter(len(keys), seed=SEED, ttl=ttl, clock="manual")
            fill_filter(target, variant, keys).save(path)
        else:
            for open_file in (cuckoo.Filter.load, cuckoo.Filter.map):
                check_filter(open_file(path, clock="manual"), variant, keys)


if __name__ == "__main__":
    main()
