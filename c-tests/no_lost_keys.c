/* The situations in which cuckoo filters are known to lose keys. */
#include "filters.h"

static void rejections_change_nothing(void) {
    enum { CAPACITY = 10000, MAX_ATTEMPTS = 2 * CAPACITY };
    static bool accepted[MAX_ATTEMPTS];
    for (int i = 0; i < LAYOUT_COUNT; i++) {
        cuckoo_filter *filter = create_filled_filter(get_layout_options(i, CAPACITY));
        uint64_t key = CAPACITY;
        for (int rejection_count = 0; rejection_count < 500; key++) {
            CHECK(key < MAX_ATTEMPTS);
            byte_buffer original_bytes = serialize_filter(filter);
            cuckoo_status status = cuckoo_add_u64(filter, key);
            accepted[key] = status == CUCKOO_OK;
            if (!accepted[key]) {
                CHECK_STATUS(status, CUCKOO_FULL);
                CHECK(matches_serialized(filter, original_bytes));
                rejection_count++;
            }
            free(original_bytes.data);
        }
        CHECK_EQUAL(cuckoo_len(filter), key - 500);
        CHECK_CONTAINS_RANGE(filter, 0, CAPACITY);
        while (key-- > CAPACITY)
            CHECK(!accepted[key] || cuckoo_contains_u64(filter, key));
        cuckoo_free(filter);
    }
}

static void fill_and_empty(cuckoo_options options) {
    cuckoo_filter *filter = create_filled_filter(options);
    CHECK_CONTAINS_RANGE(filter, 0, options.capacity);
    remove_range(filter, 0, options.capacity);
    CHECK_EQUAL(cuckoo_len(filter), 0);
    cuckoo_free(filter);
}

static void a_large_filter_empties_completely(void) {
    fill_and_empty((cuckoo_options){.capacity = 500000});
}

static void every_small_table_accepts_its_capacity(void) {
    /* Tables differ by two buckets, or eight slots, so this step misses none. */
    for (uint64_t capacity = 1; capacity <= 4000; capacity += capacity < 100 ? 1 : 7)
        fill_and_empty((cuckoo_options){.capacity = capacity, .seed = capacity});
    for (int i = 0; i < LAYOUT_COUNT; i++)
        for (uint64_t capacity = 1; capacity <= 64; capacity++)
            fill_and_empty(get_layout_options(i, capacity));
}

/* At the narrow widths, many of these keys hash to all-zero fingerprint bits. */
static void check_accepted_keys_are_kept(uint32_t bits, uint32_t bucket_size, uint64_t flags) {
    enum { CAPACITY = 1000 };
    bool accepted[CAPACITY];
    cuckoo_filter *filter = create_filter((cuckoo_options){.capacity = CAPACITY,
                                                           .fingerprint_bits = bits,
                                                           .bucket_size = bucket_size,
                                                           .flags = flags});
    CHECK_EQUAL(get_stats(filter).fingerprint_bits, bits);
    for (uint64_t key = 0; key < CAPACITY; key++)
        accepted[key] = cuckoo_add_u64(filter, key) == CUCKOO_OK;
    /* The full capacity is guaranteed only from 8 bits and 4 slots up. */
    CHECK(cuckoo_len(filter) >= (bits >= 8 && bucket_size >= 4 ? CAPACITY : CAPACITY / 2));
    for (uint64_t key = 0; key < CAPACITY; key++) {
        if (accepted[key]) {
            CHECK(cuckoo_contains_u64(filter, key));
            CHECK_OK(cuckoo_remove_u64(filter, key));
        }
    }
    CHECK_EQUAL(cuckoo_len(filter), 0);
    cuckoo_free(filter);
}

static void every_width_keeps_its_keys(void) {
    for (uint32_t bits = 4; bits <= 32; bits++) {
        for (uint64_t thread_safety_flag = 0; thread_safety_flag <= CUCKOO_THREAD_SAFE;
             thread_safety_flag += CUCKOO_THREAD_SAFE) {
            check_accepted_keys_are_kept(bits, 2, thread_safety_flag);
            check_accepted_keys_are_kept(bits, 4, thread_safety_flag);
            check_accepted_keys_are_kept(bits, 4, thread_safety_flag | CUCKOO_SEMI_SORTED);
            if (bits <= 16)
                check_accepted_keys_are_kept(bits, 8, thread_safety_flag);
        }
    }
}

static void repeats_of_one_key_do_not_consume_capacity(void) {
    for (int i = 0; i < LAYOUT_COUNT; i++) {
        cuckoo_filter *filter = create_filter(get_layout_options(i, 10000));
        add_range(filter, 0, 4000);
        for (uint32_t copies = 0; copies < 1000; copies++)
            CHECK_OK(cuckoo_add(filter, "again", 5));
        CHECK_EQUAL(cuckoo_count(filter, "again", 5), 1000);
        add_range(filter, 4000, 9999);
        CHECK_CONTAINS_RANGE(filter, 0, 9999);
        CHECK_EQUAL(cuckoo_len(filter), 10999);
        CHECK(get_stats(filter).used_slots < 10016);
        cuckoo_free(filter);
    }
}

int main(void) {
    RUN(rejections_change_nothing);
    RUN(a_large_filter_empties_completely);
    RUN(every_small_table_accepts_its_capacity);
    RUN(every_width_keeps_its_keys);
    RUN(repeats_of_one_key_do_not_consume_capacity);
    return 0;
}
