/* Many threads on one filter. No fork and no limits here, so that ThreadSanitizer can run it. */
#include "filters.h"

#include <pthread.h>
#include <sched.h>

enum { MOST_THREADS = 8, BATCH = 50 };

/* What the threads of one test share. */
typedef struct {
    cuckoo_filter *filter, *other;
    uint64_t residents; /* the keys below this stay in the filter throughout */
    uint64_t keys_each; /* how many keys of its own a writer has */
    int rounds;
    int waiting, writing; /* atomic */
    int *wins;            /* atomic, for each key */
} scene;

typedef void role(scene *shared, int index);

typedef struct {
    scene *shared;
    role *play;
    int index;
    bool writes;
} actor;

/* Relaxed, so that the test adds no ordering that would hide a race in the library. */
static int atomic_add(int *counter, int amount) {
    return __atomic_add_fetch(counter, amount, __ATOMIC_RELAXED);
}

static int atomic_get(const int *counter) {
    return __atomic_load_n(counter, __ATOMIC_RELAXED);
}

static void *act(void *argument) {
    const actor *self = argument;
    atomic_add(&self->shared->waiting, -1);
    while (atomic_get(&self->shared->waiting) > 0)
        sched_yield();
    if (self->writes) {
        self->play(self->shared, self->index);
        atomic_add(&self->shared->writing, -1);
    } else {
        do {
            self->play(self->shared, self->index);
            sched_yield();
        } while (atomic_get(&self->shared->writing) > 0);
    }
    return NULL;
}

/* Starts all threads at once. Each writer plays once, and the watchers repeat until they end. */
static void perform(scene *shared, role *writer, int writers, role *watcher, int watchers) {
    pthread_t threads[MOST_THREADS];
    actor actors[MOST_THREADS];
    shared->waiting = writers + watchers;
    shared->writing = writers;
    for (int i = 0; i < writers + watchers; i++) {
        actors[i] = i < writers ? (actor){shared, writer, i, true}
                                : (actor){shared, watcher, i - writers, false};
        CHECK(pthread_create(&threads[i], NULL, act, &actors[i]) == 0);
    }
    for (int i = 0; i < writers + watchers; i++)
        CHECK(pthread_join(threads[i], NULL) == 0);
}

static cuckoo_filter *create_shared(cuckoo_options options) {
    options.flags |= CUCKOO_THREAD_SAFE;
    return create(options);
}

static uint64_t first_key_of(int writer) {
    return (uint64_t)(writer + 1) << 32;
}

static void fill_batch(uint64_t *batch, uint64_t first) {
    for (size_t i = 0; i < BATCH; i++)
        batch[i] = first + i;
}

/* Adds fresh keys and removes them again: in batches on odd threads, one by one on even ones. */
static void churn(scene *shared, int index) {
    uint64_t batch[BATCH];
    bool batched = index % 2 && shared->keys_each % BATCH == 0;
    for (int round = 0; round < shared->rounds; round++) {
        uint64_t first = first_key_of(index) + round * shared->keys_each;
        uint64_t end = first + shared->keys_each;
        if (batched) {
            for (uint64_t key = first; key < end; key += BATCH) {
                fill_batch(batch, key);
                CHECK_OK(cuckoo_add_many_u64(shared->filter, batch, BATCH, NULL));
            }
            for (uint64_t key = first; key < end; key += BATCH) {
                fill_batch(batch, key);
                CHECK_OK(cuckoo_remove_many_u64(shared->filter, batch, BATCH, NULL));
            }
        } else {
            add_range(shared->filter, first, end);
            CHECK_HOLDS(shared->filter, first, end);
            remove_range(shared->filter, first, end);
        }
        CHECK_OK(cuckoo_shrink_to_fit(shared->filter));
    }
}

static void look_for_residents(scene *shared, int index) {
    if (index == 0) {
        CHECK_HOLDS(shared->filter, 0, shared->residents);
        return;
    }
    uint64_t batch[BATCH];
    bool found[BATCH];
    for (uint64_t key = 0; key < shared->residents; key += BATCH) {
        fill_batch(batch, key);
        CHECK_OK(cuckoo_contains_many_u64(shared->filter, batch, BATCH, found));
        for (size_t i = 0; i < BATCH; i++)
            CHECK(found[i]);
    }
}

