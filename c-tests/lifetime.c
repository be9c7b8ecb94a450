/* Creating, copying, comparing and describing filters. */
#include "filters.h"

static void defaults_are_as_documented(void) {
    cuckoo_filter *filter, *other;
    CHECK_OK(cuckoo_new(1000, 0.01, &filter));
    CHECK_OK(cuckoo_new(1000, 0, &other));
    add_range(other, 0, 1000);
    CHECK(get_stats(other).current_false_positive_rate <= 0.001);
    add_range(filter, 0, 1000);
    cuckoo_stats stats = get_stats(filter);
    CHECK_EQUAL(stats.len, 1000);
    CHECK_EQUAL(stats.capacity, 1000);
    CHECK_EQUAL(stats.bucket_size, 4);
    CHECK_EQUAL(stats.flags, 0);
    CHECK_EQUAL(stats.user_data, 0);
    CHECK(stats.seed != 0 && stats.seed != get_stats(other).seed);
    CHECK(stats.current_load_factor == 1000.0 / (double)stats.slots);
    CHECK(stats.current_false_positive_rate > 0 && stats.current_false_positive_rate <= 0.01);
    cuckoo_free(filter);
    cuckoo_free(other);
}

static void size_and_rate_are_within_bounds(void) {
    const uint64_t key_count = 100000, probe_count = 300000;
    const struct {
        double rate;
        uint64_t flags;
        double bits_per_key;
    } bounds[] = {{0.01, 0, 10.5},
                  {0.001, 0, 13.6},
                  {0.01, CUCKOO_SEMI_SORTED, 9.45},
                  {0.001, CUCKOO_SEMI_SORTED, 12.55}};
    for (size_t i = 0; i < COUNT_OF(bounds); i++) {
        cuckoo_filter *filter =
            create_filled_filter((cuckoo_options){.capacity = key_count,
                                                  .false_positive_rate = bounds[i].rate,
                                                  .flags = bounds[i].flags});
        cuckoo_stats stats = get_stats(filter);
        CHECK(8.0 * stats.memory_bytes <= bounds[i].bits_per_key * key_count);
        CHECK(stats.current_false_positive_rate <= bounds[i].rate);
        /* A sample can be over a rate that is close to its bound; 20% is 3.5 sigma or more. */
        CHECK(count_found(filter, key_count, key_count + probe_count) <=
              1.2 * bounds[i].rate * probe_count);
        cuckoo_free(filter);
    }
}

static void locks_add_little_memory(void) {
    cuckoo_filter *unshared = create_filter((cuckoo_options){.capacity = 650000});
    cuckoo_filter *shared =
        create_filter((cuckoo_options){.capacity = 650000, .flags = CUCKOO_THREAD_SAFE});
    CHECK(get_stats(shared).memory_bytes <= 1.02 * get_stats(unshared).memory_bytes);
    cuckoo_free(unshared);
    cuckoo_free(shared);
}

static void a_clone_is_independent(void) {
    for (int i = 0; i < LAYOUT_COUNT; i++) {
        cuckoo_filter *original = create_filled_filter(get_layout_options(i, 500)), *copy, *shared;
        CHECK_OK(cuckoo_set_user_data(original, 77));
        CHECK_OK(cuckoo_clone(original, 0, &copy));
        CHECK_OK(cuckoo_clone(original, CUCKOO_THREAD_SAFE, &shared));
        CHECK(cuckoo_equals(original, copy) && cuckoo_equals(shared, original));
        CHECK_EQUAL(get_stats(copy).user_data, 77);
        CHECK(!(get_stats(copy).flags & CUCKOO_THREAD_SAFE));
        CHECK(get_stats(shared).flags & CUCKOO_THREAD_SAFE);

        remove_range(copy, 0, 1);
        CHECK(!cuckoo_equals(original, copy));
        CHECK_CONTAINS_RANGE(original, 0, 500);
        cuckoo_free(original);
        CHECK_CONTAINS_RANGE(shared, 0, 500);
        cuckoo_free(copy);
        cuckoo_free(shared);
    }
}

