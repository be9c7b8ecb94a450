/* Files and child processes, for the tests that need Unix. */
#ifndef SYSTEM_H
#define SYSTEM_H

#include "filters.h"

#include <dirent.h>
#include <errno.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>

static inline bool file_matches_filter(const char *path, const cuckoo_filter *filter) {
    size_t buffer_size = cuckoo_serialized_size(filter) + 1;
    byte_buffer contents = {malloc(buffer_size), 0};
    FILE *file = fopen(path, "rb");
    CHECK(file != NULL);
    contents.len = fread(contents.data, 1, buffer_size, file);
    fclose(file);
    bool is_equal = matches_serialized(filter, contents);
    free(contents.data);
    return is_equal;
}

static inline size_t count_files(const char *path) {
    DIR *directory = opendir(path);
    CHECK(directory != NULL);
    size_t count = 0;
    for (const struct dirent *entry; (entry = readdir(directory));)
        count += strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
    closedir(directory);
    return count;
}

static inline pid_t start_child(void) {
    pid_t child = fork();
    CHECK(child >= 0);
    if (child == 0)
        alarm(300); /* a child does not inherit its parent's alarm */
    return child;
}

static inline int wait_for_child(pid_t child) {
    int status;
    CHECK(waitpid(child, &status, 0) == child);
    return status;
}

/* For a test that changes process state irreversibly. */
#define RUN_IN_CHILD(test)                                                                         \
    do {                                                                                           \
        pid_t child_ = start_child();                                                              \
        if (child_ == 0) {                                                                         \
            test();                                                                                \
            _Exit(0);                                                                              \
        }                                                                                          \
        int wait_status_ = wait_for_child(child_);                                                 \
        if (wait_status_ != 0)                                                                     \
            FAIL("%s ended with wait status %d", #test, wait_status_);                             \
    } while (0)

#endif
