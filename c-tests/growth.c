/* Filters that grow and shrink. */
#include "filters.h"

enum { FIRST = 500, FINAL = 20000 };

static cuckoo_filter *create_growing(int index) {
    cuckoo_options options = layout(index, FIRST);
    options.max_capacity = FINAL;
    return create(options);
}

static void growing_and_shrinking_lose_nothing(void) {
    for (int i = 0; i < LAYOUT_COUNT; i++) {
        cuckoo_filter *filter = create_growing(i);
        uint64_t first_slots = stats_of(filter).slots;
        add_range(filter, 0, FIRST);
        CHECK_EQUAL(stats_of(filter).slots, first_slots);
        add_range(filter, FIRST, FINAL);
        CHECK_HOLDS(filter, 0, FINAL);
        cuckoo_stats grown = stats_of(filter);
        CHECK(grown.slots > first_slots);
        CHECK_EQUAL(grown.capacity, FIRST);
        CHECK_EQUAL(grown.max_capacity, FINAL);

        remove_range(filter, 2000, FINAL);
        CHECK_OK(cuckoo_shrink_to_fit(filter));
        CHECK(stats_of(filter).slots < grown.slots / 2);
        CHECK(stats_of(filter).memory_bytes < grown.memory_bytes);
        CHECK_HOLDS(filter, 0, 2000);

        remove_range(filter, 0, 2000);
        CHECK_OK(cuckoo_shrink_to_fit(filter));
        CHECK_EQUAL(stats_of(filter).slots, first_slots);
        add_range(filter, 0, FINAL);
        CHECK_HOLDS(filter, 0, FINAL);
        cuckoo_free(filter);
    }
}

static void the_rate_holds_at_every_size(void) {
    const uint64_t most = 128000, probes = 50000;
    cuckoo_filter *filter = create(
        (cuckoo_options){.capacity = 1000, .max_capacity = most, .false_positive_rate = 0.01});
    for (uint64_t size = 1000; size <= most; size *= 2) {
        add_range(filter, cuckoo_len(filter), size);
        CHECK(stats_of(filter).current_false_positive_rate <= 0.01);
        CHECK(count_found(filter, most, most + probes) <= probes / 100);
    }
    cuckoo_free(filter);
}

static void growth_stops_at_the_final_capacity(void) {
    cuckoo_filter *filter = create_growing(0);
    add_range(filter, 0, FINAL);
    uint64_t slots = stats_of(filter).slots, key = FINAL;
    while (cuckoo_add_u64(filter, key) == CUCKOO_OK)
        CHECK(++key <= slots);
    CHECK_STATUS(cuckoo_add_u64(filter, key), CUCKOO_FULL);
    CHECK_HOLDS(filter, 0, key);
    cuckoo_free(filter);
}

static void copies_of_one_key_do_not_grow_a_filter(void) {
    cuckoo_filter *filter = create((cuckoo_options){.capacity = 1000, .max_capacity = 10000000});
    uint64_t slots = stats_of(filter).slots;
    for (int i = 0; i < 100000; i++)
        CHECK_OK(cuckoo_add(filter, "again", 5));
    CHECK_EQUAL(stats_of(filter).slots, slots);
    CHECK_EQUAL(cuckoo_len(filter), 100000);
    cuckoo_free(filter);
}

static void a_fixed_filter_does_not_shrink(void) {
    cuckoo_filter *filter = create((cuckoo_options){.capacity = FINAL});
    add_range(filter, 0, 10);
    bytes before = stored_bytes(filter);
    CHECK_OK(cuckoo_shrink_to_fit(filter));
    CHECK(is_stored_as(filter, before));
    free(before.data);
    cuckoo_free(filter);
}

static void a_reloaded_filter_grows_like_the_original(void) {
    for (int i = 0; i < LAYOUT_COUNT; i++) {
        cuckoo_filter *original = create_growing(i), *reloaded;
        add_range(original, 0, 3000);
        bytes stored = stored_bytes(original);
        uint64_t sharing = stats_of(original).flags & CUCKOO_THREAD_SAFE;
        CHECK_OK(cuckoo_deserialize(stored.data, stored.len, sharing, &reloaded));
        free(stored.data);

        add_range(original, 3000, FINAL);
        add_range(reloaded, 3000, FINAL);
        stored = stored_bytes(original);
        CHECK(is_stored_as(reloaded, stored));
        free(stored.data);
        cuckoo_free(original);
        cuckoo_free(reloaded);
    }
}

int main(void) {
    RUN(growing_and_shrinking_lose_nothing);
    RUN(the_rate_holds_at_every_size);
    RUN(growth_stops_at_the_final_capacity);
    RUN(copies_of_one_key_do_not_grow_a_filter);
    RUN(a_fixed_filter_does_not_shrink);
    RUN(a_reloaded_filter_grows_like_the_original);
    return 0;
}
