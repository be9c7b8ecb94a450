#include "support.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

void exit_with_error(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fputs("coupon-gate: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    exit(1);
}

void *resize_array(void *array, size_t count, size_t item_size) {
    void *resized = count <= SIZE_MAX / item_size ? realloc(array, count * item_size) : NULL;
    if (!resized)
        exit_with_error("cannot allocate %zu items of %zu bytes", count, item_size);
    return resized;
}

size_t generate_random_below(size_t limit) {
    /* A linear congruential generator, whose high bits have the longest period. */
    static uint64_t state = 1;
    state = state * UINT64_C(6364136223846793005) + 1;
    return (size_t)(state >> 32) % limit;
}

char generate_random_symbol(void) {
    static const char symbols[] = "23456789ABCDEFGHJKLMNPQRSTUVWXYZ";
    return symbols[generate_random_below(sizeof symbols - 1)];
}

double get_time_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}
