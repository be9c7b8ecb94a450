/* Single-key operations, and edge cases of key contents and lengths. */
#include "guard_pages.h"

static void add_increments_and_remove_decrements_the_count(void) {
    for (int i = 0; i < LAYOUT_COUNT; i++) {
        cuckoo_options options = get_layout_options(i, 100);
        options.flags |= CUCKOO_ALLOW_UNSAFE_REMOVAL;
        cuckoo_filter *filter = create_filter(options);
        CHECK(!cuckoo_contains(filter, "key", 3));
        CHECK_OK(cuckoo_add_if_absent(filter, "key", 3));
        CHECK_STATUS(cuckoo_add_if_absent(filter, "key", 3), CUCKOO_ALREADY_PRESENT);
        CHECK_OK(cuckoo_add(filter, "key", 3));
        for (uint32_t copies = 2; copies > 0; copies--) {
            CHECK(cuckoo_contains(filter, "key", 3));
            CHECK_EQUAL(cuckoo_count(filter, "key", 3), copies);
            CHECK_EQUAL(cuckoo_len(filter), copies);
            CHECK_OK(cuckoo_remove(filter, "key", 3));
        }
        CHECK_EQUAL(cuckoo_count(filter, "key", 3), 0);
        CHECK_STATUS(cuckoo_remove(filter, "key", 3), CUCKOO_NOT_FOUND);
        cuckoo_free(filter);
    }
}

static void the_empty_key_is_valid(void) {
    cuckoo_filter *filter =
        create_filter((cuckoo_options){.capacity = 100, .flags = CUCKOO_ALLOW_UNSAFE_REMOVAL});
    CHECK(!cuckoo_contains(filter, NULL, 0));
    CHECK_OK(cuckoo_add(filter, NULL, 0));
    CHECK_STATUS(cuckoo_add_if_absent(filter, "", 0), CUCKOO_ALREADY_PRESENT);
    CHECK_EQUAL(cuckoo_count(filter, NULL, 0), 1);
    CHECK_OK(cuckoo_remove(filter, "ignored", 0));
    CHECK_STATUS(cuckoo_remove(filter, NULL, 0), CUCKOO_NOT_FOUND);
    cuckoo_free(filter);
}

static void a_nul_does_not_terminate_a_key(void) {
    cuckoo_filter *filter = create_filter((cuckoo_options){.capacity = 100});
    CHECK_OK(cuckoo_add(filter, "a\0b", 3));
    CHECK(cuckoo_contains(filter, "a\0b", 3));
    CHECK(!cuckoo_contains(filter, "a\0c", 3));
    CHECK(!cuckoo_contains(filter, "a\0", 2));
    CHECK(!cuckoo_contains(filter, "a", 1));
    cuckoo_free(filter);
}

static void an_integer_is_its_little_endian_bytes(void) {
    cuckoo_filter *filter = create_filter((cuckoo_options){.capacity = 100});
    const uint64_t integers[] = {0, 1, UINT64_C(0x0807060504030201), UINT64_MAX};
    for (size_t i = 0; i < COUNT_OF(integers); i++) {
        unsigned char key[8];
        for (int byte = 0; byte < 8; byte++)
            key[byte] = (unsigned char)(integers[i] >> 8 * byte);
        CHECK_OK(cuckoo_add_u64(filter, integers[i]));
        CHECK_OK(cuckoo_remove(filter, key, 8));
        CHECK_OK(cuckoo_add(filter, key, 8));
        CHECK(cuckoo_contains_u64(filter, integers[i]));
        CHECK_OK(cuckoo_remove_u64(filter, integers[i]));
    }
    cuckoo_free(filter);
}

static void no_byte_past_a_key_is_read(void) {
    enum { MAX_KEY_LEN = 1100 };
    unsigned char text[MAX_KEY_LEN];
    memset(text, 'k', sizeof text);
    guarded_buffer copy = create_guarded_buffer(text, sizeof text);
    cuckoo_key keys[MAX_KEY_LEN];
    for (size_t len = 0; len < MAX_KEY_LEN; len++)
        keys[len] = (cuckoo_key){copy.data + MAX_KEY_LEN - len, len};

    cuckoo_filter *filter = create_filter((cuckoo_options){.capacity = MAX_KEY_LEN});
    CHECK_OK(cuckoo_add_many(filter, keys, MAX_KEY_LEN, NULL));
    for (size_t len = 0; len < MAX_KEY_LEN; len++)
        CHECK_OK(cuckoo_remove(filter, keys[len].data, len));
    CHECK_EQUAL(cuckoo_len(filter), 0);
    cuckoo_free(filter);
    free_guarded_buffer(copy);
}

int main(void) {
    RUN(add_increments_and_remove_decrements_the_count);
    RUN(the_empty_key_is_valid);
    RUN(a_nul_does_not_terminate_a_key);
    RUN(an_integer_is_its_little_endian_bytes);
    RUN(no_byte_past_a_key_is_read);
    return 0;
}
