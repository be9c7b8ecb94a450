/* A child can use a thread-safe filter whatever other threads were doing when it was forked. */
#include "system.h"

#include <pthread.h>

enum { PERMANENT_KEY_COUNT = 500, BATCH_SIZE = 20000, FORK_COUNT = 40, CHILD_TIMEOUT_SECONDS = 60 };

static cuckoo_filter *shared_filter;
static int is_stopping; /* atomic */

static void write_single_keys(void) {
    add_range(shared_filter, 1000, 1100);
    remove_range(shared_filter, 1000, 1100);
}

/* The table passes through several split indices, and then returns to its initial size. */
static void split_and_shrink(void) {
    static uint64_t keys[BATCH_SIZE];
    for (size_t i = 0; i < BATCH_SIZE; i++)
        keys[i] = 10000 + i;
    CHECK_OK(cuckoo_add_many_u64(shared_filter, keys, BATCH_SIZE, NULL));
    CHECK(get_stats(shared_filter).slots > 4 * 5000);
    CHECK_OK(cuckoo_remove_many_u64(shared_filter, keys, BATCH_SIZE, NULL));
    CHECK_OK(cuckoo_shrink_to_fit(shared_filter));
}

static void look_up_permanent_keys(void) {
    CHECK_CONTAINS_RANGE(shared_filter, 0, PERMANENT_KEY_COUNT);
}

static void count_repeats(void) {
    for (int i = 0; i < 50; i++)
        CHECK_OK(cuckoo_add_u64(shared_filter, 2000));
    for (int i = 0; i < 50; i++)
        CHECK(cuckoo_count(shared_filter, "\xd0\7\0\0\0\0\0\0", 8) >= 50);
    for (int i = 0; i < 50; i++)
        CHECK_OK(cuckoo_remove_u64(shared_filter, 2000));
}

static void save_filter(void) {
    cuckoo_filter *saved;
    CHECK_OK(cuckoo_save(shared_filter, "parent"));
    CHECK_OK(cuckoo_load("parent", 0, &saved));
    CHECK_CONTAINS_RANGE(saved, 0, PERMANENT_KEY_COUNT);
    cuckoo_free(saved);
}

typedef void (*workload)(void);

static void *repeat_until_stopped(void *argument) {
    do
        (*(const workload *)argument)();
    while (!__atomic_load_n(&is_stopping, __ATOMIC_RELAXED));
    return NULL;
}

/* Takes every lock, and checks that the length matches the table. */
static void use_filter_in_child(void) {
    cuckoo_filter *copy;
    alarm(CHILD_TIMEOUT_SECONDS);
    CHECK_CONTAINS_RANGE(shared_filter, 0, PERMANENT_KEY_COUNT);
    add_range(shared_filter, 40000, 50100);
    CHECK_OK(cuckoo_save(shared_filter, "child"));
    CHECK_OK(cuckoo_clone(shared_filter, CUCKOO_THREAD_SAFE, &copy));
    for (uint64_t key = 0; key < 50100; key++)
        while (cuckoo_remove_u64(copy, key) == CUCKOO_OK)
            CHECK_OK(cuckoo_remove_u64(shared_filter, key));
    CHECK_EQUAL(cuckoo_len(shared_filter), 0);
    cuckoo_free(copy);
}

static void a_fork_during_writes_and_splits_leaves_a_usable_filter(void) {
    workload workloads[] = {write_single_keys, split_and_shrink, count_repeats, save_filter,
                            look_up_permanent_keys};
    pthread_t threads[COUNT_OF(workloads)];
    shared_filter = create_filter((cuckoo_options){
        .capacity = PERMANENT_KEY_COUNT, .max_capacity = 1000000, .flags = CUCKOO_THREAD_SAFE});
    add_range(shared_filter, 0, PERMANENT_KEY_COUNT);
    for (size_t i = 0; i < COUNT_OF(workloads); i++)
        CHECK(pthread_create(&threads[i], NULL, repeat_until_stopped, &workloads[i]) == 0);
    for (int i = 0; i < FORK_COUNT; i++)
        RUN_IN_CHILD(use_filter_in_child);
    __atomic_store_n(&is_stopping, 1, __ATOMIC_RELAXED);
    for (size_t i = 0; i < COUNT_OF(workloads); i++)
        CHECK(pthread_join(threads[i], NULL) == 0);
    cuckoo_free(shared_filter);
}

static void *fork_and_use_filter(void *unused) {
    RUN_IN_CHILD(use_filter_in_child);
    return unused;
}

static int fork_from_callback(void *context, const void *data, size_t len) {
    pthread_t thread;
    (void)context, (void)data, (void)len;
    RUN_IN_CHILD(look_up_permanent_keys);
    CHECK(pthread_create(&thread, NULL, fork_and_use_filter, NULL) == 0);
    return pthread_join(thread, NULL);
}

static void a_fork_does_not_wait_for_a_stream_callback(void) {
    shared_filter = create_filter((cuckoo_options){.capacity = 20000, .flags = CUCKOO_THREAD_SAFE});
    add_range(shared_filter, 0, PERMANENT_KEY_COUNT);
    CHECK_OK(cuckoo_write(shared_filter, fork_from_callback, NULL));
    cuckoo_free(shared_filter);
}

int main(void) {
    RUN(a_fork_during_writes_and_splits_leaves_a_usable_filter);
    RUN(a_fork_does_not_wait_for_a_stream_callback);
    return 0;
}
