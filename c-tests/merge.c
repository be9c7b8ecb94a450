/* Merging filters. */
#include "filters.h"

static void merged_shards_equal_a_filter_of_all_keys(void) {
    for (int i = 0; i < LAYOUT_COUNT; i++) {
        cuckoo_options options = get_layout_options(i, 100);
        options.max_capacity = 8000;
        cuckoo_filter *merged = create_filter(options), *expected = create_filter(options);
        for (uint64_t first = 0; first < 8000; first += 2000) {
            cuckoo_filter *shard;
            CHECK_OK(cuckoo_new_like(merged, 0, &shard));
            add_range(shard, first, first + 2000);
            CHECK_OK(cuckoo_merge(merged, shard));
            CHECK_EQUAL(cuckoo_len(shard), 2000);
            cuckoo_free(shard);
        }
        add_range(expected, 0, 8000);
        CHECK(cuckoo_equals(merged, expected));
        remove_range(merged, 0, 8000);
        cuckoo_free(merged);
        cuckoo_free(expected);
    }
}

static void encoding_and_current_size_need_not_match(void) {
    cuckoo_filter *fixed = create_filter((cuckoo_options){.capacity = 5000});
    cuckoo_filter *growing = create_filter(
        (cuckoo_options){.capacity = 100, .max_capacity = 5000, .flags = CUCKOO_SEMI_SORTED});
    add_range(growing, 0, 300);
    CHECK_OK(cuckoo_merge(fixed, growing));
    CHECK(cuckoo_equals(fixed, growing));
    CHECK_CONTAINS_RANGE(fixed, 0, 300);
    cuckoo_free(fixed);
    cuckoo_free(growing);
}

static void check_merge_rejected(cuckoo_filter *target, const cuckoo_filter *source,
                                 cuckoo_status expected) {
    byte_buffer original_bytes = serialize_filter(target);
    CHECK_STATUS(cuckoo_merge(target, source), expected);
    CHECK(matches_serialized(target, original_bytes));
    free(original_bytes.data);
}

static void a_filter_merges_with_itself_up_to_the_copy_limit(void) {
    for (int i = 0; i < LAYOUT_COUNT; i++) {
        cuckoo_filter *filter = create_filter(get_layout_options(i, 1000));
        CHECK_OK(cuckoo_add(filter, "key", 3));
        for (uint64_t copies = 2; copies <= UINT32_MAX; copies *= 2) {
            CHECK_OK(cuckoo_merge(filter, filter));
            CHECK_EQUAL(cuckoo_count(filter, "key", 3), copies);
        }
        check_merge_rejected(filter, filter, CUCKOO_TOO_MANY_COPIES);
        cuckoo_free(filter);
    }
}

static void a_merge_that_does_not_fit_changes_nothing(void) {
    for (int i = 0; i < LAYOUT_COUNT; i++) {
        cuckoo_filter *target = create_filled_filter(get_layout_options(i, 5000)),
                      *source = create_filter(get_layout_options(i, 5000));
        /* One key for each free slot: the count fits, so the merge fails partway. */
        add_range(source, 5000, get_stats(target).slots);
        check_merge_rejected(target, source, CUCKOO_FULL);
        cuckoo_free(target);
        cuckoo_free(source);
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
    cuckoo_filter *target =
        create_filled_filter((cuckoo_options){.capacity = 1000, .fingerprint_bits = 12});
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cuckoo_filter *source = create_filter(cases[i].options);
        add_range(source, 0, 1000);
        check_merge_rejected(target, source, CUCKOO_INCOMPATIBLE);
        CHECK_ERROR_CONTAINS(cases[i].field);
        CHECK(!cuckoo_equals(target, source));
        cuckoo_free(source);
    }
    cuckoo_free(target);
}

static void many_shards_merge_as_a_sum_or_a_union(void) {
    enum { SHARD_COUNT = 20 };
    for (int i = 0; i < LAYOUT_COUNT; i++) {
        cuckoo_filter *shards[SHARD_COUNT], *sum = create_filter(get_layout_options(i, 1000)),
                                            *union_filter, *view;
        const cuckoo_filter *sources[SHARD_COUNT + 1];
        for (uint64_t index = 0; index < SHARD_COUNT; index++) {
            CHECK_OK(cuckoo_new_like(sum, index % 2 * CUCKOO_THREAD_SAFE, &shards[index]));
            add_range(shards[index], 10 * index, 10 * index + 10);
            add_copies(shards[index], 999, (uint32_t)index + 1);
            sources[index] = shards[index];
        }
        byte_buffer serialized = serialize_filter(shards[SHARD_COUNT - 1]);
        CHECK_OK(cuckoo_view(serialized.data, serialized.len, 0, &view));
        sources[SHARD_COUNT - 1] = view;
        sources[SHARD_COUNT] = shards[1];
        CHECK_OK(cuckoo_new_like(sum, 0, &union_filter));

        CHECK_OK(cuckoo_merge_many(sum, NULL, 0, 0));
        CHECK_STATUS(cuckoo_merge_many(sum, NULL, 1, 0), CUCKOO_INVALID_ARGUMENT);
        CHECK_STATUS(cuckoo_merge_many(sum, sources, 1, 1), CUCKOO_INVALID_ARGUMENT);
        CHECK_STATUS(cuckoo_merge_many(view, sources, 1, 0), CUCKOO_READ_ONLY);
        CHECK_OK(cuckoo_merge_many(sum, sources, SHARD_COUNT + 1, 0));
        CHECK_OK(cuckoo_merge_many(union_filter, sources, SHARD_COUNT + 1, CUCKOO_MERGE_UNION));
        CHECK_CONTAINS_RANGE(union_filter, 0, 10 * SHARD_COUNT);
        CHECK_EQUAL(cuckoo_len(sum), 10 * (SHARD_COUNT + 1) + 210 + 2);
        CHECK_EQUAL(cuckoo_count(sum, "\xe7\3\0\0\0\0\0\0", 8), 210 + 2);
        CHECK_EQUAL(cuckoo_count(union_filter, "\xe7\3\0\0\0\0\0\0", 8), SHARD_COUNT);

        sources[3] = NULL;
        CHECK_STATUS(cuckoo_merge_many(sum, sources, SHARD_COUNT, 0), CUCKOO_INVALID_ARGUMENT);
        CHECK_ERROR_CONTAINS("index 3 is NULL");
        for (size_t index = 0; index < SHARD_COUNT; index++)
            cuckoo_free(shards[index]);
        cuckoo_free(sum);
        cuckoo_free(union_filter);
        cuckoo_free(view);
        free(serialized.data);
    }
}

int main(void) {
    RUN(many_shards_merge_as_a_sum_or_a_union);
    RUN(merged_shards_equal_a_filter_of_all_keys);
    RUN(encoding_and_current_size_need_not_match);
    RUN(a_filter_merges_with_itself_up_to_the_copy_limit);
    RUN(a_merge_that_does_not_fit_changes_nothing);
    RUN(a_mismatch_names_the_field);
    return 0;
}
