/* The deepest calls fit on a thread with a 64 KiB stack. */
#include "filters.h"
#include "memory_stream.h"

#include <pthread.h>

enum { STACK_SIZE = 64 * 1024, CAPACITY = 5000, KEY_COUNT = 2 * CAPACITY };

static uint64_t integer_keys[KEY_COUNT];
static cuckoo_key keys[KEY_COUNT];
static bool results[KEY_COUNT];
static unsigned char buffer[1 << 16];

static void save_and_load(const cuckoo_filter *filter) {
    cuckoo_filter *opened[5];
    memory_stream stream = {.data = buffer, .len = sizeof buffer};
    CHECK_OK(cuckoo_write(filter, write_to_memory, &stream));
    stream.position = 0;
    CHECK_OK(cuckoo_read(read_from_memory, &stream, 0, &opened[0]));
    CHECK_OK(cuckoo_deserialize(buffer, sizeof buffer, CUCKOO_THREAD_SAFE, &opened[1]));
    CHECK_OK(cuckoo_view(buffer, sizeof buffer, 0, &opened[2]));
    CHECK_OK(cuckoo_save(filter, "link"));
    CHECK_OK(cuckoo_load("filter", 0, &opened[3]));
    CHECK_OK(cuckoo_map("filter", 0, &opened[4]));
    for (size_t i = 0; i < COUNT_OF(opened); i++) {
        CHECK(cuckoo_equals(filter, opened[i]));
        cuckoo_free(opened[i]);
    }
}

static void grow_merge_and_overfill(cuckoo_options options) {
    cuckoo_filter *filter = create_filter(options), *other;
    /* The second pass starts counting mode, and the third runs in it. */
    for (int pass = 0; pass < 3; pass++)
        CHECK_OK(cuckoo_add_many(filter, keys, pass == 0 ? CAPACITY / 2 : CAPACITY, results));
    CHECK_OK(cuckoo_contains_many(filter, keys, KEY_COUNT, results));
    CHECK_OK(cuckoo_contains_many_u64(filter, integer_keys, KEY_COUNT, results));
    save_and_load(filter);

    CHECK_OK(cuckoo_new_like(filter, 0, &other));
    CHECK_OK(cuckoo_merge(other, filter));
    CHECK_OK(cuckoo_remove_many(filter, keys, CAPACITY - 100, results));
    CHECK_OK(cuckoo_shrink_to_fit(filter));
    CHECK_STATUS(cuckoo_add_many_if_absent(filter, keys, KEY_COUNT, results), CUCKOO_FULL);
    CHECK_STATUS(cuckoo_add_many_u64(other, integer_keys + CAPACITY, CAPACITY, results),
                 CUCKOO_FULL);
    cuckoo_free(other);
    cuckoo_free(filter);
}

static void *use_every_layout(void *unused) {
    for (int i = 0; i < LAYOUT_COUNT; i++) {
        cuckoo_options options = get_layout_options(i, 100);
        options.max_capacity = CAPACITY;
        grow_merge_and_overfill(options);
    }
    cuckoo_filter *filter;
    CHECK_OK(cuckoo_from_keys(NULL, keys, KEY_COUNT, &filter));
    cuckoo_free(filter);
    CHECK_NO_HANDLE(cuckoo_new(1, 1e-300, &out), CUCKOO_INVALID_ARGUMENT);
    return unused;
}

static void calls_fit_a_small_stack(void) {
    for (size_t i = 0; i < KEY_COUNT; i++) {
        integer_keys[i] = i;
        keys[i] = (cuckoo_key){&integer_keys[i], sizeof integer_keys[i]};
    }
    CHECK(symlink("filter", "link") == 0);
    /* Some systems allow no stack this small. */
    long min_stack_size = sysconf(_SC_THREAD_STACK_MIN);
    pthread_attr_t attributes;
    pthread_t thread;
    CHECK(pthread_attr_init(&attributes) == 0);
    CHECK(pthread_attr_setstacksize(&attributes, min_stack_size > STACK_SIZE ? min_stack_size
                                                                             : STACK_SIZE) == 0);
    CHECK(pthread_create(&thread, &attributes, use_every_layout, NULL) == 0);
    CHECK(pthread_join(thread, NULL) == 0);
    pthread_attr_destroy(&attributes);
}

int main(void) {
    RUN(calls_fit_a_small_stack);
    return 0;
}