/* The residents and the three writers' keys add up to the final capacity, so no add may fail. */
static void churn_every_layout(uint64_t residents, uint64_t keys_each, int rounds, bool grows) {
    for (int i = 0; i < LAYOUT_COUNT; i++) {
        cuckoo_options options = layout(i, residents + 3 * keys_each);
        if (options.flags & CUCKOO_THREAD_SAFE)
            continue; /* the same as another layout, since all are shared here */
        if (grows) {
            options.max_capacity = options.capacity;
            options.capacity = residents;
        }
        scene shared = {.filter = create_shared(options),
                        .residents = residents,
                        .keys_each = keys_each,
                        .rounds = rounds};
        add_range(shared.filter, 0, residents);
        perform(&shared, churn, 3, look_for_residents, 2);

        cuckoo_filter *expected = create(options);
        add_range(expected, 0, residents);
        CHECK_EQUAL(cuckoo_len(shared.filter), residents);
        CHECK(cuckoo_equals(shared.filter, expected));
        cuckoo_free(expected);
        cuckoo_free(shared.filter);
    }
}

static void a_small_table_loses_nothing(void) {
    churn_every_layout(50, 10, 500, false);
}

static void a_nearly_full_table_loses_nothing(void) {
    churn_every_layout(10000, 50, 40, false);
}

static void a_growing_and_shrinking_table_loses_nothing(void) {
    churn_every_layout(100, 2000, 4, true);
}

static void claim_every_key(scene *shared, int index) {
    for (uint64_t key = 0; key < shared->keys_each; key++) {
        bool won;
        if (index % 2) {
            cuckoo_key batch = {&key, sizeof key};
            CHECK_OK(cuckoo_add_many_if_absent(shared->filter, &batch, 1, &won));
        } else {
            cuckoo_status status = cuckoo_add_if_absent(shared->filter, &key, sizeof key);
            won = status == CUCKOO_OK;
            CHECK(won || status == CUCKOO_ALREADY_PRESENT);
        }
        atomic_add(&shared->wins[key], won);
        CHECK(cuckoo_contains(shared->filter, &key, sizeof key));
    }
}

static void one_of_eight_threads_wins_each_key(void) {
    enum { KEYS = 5000 };
    for (int round = 0; round < 6; round++) {
        int wins[KEYS] = {0};
        /* Wide enough that no key is taken for another. */
        cuckoo_options options = {
            .capacity = round % 2 ? 100 : KEYS, .max_capacity = KEYS, .fingerprint_bits = 26};
        scene shared = {.filter = create_shared(options), .keys_each = KEYS, .wins = wins};
        perform(&shared, claim_every_key, 8, NULL, 0);
        for (size_t key = 0; key < KEYS; key++)
            CHECK_EQUAL(wins[key], 1);
        CHECK_EQUAL(cuckoo_len(shared.filter), KEYS);
        cuckoo_free(shared.filter);
    }
}

/* Thread 0 merges b into a, thread 1 a into b, and thread 2 a into itself. */
static void merge_crosswise(scene *shared, int index) {
    cuckoo_filter *into = index == 1 ? shared->other : shared->filter;
    const cuckoo_filter *from = index == 0 ? shared->other : shared->filter;
    for (int round = 0; round < shared->rounds; round++) {
        /* The copies multiply, so later merges are refused. They take the same locks. */
        cuckoo_status status = cuckoo_merge(into, from);
        CHECK(status == CUCKOO_OK || status == CUCKOO_TOO_MANY_COPIES || status == CUCKOO_FULL);
    }
}

static void compare_crosswise(scene *shared, int index) {
    const cuckoo_filter *a = index ? shared->other : shared->filter;
    const cuckoo_filter *b = index ? shared->filter : shared->other;
    CHECK(cuckoo_equals(a, a));
    /* Either answer can be right: the call only has to return. */
    cuckoo_equals(a, b);
    CHECK_HOLDS(a, 0, shared->residents);
}

static void crosswise_merges_do_not_deadlock(void) {
    for (int round = 0; round < 20; round++) {
        cuckoo_options options = {.capacity = 2000};
        scene shared = {.filter = create_shared(options),
                        .other = create_shared(options),
                        .residents = 10,
                        .rounds = 20};
        add_range(shared.filter, 0, 10);
        add_range(shared.other, 0, 10);
        perform(&shared, merge_crosswise, 3, compare_crosswise, 2);
        CHECK(cuckoo_len(shared.filter) + cuckoo_len(shared.other) > 20);
        CHECK(cuckoo_len(shared.filter) % 10 == 0 && cuckoo_len(shared.other) % 10 == 0);
        cuckoo_free(shared.filter);
        cuckoo_free(shared.other);
    }
}

static void add_in_order(scene *shared, int index) {
    for (uint64_t done = 0; done < shared->keys_each; done += BATCH) {
        add_range(shared->filter, first_key_of(index) + done, first_key_of(index) + done + BATCH);
        sched_yield();
    }
}

