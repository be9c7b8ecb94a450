/* The situations in which cuckoo filters are known to lose keys. */
#include "filters.h"

static void refusals_change_nothing(void) {
    enum { CAPACITY = 10000, MOST_TRIED = 2 * CAPACITY };
    static bool accepted[MOST_TRIED];
    for (int i = 0; i < LAYOUT_COUNT; i++) {
        cuckoo_filter *filter = create_filled(layout(i, CAPACITY));
        uint64_t key = CAPACITY;
        for (int refusals = 0; refusals < 500; key++) {
            CHECK(key < MOST_TRIED);
            bytes before = stored_bytes(filter);
            cuckoo_status status = cuckoo_add_u64(filter, key);
            accepted[key] = status == CUCKOO_OK;
            if (!accepted[key]) {
                CHECK_STATUS(status, CUCKOO_FULL);
                CHECK(is_stored_as(filter, before));
                refusals++;
            }
            free(before.data);
        }
        CHECK_EQUAL(cuckoo_len(filter), key - 500);
        CHECK_HOLDS(filter, 0, CAPACITY);
        while (key-- > CAPACITY)
            CHECK(!accepted[key] || cuckoo_contains_u64(filter, key));
        cuckoo_free(filter);
    }
}

static void fill_and_empty(cuckoo_options options) {
    cuckoo_filter *filter = create_filled(options);
    CHECK_HOLDS(filter, 0, options.capacity);
    remove_range(filter, 0, options.capacity);
    CHECK_EQUAL(cuckoo_len(filter), 0);
    cuckoo_free(filter);
}

static void a_large_filter_empties_completely(void) {
    fill_and_empty((cuckoo_options){.capacity = 500000});
}

static void every_small_table_holds_its_capacity(void) {
    /* Tables differ by two buckets, or eight slots, so this step misses none. */
    for (uint64_t capacity = 1; capacity <= 4000; capacity += capacity < 100 ? 1 : 7)
        fill_and_empty((cuckoo_options){.capacity = capacity, .seed = capacity});
    for (int i = 0; i < LAYOUT_COUNT; i++)
        for (uint64_t capacity = 1; capacity <= 64; capacity++)
            fill_and_empty(layout(i, capacity));
}

/* At the narrow widths, many of these keys hash to all-zero fingerprint bits. */
static void keeps_what_it_accepts(uint32_t bits, uint32_t bucket_size, uint64_t flags) {
    enum { CAPACITY = 1000 };
    bool accepted[CAPACITY];
    cuckoo_filter *filter = create((cuckoo_options){.capacity = CAPACITY,
                                                    .fingerprint_bits = bits,
                                                    .bucket_size = bucket_size,
                                                    .flags = flags});
    CHECK_EQUAL(stats_of(filter).fingerprint_bits, bits);
    for (uint64_t key = 0; key < CAPACITY; key++)
        accepted[key] = cuckoo_add_u64(filter, key) == CUCKOO_OK;
    /* The full capacity is promised only from 8 bits and 4 slots up. */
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
        for (uint64_t sharing = 0; sharing <= CUCKOO_THREAD_SAFE; sharing += CUCKOO_THREAD_SAFE) {
            keeps_what_it_accepts(bits, 2, sharing);
            keeps_what_it_accepts(bits, 4, sharing);
            keeps_what_it_accepts(bits, 4, sharing | CUCKOO_SEMI_SORTED);
            if (bits <= 16)
                keeps_what_it_accepts(bits, 8, sharing);
        }
    }
}

static void one_key_cannot_crowd_out_the_others(void) {
    for (int i = 0; i < LAYOUT_COUNT; i++) {
        cuckoo_filter *filter = create(layout(i, 10000));
        add_range(filter, 0, 4000);
        for (uint32_t copies = 0; copies < 1000; copies++)
            CHECK_OK(cuckoo_add(filter, "again", 5));
        CHECK_EQUAL(cuckoo_count(filter, "again", 5), 1000);
        add_range(filter, 4000, 9999);
        CHECK_HOLDS(filter, 0, 9999);
        CHECK_EQUAL(cuckoo_len(filter), 10999);
        CHECK(stats_of(filter).used_slots < 10016);
        cuckoo_free(filter);
    }
}

int main(void) {
    RUN(refusals_change_nothing);
    RUN(a_large_filter_empties_completely);
    RUN(every_small_table_holds_its_capacity);
    RUN(every_width_keeps_its_keys);
    RUN(one_key_cannot_crowd_out_the_others);
    return 0;
}
