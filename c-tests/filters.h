/* Filter fixtures. Keys are ranges of integers, and seeds are fixed. */
#ifndef FILTERS_H
#define FILTERS_H

#include "check.h"

enum { SEED = 20240229, HEADER_SIZE = 256, MAGIC_SIZE = 8 };

/* The layouts cover every encoding, bucket size, bucket width and thread-safety mode. */
enum { LAYOUT_COUNT = 8 };
static inline cuckoo_options get_layout_options(int index, uint64_t capacity) {
    const cuckoo_options layouts[LAYOUT_COUNT] = {
        {.flags = 0},
        {.flags = CUCKOO_SEMI_SORTED},
        {.bucket_size = 2},
        {.bucket_size = 8, .false_positive_rate = 0.01},
        {.fingerprint_bits = 23},
        {.fingerprint_bits = 21, .flags = CUCKOO_SEMI_SORTED},
        {.flags = CUCKOO_THREAD_SAFE},
        {.flags = CUCKOO_THREAD_SAFE | CUCKOO_SEMI_SORTED},
    };
    cuckoo_options options = layouts[index];
    options.capacity = capacity;
    return options;
}

static inline cuckoo_filter *create_filter(cuckoo_options options) {
    cuckoo_filter *filter;
    options.struct_size = sizeof options;
    options.seed = options.seed ? options.seed : SEED;
    CHECK_OK(cuckoo_new_with_options(&options, &filter));
    return filter;
}

static inline cuckoo_stats get_stats(const cuckoo_filter *filter) {
    cuckoo_stats stats = {.struct_size = sizeof stats};
    CHECK_OK(cuckoo_get_stats(filter, &stats));
    return stats;
}

static inline cuckoo_batch describe_integers(const uint64_t *keys, size_t key_count) {
    return (cuckoo_batch){.struct_size = sizeof(cuckoo_batch),
                          .layout = CUCKOO_LAYOUT_FIXED_WIDTH,
                          .key_count = key_count,
                          .data = keys,
                          .data_len = key_count * sizeof *keys,
                          .key_width = sizeof *keys};
}

static inline void add_range(cuckoo_filter *filter, uint64_t first, uint64_t end) {
    for (uint64_t key = first; key < end; key++)
        CHECK_OK(cuckoo_add_u64(filter, key));
}

/* Adds `copy_count` copies of `key` by repeated doubling. */
static inline void add_copies(cuckoo_filter *filter, uint64_t key, uint32_t copy_count) {
    cuckoo_filter *copies;
    CHECK_OK(cuckoo_new_like(filter, 0, &copies));
    for (int bit = 31; bit >= 0; bit--) {
        CHECK_OK(cuckoo_merge(copies, copies));
        if (copy_count >> bit & 1)
            CHECK_OK(cuckoo_add_u64(copies, key));
    }
    CHECK_OK(cuckoo_merge(filter, copies));
    cuckoo_free(copies);
}

static inline void remove_range(cuckoo_filter *filter, uint64_t first, uint64_t end) {
    for (uint64_t key = first; key < end; key++)
        CHECK_OK(cuckoo_remove_u64(filter, key));
}

static inline uint64_t count_found(const cuckoo_filter *filter, uint64_t first, uint64_t end) {
    uint64_t found = 0;
    for (uint64_t key = first; key < end; key++)
        found += cuckoo_contains_u64(filter, key);
    return found;
}

#define CHECK_CONTAINS_RANGE(filter, first, end)                                                   \
    CHECK_EQUAL(count_found(filter, first, end), (end) - (first))

/* Returns a filter that contains the keys from 0 up to its capacity. */
static inline cuckoo_filter *create_filled_filter(cuckoo_options options) {
    cuckoo_filter *filter = create_filter(options);
    add_range(filter, 0, options.capacity);
    return filter;
}

typedef struct {
    unsigned char *data;
    size_t len;
} byte_buffer;

static inline byte_buffer serialize_filter(const cuckoo_filter *filter) {
    size_t size = cuckoo_serialized_size(filter);
    byte_buffer serialized = {malloc(size), 0};
    CHECK_OK(cuckoo_serialize(filter, serialized.data, size, &serialized.len));
    CHECK_EQUAL(serialized.len, size);
    return serialized;
}

static inline bool matches_serialized(const cuckoo_filter *filter, byte_buffer expected) {
    byte_buffer actual = serialize_filter(filter);
    bool is_equal =
        actual.len == expected.len && memcmp(actual.data, expected.data, actual.len) == 0;
    free(actual.data);
    return is_equal;
}

#endif
