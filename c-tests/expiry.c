/* Keys that expire. */
#include "filters.h"

#include <time.h>

enum { TTL_MS = 15000, TICK_MS = 1000, START_MS = 7000500 };

static cuckoo_filter *create_expiring_filter(cuckoo_options options) {
    options.ttl_ms = TTL_MS;
    options.flags |= CUCKOO_MANUAL_CLOCK;
    cuckoo_filter *filter = create_filter(options);
    CHECK_EQUAL(get_stats(filter).time_ms, 0);
    CHECK_OK(cuckoo_set_time(filter, START_MS));
    return filter;
}

static void a_key_expires_within_one_tick_after_its_ttl(void) {
    for (int i = 0; i < LAYOUT_COUNT; i++) {
        cuckoo_filter *filter = create_expiring_filter(get_layout_options(i, 1000));
        add_range(filter, 0, 1000);
        CHECK_OK(cuckoo_set_time(filter, START_MS + TTL_MS));
        CHECK_CONTAINS_RANGE(filter, 0, 1000);
        CHECK_OK(cuckoo_add_u64(filter, 0));
        CHECK_OK(cuckoo_set_time(filter, START_MS + TTL_MS + TICK_MS));
        CHECK_OK(cuckoo_set_time(filter, START_MS));
        CHECK_EQUAL(get_stats(filter).time_ms, START_MS + TTL_MS + TICK_MS);
        CHECK(cuckoo_contains_u64(filter, 0));
        CHECK_EQUAL(count_found(filter, 1, 1000), 0);
        CHECK(cuckoo_len(filter) > 900);
        CHECK_OK(cuckoo_sweep_expired(filter));
        CHECK_EQUAL(cuckoo_len(filter), 1);
        cuckoo_free(filter);
    }
}

static void a_key_can_have_a_shorter_ttl(void) {
    cuckoo_filter *filter = create_expiring_filter(get_layout_options(0, 100));
    CHECK_OK(cuckoo_add_with_ttl(filter, "short", 5, 2000));
    CHECK_OK(cuckoo_add(filter, "long", 4));
    CHECK_OK(cuckoo_add_with_ttl(filter, "long", 4, 1));
    CHECK_OK(cuckoo_add_if_absent_with_ttl(filter, "once", 4, 2000));
    CHECK_STATUS(cuckoo_add_if_absent_with_ttl(filter, "once", 4, TTL_MS), CUCKOO_ALREADY_PRESENT);
    CHECK_STATUS(cuckoo_add_if_absent(filter, "once", 4), CUCKOO_ALREADY_PRESENT);
    CHECK_OK(cuckoo_set_time(filter, START_MS + 2000));
    CHECK(cuckoo_contains(filter, "short", 5) && cuckoo_contains(filter, "once", 4));
    CHECK_OK(cuckoo_set_time(filter, START_MS + 2000 + TICK_MS));
    CHECK(!cuckoo_contains(filter, "short", 5) && !cuckoo_contains(filter, "once", 4));
    CHECK_EQUAL(cuckoo_count(filter, "long", 4), 1);
    CHECK_OK(cuckoo_add_if_absent(filter, "once", 4));

    CHECK_STATUS(cuckoo_add_with_ttl(filter, "key", 3, 0), CUCKOO_INVALID_ARGUMENT);
    CHECK_STATUS(cuckoo_add_with_ttl(filter, "key", 3, TTL_MS + 1), CUCKOO_INVALID_ARGUMENT);
    CHECK_ERROR_CONTAINS("ttl_ms 15001 is not between 1 and the filter's ttl_ms 15000");
    CHECK_STATUS(cuckoo_add_with_ttl(filter, NULL, 3, 1), CUCKOO_INVALID_ARGUMENT);
    CHECK_STATUS(cuckoo_add_if_absent_with_ttl(NULL, "key", 3, 1), CUCKOO_INVALID_ARGUMENT);
    CHECK_STATUS(cuckoo_set_time(NULL, 1), CUCKOO_INVALID_ARGUMENT);
    CHECK_STATUS(cuckoo_sweep_expired(NULL), CUCKOO_INVALID_ARGUMENT);
    cuckoo_free(filter);
}

