/* Many threads on one filter. No fork and no limits here, so that ThreadSanitizer can run it. */
#include "filters.h"

#include <pthread.h>
#include <sched.h>

enum { MAX_THREAD_COUNT = 8, BATCH_SIZE = 50 };

/* The state that the threads of one test share. */
typedef struct {
    cuckoo_filter *filter, *other;
    uint64_t permanent_key_count; /* the keys below this stay in the filter throughout */
    uint64_t keys_per_writer;
    int round_count;
    int pending_thread_count, active_writer_count; /* atomic */
    int *success_counts;                           /* atomic, for each key */
} test_context;

typedef void worker_function(test_context *context, int index);

typedef struct {
    test_context *context;
    worker_function *run;
    int index;
    bool is_writer;
} worker;

/* Relaxed, so that the test adds no ordering that would hide a race in the library. */
static int atomic_add(int *counter, int amount) {
    return __atomic_add_fetch(counter, amount, __ATOMIC_RELAXED);
}

static int atomic_get(const int *counter) {
    return __atomic_load_n(counter, __ATOMIC_RELAXED);
}

static void *run_worker(void *argument) {
    const worker *self = argument;
    atomic_add(&self->context->pending_thread_count, -1);
    while (atomic_get(&self->context->pending_thread_count) > 0)
        sched_yield();
    if (self->is_writer) {
        self->run(self->context, self->index);
        atomic_add(&self->context->active_writer_count, -1);
    } else {
        do {
            self->run(self->context, self->index);
            sched_yield();
        } while (atomic_get(&self->context->active_writer_count) > 0);
    }
    return NULL;
}

/* Starts all threads at once. Each writer runs once, and readers loop until the writers finish. */
static void run_workers(test_context *context, worker_function *write_function, int writer_count,
                        worker_function *read_function, int reader_count) {
    pthread_t threads[MAX_THREAD_COUNT];
    worker workers[MAX_THREAD_COUNT];
    context->pending_thread_count = writer_count + reader_count;
    context->active_writer_count = writer_count;
    for (int i = 0; i < writer_count + reader_count; i++) {
        workers[i] = i < writer_count ? (worker){context, write_function, i, true}
                                      : (worker){context, read_function, i - writer_count, false};
        CHECK(pthread_create(&threads[i], NULL, run_worker, &workers[i]) == 0);
    }
    for (int i = 0; i < writer_count + reader_count; i++)
        CHECK(pthread_join(threads[i], NULL) == 0);
}

static cuckoo_filter *create_shared_filter(cuckoo_options options) {
    options.flags |= CUCKOO_THREAD_SAFE;
    return create_filter(options);
}

static uint64_t get_first_key(int writer) {
    return (uint64_t)(writer + 1) << 32;
}

static void fill_batch(uint64_t *batch, uint64_t first) {
    for (size_t i = 0; i < BATCH_SIZE; i++)
        batch[i] = first + i;
}

/* Adds fresh keys and removes them again: in batches on odd threads, one by one on even ones. */
static void add_and_remove_keys(test_context *context, int index) {
    uint64_t batch[BATCH_SIZE];
    bool batched = index % 2 && context->keys_per_writer % BATCH_SIZE == 0;
    for (int round = 0; round < context->round_count; round++) {
        uint64_t first = get_first_key(index) + round * context->keys_per_writer;
        uint64_t end = first + context->keys_per_writer;
        if (batched) {
            for (uint64_t key = first; key < end; key += BATCH_SIZE) {
                fill_batch(batch, key);
                CHECK_OK(cuckoo_add_many_u64(context->filter, batch, BATCH_SIZE, NULL));
            }
            for (uint64_t key = first; key < end; key += BATCH_SIZE) {
                fill_batch(batch, key);
                CHECK_OK(cuckoo_remove_many_u64(context->filter, batch, BATCH_SIZE, NULL));
            }
        } else {
            add_range(context->filter, first, end);
            CHECK_CONTAINS_RANGE(context->filter, first, end);
            remove_range(context->filter, first, end);
        }
        CHECK_OK(cuckoo_shrink_to_fit(context->filter));
    }
}

static void look_up_permanent_keys(test_context *context, int index) {
    if (index == 0) {
        CHECK_CONTAINS_RANGE(context->filter, 0, context->permanent_key_count);
        return;
    }
    uint64_t batch[BATCH_SIZE];
    bool found[BATCH_SIZE];
    for (uint64_t key = 0; key < context->permanent_key_count; key += BATCH_SIZE) {
        fill_batch(batch, key);
        CHECK_OK(cuckoo_contains_many_u64(context->filter, batch, BATCH_SIZE, found));
        for (size_t i = 0; i < BATCH_SIZE; i++)
            CHECK(found[i]);
    }
}

/* The permanent keys and the three writers' keys add up to the maximum capacity, so no add may
 * fail. */
