/* Building a filter from many keys, with threads. */
#include "filters.h"

enum { KEY_COUNT = 600000 };

static uint64_t values[KEY_COUNT];
static cuckoo_key keys[KEY_COUNT];

static void every_thread_count_gives_the_same_bytes(void) {
    for (size_t i = 0; i < KEY_COUNT; i++) {
        values[i] = i / 2;
        keys[i] = (cuckoo_key){&values[i], sizeof values[i]};
    }
    const cuckoo_batch batch = describe_integers(values, KEY_COUNT);
    cuckoo_options options = {.struct_size = sizeof options, .seed = SEED};
    cuckoo_filter *filter;
    CHECK_OK(cuckoo_from_batch(&options, &batch, &filter));
    CHECK_EQUAL(cuckoo_len(filter), KEY_COUNT / 2);
    CHECK_CONTAINS_RANGE(filter, 0, KEY_COUNT / 2);
    byte_buffer expected = serialize_filter(filter);
    cuckoo_free(filter);

    options.thread_count = 2;
    CHECK_OK(cuckoo_from_keys(&options, keys, KEY_COUNT, &filter));
    CHECK_OK(cuckoo_set_key_format(filter, CUCKOO_KEY_FORMAT_INTEGER));
    CHECK(matches_serialized(filter, expected));
    cuckoo_free(filter);

    options.thread_count = UINT64_MAX;
    CHECK_OK(cuckoo_from_batch(&options, &batch, &filter));
    CHECK(matches_serialized(filter, expected));
    cuckoo_free(filter);
    free(expected.data);
}

int main(void) {
    RUN(every_thread_count_gives_the_same_bytes);
    return 0;
}
