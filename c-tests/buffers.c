/* Filters stored in memory: serializing, deserializing and viewing. */
#include "guard_pages.h"

static void a_round_trip_preserves_everything_but_thread_safety(void) {
    for (int i = 0; i < LAYOUT_COUNT; i++) {
        cuckoo_filter *original = create_filled_filter(get_layout_options(i, 1000)), *copy, *shared;
        CHECK_OK(cuckoo_set_user_data(original, UINT64_MAX - 1));
        byte_buffer serialized = serialize_filter(original);
        CHECK(serialized.len > HEADER_SIZE);
        CHECK(memcmp(serialized.data + MAGIC_SIZE, "\3\0\0\0", 4) == 0);

        CHECK_OK(cuckoo_deserialize(serialized.data, serialized.len, 0, &copy));
        CHECK_OK(cuckoo_deserialize(serialized.data, serialized.len, CUCKOO_THREAD_SAFE, &shared));
        CHECK(matches_serialized(copy, serialized) && matches_serialized(shared, serialized));
        memset(serialized.data, 0, serialized.len);
        CHECK_CONTAINS_RANGE(copy, 0, 1000);
        CHECK_EQUAL(get_stats(copy).seed, SEED);
        CHECK_EQUAL(get_stats(copy).user_data, UINT64_MAX - 1);
        CHECK_EQUAL(get_stats(copy).flags, get_stats(original).flags & CUCKOO_SEMI_SORTED);
        CHECK(get_stats(shared).flags & CUCKOO_THREAD_SAFE);
        free(serialized.data);
        cuckoo_free(original);
        cuckoo_free(copy);
        cuckoo_free(shared);
    }
}

static void a_small_buffer_reports_the_required_size(void) {
    cuckoo_filter *filter = create_filled_filter((cuckoo_options){.capacity = 100});
    size_t size = cuckoo_serialized_size(filter), written = 0;
    unsigned char buffer[1024];
    memset(buffer, 0xAA, sizeof buffer);
    CHECK_STATUS(cuckoo_serialize(filter, NULL, 0, &written), CUCKOO_BUFFER_TOO_SMALL);
    CHECK_EQUAL(written, size);
    written = 0;
    CHECK_STATUS(cuckoo_serialize(filter, buffer, size - 1, &written), CUCKOO_BUFFER_TOO_SMALL);
    CHECK_EQUAL(written, size);
    CHECK_EQUAL(buffer[size - 1], 0xAA);
    CHECK_STATUS(cuckoo_serialize(filter, buffer, size - 1, NULL), CUCKOO_BUFFER_TOO_SMALL);
    CHECK_OK(cuckoo_serialize(filter, buffer, size, NULL));
    cuckoo_free(filter);
}

static void a_buffer_may_be_unaligned_and_have_trailing_bytes(void) {
    for (int i = 0; i < LAYOUT_COUNT; i++) {
        cuckoo_filter *original = create_filled_filter(get_layout_options(i, 300));
        unsigned char buffer[8192];
        for (size_t offset = 0; offset <= 16; offset++) {
            cuckoo_filter *copy, *view;
            size_t buffer_size = sizeof buffer - offset, written;
            memset(buffer, 0xAA, sizeof buffer);
            CHECK_OK(cuckoo_serialize(original, buffer + offset, buffer_size, &written));
            CHECK_EQUAL(buffer[offset + written], 0xAA);
            CHECK_OK(cuckoo_deserialize(buffer + offset, buffer_size, 0, &copy));
            CHECK_OK(cuckoo_view(buffer + offset, buffer_size, 0, &view));
            CHECK(cuckoo_equals(copy, original) && cuckoo_equals(view, original));
            CHECK_CONTAINS_RANGE(view, 0, 300);
            cuckoo_free(copy);
            cuckoo_free(view);
        }
        cuckoo_free(original);
    }
}

static void check_view_before_guard_page(cuckoo_options options) {
    /* With ten times more keys than buckets, every bucket is read. */
    enum { PROBE_COUNT = 600 };
    uint64_t keys[PROBE_COUNT];
    bool found[PROBE_COUNT];
    cuckoo_filter *original = create_filter(options), *view, *copy;
    for (uint64_t key = 0; key < PROBE_COUNT; key++)
        keys[key] = key;
    add_range(original, 0, options.capacity / 2);
    byte_buffer serialized = serialize_filter(original);
    guarded_buffer guarded_copy = create_guarded_buffer(serialized.data, serialized.len);

    CHECK_OK(cuckoo_view(guarded_copy.data, serialized.len, 0, &view));
    CHECK_OK(cuckoo_contains_many_u64(view, keys, PROBE_COUNT, found));
    for (uint64_t key = 0; key < PROBE_COUNT; key++) {
        CHECK_EQUAL(found[key], cuckoo_contains_u64(original, key));
        CHECK_EQUAL(found[key], cuckoo_contains_u64(view, key));
    }
    CHECK_OK(cuckoo_clone(view, 0, &copy));
    CHECK(cuckoo_equals(view, copy) && matches_serialized(view, serialized));

    cuckoo_free(copy);
    cuckoo_free(view);
    cuckoo_free(original);
    free_guarded_buffer(guarded_copy);
    free(serialized.data);
}