static void check_concurrent_writes(uint64_t permanent_key_count, uint64_t keys_per_writer,
                                    int round_count, bool grows) {
    for (int i = 0; i < LAYOUT_COUNT; i++) {
        cuckoo_options options = get_layout_options(i, permanent_key_count + 3 * keys_per_writer);
        if (options.flags & CUCKOO_THREAD_SAFE)
            continue; /* the same as another layout, since all are shared here */
        if (grows) {
            options.max_capacity = options.capacity;
            options.capacity = permanent_key_count;
        }
        test_context context = {.filter = create_shared_filter(options),
                                .permanent_key_count = permanent_key_count,
                                .keys_per_writer = keys_per_writer,
                                .round_count = round_count};
        add_range(context.filter, 0, permanent_key_count);
        run_workers(&context, add_and_remove_keys, 3, look_up_permanent_keys, 2);

        cuckoo_filter *expected = create_filter(options);
        add_range(expected, 0, permanent_key_count);
        CHECK_EQUAL(cuckoo_len(context.filter), permanent_key_count);
        CHECK(cuckoo_equals(context.filter, expected));
        cuckoo_free(expected);
        cuckoo_free(context.filter);
    }
}

static void a_small_table_loses_nothing(void) {
    check_concurrent_writes(50, 10, 500, false);
}

static void a_nearly_full_table_loses_nothing(void) {
    check_concurrent_writes(10000, 50, 40, false);
}

static void a_growing_and_shrinking_table_loses_nothing(void) {
    check_concurrent_writes(100, 2000, 4, true);
}

static void add_every_key_if_absent(test_context *context, int index) {
    for (uint64_t key = 0; key < context->keys_per_writer; key++) {
        bool is_added;
        if (index % 2) {
            cuckoo_key batch = {&key, sizeof key};
            CHECK_OK(cuckoo_add_many_if_absent(context->filter, &batch, 1, &is_added));
        } else {
            cuckoo_status status = cuckoo_add_if_absent(context->filter, &key, sizeof key);
            is_added = status == CUCKOO_OK;
            CHECK(is_added || status == CUCKOO_ALREADY_PRESENT);
        }
        atomic_add(&context->success_counts[key], is_added);
        CHECK(cuckoo_contains(context->filter, &key, sizeof key));
    }
}

static void exactly_one_of_eight_threads_adds_each_key(void) {
    enum { KEY_COUNT = 5000 };
    for (int round = 0; round < 6; round++) {
        int success_counts[KEY_COUNT] = {0};
        /* Wide enough that no two keys collide. */
        cuckoo_options options = {.capacity = round % 2 ? 100 : KEY_COUNT,
                                  .max_capacity = KEY_COUNT,
                                  .fingerprint_bits = 26};
        test_context context = {.filter = create_shared_filter(options),
                                .keys_per_writer = KEY_COUNT,
                                .success_counts = success_counts};
        run_workers(&context, add_every_key_if_absent, 8, NULL, 0);
        for (size_t key = 0; key < KEY_COUNT; key++)
            CHECK_EQUAL(success_counts[key], 1);
        CHECK_EQUAL(cuckoo_len(context.filter), KEY_COUNT);
        cuckoo_free(context.filter);
    }
}

/* Thread 0 merges b into a, thread 1 a into b, and thread 2 a into itself. */
static void merge_mutually(test_context *context, int index) {
    cuckoo_filter *target = index == 1 ? context->other : context->filter;
    const cuckoo_filter *source = index == 0 ? context->other : context->filter;
    for (int round = 0; round < context->round_count; round++) {
        /* The copies multiply, so later merges are rejected. They take the same locks. */
        cuckoo_status status = cuckoo_merge(target, source);
        CHECK(status == CUCKOO_OK || status == CUCKOO_TOO_MANY_COPIES || status == CUCKOO_FULL);
    }
}

static void compare_mutually(test_context *context, int index) {
    const cuckoo_filter *a = index ? context->other : context->filter;
    const cuckoo_filter *b = index ? context->filter : context->other;
    CHECK(cuckoo_equals(a, a));
    /* Either result is valid: the call only has to return. */
    cuckoo_equals(a, b);
    CHECK_CONTAINS_RANGE(a, 0, context->permanent_key_count);
}

static void mutual_merges_do_not_deadlock(void) {
    for (int round = 0; round < 20; round++) {
        cuckoo_options options = {.capacity = 2000};
        test_context context = {.filter = create_shared_filter(options),
                                .other = create_shared_filter(options),
                                .permanent_key_count = 10,
                                .round_count = 20};
        add_range(context.filter, 0, 10);
        add_range(context.other, 0, 10);
        run_workers(&context, merge_mutually, 3, compare_mutually, 2);
        CHECK(cuckoo_len(context.filter) + cuckoo_len(context.other) > 20);
        CHECK(cuckoo_len(context.filter) % 10 == 0 && cuckoo_len(context.other) % 10 == 0);
        cuckoo_free(context.filter);
        cuckoo_free(context.other);
    }
}

static void add_in_order(test_context *context, int index) {
    for (uint64_t added_count = 0; added_count < context->keys_per_writer;
         added_count += BATCH_SIZE) {
        add_range(context->filter, get_first_key(index) + added_count,
                  get_first_key(index) + added_count + BATCH_SIZE);
        sched_yield();
    }
}

