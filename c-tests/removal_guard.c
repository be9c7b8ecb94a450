/* The refusal of removals after an add-if-absent or a union. */
#include "filters.h"

static void check_removal_refused(cuckoo_filter *filter) {
    const uint64_t integer = 0;
    const cuckoo_key key = {&integer, sizeof integer};
    const cuckoo_batch batch = describe_integers(&integer, 1);
    bool is_removed = true;
    byte_buffer original_bytes = serialize_filter(filter);
    CHECK(get_stats(filter).flags & CUCKOO_IS_REMOVAL_UNSAFE);
    CHECK_STATUS(cuckoo_remove(filter, key.data, key.len), CUCKOO_INCOMPATIBLE);
    CHECK_ERROR_CONTAINS("after add-if-absent or a union");
    CHECK_STATUS(cuckoo_remove_u64(filter, integer), CUCKOO_INCOMPATIBLE);
    CHECK_STATUS(cuckoo_remove_many(filter, &key, 1, NULL), CUCKOO_INCOMPATIBLE);
    CHECK_STATUS(cuckoo_remove_many_u64(filter, &integer, 1, NULL), CUCKOO_INCOMPATIBLE);
    CHECK_STATUS(cuckoo_remove_batch(filter, &batch, &is_removed), CUCKOO_INCOMPATIBLE);
    CHECK(!is_removed && matches_serialized(filter, original_bytes));
    free(original_bytes.data);
}

static void check_refused_until_cleared(cuckoo_filter *filter) {
    check_removal_refused(filter);
    CHECK_OK(cuckoo_clear(filter));
    CHECK(!(get_stats(filter).flags & CUCKOO_IS_REMOVAL_UNSAFE));
    add_range(filter, 0, 20);
    remove_range(filter, 10, 20);
}

static void every_add_if_absent_and_union_marks_the_filter(void) {
    const uint64_t integer = 99;
    const cuckoo_key key = {"key", 3};
    const cuckoo_batch batch = describe_integers(&integer, 1);
    for (int i = 0; i < LAYOUT_COUNT; i++) {
        cuckoo_filter *filter = create_filter(get_layout_options(i, 100));
        const cuckoo_filter *source = filter;
        add_range(filter, 0, 10);
        CHECK_OK(cuckoo_add_if_absent(filter, key.data, key.len));
        check_refused_until_cleared(filter);
        CHECK_OK(cuckoo_add_many_if_absent(filter, &key, 1, NULL));
        check_refused_until_cleared(filter);
        CHECK_OK(cuckoo_add_batch(filter, &batch, CUCKOO_IF_ABSENT, NULL));
        check_refused_until_cleared(filter);
        CHECK_OK(cuckoo_merge_many(filter, &source, 1, CUCKOO_MERGE_UNION));
        check_refused_until_cleared(filter);
        cuckoo_free(filter);
    }
}

static void copies_keep_the_mark_and_a_flag_allows_removal(void) {
    cuckoo_filter *filter = create_filter((cuckoo_options){.capacity = 100}), *copies[3];
    add_range(filter, 0, 10);
    CHECK_OK(cuckoo_add_if_absent(filter, "key", 3));
    CHECK_OK(cuckoo_save(filter, "marked"));
    for (uint64_t flag = 0; flag <= CUCKOO_ALLOW_UNSAFE_REMOVAL;
         flag += CUCKOO_ALLOW_UNSAFE_REMOVAL) {
        CHECK_OK(cuckoo_clone(filter, flag, &copies[0]));
        CHECK_OK(cuckoo_load("marked", flag, &copies[1]));
        CHECK_OK(cuckoo_new_like(filter, flag, &copies[2]));
        CHECK_OK(cuckoo_merge(copies[2], filter));
        for (size_t i = 0; i < COUNT_OF(copies); i++) {
            cuckoo_filter *reloaded;
            CHECK_OK(cuckoo_save(copies[i], "copy"));
            CHECK_OK(cuckoo_load("copy", 0, &reloaded));
            CHECK_EQUAL(get_stats(reloaded).flags, flag | CUCKOO_IS_REMOVAL_UNSAFE);
            if (flag)
                remove_range(reloaded, 0, 10);
            else
                check_removal_refused(reloaded);
            cuckoo_free(reloaded);
            cuckoo_free(copies[i]);
        }
    }
    cuckoo_free(filter);
}

int main(void) {
    RUN(every_add_if_absent_and_union_marks_the_filter);
    RUN(copies_keep_the_mark_and_a_flag_allows_removal);
    return 0;
}
