/* Batches in each memory layout. */
#include "filters.h"

enum { KEY_COUNT = 700, MAX_WIDTH = 40, FIRST_OFFSET = 3 };

static unsigned char data[FIRST_OFFSET + KEY_COUNT * MAX_WIDTH];
static cuckoo_key keys[KEY_COUNT];
static uint32_t offsets_32[KEY_COUNT + 1];
static uint64_t offsets_64[KEY_COUNT + 1];

/* Describes keys from `data + start`. A width of 0 gives them lengths from 0 to MAX_WIDTH - 1. */
static cuckoo_batch describe_keys(size_t batch_layout, size_t width, size_t start) {
    uint64_t state = SEED;
    for (size_t i = 0; i < sizeof data; i++) {
        state = state * 6364136223846793005u + 1;
        data[i] = (unsigned char)(state >> 56);
    }
    offsets_64[0] = offsets_32[0] = (uint32_t)start;
    for (size_t i = 0; i < KEY_COUNT; i++) {
        keys[i] = (cuckoo_key){data + offsets_32[i], width ? width : i * 7 % MAX_WIDTH};
        offsets_64[i + 1] = offsets_32[i + 1] = offsets_32[i] + (uint32_t)keys[i].len;
    }
    const cuckoo_batch batches[] = {
        {.data = keys, .data_len = sizeof keys},
        {.data = data + start, .data_len = KEY_COUNT * width, .key_width = width},
        {.data = data, .data_len = offsets_32[KEY_COUNT], .offsets = offsets_32},
        {.data = data, .data_len = sizeof data, .offsets = offsets_64},
    };
    cuckoo_batch batch = batches[batch_layout];
    batch.struct_size = sizeof batch;
    batch.layout = batch_layout;
    batch.key_count = KEY_COUNT;
    return batch;
}

static void check_batch_against_single_calls(cuckoo_batch batch, cuckoo_options options) {
    options.flags |= CUCKOO_ALLOW_UNSAFE_REMOVAL;
    cuckoo_filter *actual = create_filter(options), *expected = create_filter(options), *built;
    bool results[KEY_COUNT];
    uint32_t counts[KEY_COUNT];
    for (size_t i = 0; i < KEY_COUNT; i += 3)
        CHECK_OK(cuckoo_add(expected, keys[i].data, keys[i].len));
    CHECK_OK(cuckoo_merge(actual, expected));
    CHECK_OK(cuckoo_contains_batch(actual, &batch, results));
    for (size_t i = 0; i < KEY_COUNT; i++)
        CHECK_EQUAL(results[i], cuckoo_contains(expected, keys[i].data, keys[i].len));

    CHECK_OK(cuckoo_add_batch(actual, &batch, CUCKOO_IF_ABSENT, results));
    for (size_t i = 0; i < KEY_COUNT; i++)
        CHECK_EQUAL(results[i], !cuckoo_add_if_absent(expected, keys[i].data, keys[i].len));
    CHECK_OK(cuckoo_add_batch(actual, &batch, 0, NULL));
    CHECK_OK(cuckoo_add_many(expected, keys, KEY_COUNT, NULL));
    CHECK_OK(cuckoo_count_batch(actual, &batch, counts));
    for (size_t i = 0; i < KEY_COUNT; i++)
        CHECK_EQUAL(counts[i], cuckoo_count(expected, keys[i].data, keys[i].len));
    CHECK_OK(cuckoo_remove_batch(actual, &batch, NULL));
    CHECK_OK(cuckoo_remove_many(expected, keys, KEY_COUNT, NULL));
    CHECK(cuckoo_equals(actual, expected));
    cuckoo_free(expected);

    options.struct_size = sizeof options;
    options.seed = SEED;
    CHECK_OK(cuckoo_from_batch(&options, &batch, &built));
    CHECK_OK(cuckoo_from_keys(&options, keys, KEY_COUNT, &expected));
    CHECK(cuckoo_equals(built, expected));
    cuckoo_free(actual);
    cuckoo_free(expected);
    cuckoo_free(built);
}

static void each_layout_gives_the_results_of_single_calls(void) {
    for (size_t batch_layout = 0; batch_layout <= CUCKOO_LAYOUT_OFFSETS_64; batch_layout++)
        if (batch_layout != CUCKOO_LAYOUT_FIXED_WIDTH)
            check_batch_against_single_calls(describe_keys(batch_layout, 0, FIRST_OFFSET),
                                             get_layout_options((int)batch_layout * 2, KEY_COUNT));
    for (size_t width = 1; width <= MAX_WIDTH; width++)
        for (size_t start = 0; start <= FIRST_OFFSET; start += FIRST_OFFSET)
            check_batch_against_single_calls(
                describe_keys(CUCKOO_LAYOUT_FIXED_WIDTH, width, start),
                get_layout_options((int)width % LAYOUT_COUNT, KEY_COUNT));
}