static cuckoo_filter *snapshot_of(const cuckoo_filter *filter, int way) {
    static unsigned char buffer[1 << 18];
    cuckoo_filter *snapshot;
    size_t written;
    if (way == 0) {
        CHECK_OK(cuckoo_save(filter, "snapshot"));
        CHECK_OK(cuckoo_load("snapshot", 0, &snapshot));
    } else if (way == 1) {
        CHECK_OK(cuckoo_serialize(filter, buffer, sizeof buffer, &written));
        CHECK_OK(cuckoo_deserialize(buffer, written, 0, &snapshot));
    } else if (way == 2) {
        CHECK_OK(cuckoo_clone(filter, 0, &snapshot));
    } else {
        CHECK_OK(cuckoo_new_like(filter, 0, &snapshot));
        CHECK_OK(cuckoo_merge(snapshot, filter));
    }
    return snapshot;
}

/* A consistent state holds the first so many keys of each writer, and nothing else. */
static void check_snapshot(scene *shared, int index) {
    cuckoo_filter *snapshot = snapshot_of(shared->filter, index);
    uint64_t in_order = 0;
    for (int writer = 0; writer < 2; writer++)
        for (uint64_t key = first_key_of(writer); cuckoo_contains_u64(snapshot, key); key++)
            in_order++;
    CHECK_EQUAL(in_order, cuckoo_len(snapshot));
    cuckoo_free(snapshot);
}

static void snapshots_during_writes_are_consistent(void) {
    for (uint64_t capacity = 300; capacity <= 30000; capacity *= 100) {
        cuckoo_options options = {
            .capacity = capacity, .max_capacity = 30000, .fingerprint_bits = 26};
        scene shared = {.filter = create_shared(options), .keys_each = 15000};
        perform(&shared, add_in_order, 2, check_snapshot, 4);
        CHECK_EQUAL(cuckoo_len(shared.filter), 30000);
        cuckoo_free(shared.filter);
    }
}

static void clear_and_refill(scene *shared, int index) {
    (void)index;
    for (int round = 0; round < shared->rounds; round++) {
        CHECK_OK(cuckoo_merge(shared->filter, shared->other));
        sched_yield();
        CHECK_OK(cuckoo_clear(shared->filter));
    }
}

static void check_all_or_nothing(scene *shared, int index) {
    cuckoo_filter *snapshot = snapshot_of(shared->filter, index + 1);
    CHECK(cuckoo_len(snapshot) == 0 || cuckoo_len(snapshot) == shared->residents);
    CHECK_EQUAL(count_found(snapshot, 0, shared->residents), cuckoo_len(snapshot));
    cuckoo_free(snapshot);
}

static void clear_and_merge_are_never_seen_half_done(void) {
    cuckoo_options options = {.capacity = 1000};
    scene shared = {.filter = create_shared(options),
                    .other = create_filled(options),
                    .residents = 1000,
                    .rounds = 100};
    perform(&shared, clear_and_refill, 1, check_all_or_nothing, 3);
    cuckoo_free(shared.filter);
    cuckoo_free(shared.other);
}

/* Holds the write up until other threads have finished their lookups. */
static int look_up_from_other_threads(void *context, const void *data, size_t len) {
    scene *shared = context;
    (void)data, (void)len;
    perform(shared, look_for_residents, 2, NULL, 0);
    shared->rounds++;
    return 0;
}

static void lookups_go_on_during_a_save(void) {
    scene shared = {.filter = create_shared((cuckoo_options){.capacity = 1000}), .residents = 1000};
    add_range(shared.filter, 0, 1000);
    CHECK_OK(cuckoo_write(shared.filter, look_up_from_other_threads, &shared));
    CHECK(shared.rounds > 0);
    cuckoo_free(shared.filter);
}

static void read_everything(scene *shared, int index) {
    cuckoo_filter *snapshot = snapshot_of(shared->filter, index);
    CHECK(cuckoo_equals(snapshot, shared->filter));
    look_for_residents(shared, index);
    cuckoo_free(snapshot);
}

static void const_calls_need_no_flag(void) {
    scene shared = {.filter = create_filled((cuckoo_options){.capacity = 5000}), .residents = 5000};
    perform(&shared, read_everything, 4, NULL, 0);
    cuckoo_free(shared.filter);
}

int main(void) {
    RUN(a_small_table_loses_nothing);
    RUN(a_nearly_full_table_loses_nothing);
    RUN(a_growing_and_shrinking_table_loses_nothing);
    RUN(one_of_eight_threads_wins_each_key);
    RUN(crosswise_merges_do_not_deadlock);
    RUN(snapshots_during_writes_are_consistent);
    RUN(clear_and_merge_are_never_seen_half_done);
    RUN(lookups_go_on_during_a_save);
    RUN(const_calls_need_no_flag);
    return 0;
}
