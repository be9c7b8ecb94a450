/* Filters stored in memory: serializing, deserializing and viewing. */
#include "guard_pages.h"

static void a_round_trip_keeps_everything_but_sharing(void) {
    for (int i = 0; i < LAYOUT_COUNT; i++) {
        cuckoo_filter *original = create_filled(layout(i, 1000)), *copy, *shared;
        CHECK_OK(cuckoo_set_user_data(original, UINT64_MAX - 1));
        bytes stored = stored_bytes(original);
        CHECK(stored.len > HEADER_SIZE);
        CHECK(memcmp(stored.data + MAGIC_SIZE, "\1\0\0\0", 4) == 0);

        CHECK_OK(cuckoo_deserialize(stored.data, stored.len, 0, &copy));
        CHECK_OK(cuckoo_deserialize(stored.data, stored.len, CUCKOO_THREAD_SAFE, &shared));
        CHECK(is_stored_as(copy, stored) && is_stored_as(shared, stored));
        memset(stored.data, 0, stored.len);
        CHECK_HOLDS(copy, 0, 1000);
        CHECK_EQUAL(stats_of(copy).seed, SEED);
        CHECK_EQUAL(stats_of(copy).user_data, UINT64_MAX - 1);
        CHECK_EQUAL(stats_of(copy).flags, stats_of(original).flags & CUCKOO_SEMI_SORTED);
        CHECK(stats_of(shared).flags & CUCKOO_THREAD_SAFE);
        free(stored.data);
        cuckoo_free(original);
        cuckoo_free(copy);
        cuckoo_free(shared);
    }
}

static void a_small_buffer_is_told_the_size_needed(void) {
    cuckoo_filter *filter = create_filled((cuckoo_options){.capacity = 100});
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

static void a_buffer_may_be_unaligned_and_go_on_past_its_filter(void) {
    for (int i = 0; i < LAYOUT_COUNT; i++) {
        cuckoo_filter *original = create_filled(layout(i, 300));
        unsigned char buffer[8192];
        for (size_t offset = 0; offset <= 16; offset++) {
            cuckoo_filter *copy, *view;
            size_t room = sizeof buffer - offset, written;
            memset(buffer, 0xAA, sizeof buffer);
            CHECK_OK(cuckoo_serialize(original, buffer + offset, room, &written));
            CHECK_EQUAL(buffer[offset + written], 0xAA);
            CHECK_OK(cuckoo_deserialize(buffer + offset, room, 0, &copy));
            CHECK_OK(cuckoo_view(buffer + offset, room, 0, &view));
            CHECK(cuckoo_equals(copy, original) && cuckoo_equals(view, original));
            CHECK_HOLDS(view, 0, 300);
            cuckoo_free(copy);
            cuckoo_free(view);
        }
        cuckoo_free(original);
    }
}

static void check_view_before_guard_page(cuckoo_options options) {
    /* With ten times more keys than buckets, every bucket is read. */
    enum { PROBES = 600 };
    uint64_t keys[PROBES];
    bool found[PROBES];
    cuckoo_filter *original = create(options), *view, *copy;
    for (uint64_t key = 0; key < PROBES; key++)
        keys[key] = key;
    add_range(original, 0, options.capacity / 2);
    bytes stored = stored_bytes(original);
    guarded edge = guard(stored.data, stored.len);

    CHECK_OK(cuckoo_view(edge.data, stored.len, 0, &view));
    CHECK_OK(cuckoo_contains_many_u64(view, keys, PROBES, found));
    for (uint64_t key = 0; key < PROBES; key++) {
        CHECK_EQUAL(found[key], cuckoo_contains_u64(original, key));
        CHECK_EQUAL(found[key], cuckoo_contains_u64(view, key));
    }
    CHECK_OK(cuckoo_clone(view, 0, &copy));
    CHECK(cuckoo_equals(view, copy) && is_stored_as(view, stored));

    cuckoo_free(copy);
    cuckoo_free(view);
    cuckoo_free(original);
    unguard(edge);
    free(stored.data);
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

static void a_view_refuses_every_write(void) {
    cuckoo_filter *original = create((cuckoo_options){.capacity = 10000}), *view, *copy;
    add_range(original, 0, 100);
    bytes stored = stored_bytes(original);
    const cuckoo_key key = {"key", 3};
    const uint64_t number = 1;
    CHECK_OK(cuckoo_view(stored.data, stored.len, 0, &view));
    CHECK(stats_of(view).flags & CUCKOO_IS_READ_ONLY);

    CHECK_STATUS(cuckoo_add(view, "key", 3), CUCKOO_READ_ONLY);
    CHECK_STATUS(cuckoo_add_if_absent(view, "key", 3), CUCKOO_READ_ONLY);
    CHECK_STATUS(cuckoo_remove(view, "key", 3), CUCKOO_READ_ONLY);
    CHECK_STATUS(cuckoo_add_u64(view, number), CUCKOO_READ_ONLY);
    CHECK_STATUS(cuckoo_remove_u64(view, number), CUCKOO_READ_ONLY);
    CHECK_STATUS(cuckoo_add_many(view, &key, 1, NULL), CUCKOO_READ_ONLY);
    CHECK_STATUS(cuckoo_add_many_if_absent(view, &key, 1, NULL), CUCKOO_READ_ONLY);
    CHECK_STATUS(cuckoo_remove_many(view, &key, 1, NULL), CUCKOO_READ_ONLY);
    CHECK_STATUS(cuckoo_remove_many_u64(view, &number, 1, NULL), CUCKOO_READ_ONLY);
    CHECK_STATUS(cuckoo_clear(view), CUCKOO_READ_ONLY);
    CHECK_STATUS(cuckoo_merge(view, original), CUCKOO_READ_ONLY);
    CHECK_STATUS(cuckoo_shrink_to_fit(view), CUCKOO_READ_ONLY);
    CHECK_STATUS(cuckoo_set_user_data(view, 1), CUCKOO_READ_ONLY);
    bool added = true;
    CHECK_STATUS(cuckoo_add_many_u64(view, &number, 1, &added), CUCKOO_READ_ONLY);
    CHECK(!added);
    CHECK(is_stored_as(original, stored));

    CHECK_OK(cuckoo_clone(view, 0, &copy));
    CHECK_OK(cuckoo_merge(copy, view));
    CHECK_EQUAL(cuckoo_len(copy), 200);
    cuckoo_free(copy);
    cuckoo_free(view);
    cuckoo_free(original);
    free(stored.data);
}

static void an_unverified_view_touches_only_the_header(void) {
    cuckoo_filter *original = create_filled((cuckoo_options){.capacity = 100}), *view;
    bytes stored = stored_bytes(original);
    /* The table's place is the guard page. */
    guarded header = guard(stored.data, HEADER_SIZE);
    CHECK_OK(cuckoo_view(header.data, stored.len, CUCKOO_SKIP_VERIFY, &view));
    CHECK_EQUAL(cuckoo_len(view), 100);
    cuckoo_free(view);
    cuckoo_free(original);
    unguard(header);
    free(stored.data);
}

int main(void) {
    RUN(a_round_trip_keeps_everything_but_sharing);
    RUN(a_small_buffer_is_told_the_size_needed);
    RUN(a_buffer_may_be_unaligned_and_go_on_past_its_filter);
    RUN(a_view_reads_nothing_past_its_last_byte);
    RUN(a_view_refuses_every_write);
    RUN(an_unverified_view_touches_only_the_header);
    return 0;
}
