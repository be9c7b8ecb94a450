/* Batch operations. */
#include "guard_pages.h"

enum { KEY_COUNT = 4000 };

/* The same keys in both forms. */
static uint64_t integer_keys[KEY_COUNT];
static cuckoo_key keys[KEY_COUNT];
static bool results[KEY_COUNT];

static void initialize_keys(void) {
    static unsigned char text[KEY_COUNT][8];
    for (size_t i = 0; i < KEY_COUNT; i++) {
        integer_keys[i] = i;
        text[i][0] = (unsigned char)i;
        text[i][1] = (unsigned char)(i >> 8);
        keys[i] = (cuckoo_key){text[i], 8};
    }
}

static size_t count_true(size_t n) {
    size_t count = 0;
    for (size_t i = 0; i < n; i++)
        count += results[i];
    return count;
}

/* Checks that the call sets the first `n` results, and does not write results[n]. */
#define CHECK_ALL_SUCCEED(call, n)                                                                 \
    do {                                                                                           \
        memset(results, 0, sizeof results);                                                        \
        CHECK_OK(call);                                                                            \
        CHECK_EQUAL(count_true(n), n);                                                             \
        CHECK(!results[n]);                                                                        \
    } while (0)

static void no_batch_length_overruns_its_arrays(void) {
    for (int i = 0; i < LAYOUT_COUNT; i++) {
        cuckoo_filter *filter = create_filter(get_layout_options(i, 200));
        for (size_t n = 0; n <= 140; n++) {
            guarded_buffer guarded_keys = create_guarded_buffer(keys, n * sizeof keys[0]);
            guarded_buffer guarded_integers =
                create_guarded_buffer(integer_keys, n * sizeof integer_keys[0]);
            const cuckoo_key *as_bytes = (const void *)guarded_keys.data;
            const uint64_t *as_integers = (const void *)guarded_integers.data;

            CHECK_ALL_SUCCEED(cuckoo_add_many(filter, as_bytes, n, results), n);
            CHECK_ALL_SUCCEED(cuckoo_contains_many_u64(filter, as_integers, n, results), n);
            CHECK_ALL_SUCCEED(cuckoo_remove_many_u64(filter, as_integers, n, results), n);
            CHECK_ALL_SUCCEED(cuckoo_add_many_u64(filter, as_integers, n, results), n);
            CHECK_ALL_SUCCEED(cuckoo_contains_many(filter, as_bytes, n, results), n);
            CHECK_ALL_SUCCEED(cuckoo_remove_many(filter, as_bytes, n, results), n);
            CHECK_EQUAL(cuckoo_len(filter), 0);
            free_guarded_buffer(guarded_keys);
            free_guarded_buffer(guarded_integers);
        }
        cuckoo_free(filter);
    }
}

static void batches_agree_with_single_calls(void) {
    for (int i = 0; i < LAYOUT_COUNT; i++) {
        cuckoo_filter *looped = create_filled_filter(get_layout_options(i, KEY_COUNT / 2));
        cuckoo_filter *batched = create_filter(get_layout_options(i, KEY_COUNT / 2));
        CHECK_OK(cuckoo_add_many_u64(batched, integer_keys, KEY_COUNT / 2, NULL));
        CHECK(cuckoo_equals(looped, batched));

        /* A result array need not be initialised, or hold valid bools. */
        memset(results, 0xAA, sizeof results);
        CHECK_OK(cuckoo_contains_many(batched, keys, KEY_COUNT, results));
        for (size_t key = 0; key < KEY_COUNT; key++)
            CHECK_EQUAL(results[key], cuckoo_contains_u64(looped, key));
        cuckoo_free(looped);
        cuckoo_free(batched);
    }
}

static void an_overfull_batch_reports_each_key(void) {
    for (int i = 0; i < LAYOUT_COUNT; i++) {
        cuckoo_filter *filter = create_filter(get_layout_options(i, 1000));
        CHECK_STATUS(cuckoo_add_many(filter, keys, KEY_COUNT, results), CUCKOO_FULL);
        CHECK(count_true(KEY_COUNT) >= 1000);
        CHECK_EQUAL(cuckoo_len(filter), count_true(KEY_COUNT));
        for (size_t key = 0; key < KEY_COUNT; key++)
            if (results[key])
                CHECK_OK(cuckoo_remove_u64(filter, key));
        CHECK_EQUAL(cuckoo_len(filter), 0);
        cuckoo_free(filter);
    }
}