static void an_empty_batch_needs_no_pointers(void) {
    cuckoo_filter *filter = create_filter(get_layout_options(0, 10));
    for (size_t batch_layout = 0; batch_layout <= CUCKOO_LAYOUT_OFFSETS_64; batch_layout++) {
        const cuckoo_batch batch = {.struct_size = sizeof batch, .layout = batch_layout};
        CHECK_OK(cuckoo_add_batch(filter, &batch, 0, NULL));
        CHECK_OK(cuckoo_count_batch(filter, &batch, NULL));
    }
    cuckoo_free(filter);
}

static void check_rejected(cuckoo_batch batch, const char *message) {
    cuckoo_filter *filter = create_filter(get_layout_options(0, KEY_COUNT)), *built;
    bool results[KEY_COUNT] = {false};
    uint32_t counts[KEY_COUNT] = {0};
    CHECK_STATUS(cuckoo_contains_batch(filter, &batch, results), CUCKOO_INVALID_ARGUMENT);
    CHECK_STATUS(cuckoo_count_batch(filter, &batch, counts), CUCKOO_INVALID_ARGUMENT);
    CHECK(results[KEY_COUNT - 1] && counts[KEY_COUNT - 1] == UINT32_MAX);
    CHECK_STATUS(cuckoo_add_batch(filter, &batch, 0, results), CUCKOO_INVALID_ARGUMENT);
    CHECK(!results[0] && cuckoo_len(filter) == 0);
    CHECK_STATUS(cuckoo_remove_batch(filter, &batch, NULL), CUCKOO_INVALID_ARGUMENT);
    CHECK_STATUS(cuckoo_from_batch(NULL, &batch, &built), CUCKOO_INVALID_ARGUMENT);
    CHECK_ERROR_CONTAINS(message);
    cuckoo_free(filter);
}

static void an_invalid_descriptor_changes_nothing_and_names_its_field(void) {
    cuckoo_batch batch = describe_keys(CUCKOO_LAYOUT_KEYS, 4, 0);
    batch.data_len--;
    check_rejected(batch, "key_count 700 times sizeof(cuckoo_key) exceeds data_len");
    batch.layout = 4;
    check_rejected(batch, "layout 4 is unknown");

    batch = describe_keys(CUCKOO_LAYOUT_FIXED_WIDTH, 4, 0);
    batch.key_width = SIZE_MAX / 2;
    check_rejected(batch, "exceeds data_len 2800");
    batch.key_width = 0;
    check_rejected(batch, "key_width is 0");
    batch.data = NULL;
    check_rejected(batch, "data is NULL");

    batch = describe_keys(CUCKOO_LAYOUT_OFFSETS_32, 4, 0);
    batch.data_len--;
    check_rejected(batch, "offsets[700] is 2800, which exceeds data_len 2799");
    batch = describe_keys(CUCKOO_LAYOUT_OFFSETS_64, 4, 0);
    offsets_64[600] = 5;
    check_rejected(batch, "offsets[600] is 5, which is less than the previous offset 2396");
    batch.offsets = (const char *)offsets_64 + 1;
    check_rejected(batch, "offsets is not aligned to 8 bytes");
    batch.offsets = NULL;
    check_rejected(batch, "offsets is NULL");

    cuckoo_filter *filter = create_filter(get_layout_options(0, KEY_COUNT));
    batch = describe_keys(CUCKOO_LAYOUT_KEYS, 4, 0);
    CHECK_STATUS(cuckoo_add_batch(filter, &batch, 1, NULL), CUCKOO_INVALID_ARGUMENT);
    CHECK_STATUS(cuckoo_add_batch(filter, NULL, 0, NULL), CUCKOO_INVALID_ARGUMENT);
    CHECK_STATUS(cuckoo_count_batch(filter, &batch, NULL), CUCKOO_INVALID_ARGUMENT);
    CHECK_ERROR_CONTAINS("counts is NULL");
    CHECK_EQUAL(cuckoo_len(filter), 0);
    cuckoo_free(filter);
}

int main(void) {
    RUN(each_layout_gives_the_results_of_single_calls);
    RUN(an_empty_batch_needs_no_pointers);
    RUN(an_invalid_descriptor_changes_nothing_and_names_its_field);
    return 0;
}