static void equality_ignores_insertion_order(void) {
    for (int i = 0; i < LAYOUT_COUNT; i++) {
        cuckoo_filter *forward = create_filled_filter(get_layout_options(i, 2000)), *backward;
        CHECK_OK(cuckoo_new_like(forward, 0, &backward));
        CHECK_EQUAL(cuckoo_len(backward), 0);
        for (uint64_t key = 2000; key-- > 0;)
            CHECK_OK(cuckoo_add_u64(backward, key));
        CHECK(cuckoo_equals(forward, backward) && cuckoo_equals(forward, forward));

        remove_range(backward, 0, 1);
        add_range(backward, 1, 2);
        CHECK(!cuckoo_equals(forward, backward));
        cuckoo_free(forward);
        cuckoo_free(backward);
    }
}

static void a_cleared_filter_is_empty_and_usable(void) {
    for (int i = 0; i < LAYOUT_COUNT; i++) {
        cuckoo_filter *filter = create_filled_filter(get_layout_options(i, 1000));
        CHECK_OK(cuckoo_clear(filter));
        CHECK_EQUAL(cuckoo_len(filter), 0);
        CHECK_EQUAL(count_found(filter, 0, 1000), 0);
        add_range(filter, 1000, 2000);
        CHECK_CONTAINS_RANGE(filter, 1000, 2000);
        cuckoo_free(filter);
    }
}

static void from_keys_stores_each_distinct_key_once(void) {
    const cuckoo_key keys[] = {{"a", 1}, {"b", 1}, {"ab", 1}, {NULL, 0}, {"", 0}, {"a\0", 2}};
    cuckoo_filter *filter;
    CHECK_OK(cuckoo_from_keys(NULL, keys, COUNT_OF(keys), &filter));
    CHECK_EQUAL(cuckoo_len(filter), 4);
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        CHECK(cuckoo_contains(filter, keys[i].data, keys[i].len));
    cuckoo_free(filter);

    CHECK_OK(cuckoo_from_keys(NULL, NULL, 0, &filter));
    CHECK_EQUAL(cuckoo_len(filter), 0);
    cuckoo_free(filter);
}

static void from_keys_follows_its_options(void) {
    enum { KEY_COUNT = 3000 };
    static uint32_t values[KEY_COUNT];
    static cuckoo_key keys[KEY_COUNT];
    for (uint32_t i = 0; i < KEY_COUNT; i++) {
        values[i] = i;
        keys[i] = (cuckoo_key){&values[i], sizeof values[i]};
    }
    /* At 8 bits dozens of these keys collide, and each must keep its own copy. */
    cuckoo_options options = {.struct_size = sizeof options, .seed = SEED, .fingerprint_bits = 8};
    cuckoo_filter *filter;
    CHECK_OK(cuckoo_from_keys(&options, keys, KEY_COUNT, &filter));
    CHECK_EQUAL(get_stats(filter).capacity, KEY_COUNT);
    CHECK_EQUAL(get_stats(filter).fingerprint_bits, 8);
    CHECK_OK(cuckoo_remove_many(filter, keys, KEY_COUNT, NULL));
    CHECK_EQUAL(cuckoo_len(filter), 0);
    cuckoo_free(filter);

    options.capacity = KEY_COUNT - 1;
    CHECK_NO_HANDLE(cuckoo_from_keys(&options, keys, KEY_COUNT, &out), CUCKOO_FULL);

    options.capacity = 10;
    options.max_capacity = KEY_COUNT;
    CHECK_OK(cuckoo_from_keys(&options, keys, KEY_COUNT, &filter));
    CHECK_EQUAL(cuckoo_len(filter), KEY_COUNT);
    cuckoo_free(filter);
}

int main(void) {
    RUN(defaults_are_as_documented);
    RUN(size_and_rate_are_within_bounds);
    RUN(locks_add_little_memory);
    RUN(a_clone_is_independent);
    RUN(equality_ignores_insertion_order);
    RUN(a_cleared_filter_is_empty_and_usable);
    RUN(from_keys_stores_each_distinct_key_once);
    RUN(from_keys_follows_its_options);
    return 0;
}
