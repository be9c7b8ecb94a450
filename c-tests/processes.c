/* Filters across fork, and saves that are killed. */
#include "system.h"

static void forked_copies_go_their_own_ways(void) {
    for (int i = 0; i < LAYOUT_COUNT; i++) {
        /* The table starts small in one case, and is large enough for a mapping in the other. */
        for (uint64_t capacity = 2000; capacity <= 2000000; capacity *= 1000) {
            cuckoo_options options = layout(i, capacity);
            options.max_capacity = 4 * capacity;
            cuckoo_filter *filter = create(options);
            add_range(filter, 0, 1000);

            pid_t child = start_child();
            if (child == 0) {
                remove_range(filter, 0, 1000);
                add_range(filter, 10000, 15000);
                CHECK_HOLDS(filter, 10000, 15000);
                cuckoo_free(filter);
                _Exit(0);
            }
            add_range(filter, 1000, 2000);
            CHECK_EQUAL(wait_for(child), 0);
            CHECK_EQUAL(cuckoo_len(filter), 2000);
            CHECK_HOLDS(filter, 0, 2000);
            cuckoo_free(filter);
        }
    }
}

static void forked_processes_draw_different_seeds(void) {
    cuckoo_filter *earlier, *own, *childs;
    CHECK_OK(cuckoo_new(10, 0.01, &earlier));
    pid_t child = start_child();
    CHECK_OK(cuckoo_new(10, 0.01, &own));
    if (child == 0) {
        CHECK_OK(cuckoo_save(own, "childs"));
        _Exit(0);
    }
    CHECK_EQUAL(wait_for(child), 0);
    CHECK_OK(cuckoo_load("childs", 0, &childs));
    CHECK(stats_of(own).seed != stats_of(childs).seed);
    cuckoo_free(earlier);
    cuckoo_free(own);
    cuckoo_free(childs);
}

/* A saved filter holds the WINDOW keys that start at its user data. */
enum { WINDOW = 500, STEP = 50 };

static void slide_and_save_forever(cuckoo_filter *filter, int progress) {
    for (uint64_t first = stats_of(filter).user_data;; first += STEP) {
        remove_range(filter, first, first + STEP);
        add_range(filter, first + WINDOW, first + WINDOW + STEP);
        CHECK_OK(cuckoo_set_user_data(filter, first + STEP));
        CHECK_OK(cuckoo_save(filter, "window"));
        CHECK(write(progress, "", 1) == 1);
    }
}

static void a_killed_save_leaves_a_whole_file(void) {
    cuckoo_filter *filter = create((cuckoo_options){.capacity = 200000});
    add_range(filter, 0, WINDOW);
    for (unsigned round = 0; round < 30; round++) {
        uint64_t first_before = stats_of(filter).user_data;
        int progress[2];
        char saved;
        CHECK(pipe(progress) == 0);
        pid_t child = start_child();
        if (child == 0)
            slide_and_save_forever(filter, progress[1]);
        close(progress[1]);
        CHECK(read(progress[0], &saved, 1) == 1);
        /* Each round stops the child at a later point of its saves. */
        usleep(round * round * 5);
        CHECK(kill(child, SIGKILL) == 0);
        int status = wait_for(child);
        CHECK(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);
        close(progress[0]);

        cuckoo_free(filter);
        CHECK_OK(cuckoo_load("window", 0, &filter));
        uint64_t first = stats_of(filter).user_data;
        CHECK(first > first_before);
        CHECK_EQUAL(cuckoo_len(filter), WINDOW);
        CHECK_HOLDS(filter, first, first + WINDOW);
    }
    cuckoo_free(filter);
}

int main(void) {
    RUN(forked_copies_go_their_own_ways);
    RUN(forked_processes_draw_different_seeds);
    RUN(a_killed_save_leaves_a_whole_file);
    return 0;
}
