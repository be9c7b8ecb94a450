/* What a program built against an older or a newer header relies on. */
#include "guard_pages.h"

#include <stddef.h>

static void constants_keep_their_values(void) {
    const cuckoo_status in_order[] = {CUCKOO_OK,
                                      CUCKOO_NOT_FOUND,
                                      CUCKOO_ALREADY_PRESENT,
                                      CUCKOO_FULL,
                                      CUCKOO_TOO_MANY_COPIES,
                                      CUCKOO_INVALID_ARGUMENT,
                                      CUCKOO_OUT_OF_MEMORY,
                                      CUCKOO_IO_ERROR,
                                      CUCKOO_CORRUPT,
                                      CUCKOO_UNSUPPORTED_VERSION,
                                      CUCKOO_INCOMPATIBLE,
                                      CUCKOO_READ_ONLY,
                                      CUCKOO_BUFFER_TOO_SMALL,
                                      CUCKOO_INTERNAL_ERROR};
    for (size_t i = 0; i < COUNT_OF(in_order); i++)
        CHECK_EQUAL(in_order[i], i);
    CHECK_EQUAL(sizeof(cuckoo_status), 4);

    const uint64_t flags[] = {CUCKOO_SEMI_SORTED, CUCKOO_THREAD_SAFE, CUCKOO_SKIP_VERIFY,
                              CUCKOO_IS_READ_ONLY};
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        CHECK_EQUAL(flags[i], 1u << i);
}

/* Measured from the field after struct_size, whose width depends on the target. */
#define OPTION_AT(field) (offsetof(cuckoo_options, field) - offsetof(cuckoo_options, capacity))
#define STAT_AT(field) (offsetof(cuckoo_stats, field) - offsetof(cuckoo_stats, len))

static void fields_keep_their_places(void) {
    CHECK_EQUAL(OPTION_AT(max_capacity), 8);
    CHECK_EQUAL(OPTION_AT(false_positive_rate), 16);
    CHECK_EQUAL(OPTION_AT(load_factor), 24);
    CHECK_EQUAL(OPTION_AT(seed), 32);
    CHECK_EQUAL(OPTION_AT(fingerprint_bits), 40);
    CHECK_EQUAL(OPTION_AT(bucket_size), 44);
    CHECK_EQUAL(OPTION_AT(flags), 48);
    CHECK_EQUAL(OPTION_AT(ttl_ms), 56);
    CHECK_EQUAL(OPTION_AT(thread_count), 64);

    CHECK_EQUAL(STAT_AT(capacity), 8);
    CHECK_EQUAL(STAT_AT(max_capacity), 16);
    CHECK_EQUAL(STAT_AT(slots), 24);
    CHECK_EQUAL(STAT_AT(memory_bytes), 32);
    CHECK_EQUAL(STAT_AT(seed), 40);
    CHECK_EQUAL(STAT_AT(current_load_factor), 48);
    CHECK_EQUAL(STAT_AT(current_false_positive_rate), 56);
    CHECK_EQUAL(STAT_AT(fingerprint_bits), 64);
    CHECK_EQUAL(STAT_AT(bucket_size), 68);
    CHECK_EQUAL(STAT_AT(flags), 72);
    CHECK_EQUAL(STAT_AT(user_data), 80);
    CHECK_EQUAL(STAT_AT(used_slots), 88);
}

static void shorter_options_are_read_no_further(void) {
    cuckoo_options options = {
        .struct_size = offsetof(cuckoo_options, fingerprint_bits), .capacity = 100, .seed = 5};
    guarded shorter = guard(&options, options.struct_size);
    cuckoo_filter *filter;
    CHECK_OK(cuckoo_new_with_options((const void *)shorter.data, &filter));
    CHECK_EQUAL(stats_of(filter).seed, 5);
    CHECK_EQUAL(stats_of(filter).bucket_size, 4);
    cuckoo_free(filter);
    unguard(shorter);

    options.struct_size = 0;
    CHECK_NO_HANDLE(cuckoo_new_with_options(&options, &out), CUCKOO_INVALID_ARGUMENT);
    CHECK_ERROR_HAS("struct_size");
}

static void longer_options_need_a_zero_tail(void) {
    cuckoo_options longer[2] = {{.struct_size = sizeof longer, .capacity = 100}};
    cuckoo_filter *filter;
    memset(&longer[1], 0, sizeof longer[1]);
    CHECK_OK(cuckoo_new_with_options(longer, &filter));
    cuckoo_free(filter);

    for (size_t i = 0; i < sizeof longer[1]; i++) {
        memset(&longer[1], 0, sizeof longer[1]);
        ((unsigned char *)&longer[1])[i] = 1;
        CHECK_NO_HANDLE(cuckoo_new_with_options(longer, &out), CUCKOO_INVALID_ARGUMENT);
        CHECK_NO_HANDLE(cuckoo_from_keys(longer, NULL, 0, &out), CUCKOO_INVALID_ARGUMENT);
    }
}

static void stats_are_written_no_further_than_their_size(void) {
    cuckoo_filter *filter = create_filled((cuckoo_options){.capacity = 100});
    const size_t sizes[] = {offsetof(cuckoo_stats, capacity), offsetof(cuckoo_stats, bucket_size),
                            sizeof(cuckoo_stats), sizeof(cuckoo_stats) + 16};
    cuckoo_stats stats[2];
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        memset(stats, 0xAA, sizeof stats);
        stats[0].struct_size = sizes[i];
        CHECK_OK(cuckoo_get_stats(filter, stats));
        CHECK_EQUAL(stats[0].len, 100);
        for (size_t byte = sizes[i]; byte < sizeof stats; byte++)
            CHECK_EQUAL(((const unsigned char *)stats)[byte], 0xAA);
    }
    stats[0].struct_size = 0;
    CHECK_STATUS(cuckoo_get_stats(filter, stats), CUCKOO_INVALID_ARGUMENT);
    cuckoo_free(filter);
}

static void the_version_matches_the_header(void) {
    char expected[40];
    snprintf(expected, sizeof expected, "%d.%d.%d", (int)CUCKOO_VERSION_MAJOR,
             (int)CUCKOO_VERSION_MINOR, (int)CUCKOO_VERSION_PATCH);
    CHECK(strcmp(cuckoo_version(), expected) == 0);
}

static void every_status_has_its_own_message(void) {
    /* The last of these is unknown to the library. */
    for (int a = 0; a <= CUCKOO_INTERNAL_ERROR + 1; a++)
        for (int b = 0; b < a; b++)
            CHECK(strcmp(cuckoo_status_message(a), cuckoo_status_message(b)) != 0);
    CHECK(strlen(cuckoo_status_message((cuckoo_status)-1)) > 0);
    CHECK(strlen(cuckoo_status_message(INT32_MAX)) > 0);
}

int main(void) {
    RUN(constants_keep_their_values);
    RUN(fields_keep_their_places);
    RUN(shorter_options_are_read_no_further);
    RUN(longer_options_need_a_zero_tail);
    RUN(stats_are_written_no_further_than_their_size);
    RUN(the_version_matches_the_header);
    RUN(every_status_has_its_own_message);
    return 0;
}
