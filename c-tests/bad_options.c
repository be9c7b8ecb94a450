/* Options and flags that are rejected, with the invalid value in the message. */
#include "filters.h"
#include "memory_stream.h"

#include <math.h>
#include <pthread.h>

/* In any notation: 256, 0x100 or 2.56e2. */
static bool error_contains_number(double value) {
    for (const char *next = cuckoo_last_error(); *next;) {
        char *end;
        double number = strtod(next, &end);
        if (end != next && (number == value || (isnan(number) && isnan(value))))
            return true;
        next = end != next ? end : next + 1;
    }
    return false;
}

#define CHECK_REJECTED(call, value)                                                                \
    do {                                                                                           \
        CHECK_NO_HANDLE(call, CUCKOO_INVALID_ARGUMENT);                                            \
        if (!error_contains_number((double)(value)))                                               \
            FAIL("\"%s\" does not contain %g", cuckoo_last_error(), (double)(value));              \
    } while (0)

static void the_message_is_not_null_before_any_error(void) {
    CHECK(cuckoo_last_error() != NULL);
}

static void invalid_capacities_are_rejected(void) {
    const uint64_t capacities[] = {0, UINT64_C(1) << 40, UINT64_C(1) << 63, UINT64_MAX};
    for (size_t i = 0; i < COUNT_OF(capacities); i++) {
        CHECK_REJECTED(cuckoo_new(capacities[i], 0.01, &out), capacities[i]);
        CHECK_ERROR_CONTAINS("capacity");
    }
}

static void invalid_rates_are_rejected(void) {
    const double rates[] = {-0.25, 1, 1.5, NAN, INFINITY, -INFINITY, 1e-17, 1e-300};
    for (size_t i = 0; i < COUNT_OF(rates); i++) {
        CHECK_REJECTED(cuckoo_new(1000, rates[i], &out), rates[i]);
        CHECK_ERROR_CONTAINS("rate");
    }
}

static void invalid_fields_are_rejected(void) {
    const struct {
        cuckoo_options options;
        double invalid_value;
    } cases[] = {
        {{.max_capacity = 999}, 999},
        {{.max_capacity = UINT64_MAX - 1}, (double)UINT64_MAX},
        {{.load_factor = 0.99}, 0.99},
        {{.load_factor = -0.5}, -0.5},
        {{.load_factor = NAN}, NAN},
        {{.fingerprint_bits = 3}, 3},
        {{.fingerprint_bits = 33}, 33},
        {{.fingerprint_bits = 264}, 264},
        {{.fingerprint_bits = 33, .bucket_size = 8}, 33},
        {{.fingerprint_bits = 12, .false_positive_rate = 0.01}, 12},
        {{.false_positive_rate = 1e-15, .ttl_ms = 1000}, 1e-15},
        {{.ttl_ms = 1000, .time_ms = 77}, 77},
        {{.bucket_size = 1}, 1},
        {{.bucket_size = 3}, 3},
        {{.bucket_size = 260}, 260},
        {{.bucket_size = 2, .flags = CUCKOO_SEMI_SORTED}, 2},
        {{.bucket_size = 8, .flags = CUCKOO_SEMI_SORTED}, 8},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cuckoo_options options = cases[i].options;
        options.struct_size = sizeof options;
        options.capacity = 1000;
        CHECK_REJECTED(cuckoo_new_with_options(&options, &out), cases[i].invalid_value);
        CHECK_REJECTED(cuckoo_from_keys(&options, NULL, 0, &out), cases[i].invalid_value);
    }
}

