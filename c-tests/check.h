/* Assertions for the C tests. A program prints nothing and exits with 0, or reports the failed
 * check. Each runs in its own empty directory. Include this before any system header. */
#ifndef CHECK_H
#define CHECK_H

#define _DEFAULT_SOURCE
#define _DARWIN_C_SOURCE

#include <cuckoo.h>

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* _Exit, because other threads may be running. */
#define FAIL(...)                                                                                  \
    (fprintf(stderr, "%s:%d: %s: ", __FILE__, __LINE__, __func__), fprintf(stderr, __VA_ARGS__),   \
     fputc('\n', stderr), _Exit(1))

#define CHECK(condition)                                                                           \
    do {                                                                                           \
        if (!(condition))                                                                          \
            FAIL("%s is false", #condition);                                                       \
    } while (0)

#define CHECK_EQUAL(actual, expected)                                                              \
    do {                                                                                           \
        unsigned long long actual_ = (actual), expected_ = (expected);                             \
        if (actual_ != expected_)                                                                  \
            FAIL("%s is %llu, not %llu", #actual, actual_, expected_);                             \
    } while (0)

#define CHECK_STATUS(call, expected)                                                               \
    do {                                                                                           \
        cuckoo_status status_ = (call);                                                            \
        if (status_ != (expected))                                                                 \
            FAIL("%s returned status %d, not %s; last error: %s", #call, (int)status_, #expected,  \
                 cuckoo_last_error());                                                             \
    } while (0)

#define CHECK_OK(call) CHECK_STATUS(call, CUCKOO_OK)

/* For a call that names `&out` as its output: it must fail, and set the handle to NULL. */
#define CHECK_NO_HANDLE(call, expected)                                                            \
    do {                                                                                           \
        cuckoo_filter *out = (cuckoo_filter *)(void *)&out;                                        \
        CHECK_STATUS(call, expected);                                                              \
        CHECK(out == NULL);                                                                        \
    } while (0)

#define CHECK_ERROR_CONTAINS(text)                                                                 \
    do {                                                                                           \
        if (!strstr(cuckoo_last_error(), text))                                                    \
            FAIL("\"%s\" does not contain \"%s\"", cuckoo_last_error(), text);                     \
    } while (0)

#define CHECK_IO_ERROR(call, error, path)                                                          \
    do {                                                                                           \
        errno = 0;                                                                                 \
        CHECK_STATUS(call, CUCKOO_IO_ERROR);                                                       \
        CHECK_EQUAL(errno, error);                                                                 \
        CHECK_ERROR_CONTAINS(path);                                                                \
    } while (0)

static inline void write_file(const char *path, const void *data, size_t len) {
    FILE *file = fopen(path, "wb");
    CHECK(file != NULL);
    CHECK_EQUAL(fwrite(data, 1, len, file), len);
    CHECK(fclose(file) == 0);
}

#ifdef _WIN32
#define RUN(test) test()
#else
/* The alarm turns a deadlock into a failure. */
#define RUN(test) (alarm(300), test())
#endif

#endif
