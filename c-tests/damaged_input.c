/* Empty, cut, altered, foreign and newer input, by every way of opening a filter. */
#include "guard_pages.h"
#include "memory_stream.h"

static bytes sample(void) {
    cuckoo_filter *filter = create_filled((cuckoo_options){.capacity = 100});
    bytes stored = stored_bytes(filter);
    cuckoo_free(filter);
    return stored;
}

static void check_refused(const void *data, size_t len, cuckoo_status expected) {
    guarded input = guard(data, len);
    CHECK_NO_HANDLE(cuckoo_deserialize(input.data, len, 0, &out), expected);
    CHECK_NO_HANDLE(cuckoo_view(input.data, len, 0, &out), expected);
    unguard(input);

    write_file("damaged", data, len);
    CHECK_NO_HANDLE(cuckoo_load("damaged", 0, &out), expected);
    CHECK_ERROR_HAS("damaged");
    CHECK_NO_HANDLE(cuckoo_map("damaged", 0, &out), expected);
    CHECK_ERROR_HAS("damaged");
    CHECK(unlink("damaged") == 0);
}

static void input_cut_at_any_length(void) {
    bytes stored = sample();
    for (size_t len = 0; len < stored.len; len++) {
        check_refused(stored.data, len, CUCKOO_CORRUPT);
        CHECK_NO_HANDLE(cuckoo_view(stored.data, len, CUCKOO_SKIP_VERIFY, &out), CUCKOO_CORRUPT);
    }
    CHECK_NO_HANDLE(cuckoo_deserialize(NULL, 0, 0, &out), CUCKOO_CORRUPT);
    free(stored.data);
}

static void input_altered_at_any_byte(void) {
    bytes stored = sample();
    for (size_t at = 0; at < stored.len; at++) {
        bool in_version = at >= MAGIC_SIZE && at < MAGIC_SIZE + 4;
        cuckoo_status expected = in_version ? CUCKOO_UNSUPPORTED_VERSION : CUCKOO_CORRUPT;
        unsigned char bit = (unsigned char)(1u << (at + 1) % 8);
        memory_stream stream = {.data = stored.data, .len = stored.len};
        stored.data[at] ^= bit;
        check_refused(stored.data, stored.len, expected);
        CHECK_NO_HANDLE(cuckoo_read(read_from_memory, &stream, 0, &out), expected);
        if (at < HEADER_SIZE)
            CHECK_NO_HANDLE(cuckoo_view(stored.data, stored.len, CUCKOO_SKIP_VERIFY, &out),
                            expected);
        stored.data[at] ^= bit;
    }
    free(stored.data);
}

static void foreign_input(void) {
    unsigned char foreign[1000];
    const int fillings[] = {0, 'x', 0xFF};
    for (size_t i = 0; i < COUNT_OF(fillings); i++) {
        memset(foreign, fillings[i], sizeof foreign);
        check_refused(foreign, sizeof foreign, CUCKOO_CORRUPT);
    }
}

static void a_newer_version_is_named(void) {
    bytes stored = sample();
    stored.data[MAGIC_SIZE] = 47;
    check_refused(stored.data, stored.len, CUCKOO_UNSUPPORTED_VERSION);
    CHECK_ERROR_HAS("47");
    free(stored.data);
}

static void a_file_may_not_go_on_past_its_filter(void) {
    bytes stored = sample();
    write_file("long", stored.data, stored.len);
    CHECK(truncate("long", (off_t)stored.len + 1) == 0);
    CHECK_NO_HANDLE(cuckoo_load("long", 0, &out), CUCKOO_CORRUPT);
    CHECK_NO_HANDLE(cuckoo_map("long", 0, &out), CUCKOO_CORRUPT);
    CHECK_NO_HANDLE(cuckoo_map("long", CUCKOO_SKIP_VERIFY, &out), CUCKOO_CORRUPT);
    free(stored.data);
}

static void an_unverified_table_of_any_bytes_is_safe_to_read(void) {
    for (int i = 0; i < LAYOUT_COUNT; i++) {
        cuckoo_filter *original = create_filled(layout(i, 500)), *view;
        bytes stored = stored_bytes(original);
        for (size_t at = HEADER_SIZE; at < stored.len; at++)
            stored.data[at] = at % 64 < 32 ? 0xFF : (unsigned char)(at * at / 7);
        guarded input = guard(stored.data, stored.len);
        CHECK_OK(cuckoo_view(input.data, stored.len, CUCKOO_SKIP_VERIFY, &view));
        /* A caught panic would show as a count of UINT32_MAX. */
        for (uint32_t key = 0; key < 2000; key++)
            CHECK(cuckoo_count(view, &key, sizeof key) <= 16);
        CHECK(!cuckoo_equals(view, original));
        cuckoo_free(view);
        cuckoo_free(original);
        unguard(input);
        free(stored.data);
    }
}

int main(void) {
    RUN(input_cut_at_any_length);
    RUN(input_altered_at_any_byte);
    RUN(foreign_input);
    RUN(a_newer_version_is_named);
    RUN(a_file_may_not_go_on_past_its_filter);
    RUN(an_unverified_table_of_any_bytes_is_safe_to_read);
    return 0;
}
