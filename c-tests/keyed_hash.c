/* Filters with CUCKOO_KEYED_HASH. */
#include "filters.h"

static cuckoo_filter *create_keyed_filter(cuckoo_options options, uint8_t key_byte) {
    options.flags |= CUCKOO_KEYED_HASH;
    memset(options.hash_key, key_byte, sizeof options.hash_key);
    return create_filter(options);
}

static void a_keyed_filter_grows_merges_and_reloads(void) {
    for (int i = 0; i < LAYOUT_COUNT; i++) {
        cuckoo_options options = get_layout_options(i, 100);
        options.max_capacity = 5000;
        cuckoo_filter *filter = create_keyed_filter(options, 'k'),
                      *shard = create_keyed_filter(options, 'k'), *loaded;
        add_range(filter, 0, 2000);
        add_range(shard, 2000, 4000);
        CHECK_OK(cuckoo_merge(filter, shard));
        CHECK_OK(cuckoo_save(filter, "keyed"));
        CHECK_OK(cuckoo_load("keyed", 0, &loaded));
        CHECK(get_stats(loaded).flags & CUCKOO_KEYED_HASH);
        CHECK_EQUAL(get_stats(loaded).seed, 0);
        remove_range(loaded, 0, 2000);
        CHECK(cuckoo_equals(loaded, shard));
        cuckoo_free(filter);
        cuckoo_free(shard);
        cuckoo_free(loaded);
    }
}

static void a_zero_key_selects_a_random_one(void) {
    const cuckoo_options options = {.capacity = 100};
    cuckoo_filter *first = create_keyed_filter(options, 0),
                  *second = create_keyed_filter(options, 0), *similar;
    CHECK_STATUS(cuckoo_merge(first, second), CUCKOO_INCOMPATIBLE);
    CHECK(strcmp(cuckoo_last_error(),
                 "the filters differ in hash_key: create both with the same hash_key") == 0);
    CHECK_OK(cuckoo_new_like(first, 0, &similar));
    CHECK_OK(cuckoo_merge(first, similar));
    cuckoo_free(first);
    cuckoo_free(second);
    cuckoo_free(similar);
}

static void a_key_without_the_flag_is_rejected(void) {
    const cuckoo_options options = {
        .struct_size = sizeof options, .capacity = 100, .hash_key = {[15] = 1}};
    CHECK_NO_HANDLE(cuckoo_new_with_options(&options, &out), CUCKOO_INVALID_ARGUMENT);
    CHECK_ERROR_CONTAINS("CUCKOO_KEYED_HASH");
}

int main(void) {
    RUN(a_keyed_filter_grows_merges_and_reloads);
    RUN(a_zero_key_selects_a_random_one);
    RUN(a_key_without_the_flag_is_rejected);
    return 0;
}
