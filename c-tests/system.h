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

static inline bool file_holds(const char *path, const cuckoo_filter *filter) {
    size_t room = cuckoo_serialized_size(filter) + 1;
    bytes contents = {malloc(room), 0};
    FILE *file = fopen(path, "rb");
    CHECK(file != NULL);
    contents.len = fread(contents.data, 1, room, file);
    fclose(file);
    bool same = is_stored_as(filter, contents);
    free(contents.data);
    return same;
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
        alarm(300); /* a child does not inherit its parent's */
    return child;
}

static inline int wait_for(pid_t child) {
    int status;
    CHECK(waitpid(child, &status, 0) == child);
    return status;
}

/* For a test that changes its process for good. */
#define RUN_IN_CHILD(test)                                                                         \
    do {                                                                                           \
        pid_t child_ = start_child();                                                              \
        if (child_ == 0) {                                                                         \
            test();                                                                                \
            _Exit(0);                                                                              \
        }                                                                                          \
        int ended_ = wait_for(child_);                                                             \
        if (ended_ != 0)                                                                           \
            FAIL("%s ended with wait status %d", #test, ended_);                                   \
    } while (0)

#endif
