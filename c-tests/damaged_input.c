/* Empty, truncated, corrupt, unrecognized and newer input, in every loading function. */
#include "guard_pages.h"
#include "memory_stream.h"

static byte_buffer serialize_sample_filter(void) {
    cuckoo_filter *filter = create_filled_filter((cuckoo_options){.capacity = 100});
    byte_buffer serialized = serialize_filter(filter);
    cuckoo_free(filter);
    return serialized;
}

static void check_rejected(const void *data, size_t len, cuckoo_status expected) {
    guarded_buffer input = create_guarded_buffer(data, len);
    CHECK_NO_HANDLE(cuckoo_deserialize(input.data, len, 0, &out), expected);
    CHECK_NO_HANDLE(cuckoo_view(input.data, len, 0, &out), expected);
    free_guarded_buffer(input);

    write_file("damaged", data, len);
    CHECK_NO_HANDLE(cuckoo_load("damaged", 0, &out), expected);
    CHECK_ERROR_CONTAINS("damaged");
    CHECK_NO_HANDLE(cuckoo_map("damaged", 0, &out), expected);
    CHECK_ERROR_CONTAINS("damaged");
    CHECK(unlink("damaged") == 0);
}

static void input_truncated_at_any_length_is_rejected(void) {
    byte_buffer serialized = serialize_sample_filter();
    for (size_t len = 0; len < serialized.len; len++) {
        check_rejected(serialized.data, len, CUCKOO_CORRUPT);
        CHECK_NO_HANDLE(cuckoo_view(serialized.data, len, CUCKOO_SKIP_VERIFY, &out),
                        CUCKOO_CORRUPT);
    }
    CHECK_NO_HANDLE(cuckoo_deserialize(NULL, 0, 0, &out), CUCKOO_CORRUPT);
    free(serialized.data);
}

static void input_corrupted_at_any_byte_is_rejected(void) {
    byte_buffer serialized = serialize_sample_filter();
    for (size_t offset = 0; offset < serialized.len; offset++) {
        bool in_version = offset >= MAGIC_SIZE && offset < MAGIC_SIZE + 4;
        cuckoo_status expected = in_version ? CUCKOO_UNSUPPORTED_VERSION : CUCKOO_CORRUPT;
        /* In the version's first byte, this bit gives 7, and not an earlier version. */
        unsigned char bit = (unsigned char)(1u << (offset + 2) % 8);
        memory_stream stream = {.data = serialized.data, .len = serialized.len};
        serialized.data[offset] ^= bit;
        check_rejected(serialized.data, serialized.len, expected);
        CHECK_NO_HANDLE(cuckoo_read(read_from_memory, &stream, 0, &out), expected);
        if (offset < HEADER_SIZE)
            CHECK_NO_HANDLE(cuckoo_view(serialized.data, serialized.len, CUCKOO_SKIP_VERIFY, &out),
                            expected);
        serialized.data[offset] ^= bit;
    }
    free(serialized.data);
}

static void unrecognized_input_is_rejected(void) {
    unsigned char input[1000];
    const int fill_bytes[] = {0, 'x', 0xFF};
    for (size_t i = 0; i < COUNT_OF(fill_bytes); i++) {
        memset(input, fill_bytes[i], sizeof input);
        check_rejected(input, sizeof input, CUCKOO_CORRUPT);
    }
}

static void a_newer_version_is_named(void) {
    byte_buffer serialized = serialize_sample_filter();
    serialized.data[MAGIC_SIZE] = 47;
    check_rejected(serialized.data, serialized.len, CUCKOO_UNSUPPORTED_VERSION);
    CHECK_ERROR_CONTAINS("47");
    free(serialized.data);
}

static void a_file_with_trailing_data_is_rejected(void) {
    byte_buffer serialized = serialize_sample_filter();
    write_file("long", serialized.data, serialized.len);
    CHECK(truncate("long", (off_t)serialized.len + 1) == 0);
    CHECK_NO_HANDLE(cuckoo_load("long", 0, &out), CUCKOO_CORRUPT);
    CHECK_NO_HANDLE(cuckoo_map("long", 0, &out), CUCKOO_CORRUPT);
    CHECK_NO_HANDLE(cuckoo_map("long", CUCKOO_SKIP_VERIFY, &out), CUCKOO_CORRUPT);
    free(serialized.data);
}

static void an_unverified_table_of_any_bytes_is_safe_to_read(void) {
    for (int i = 0; i < LAYOUT_COUNT; i++) {
        cuckoo_filter *original = create_filled_filter(get_layout_options(i, 500)), *view;
        byte_buffer serialized = serialize_filter(original);
        for (size_t offset = HEADER_SIZE; offset < serialized.len; offset++)
            serialized.data[offset] =
                offset % 64 < 32 ? 0xFF : (unsigned char)(offset * offset / 7);
        guarded_buffer input = create_guarded_buffer(serialized.data, serialized.len);
        CHECK_OK(cuckoo_view(input.data, serialized.len, CUCKOO_SKIP_VERIFY, &view));
        /* A caught panic would show as a count of UINT32_MAX. */
        for (uint32_t key = 0; key < 2000; key++)
            CHECK(cuckoo_count(view, &key, sizeof key) <= 16);
        CHECK(!cuckoo_equals(view, original));
        cuckoo_free(view);
        cuckoo_free(original);
        free_guarded_buffer(input);
        free(serialized.data);
    }
}

int main(void) {
    RUN(input_truncated_at_any_length_is_rejected);
    RUN(input_corrupted_at_any_byte_is_rejected);
    RUN(unrecognized_input_is_rejected);
    RUN(a_newer_version_is_named);
    RUN(a_file_with_trailing_data_is_rejected);
    RUN(an_unverified_table_of_any_bytes_is_safe_to_read);
    return 0;
}
