/* Writing and reading through callbacks. */
#include "filters.h"
#include "memory_stream.h"

#include <errno.h>

static unsigned char buffer[4 << 20];

static void reading_consumes_exactly_one_filter(void) {
    memory_stream stream = {.data = buffer, .len = sizeof buffer};
    cuckoo_filter *filters[LAYOUT_COUNT];
    size_t ends[LAYOUT_COUNT];
    for (int i = 0; i < LAYOUT_COUNT; i++) {
        /* One is large enough to be read in several chunks. */
        filters[i] = create_filter(get_layout_options(i, i == 1 ? 2000000 : 1000));
        add_range(filters[i], 0, 1000);
        size_t start = stream.position;
        CHECK_OK(cuckoo_write(filters[i], write_to_memory, &stream));
        ends[i] = stream.position;
        CHECK(matches_serialized(filters[i], (byte_buffer){buffer + start, ends[i] - start}));
    }

    stream.position = 0;
    for (int i = 0; i < LAYOUT_COUNT; i++) {
        cuckoo_filter *copy;
        size_t start = stream.position;
        CHECK_OK(cuckoo_read(read_from_memory, &stream, i % 2 ? 0 : CUCKOO_THREAD_SAFE, &copy));
        CHECK_EQUAL(stream.position, ends[i]);
        CHECK(matches_serialized(copy, (byte_buffer){buffer + start, ends[i] - start}));
        CHECK_CONTAINS_RANGE(copy, 0, 1000);
        cuckoo_free(copy);
        cuckoo_free(filters[i]);
    }
}

static void a_failing_callback_aborts_the_call(void) {
    for (int i = 0; i < LAYOUT_COUNT; i++) {
        cuckoo_filter *filter = create_filled_filter(get_layout_options(i, 1000));
        byte_buffer serialized = serialize_filter(filter);
        const size_t limits[] = {0, HEADER_SIZE - 1, HEADER_SIZE, serialized.len / 2,
                                 serialized.len - 1};
        for (size_t limit = 0; limit < COUNT_OF(limits); limit++) {
            memory_stream sink = {.data = buffer, .len = limits[limit]};
            CHECK_STATUS(cuckoo_write(filter, write_to_memory, &sink), CUCKOO_IO_ERROR);
            CHECK_EQUAL(sink.failure_count, 1);

            memory_stream source = {.data = serialized.data, .len = limits[limit]};
            CHECK_NO_HANDLE(cuckoo_read(read_from_memory, &source, 0, &out), CUCKOO_IO_ERROR);
            CHECK_EQUAL(source.failure_count, 1);
        }
        /* This would hang if a failed write had kept its locks. */
        remove_range(filter, 0, 1000);
        free(serialized.data);
        cuckoo_free(filter);
    }
}

static int fail_write(void *error, const void *data, size_t len) {
    (void)data, (void)len;
    errno = *(const int *)error;
    return -1;
}

static int fail_read(void *error, void *data, size_t len) {
    return fail_write(error, data, len);
}

static void the_errno_of_a_callback_reaches_the_caller(void) {
    cuckoo_filter *filter = create_filter((cuckoo_options){.capacity = 100});
    int errors[] = {ENOSPC, EPIPE, 0};
    for (size_t i = 0; i < COUNT_OF(errors); i++) {
        CHECK_STATUS(cuckoo_write(filter, fail_write, &errors[i]), CUCKOO_IO_ERROR);
        CHECK_EQUAL(errno, errors[i] ? errors[i] : EIO);
        CHECK_NO_HANDLE(cuckoo_read(fail_read, &errors[i], 0, &out), CUCKOO_IO_ERROR);
        CHECK_EQUAL(errno, errors[i] ? errors[i] : EIO);
    }
    cuckoo_free(filter);
}

static int interrupt_write(void *call_count, const void *data, size_t len) {
    int error = EINTR;
    CHECK_EQUAL(++*(int *)call_count, 1);
    return fail_write(&error, data, len);
}

static int interrupt_read(void *call_count, void *data, size_t len) {
    return interrupt_write(call_count, data, len);
}

/* The callback may have transferred some of the bytes, so a retry is not safe. */
static void an_interrupted_callback_is_not_called_again(void) {
    cuckoo_filter *filter = create_filter((cuckoo_options){.capacity = 100});
    int write_count = 0, read_count = 0;
    CHECK_STATUS(cuckoo_write(filter, interrupt_write, &write_count), CUCKOO_IO_ERROR);
    CHECK_NO_HANDLE(cuckoo_read(interrupt_read, &read_count, 0, &out), CUCKOO_IO_ERROR);
    cuckoo_free(filter);
}

int main(void) {
    RUN(reading_consumes_exactly_one_filter);
    RUN(a_failing_callback_aborts_the_call);
    RUN(the_errno_of_a_callback_reaches_the_caller);
    RUN(an_interrupted_callback_is_not_called_again);
    return 0;
}