static void every_call_rejects_unknown_flags(void) {
    cuckoo_filter *filter = create_filled_filter((cuckoo_options){.capacity = 100});
    byte_buffer serialized = serialize_filter(filter);
    CHECK_OK(cuckoo_save(filter, "filter"));
    /* Only stats may carry the first of these. */
    for (uint64_t flag = CUCKOO_IS_READ_ONLY; flag != 0; flag <<= 1) {
        if (flag == CUCKOO_MANUAL_CLOCK || flag == CUCKOO_ALLOW_UNSAFE_REMOVAL)
            continue;
        cuckoo_options options = {.struct_size = sizeof options, .capacity = 100, .flags = flag};
        memory_stream stream = {.data = serialized.data, .len = serialized.len};
        if (flag != CUCKOO_KEYED_HASH) {
            CHECK_REJECTED(cuckoo_new_with_options(&options, &out), flag);
            CHECK_REJECTED(cuckoo_from_keys(&options, NULL, 0, &out), flag);
        }
        if (flag == CUCKOO_SYSTEM_CLOCK)
            continue;
        CHECK_REJECTED(cuckoo_clone(filter, flag, &out), flag);
        CHECK_REJECTED(cuckoo_new_like(filter, flag, &out), flag);
        CHECK_REJECTED(cuckoo_deserialize(serialized.data, serialized.len, flag, &out), flag);
        CHECK_REJECTED(cuckoo_view(serialized.data, serialized.len, flag, &out), flag);
        CHECK_REJECTED(cuckoo_read(read_from_memory, &stream, flag, &out), flag);
        CHECK_REJECTED(cuckoo_load("filter", flag, &out), flag);
        CHECK_REJECTED(cuckoo_map("filter", flag, &out), flag);
    }
    free(serialized.data);
    cuckoo_free(filter);
}

static void *fail_on_another_thread(void *unused) {
    CHECK(!error_contains_number(-0.25));
    CHECK_REJECTED(cuckoo_new(1000, -0.75, &out), -0.75);
    return unused;
}

static void other_threads_and_key_calls_preserve_the_message(void) {
    cuckoo_filter *filter = create_filter((cuckoo_options){.capacity = 100});
    CHECK_REJECTED(cuckoo_new(1000, -0.25, &out), -0.25);
    const char *message = cuckoo_last_error();

    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, fail_on_another_thread, NULL) == 0);
    CHECK(pthread_join(thread, NULL) == 0);
    CHECK_STATUS(cuckoo_remove_u64(filter, 1), CUCKOO_NOT_FOUND);
    CHECK(error_contains_number(-0.25));
    CHECK(strcmp(message, cuckoo_last_error()) == 0);
    cuckoo_free(filter);
}

static void a_failed_add_sets_the_message(void) {
    cuckoo_filter *filter = create_filter((cuckoo_options){.capacity = 10}), *view;
    const cuckoo_key keys[] = {{"a", 1}, {NULL, 12}};
    uint64_t key = 0;
    CHECK_REJECTED(cuckoo_new(1000, -0.25, &out), -0.25);
    while (cuckoo_add_u64(filter, key) == CUCKOO_OK)
        key++;
    CHECK_ERROR_CONTAINS("the filter is full");
    CHECK_STATUS(cuckoo_add(filter, NULL, 5), CUCKOO_INVALID_ARGUMENT);
    CHECK_ERROR_CONTAINS("key is NULL but its length is 5");
    CHECK_STATUS(cuckoo_add_many_u64(filter, &key, 1, NULL), CUCKOO_FULL);
    CHECK_ERROR_CONTAINS("the filter is full");
    CHECK_STATUS(cuckoo_add_many(filter, keys, 2, NULL), CUCKOO_INVALID_ARGUMENT);
    CHECK_ERROR_CONTAINS("keys[1].data is NULL but its length is 12");
    CHECK_STATUS(cuckoo_add_u64(NULL, 1), CUCKOO_INVALID_ARGUMENT);
    CHECK_ERROR_CONTAINS("the filter is NULL");

    byte_buffer serialized = serialize_filter(filter);
    CHECK_OK(cuckoo_view(serialized.data, serialized.len, 0, &view));
    CHECK_STATUS(cuckoo_add_if_absent(view, "a", 1), CUCKOO_READ_ONLY);
    CHECK_ERROR_CONTAINS("read-only");
    cuckoo_free(view);
    cuckoo_free(filter);
    free(serialized.data);
}

int main(void) {
    RUN(the_message_is_not_null_before_any_error);
    RUN(a_failed_add_sets_the_message);
    RUN(invalid_capacities_are_rejected);
    RUN(invalid_rates_are_rejected);
    RUN(invalid_fields_are_rejected);
    RUN(every_call_rejects_unknown_flags);
    RUN(other_threads_and_key_calls_preserve_the_message);
    return 0;
}