static void copies_keep_the_clock_unless_a_flag_overrides_it(void) {
    cuckoo_filter *filter = create_expiring_filter(get_layout_options(0, 100)), *opened[6],
                  *with_system_clock;
    add_range(filter, 0, 100);
    byte_buffer serialized = serialize_filter(filter);
    CHECK_OK(cuckoo_save(filter, "expiring"));
    CHECK_OK(cuckoo_clone(filter, CUCKOO_THREAD_SAFE, &opened[0]));
    CHECK_OK(cuckoo_deserialize(serialized.data, serialized.len, 0, &opened[1]));
    CHECK_OK(cuckoo_load("expiring", 0, &opened[2]));
    CHECK_OK(cuckoo_view(serialized.data, serialized.len, 0, &opened[3]));
    CHECK_OK(cuckoo_map("expiring", 0, &opened[4]));
    CHECK_OK(cuckoo_new_like(filter, 0, &opened[5]));
    add_range(opened[5], 0, 100);
    CHECK_STATUS(cuckoo_sweep_expired(opened[4]), CUCKOO_READ_ONLY);
    for (size_t i = 0; i < COUNT_OF(opened); i++) {
        cuckoo_stats stats = get_stats(opened[i]);
        CHECK(stats.flags & CUCKOO_MANUAL_CLOCK);
        CHECK(stats.ttl_ms == TTL_MS && stats.time_ms == START_MS);
        CHECK_CONTAINS_RANGE(opened[i], 0, 100);
        CHECK_OK(cuckoo_set_time(opened[i], START_MS + TTL_MS + TICK_MS));
        CHECK_EQUAL(count_found(opened[i], 0, 100), 0);
        cuckoo_free(opened[i]);
    }

    const uint64_t earlier_ms = (uint64_t)time(NULL) * 1000;
    CHECK_OK(cuckoo_map("expiring", CUCKOO_SYSTEM_CLOCK, &with_system_clock));
    CHECK_EQUAL(count_found(with_system_clock, 0, 100), 0);
    CHECK(get_stats(with_system_clock).time_ms >= earlier_ms);
    CHECK_STATUS(cuckoo_set_time(with_system_clock, 1), CUCKOO_INCOMPATIBLE);
    CHECK_ERROR_CONTAINS("system clock");
    cuckoo_filter *with_manual_clock;
    CHECK_OK(cuckoo_clone(with_system_clock, CUCKOO_MANUAL_CLOCK, &with_manual_clock));
    CHECK_OK(cuckoo_set_time(with_manual_clock, 1));
    CHECK_NO_HANDLE(cuckoo_clone(filter, CUCKOO_MANUAL_CLOCK | CUCKOO_SYSTEM_CLOCK, &out),
                    CUCKOO_INVALID_ARGUMENT);
    CHECK_ERROR_CONTAINS("choose one");
    cuckoo_free(with_manual_clock);
    cuckoo_free(with_system_clock);
    cuckoo_free(filter);
    free(serialized.data);
}

static void the_real_time_needs_a_starting_time_once_keys_are_added(void) {
    const uint64_t now_ms = UINT64_C(1600000000000);
    const cuckoo_key key = {"key", 3};
    cuckoo_options options = {
        .struct_size = sizeof options, .ttl_ms = TTL_MS, .flags = CUCKOO_MANUAL_CLOCK};
    cuckoo_filter *filter;
    CHECK_OK(cuckoo_from_keys(&options, &key, 1, &filter));
    CHECK_STATUS(cuckoo_set_time(filter, now_ms), CUCKOO_INCOMPATIBLE);
    CHECK_ERROR_CONTAINS("the manual clock was unset");
    CHECK(cuckoo_contains(filter, "key", 3) && get_stats(filter).time_ms == 0);
    cuckoo_free(filter);

    options.time_ms = now_ms;
    CHECK_OK(cuckoo_from_keys(&options, &key, 1, &filter));
    CHECK_OK(cuckoo_set_time(filter, now_ms + TTL_MS));
    CHECK(cuckoo_contains(filter, "key", 3));
    CHECK_OK(cuckoo_clear(filter));
    CHECK_EQUAL(get_stats(filter).time_ms, now_ms);
    cuckoo_free(filter);
}

static void an_invalid_combination_names_its_values(void) {
    cuckoo_filter *expiring = create_expiring_filter(get_layout_options(0, 100)),
                  *plain = create_filter(get_layout_options(0, 100));
    const uint64_t key = 7;
    bool is_removed = true;
    CHECK_OK(cuckoo_add_u64(expiring, key));
    CHECK_STATUS(cuckoo_remove_u64(expiring, key), CUCKOO_INCOMPATIBLE);
    CHECK_ERROR_CONTAINS("ttl_ms 15000");
    CHECK_STATUS(cuckoo_remove_many_u64(expiring, &key, 1, &is_removed), CUCKOO_INCOMPATIBLE);
    CHECK(!is_removed && cuckoo_contains_u64(expiring, key));
    CHECK_STATUS(cuckoo_merge(plain, expiring), CUCKOO_INCOMPATIBLE);
    CHECK_ERROR_CONTAINS("ttl_ms: 0 in the target, 15000 in the source");

    CHECK_STATUS(cuckoo_add_with_ttl(plain, "key", 3, 1), CUCKOO_INCOMPATIBLE);
    CHECK_STATUS(cuckoo_add_if_absent_with_ttl(plain, "key", 3, 1), CUCKOO_INCOMPATIBLE);
    CHECK_STATUS(cuckoo_set_time(plain, 1), CUCKOO_INCOMPATIBLE);
    CHECK_STATUS(cuckoo_sweep_expired(plain), CUCKOO_INCOMPATIBLE);
    CHECK_ERROR_CONTAINS("ttl_ms");
    cuckoo_free(expiring);
    cuckoo_free(plain);
}

int main(void) {
    RUN(a_key_expires_within_one_tick_after_its_ttl);
    RUN(a_key_can_have_a_shorter_ttl);
    RUN(copies_keep_the_clock_unless_a_flag_overrides_it);
    RUN(the_real_time_needs_a_starting_time_once_keys_are_added);
    RUN(an_invalid_combination_names_its_values);
    return 0;
}