static void the_most_severe_status_is_returned(void) {
    static uint64_t mixed[KEY_COUNT];
    for (size_t i = 0; i < KEY_COUNT; i++)
        mixed[i] = i < 20 || i >= KEY_COUNT - 20 ? 0 : i;
    cuckoo_filter *filter = create_filter((cuckoo_options){.capacity = 1000});
    add_copies(filter, 0, UINT32_MAX - 8);
    CHECK_STATUS(cuckoo_add_many_u64(filter, mixed, 100, results), CUCKOO_TOO_MANY_COPIES);
    CHECK_EQUAL(count_true(20), 8);
    CHECK_CONTAINS_RANGE(filter, 20, 100);
    CHECK_STATUS(cuckoo_add_many_u64(filter, mixed, KEY_COUNT, NULL), CUCKOO_FULL);
    cuckoo_free(filter);
}

static void only_the_first_of_equal_keys_is_added(void) {
    static cuckoo_key repeated[KEY_COUNT];
    for (size_t i = 0; i < KEY_COUNT; i++)
        repeated[i] = keys[i / 4];
    for (uint64_t thread_safety_flag = 0; thread_safety_flag <= CUCKOO_THREAD_SAFE;
         thread_safety_flag += CUCKOO_THREAD_SAFE) {
        /* Filled to capacity, so that some first copies have to wait for an eviction. */
        cuckoo_filter *filter = create_filter((cuckoo_options){
            .capacity = KEY_COUNT / 4, .fingerprint_bits = 32, .flags = thread_safety_flag});
        CHECK_OK(cuckoo_add_many_if_absent(filter, repeated, KEY_COUNT, results));
        for (size_t i = 0; i < KEY_COUNT; i++)
            CHECK_EQUAL(results[i], i % 4 == 0);
        CHECK_OK(cuckoo_add_many_if_absent(filter, repeated, KEY_COUNT, NULL));
        CHECK_EQUAL(cuckoo_len(filter), KEY_COUNT / 4);
        cuckoo_free(filter);
    }
}

static void removal_continues_after_a_missing_key(void) {
    cuckoo_filter *filter =
        create_filter((cuckoo_options){.capacity = 100, .fingerprint_bits = 32});
    add_range(filter, 50, 100);
    CHECK_STATUS(cuckoo_remove_many(filter, keys, 75, results), CUCKOO_NOT_FOUND);
    for (size_t i = 0; i < 75; i++)
        CHECK_EQUAL(results[i], i >= 50);
    CHECK_STATUS(cuckoo_remove_many_u64(filter, integer_keys, 100, NULL), CUCKOO_NOT_FOUND);
    CHECK_EQUAL(cuckoo_len(filter), 0);
    cuckoo_free(filter);
}

static void one_batch_can_span_many_growth_steps(void) {
    for (int i = 0; i < LAYOUT_COUNT; i++) {
        cuckoo_options options = get_layout_options(i, 10);
        options.max_capacity = KEY_COUNT;
        cuckoo_filter *filter = create_filter(options);
        CHECK_OK(cuckoo_add_many(filter, keys, KEY_COUNT, NULL));
        CHECK_CONTAINS_RANGE(filter, 0, KEY_COUNT);
        CHECK_EQUAL(cuckoo_len(filter), KEY_COUNT);
        cuckoo_free(filter);
    }
}

int main(void) {
    initialize_keys();
    RUN(no_batch_length_overruns_its_arrays);
    RUN(batches_agree_with_single_calls);
    RUN(an_overfull_batch_reports_each_key);
    RUN(the_most_severe_status_is_returned);
    RUN(only_the_first_of_equal_keys_is_added);
    RUN(removal_continues_after_a_missing_key);
    RUN(one_batch_can_span_many_growth_steps);
    return 0;
}
