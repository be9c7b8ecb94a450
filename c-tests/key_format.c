/* The key format that a filter records. */
#include "filters.h"

/* Checks the format, also after further adds and in a view, and then clears the filter. */
static void check_format_and_clear(cuckoo_filter *filter, uint64_t expected) {
    cuckoo_filter *view;
    CHECK_OK(cuckoo_add_u64(filter, 1));
    CHECK_OK(cuckoo_add(filter, "2", 1));
    byte_buffer serialized = serialize_filter(filter);
    CHECK_OK(cuckoo_view(serialized.data, serialized.len, 0, &view));
    CHECK_EQUAL(get_stats(view).key_format, expected);
    CHECK(cuckoo_contains_u64(view, 1) && cuckoo_contains(view, "2", 1));
    CHECK_STATUS(cuckoo_set_key_format(view, CUCKOO_KEY_FORMAT_HEX), CUCKOO_READ_ONLY);
    cuckoo_free(view);
    free(serialized.data);
    CHECK_OK(cuckoo_clear(filter));
    CHECK_EQUAL(get_stats(filter).key_format, CUCKOO_KEY_FORMAT_UNKNOWN);
}

static void the_first_add_records_its_format(void) {
    const uint64_t integer = 42;
    const cuckoo_key key = {&integer, sizeof integer};
    const cuckoo_batch batch = describe_integers(&integer, 1);
    cuckoo_filter *filter;
    CHECK_OK(
        cuckoo_from_batch(&(cuckoo_options){.struct_size = sizeof(cuckoo_options), .capacity = 100},
                          &batch, &filter));
    check_format_and_clear(filter, CUCKOO_KEY_FORMAT_INTEGER);
    CHECK_OK(cuckoo_add_u64(filter, integer));
    check_format_and_clear(filter, CUCKOO_KEY_FORMAT_INTEGER);
    CHECK_OK(cuckoo_add_many_u64(filter, &integer, 1, NULL));
    check_format_and_clear(filter, CUCKOO_KEY_FORMAT_INTEGER);
    CHECK_OK(cuckoo_add_batch(filter, &batch, 0, NULL));
    check_format_and_clear(filter, CUCKOO_KEY_FORMAT_INTEGER);
    CHECK_OK(cuckoo_add(filter, key.data, key.len));
    check_format_and_clear(filter, CUCKOO_KEY_FORMAT_BYTES);
    CHECK_OK(cuckoo_add_many(filter, &key, 1, NULL));
    check_format_and_clear(filter, CUCKOO_KEY_FORMAT_BYTES);
    cuckoo_free(filter);
}

static void the_conditional_and_expiring_integer_adds_record_integers(void) {
    cuckoo_filter *filter = create_filter(
        (cuckoo_options){.capacity = 100, .ttl_ms = 15000, .flags = CUCKOO_MANUAL_CLOCK});
    CHECK_OK(cuckoo_add_if_absent_u64(filter, 42));
    CHECK_STATUS(cuckoo_add_if_absent_u64(filter, 42), CUCKOO_ALREADY_PRESENT);
    check_format_and_clear(filter, CUCKOO_KEY_FORMAT_INTEGER);
    CHECK_OK(cuckoo_add_if_absent_with_ttl_u64(filter, 42, 1));
    CHECK_STATUS(cuckoo_add_if_absent_with_ttl_u64(filter, 42, 1), CUCKOO_ALREADY_PRESENT);
    check_format_and_clear(filter, CUCKOO_KEY_FORMAT_INTEGER);
    CHECK_OK(cuckoo_add_with_ttl_u64(filter, 42, 1));
    CHECK(cuckoo_contains_u64(filter, 42));
    CHECK_OK(cuckoo_set_time(filter, 1000));
    CHECK(!cuckoo_contains_u64(filter, 42));
    check_format_and_clear(filter, CUCKOO_KEY_FORMAT_INTEGER);
    cuckoo_free(filter);
}

static void an_explicit_format_overrides_the_first_add(void) {
    cuckoo_filter *filter = create_filled_filter((cuckoo_options){.capacity = 10});
    CHECK_OK(cuckoo_set_key_format(filter, CUCKOO_KEY_FORMAT_COMPOSITE));
    CHECK_EQUAL(get_stats(filter).key_format, CUCKOO_KEY_FORMAT_COMPOSITE);
    CHECK_OK(cuckoo_clear(filter));
    CHECK_OK(cuckoo_set_key_format(filter, CUCKOO_KEY_FORMAT_HEX));
    CHECK_STATUS(cuckoo_set_key_format(filter, 260), CUCKOO_INVALID_ARGUMENT);
    CHECK_ERROR_CONTAINS("260");
    CHECK_STATUS(cuckoo_set_key_format(NULL, CUCKOO_KEY_FORMAT_HEX), CUCKOO_INVALID_ARGUMENT);
    check_format_and_clear(filter, CUCKOO_KEY_FORMAT_HEX);
    cuckoo_free(filter);
}

int main(void) {
    RUN(the_first_add_records_its_format);
    RUN(the_conditional_and_expiring_integer_adds_record_integers);
    RUN(an_explicit_format_overrides_the_first_add);
    return 0;
}
