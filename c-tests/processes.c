/* Filters across fork, and saves that are killed. */
#include "system.h"

static void forked_copies_are_independent(void) {
    for (int i = 0; i < LAYOUT_COUNT; i++) {
        /* The table starts small in one case, and is large enough for a mapping in the other. */
        for (uint64_t capacity = 2000; capacity <= 2000000; capacity *= 1000) {
            cuckoo_options options = get_layout_options(i, capacity);
            options.max_capacity = 4 * capacity;
            cuckoo_filter *filter = create_filter(options);
            add_range(filter, 0, 1000);

            pid_t child = start_child();
            if (child == 0) {
                remove_range(filter, 0, 1000);
                add_range(filter, 10000, 15000);
                CHECK_CONTAINS_RANGE(filter, 10000, 15000);
                cuckoo_free(filter);
                _Exit(0);
            }
            add_range(filter, 1000, 2000);
            CHECK_EQUAL(wait_for_child(child), 0);
            CHECK_EQUAL(cuckoo_len(filter), 2000);
            CHECK_CONTAINS_RANGE(filter, 0, 2000);
            cuckoo_free(filter);
        }
    }
}

static void forked_processes_generate_different_seeds(void) {
    cuckoo_filter *pre_fork_filter, *post_fork_filter, *child_filter;
    CHECK_OK(cuckoo_new(10, 0.01, &pre_fork_filter));
    pid_t child = start_child();
    CHECK_OK(cuckoo_new(10, 0.01, &post_fork_filter));
    if (child == 0) {
        CHECK_OK(cuckoo_save(post_fork_filter, "child"));
        _Exit(0);
    }
    CHECK_EQUAL(wait_for_child(child), 0);
    CHECK_OK(cuckoo_load("child", 0, &child_filter));
    CHECK(get_stats(post_fork_filter).seed != get_stats(child_filter).seed);
    cuckoo_free(pre_fork_filter);
    cuckoo_free(post_fork_filter);
    cuckoo_free(child_filter);
}

/* A saved filter contains the WINDOW_SIZE keys that start at its user data. */
enum { WINDOW_SIZE = 500, STEP = 50 };

static void slide_and_save_forever(cuckoo_filter *filter, int progress_pipe) {
    for (uint64_t first = get_stats(filter).user_data;; first += STEP) {
        remove_range(filter, first, first + STEP);
        add_range(filter, first + WINDOW_SIZE, first + WINDOW_SIZE + STEP);
        CHECK_OK(cuckoo_set_user_data(filter, first + STEP));
        CHECK_OK(cuckoo_save(filter, "window"));
        CHECK(write(progress_pipe, "", 1) == 1);
    }
}

static void a_killed_save_leaves_a_complete_file(void) {
    cuckoo_filter *filter = create_filter((cuckoo_options){.capacity = 200000});
    add_range(filter, 0, WINDOW_SIZE);
    for (unsigned round = 0; round < 30; round++) {
        uint64_t previous_first = get_stats(filter).user_data;
        int progress_pipe[2];
        char progress_byte;
        CHECK(pipe(progress_pipe) == 0);
        pid_t child = start_child();
        if (child == 0)
            slide_and_save_forever(filter, progress_pipe[1]);
        close(progress_pipe[1]);
        CHECK(read(progress_pipe[0], &progress_byte, 1) == 1);
        /* Each round stops the child at a later point of its saves. */
        usleep(round * round * 5);
        CHECK(kill(child, SIGKILL) == 0);
        int status = wait_for_child(child);
        CHECK(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);
        close(progress_pipe[0]);

        cuckoo_free(filter);
        CHECK_OK(cuckoo_load("window", 0, &filter));
        uint64_t first = get_stats(filter).user_data;
        CHECK(first > previous_first);
        CHECK_EQUAL(cuckoo_len(filter), WINDOW_SIZE);
        CHECK_CONTAINS_RANGE(filter, first, first + WINDOW_SIZE);
    }
    cuckoo_free(filter);
}

int main(void) {
    RUN(forked_copies_are_independent);
    RUN(forked_processes_generate_different_seeds);
    RUN(a_killed_save_leaves_a_complete_file);
    return 0;
}
