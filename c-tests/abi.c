/* ABI compatibility with programs built against an older or a newer header. */
#include "guard_pages.h"

#include <stddef.h>

static void constants_keep_their_values(void) {
    const cuckoo_status statuses[] = {CUCKOO_OK,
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
    for (size_t i = 0; i < COUNT_OF(statuses); i++)
        CHECK_EQUAL(statuses[i], i);
    CHECK_EQUAL(sizeof(cuckoo_status), 4);

    const uint64_t flags[] = {
        CUCKOO_SEMI_SORTED,      CUCKOO_THREAD_SAFE,  CUCKOO_SKIP_VERIFY,
        CUCKOO_IS_READ_ONLY,     CUCKOO_MANUAL_CLOCK, CUCKOO_MERGE_UNION,
        CUCKOO_IF_ABSENT,        CUCKOO_KEYED_HASH,   CUCKOO_ALLOW_UNSAFE_REMOVAL,
        CUCKOO_IS_REMOVAL_UNSAFE};
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        CHECK_EQUAL(flags[i], 1u << i);
    CHECK_EQUAL(CUCKOO_SYSTEM_CLOCK, 2048);
    CHECK_EQUAL(CUCKOO_UNLIMITED, UINT64_MAX);

    const uint64_t key_formats[] = {CUCKOO_KEY_FORMAT_UNKNOWN, CUCKOO_KEY_FORMAT_BYTES,
                                    CUCKOO_KEY_FORMAT_INTEGER, CUCKOO_KEY_FORMAT_HEX,
                                    CUCKOO_KEY_FORMAT_COMPOSITE};
    for (size_t i = 0; i < COUNT_OF(key_formats); i++)
        CHECK_EQUAL(key_formats[i], i);
}

/* Measured from the field after struct_size, whose width depends on the target. */
#define OPTION_OFFSET(field) (offsetof(cuckoo_options, field) - offsetof(cuckoo_options, capacity))
#define STATS_OFFSET(field) (offsetof(cuckoo_stats, field) - offsetof(cuckoo_stats, len))

static void fields_keep_their_offsets(void) {
    CHECK_EQUAL(OPTION_OFFSET(max_capacity), 8);
    CHECK_EQUAL(OPTION_OFFSET(false_positive_rate), 16);
    CHECK_EQUAL(OPTION_OFFSET(load_factor), 24);
    CHECK_EQUAL(OPTION_OFFSET(seed), 32);
    CHECK_EQUAL(OPTION_OFFSET(fingerprint_bits), 40);
    CHECK_EQUAL(OPTION_OFFSET(bucket_size), 44);
    CHECK_EQUAL(OPTION_OFFSET(flags), 48);
    CHECK_EQUAL(OPTION_OFFSET(ttl_ms), 56);
    CHECK_EQUAL(OPTION_OFFSET(thread_count), 64);
    CHECK_EQUAL(OPTION_OFFSET(time_ms), 72);
    CHECK_EQUAL(OPTION_OFFSET(hash_key), 80);

    CHECK_EQUAL(STATS_OFFSET(capacity), 8);
    CHECK_EQUAL(STATS_OFFSET(max_capacity), 16);
    CHECK_EQUAL(STATS_OFFSET(slots), 24);
    CHECK_EQUAL(STATS_OFFSET(memory_bytes), 32);
    CHECK_EQUAL(STATS_OFFSET(seed), 40);
    CHECK_EQUAL(STATS_OFFSET(current_load_factor), 48);
    CHECK_EQUAL(STATS_OFFSET(current_false_positive_rate), 56);
    CHECK_EQUAL(STATS_OFFSET(fingerprint_bits), 64);
    CHECK_EQUAL(STATS_OFFSET(bucket_size), 68);
    CHECK_EQUAL(STATS_OFFSET(flags), 72);
    CHECK_EQUAL(STATS_OFFSET(user_data), 80);
    CHECK_EQUAL(STATS_OFFSET(used_slots), 88);
    CHECK_EQUAL(STATS_OFFSET(ttl_ms), 96);
    CHECK_EQUAL(STATS_OFFSET(time_ms), 104);
    CHECK_EQUAL(STATS_OFFSET(max_false_positive_rate), 112);
    CHECK_EQUAL(STATS_OFFSET(key_format), 120);
}

static void options_are_not_read_past_struct_size(void) {
    cuckoo_options options = {
        .struct_size = offsetof(cuckoo_options, fingerprint_bits), .capacity = 100, .seed = 5};
    guarded_buffer shorter_options = create_guarded_buffer(&options, options.struct_size);
    cuckoo_filter *filter;
    CHECK_OK(cuckoo_new_with_options((const void *)shorter_options.data, &filter));
    CHECK_EQUAL(get_stats(filter).seed, 5);
    CHECK_EQUAL(get_stats(filter).bucket_size, 4);
    cuckoo_free(filter);
    free_guarded_buffer(shorter_options);

    options.struct_size = 0;
    CHECK_NO_HANDLE(cuckoo_new_with_options(&options, &out), CUCKOO_INVALID_ARGUMENT);
    CHECK_ERROR_CONTAINS("struct_size");
}

static void unknown_option_bytes_must_be_zero(void) {
    cuckoo_options longer_options[2] = {{.struct_size = sizeof longer_options, .capacity = 100}};
    cuckoo_filter *filter;
    memset(&longer_options[1], 0, sizeof longer_options[1]);
    CHECK_OK(cuckoo_new_with_options(longer_options, &filter));
    cuckoo_free(filter);

    for (size_t i = 0; i < sizeof longer_options[1]; i++) {
        memset(&longer_options[1], 0, sizeof longer_options[1]);
        ((unsigned char *)&longer_options[1])[i] = 1;
        CHECK_NO_HANDLE(cuckoo_new_with_options(longer_options, &out), CUCKOO_INVALID_ARGUMENT);
        CHECK_NO_HANDLE(cuckoo_from_keys(longer_options, NULL, 0, &out), CUCKOO_INVALID_ARGUMENT);
    }
}

static void stats_are_not_written_past_struct_size(void) {
    cuckoo_filter *filter = create_filled_filter((cuckoo_options){.capacity = 100});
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
    RUN(fields_keep_their_offsets);
    RUN(options_are_not_read_past_struct_size);
    RUN(unknown_option_bytes_must_be_zero);
    RUN(stats_are_not_written_past_struct_size);
    RUN(the_version_matches_the_header);
    RUN(every_status_has_its_own_message);
    return 0;
}
