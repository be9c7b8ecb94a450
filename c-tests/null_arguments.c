/* NULL as each pointer argument. */
#include "filters.h"
#include "memory_stream.h"

#define CHECK_INVALID(call) CHECK_STATUS(call, CUCKOO_INVALID_ARGUMENT)

static const cuckoo_key KEYS[] = {{"a", 1}, {"b", 1}};
static const uint64_t INTEGER_KEYS[] = {1, 2};

static void a_null_handle_is_rejected(void) {
    cuckoo_filter *filter = create_filter((cuckoo_options){.capacity = 10});
    cuckoo_stats stats = {.struct_size = sizeof stats};
    unsigned char buffer[1024];
    memory_stream stream = {.data = buffer, .len = sizeof buffer};
    size_t written;

    CHECK_NO_HANDLE(cuckoo_clone(NULL, 0, &out), CUCKOO_INVALID_ARGUMENT);
    CHECK_NO_HANDLE(cuckoo_new_like(NULL, 0, &out), CUCKOO_INVALID_ARGUMENT);
    CHECK_INVALID(cuckoo_clear(NULL));
    CHECK_INVALID(cuckoo_add(NULL, "a", 1));
    CHECK_INVALID(cuckoo_add_if_absent(NULL, "a", 1));
    CHECK_INVALID(cuckoo_remove(NULL, "a", 1));
    CHECK_INVALID(cuckoo_add_u64(NULL, 1));
    CHECK_INVALID(cuckoo_remove_u64(NULL, 1));
    CHECK_INVALID(cuckoo_add_many(NULL, KEYS, 2, NULL));
    CHECK_INVALID(cuckoo_add_many_if_absent(NULL, KEYS, 2, NULL));
    CHECK_INVALID(cuckoo_remove_many(NULL, KEYS, 2, NULL));
    CHECK_INVALID(cuckoo_add_many_u64(NULL, INTEGER_KEYS, 2, NULL));
    CHECK_INVALID(cuckoo_remove_many_u64(NULL, INTEGER_KEYS, 2, NULL));
    CHECK_INVALID(cuckoo_get_stats(NULL, &stats));
    CHECK_INVALID(cuckoo_merge(NULL, filter));
    CHECK_INVALID(cuckoo_merge(filter, NULL));
    CHECK_INVALID(cuckoo_shrink_to_fit(NULL));
    CHECK_INVALID(cuckoo_set_user_data(NULL, 1));
    CHECK_INVALID(cuckoo_serialize(NULL, buffer, sizeof buffer, &written));
    CHECK_INVALID(cuckoo_write(NULL, write_to_memory, &stream));
    CHECK_INVALID(cuckoo_save(NULL, "filter"));
    CHECK(access("filter", F_OK) != 0);

    CHECK_EQUAL(cuckoo_len(NULL), 0);
    CHECK_EQUAL(cuckoo_serialized_size(NULL), 0);
    CHECK(!cuckoo_equals(filter, NULL) && !cuckoo_equals(NULL, filter));
    cuckoo_free(NULL);
    cuckoo_free(filter);
}

#define CHECK_ALL_REPORTED_PRESENT(call)                                                           \
    do {                                                                                           \
        bool found[2] = {false, false};                                                            \
        CHECK_INVALID(call);                                                                       \
        CHECK(found[0] && found[1]);                                                               \
    } while (0)

static void an_invalid_lookup_reports_the_key_as_present(void) {
    cuckoo_filter *empty = create_filter((cuckoo_options){.capacity = 10});
    const cuckoo_key with_null[] = {{"a", 1}, {NULL, 1}};
    CHECK(cuckoo_contains(NULL, "a", 1));
    CHECK(cuckoo_contains(empty, NULL, 1));
    CHECK(cuckoo_contains_u64(NULL, 1));
    CHECK_EQUAL(cuckoo_count(NULL, "a", 1), UINT32_MAX);
    CHECK_EQUAL(cuckoo_count(empty, NULL, 1), UINT32_MAX);
    CHECK_ALL_REPORTED_PRESENT(cuckoo_contains_many(NULL, KEYS, 2, found));
    CHECK_ALL_REPORTED_PRESENT(cuckoo_contains_many(empty, NULL, 2, found));
    CHECK_ALL_REPORTED_PRESENT(cuckoo_contains_many(empty, with_null, 2, found));
    CHECK_ALL_REPORTED_PRESENT(cuckoo_contains_many_u64(NULL, INTEGER_KEYS, 2, found));
    CHECK_ALL_REPORTED_PRESENT(cuckoo_contains_many_u64(empty, NULL, 2, found));
    cuckoo_free(empty);
}

