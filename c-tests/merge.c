/* Merging filters. */
#include "filters.h"

static void shards_merge_into_the_whole(void) {
    for (int i = 0; i < LAYOUT_COUNT; i++) {
        cuckoo_options options = layout(i, 100);
        options.max_capacity = 8000;
        cuckoo_filter *merged = create(options), *whole = create(options);
        for (uint64_t first = 0; first < 8000; first += 2000) {
            cuckoo_filter *shard;
            CHECK_OK(cuckoo_new_like(merged, 0, &shard));
            add_range(shard, first, first + 2000);
            CHECK_OK(cuckoo_merge(merged, shard));
            CHECK_EQUAL(cuckoo_len(shard), 2000);
            cuckoo_free(shard);
        }
        add_range(whole, 0, 8000);
        CHECK(cuckoo_equals(merged, whole));
        remove_range(merged, 0, 8000);
        cuckoo_free(merged);
        cuckoo_free(whole);
    }
}

static void encoding_and_present_size_need_not_match(void) {
    cuckoo_filter *fixed = create((cuckoo_options){.capacity = 5000});
    cuckoo_filter *growing = create(
        (cuckoo_options){.capacity = 100, .max_capacity = 5000, .flags = CUCKOO_SEMI_SORTED});
    add_range(growing, 0, 300);
    CHECK_OK(cuckoo_merge(fixed, growing));
    CHECK(cuckoo_equals(fixed, growing));
    CHECK_HOLDS(fixed, 0, 300);
    cuckoo_free(fixed);
    cuckoo_free(growing);
}

static void check_merge_refused(cuckoo_filter *into, const cuckoo_filter *from,
                                cuckoo_status expected) {
    bytes before = stored_bytes(into);
    CHECK_STATUS(cuckoo_merge(into, from), expected);
    CHECK(is_stored_as(into, before));
    free(before.data);
}

static void a_filter_merges_with_itself_up_to_the_copy_limit(void) {
    for (int i = 0; i < LAYOUT_COUNT; i++) {
        cuckoo_filter *filter = create(layout(i, 1000));
        CHECK_OK(cuckoo_add(filter, "key", 3));
        for (uint64_t copies = 2; copies <= UINT32_MAX; copies *= 2) {
            CHECK_OK(cuckoo_merge(filter, filter));
            CHECK_EQUAL(cuckoo_count(filter, "key", 3), copies);
        }
        check_merge_refused(filter, filter, CUCKOO_TOO_MANY_COPIES);
        cuckoo_free(filter);
    }
}

static void a_merge_that_does_not_fit_changes_nothing(void) {
    for (int i = 0; i < LAYOUT_COUNT; i++) {
        cuckoo_filter *into = create_filled(layout(i, 5000)), *from = create(layout(i, 5000));
        /* One key for each free slot: the count fits, so the merge fails only part of the way in.
         */
        add_range(from, 5000, stats_of(into).slots);
        check_merge_refused(into, from, CUCKOO_FULL);
        cuckoo_free(into);
        cuckoo_free(from);
    }
}

static void a_mismatch_names_the_field(void) {
    const struct {
        cuckoo_options options;
        const char *field;
    } cases[] = {
        {{.capacity = 1000, .fingerprint_bits = 12, .seed = 99}, "seed"},
        {{.capacity = 1000, .fingerprint_bits = 13}, "fingerprint"},
        {{.capacity = 1000, .fingerprint_bits = 12, .bucket_size = 8}, "bucket"},
        {{.capacity = 2000, .fingerprint_bits = 12}, "capacity"},
    };
    cuckoo_filter *into = create_filled((cuckoo_options){.capacity = 1000, .fingerprint_bits = 12});
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cuckoo_filter *from = create(cases[i].options);
        add_range(from, 0, 1000);
        check_merge_refused(into, from, CUCKOO_INCOMPATIBLE);
        CHECK_ERROR_HAS(cases[i].field);
        CHECK(!cuckoo_equals(into, from));
        cuckoo_free(from);
    }
    cuckoo_free(into);
}

static void many_shards_merge_as_a_sum_or_a_union(void) {
    enum { SHARD_COUNT = 20 };
    for (int i = 0; i < LAYOUT_COUNT; i++) {
        cuckoo_filter *shards[SHARD_COUNT], *sum = create(layout(i, 1000)), *united, *view;
        const cuckoo_filter *sources[SHARD_COUNT + 1];
        for (uint64_t index = 0; index < SHARD_COUNT; index++) {
            CHECK_OK(cuckoo_new_like(sum, index % 2 * CUCKOO_THREAD_SAFE, &shards[index]));
            add_range(shards[index], 10 * index, 10 * index + 10);
            add_copies(shards[index], 999, (uint32_t)index + 1);
            sources[index] = shards[index];
        }
        bytes stored = stored_bytes(shards[SHARD_COUNT - 1]);
        CHECK_OK(cuckoo_view(stored.data, stored.len, 0, &view));
        sources[SHARD_COUNT - 1] = view;
        sources[SHARD_COUNT] = shards[1];
        CHECK_OK(cuckoo_new_like(sum, 0, &united));

        CHECK_OK(cuckoo_merge_many(sum, NULL, 0, 0));
        CHECK_STATUS(cuckoo_merge_many(sum, NULL, 1, 0), CUCKOO_INVALID_ARGUMENT);
        CHECK_STATUS(cuckoo_merge_many(sum, sources, 1, 1), CUCKOO_INVALID_ARGUMENT);
        CHECK_STATUS(cuckoo_merge_many(view, sources, 1, 0), CUCKOO_READ_ONLY);
        CHECK_OK(cuckoo_merge_many(sum, sources, SHARD_COUNT + 1, 0));
        CHECK_OK(cuckoo_merge_many(united, sources, SHARD_COUNT + 1, CUCKOO_MERGE_UNION));
        CHECK_HOLDS(united, 0, 10 * SHARD_COUNT);
        CHECK_EQUAL(cuckoo_len(sum), 10 * (SHARD_COUNT + 1) + 210 + 2);
        CHECK_EQUAL(cuckoo_count(sum, "\xe7\3\0\0\0\0\0\0", 8), 210 + 2);
        CHECK_EQUAL(cuckoo_count(united, "\xe7\3\0\0\0\0\0\0", 8), SHARD_COUNT);

        sources[3] = NULL;
        CHECK_STATUS(cuckoo_merge_many(sum, sources, SHARD_COUNT, 0), CUCKOO_INVALID_ARGUMENT);
        CHECK_ERROR_HAS("index 3 is NULL");
        for (size_t index = 0; index < SHARD_COUNT; index++)
            cuckoo_free(shards[index]);
        cuckoo_free(sum);
        cuckoo_free(united);
        cuckoo_free(view);
        free(stored.data);
    }
}

int main(void) {
    RUN(many_shards_merge_as_a_sum_or_a_union);
    RUN(shards_merge_into_the_whole);
    RUN(encoding_and_present_size_need_not_match);
    RUN(a_filter_merges_with_itself_up_to_the_copy_limit);
    RUN(a_merge_that_does_not_fit_changes_nothing);
    RUN(a_mismatch_names_the_field);
    return 0;
}