static cuckoo_filter *take_snapshot(const cuckoo_filter *filter, int method) {
    static unsigned char buffer[1 << 18];
    cuckoo_filter *snapshot;
    size_t written;
    if (method == 0) {
        CHECK_OK(cuckoo_save(filter, "snapshot"));
        CHECK_OK(cuckoo_load("snapshot", 0, &snapshot));
    } else if (method == 1) {
        CHECK_OK(cuckoo_serialize(filter, buffer, sizeof buffer, &written));
        CHECK_OK(cuckoo_deserialize(buffer, written, 0, &snapshot));
    } else if (method == 2) {
        CHECK_OK(cuckoo_clone(filter, 0, &snapshot));
    } else {
        CHECK_OK(cuckoo_new_like(filter, 0, &snapshot));
        CHECK_OK(cuckoo_merge(snapshot, filter));
    }
    return snapshot;
}

/* A consistent state contains a prefix of each writer's keys, and nothing else. */
static void check_snapshot(test_context *context, int index) {
    cuckoo_filter *snapshot = take_snapshot(context->filter, index);
    uint64_t prefix_key_count = 0;
    for (int writer = 0; writer < 2; writer++)
        for (uint64_t key = get_first_key(writer); cuckoo_contains_u64(snapshot, key); key++)
            prefix_key_count++;
    CHECK_EQUAL(prefix_key_count, cuckoo_len(snapshot));
    cuckoo_free(snapshot);
}

static void snapshots_during_writes_are_consistent(void) {
    for (uint64_t capacity = 300; capacity <= 30000; capacity *= 100) {
        cuckoo_options options = {
            .capacity = capacity, .max_capacity = 30000, .fingerprint_bits = 26};
        test_context context = {.filter = create_shared_filter(options), .keys_per_writer = 15000};
        run_workers(&context, add_in_order, 2, check_snapshot, 4);
        CHECK_EQUAL(cuckoo_len(context.filter), 30000);
        cuckoo_free(context.filter);
    }
}

static void clear_and_refill(test_context *context, int index) {
    (void)index;
    for (int round = 0; round < context->round_count; round++) {
        CHECK_OK(cuckoo_merge(context->filter, context->other));
        sched_yield();
        CHECK_OK(cuckoo_clear(context->filter));
    }
}

static void check_snapshot_is_empty_or_complete(test_context *context, int index) {
    cuckoo_filter *snapshot = take_snapshot(context->filter, index + 1);
    CHECK(cuckoo_len(snapshot) == 0 || cuckoo_len(snapshot) == context->permanent_key_count);
    CHECK_EQUAL(count_found(snapshot, 0, context->permanent_key_count), cuckoo_len(snapshot));
    cuckoo_free(snapshot);
}

static void clear_and_merge_are_atomic(void) {
    cuckoo_options options = {.capacity = 1000};
    test_context context = {.filter = create_shared_filter(options),
                            .other = create_filled_filter(options),
                            .permanent_key_count = 1000,
                            .round_count = 100};
    run_workers(&context, clear_and_refill, 1, check_snapshot_is_empty_or_complete, 3);
    cuckoo_free(context.filter);
    cuckoo_free(context.other);
}

/* Blocks cuckoo_write until other threads have finished their lookups. */
static int look_up_from_other_threads(void *argument, const void *data, size_t len) {
    test_context *context = argument;
    (void)data, (void)len;
    run_workers(context, look_up_permanent_keys, 2, NULL, 0);
    context->round_count++;
    return 0;
}

static void a_save_does_not_block_lookups(void) {
    test_context context = {.filter = create_shared_filter((cuckoo_options){.capacity = 1000}),
                            .permanent_key_count = 1000};
    add_range(context.filter, 0, 1000);
    CHECK_OK(cuckoo_write(context.filter, look_up_from_other_threads, &context));
    CHECK(context.round_count > 0);
    cuckoo_free(context.filter);
}

static void run_const_calls(test_context *context, int index) {
    cuckoo_filter *snapshot = take_snapshot(context->filter, index);
    CHECK(cuckoo_equals(snapshot, context->filter));
    look_up_permanent_keys(context, index);
    cuckoo_free(snapshot);
}

static void const_calls_need_no_flag(void) {
    test_context context = {.filter = create_filled_filter((cuckoo_options){.capacity = 5000}),
                            .permanent_key_count = 5000};
    run_workers(&context, run_const_calls, 4, NULL, 0);
    cuckoo_free(context.filter);
}

int main(void) {
    RUN(a_small_table_loses_nothing);
    RUN(a_nearly_full_table_loses_nothing);
    RUN(a_growing_and_shrinking_table_loses_nothing);
    RUN(exactly_one_of_eight_threads_adds_each_key);
    RUN(mutual_merges_do_not_deadlock);
    RUN(snapshots_during_writes_are_consistent);
    RUN(clear_and_merge_are_atomic);
    RUN(a_save_does_not_block_lookups);
    RUN(const_calls_need_no_flag);
    return 0;
}