static void null_data_is_rejected(void) {
    cuckoo_filter *filter = create_filter((cuckoo_options){.capacity = 10});
    size_t written;
    CHECK_INVALID(cuckoo_add(filter, NULL, 1));
    CHECK_INVALID(cuckoo_add_if_absent(filter, NULL, 1));
    CHECK_INVALID(cuckoo_remove(filter, NULL, 1));
    CHECK_INVALID(cuckoo_add_many(filter, NULL, 2, NULL));
    CHECK_INVALID(cuckoo_add_many_if_absent(filter, NULL, 2, NULL));
    CHECK_INVALID(cuckoo_remove_many(filter, NULL, 2, NULL));
    CHECK_INVALID(cuckoo_add_many_u64(filter, NULL, 2, NULL));
    CHECK_INVALID(cuckoo_remove_many_u64(filter, NULL, 2, NULL));
    CHECK_INVALID(cuckoo_serialize(filter, NULL, 4096, &written));
    CHECK_INVALID(cuckoo_write(filter, NULL, NULL));
    CHECK_INVALID(cuckoo_save(filter, NULL));
    CHECK_NO_HANDLE(cuckoo_new_with_options(NULL, &out), CUCKOO_INVALID_ARGUMENT);
    CHECK_NO_HANDLE(cuckoo_from_keys(NULL, NULL, 2, &out), CUCKOO_INVALID_ARGUMENT);
    CHECK_NO_HANDLE(cuckoo_deserialize(NULL, 4096, 0, &out), CUCKOO_INVALID_ARGUMENT);
    CHECK_NO_HANDLE(cuckoo_view(NULL, 4096, 0, &out), CUCKOO_INVALID_ARGUMENT);
    CHECK_NO_HANDLE(cuckoo_read(NULL, NULL, 0, &out), CUCKOO_INVALID_ARGUMENT);
    CHECK_NO_HANDLE(cuckoo_load(NULL, 0, &out), CUCKOO_INVALID_ARGUMENT);
    CHECK_NO_HANDLE(cuckoo_map(NULL, 0, &out), CUCKOO_INVALID_ARGUMENT);
    CHECK_EQUAL(cuckoo_len(filter), 0);
    cuckoo_free(filter);
}

static void a_null_output_is_rejected(void) {
    cuckoo_options options = {.struct_size = sizeof options, .capacity = 10};
    cuckoo_filter *filter = create_filter(options);
    byte_buffer serialized = serialize_filter(filter);
    memory_stream stream = {.data = serialized.data, .len = serialized.len};
    CHECK_OK(cuckoo_save(filter, "filter"));

    CHECK_INVALID(cuckoo_new(10, 0.01, NULL));
    CHECK_INVALID(cuckoo_new_with_options(&options, NULL));
    CHECK_INVALID(cuckoo_from_keys(NULL, KEYS, 2, NULL));
    CHECK_INVALID(cuckoo_clone(filter, 0, NULL));
    CHECK_INVALID(cuckoo_new_like(filter, 0, NULL));
    CHECK_INVALID(cuckoo_contains_many(filter, KEYS, 2, NULL));
    CHECK_INVALID(cuckoo_contains_many_u64(filter, INTEGER_KEYS, 2, NULL));
    CHECK_INVALID(cuckoo_get_stats(filter, NULL));
    CHECK_INVALID(cuckoo_deserialize(serialized.data, serialized.len, 0, NULL));
    CHECK_INVALID(cuckoo_view(serialized.data, serialized.len, 0, NULL));
    CHECK_INVALID(cuckoo_read(read_from_memory, &stream, 0, NULL));
    CHECK_INVALID(cuckoo_load("filter", 0, NULL));
    CHECK_INVALID(cuckoo_map("filter", 0, NULL));
    free(serialized.data);
    cuckoo_free(filter);
}

static void an_empty_batch_needs_no_pointers(void) {
    cuckoo_filter *filter = create_filter((cuckoo_options){.capacity = 10});
    CHECK_OK(cuckoo_add_many(filter, NULL, 0, NULL));
    CHECK_OK(cuckoo_add_many_if_absent(filter, NULL, 0, NULL));
    CHECK_OK(cuckoo_contains_many(filter, NULL, 0, NULL));
    CHECK_OK(cuckoo_remove_many(filter, NULL, 0, NULL));
    CHECK_OK(cuckoo_add_many_u64(filter, NULL, 0, NULL));
    CHECK_OK(cuckoo_contains_many_u64(filter, NULL, 0, NULL));
    CHECK_OK(cuckoo_remove_many_u64(filter, NULL, 0, NULL));
    CHECK_EQUAL(cuckoo_len(filter), 0);
    cuckoo_free(filter);
}

static void a_null_key_late_in_a_batch_changes_nothing(void) {
    enum { KEY_COUNT = 500 };
    uint64_t values[KEY_COUNT];
    cuckoo_key keys[KEY_COUNT];
    for (size_t i = 0; i < KEY_COUNT; i++) {
        values[i] = i;
        keys[i] = (cuckoo_key){&values[i], sizeof values[i]};
    }
    keys[KEY_COUNT - 1].data = NULL;
    cuckoo_filter *filter = create_filter((cuckoo_options){.capacity = 2 * KEY_COUNT});
    CHECK_OK(cuckoo_add_many(filter, keys, KEY_COUNT / 2, NULL));
    byte_buffer original_bytes = serialize_filter(filter);

    CHECK_INVALID(cuckoo_add_many(filter, keys, KEY_COUNT, NULL));
    CHECK_INVALID(cuckoo_add_many_if_absent(filter, keys, KEY_COUNT, NULL));
    CHECK_INVALID(cuckoo_remove_many(filter, keys, KEY_COUNT, NULL));
    CHECK_NO_HANDLE(cuckoo_from_keys(NULL, keys, KEY_COUNT, &out), CUCKOO_INVALID_ARGUMENT);
    CHECK(matches_serialized(filter, original_bytes));
    free(original_bytes.data);
    cuckoo_free(filter);
}

int main(void) {
    RUN(a_null_handle_is_rejected);
    RUN(an_invalid_lookup_reports_the_key_as_present);
    RUN(null_data_is_rejected);
    RUN(a_null_output_is_rejected);
    RUN(an_empty_batch_needs_no_pointers);
    RUN(a_null_key_late_in_a_batch_changes_nothing);
    return 0;
}