static void a_view_reads_nothing_past_its_last_byte(void) {
    for (uint32_t bits = 4; bits <= 32; bits++) {
        for (uint64_t capacity = 8; capacity <= 40; capacity += 8) {
            cuckoo_options options = {.capacity = capacity, .fingerprint_bits = bits};
            for (uint32_t slots = 2; slots <= (bits <= 16 ? 8 : 4); slots *= 2) {
                options.bucket_size = slots;
                check_view_before_guard_page(options);
            }
            options.bucket_size = 4;
            options.flags = CUCKOO_SEMI_SORTED;
            check_view_before_guard_page(options);
        }
    }
}

static void a_view_rejects_every_write(void) {
    cuckoo_filter *original = create_filter((cuckoo_options){.capacity = 10000}), *view, *copy;
    add_range(original, 0, 100);
    byte_buffer serialized = serialize_filter(original);
    const cuckoo_key key = {"key", 3};
    const uint64_t integer_key = 1;
    CHECK_OK(cuckoo_view(serialized.data, serialized.len, 0, &view));
    CHECK(get_stats(view).flags & CUCKOO_IS_READ_ONLY);

    CHECK_STATUS(cuckoo_add(view, "key", 3), CUCKOO_READ_ONLY);
    CHECK_STATUS(cuckoo_add_if_absent(view, "key", 3), CUCKOO_READ_ONLY);
    CHECK_STATUS(cuckoo_remove(view, "key", 3), CUCKOO_READ_ONLY);
    CHECK_STATUS(cuckoo_add_u64(view, integer_key), CUCKOO_READ_ONLY);
    CHECK_STATUS(cuckoo_remove_u64(view, integer_key), CUCKOO_READ_ONLY);
    CHECK_STATUS(cuckoo_add_many(view, &key, 1, NULL), CUCKOO_READ_ONLY);
    CHECK_STATUS(cuckoo_add_many_if_absent(view, &key, 1, NULL), CUCKOO_READ_ONLY);
    CHECK_STATUS(cuckoo_remove_many(view, &key, 1, NULL), CUCKOO_READ_ONLY);
    CHECK_STATUS(cuckoo_remove_many_u64(view, &integer_key, 1, NULL), CUCKOO_READ_ONLY);
    CHECK_STATUS(cuckoo_clear(view), CUCKOO_READ_ONLY);
    CHECK_STATUS(cuckoo_merge(view, original), CUCKOO_READ_ONLY);
    CHECK_STATUS(cuckoo_shrink_to_fit(view), CUCKOO_READ_ONLY);
    CHECK_STATUS(cuckoo_set_user_data(view, 1), CUCKOO_READ_ONLY);
    bool added = true;
    CHECK_STATUS(cuckoo_add_many_u64(view, &integer_key, 1, &added), CUCKOO_READ_ONLY);
    CHECK(!added);
    CHECK(matches_serialized(original, serialized));

    CHECK_OK(cuckoo_clone(view, 0, &copy));
    CHECK_OK(cuckoo_merge(copy, view));
    CHECK_EQUAL(cuckoo_len(copy), 200);
    cuckoo_free(copy);
    cuckoo_free(view);
    cuckoo_free(original);
    free(serialized.data);
}

static void an_unverified_view_reads_only_the_header(void) {
    cuckoo_filter *original = create_filled_filter((cuckoo_options){.capacity = 100}), *view;
    byte_buffer serialized = serialize_filter(original);
    /* The table starts at the guard page, so reading it would fault. */
    guarded_buffer header = create_guarded_buffer(serialized.data, HEADER_SIZE);
    CHECK_OK(cuckoo_view(header.data, serialized.len, CUCKOO_SKIP_VERIFY, &view));
    CHECK_EQUAL(cuckoo_len(view), 100);
    cuckoo_free(view);
    cuckoo_free(original);
    free_guarded_buffer(header);
    free(serialized.data);
}

int main(void) {
    RUN(a_round_trip_preserves_everything_but_thread_safety);
    RUN(a_small_buffer_reports_the_required_size);
    RUN(a_buffer_may_be_unaligned_and_have_trailing_bytes);
    RUN(a_view_reads_nothing_past_its_last_byte);
    RUN(a_view_rejects_every_write);
    RUN(an_unverified_view_reads_only_the_header);
    return 0;
}
