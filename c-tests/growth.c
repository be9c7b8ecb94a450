/* Filters that grow and shrink. */
#include "filters.h"

enum { INITIAL_CAPACITY = 500, MAX_CAPACITY = 20000 };

static cuckoo_filter *create_growing_filter(int index) {
    cuckoo_options options = get_layout_options(index, INITIAL_CAPACITY);
    options.max_capacity = MAX_CAPACITY;
    return create_filter(options);
}

static void growing_and_shrinking_lose_nothing(void) {
    for (int i = 0; i < LAYOUT_COUNT; i++) {
        cuckoo_filter *filter = create_growing_filter(i);
        uint64_t initial_slot_count = get_stats(filter).slots;
        add_range(filter, 0, INITIAL_CAPACITY);
        CHECK_EQUAL(get_stats(filter).slots, initial_slot_count);
        add_range(filter, INITIAL_CAPACITY, MAX_CAPACITY);
        CHECK_CONTAINS_RANGE(filter, 0, MAX_CAPACITY);
        cuckoo_stats grown = get_stats(filter);
        CHECK(grown.slots > initial_slot_count);
        CHECK_EQUAL(grown.capacity, INITIAL_CAPACITY);
        CHECK_EQUAL(grown.max_capacity, MAX_CAPACITY);

        remove_range(filter, 2000, MAX_CAPACITY);
        CHECK_OK(cuckoo_shrink_to_fit(filter));
        CHECK(get_stats(filter).slots < grown.slots / 2);
        CHECK(get_stats(filter).memory_bytes < grown.memory_bytes);
        CHECK_CONTAINS_RANGE(filter, 0, 2000);

        remove_range(filter, 0, 2000);
        CHECK_OK(cuckoo_shrink_to_fit(filter));
        CHECK_EQUAL(get_stats(filter).slots, initial_slot_count);
        add_range(filter, 0, MAX_CAPACITY);
        CHECK_CONTAINS_RANGE(filter, 0, MAX_CAPACITY);
        cuckoo_free(filter);
    }
}

static void an_unlimited_filter_needs_no_capacity(void) {
    for (int i = 0; i < LAYOUT_COUNT; i++) {
        cuckoo_options options = get_layout_options(i, 0);
        options.max_capacity = CUCKOO_UNLIMITED;
        cuckoo_filter *filter = create_filter(options), *mapped;
        cuckoo_stats stats = get_stats(filter);
        CHECK(stats.memory_bytes < 100000);
        CHECK(stats.max_capacity > UINT64_C(5000000000) && stats.max_capacity < CUCKOO_UNLIMITED);
        CHECK(stats.max_false_positive_rate <=
              (options.false_positive_rate > 0 ? options.false_positive_rate : 0.001));
        add_range(filter, 0, 20000);
        CHECK_OK(cuckoo_save(filter, "unlimited"));
        CHECK_OK(cuckoo_map("unlimited", 0, &mapped));
        CHECK_CONTAINS_RANGE(mapped, 0, 20000);
        CHECK(cuckoo_equals(mapped, filter));
        cuckoo_free(mapped);
        cuckoo_free(filter);
    }
}

static void the_rate_holds_at_every_size(void) {
    const uint64_t max_capacity = 128000, probe_count = 50000;
    cuckoo_filter *filter = create_filter((cuckoo_options){
        .capacity = 1000, .max_capacity = max_capacity, .false_positive_rate = 0.01});
    for (uint64_t size = 1000; size <= max_capacity; size *= 2) {
        add_range(filter, cuckoo_len(filter), size);
        CHECK(get_stats(filter).current_false_positive_rate <= 0.01);
        CHECK(count_found(filter, max_capacity, max_capacity + probe_count) <= probe_count / 100);
    }
    cuckoo_free(filter);
}

static void growth_stops_at_max_capacity(void) {
    cuckoo_filter *filter = create_growing_filter(0);
    add_range(filter, 0, MAX_CAPACITY);
    uint64_t slots = get_stats(filter).slots, key = MAX_CAPACITY;
    while (cuckoo_add_u64(filter, key) == CUCKOO_OK)
        CHECK(++key <= slots);
    CHECK_STATUS(cuckoo_add_u64(filter, key), CUCKOO_FULL);
    CHECK_CONTAINS_RANGE(filter, 0, key);
    cuckoo_free(filter);
}

static void copies_of_one_key_do_not_grow_a_filter(void) {
    cuckoo_filter *filter =
        create_filter((cuckoo_options){.capacity = 1000, .max_capacity = 10000000});
    uint64_t slots = get_stats(filter).slots;
    for (int i = 0; i < 100000; i++)
        CHECK_OK(cuckoo_add(filter, "again", 5));
    CHECK_EQUAL(get_stats(filter).slots, slots);
    CHECK_EQUAL(cuckoo_len(filter), 100000);
    cuckoo_free(filter);
}

static void a_fixed_filter_does_not_shrink(void) {
    cuckoo_filter *filter = create_filter((cuckoo_options){.capacity = MAX_CAPACITY});
    add_range(filter, 0, 10);
    byte_buffer original_bytes = serialize_filter(filter);
    CHECK_OK(cuckoo_shrink_to_fit(filter));
    CHECK(matches_serialized(filter, original_bytes));
    free(original_bytes.data);
    cuckoo_free(filter);
}

static void a_reloaded_filter_grows_like_the_original(void) {
    for (int i = 0; i < LAYOUT_COUNT; i++) {
        cuckoo_filter *original = create_growing_filter(i), *reloaded;
        add_range(original, 0, 3000);
        byte_buffer serialized = serialize_filter(original);
        uint64_t thread_safety_flag = get_stats(original).flags & CUCKOO_THREAD_SAFE;
        CHECK_OK(
            cuckoo_deserialize(serialized.data, serialized.len, thread_safety_flag, &reloaded));
        free(serialized.data);

        add_range(original, 3000, MAX_CAPACITY);
        add_range(reloaded, 3000, MAX_CAPACITY);
        serialized = serialize_filter(original);
        CHECK(matches_serialized(reloaded, serialized));
        free(serialized.data);
        cuckoo_free(original);
        cuckoo_free(reloaded);
    }
}

int main(void) {
    RUN(growing_and_shrinking_lose_nothing);
    RUN(an_unlimited_filter_needs_no_capacity);
    RUN(the_rate_holds_at_every_size);
    RUN(growth_stops_at_max_capacity);
    RUN(copies_of_one_key_do_not_grow_a_filter);
    RUN(a_fixed_filter_does_not_shrink);
    RUN(a_reloaded_filter_grows_like_the_original);
    return 0;
}
