/* Prints C's row of the tables of ../bench. */
#define _POSIX_C_SOURCE 200809L

#include <cuckoo.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { KEY_SIZE = 15 };
enum { ADD, LOOKUP, REMOVE, SINGLE_LOOKUP, OPERATION_COUNT };

static void require(bool condition, const char *message) {
    if (!condition) {
        fprintf(stderr, "C: %s\n", message);
        exit(1);
    }
}

static double get_time_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1e9 + now.tv_nsec;
}

/* Keeps the shortest interval in *best_ns, and starts the next interval. */
static void record_interval(double *best_ns, double *start_ns) {
    double end_ns = get_time_ns();
    if (*best_ns == 0 || end_ns - *start_ns < *best_ns) {
        *best_ns = end_ns - *start_ns;
    }
    *start_ns = end_ns;
}

int main(int argc, char **argv) {
    require(argc == 4, "usage: timing KEY_COUNT PROBE_COUNT ROUND_COUNT");
    size_t key_count = strtoul(argv[1], NULL, 10), probe_count = strtoul(argv[2], NULL, 10);
    require(probe_count <= key_count, "PROBE_COUNT exceeds KEY_COUNT");
    char *text = malloc(key_count * KEY_SIZE + 1);
    cuckoo_key *keys = malloc(key_count * sizeof *keys);
    bool *found = malloc(key_count);
    require(text && keys && found, "out of memory");
    for (size_t i = 0; i < key_count; i++) {
        snprintf(text + i * KEY_SIZE, KEY_SIZE + 1, "user:%010u", (unsigned)i);
        keys[i] = (cuckoo_key){text + i * KEY_SIZE, KEY_SIZE};
    }
    cuckoo_options options = {.struct_size = sizeof options, .capacity = key_count, .seed = 1};
    cuckoo_filter *f = NULL;
    require(cuckoo_new_with_options(&options, &f) == CUCKOO_OK, "cuckoo_new_with_options failed");

    double best_ns[OPERATION_COUNT] = {0};
    for (int round = atoi(argv[3]); round > 0; round--) {
        double start_ns = get_time_ns();
        require(cuckoo_add_many(f, keys, key_count, NULL) == CUCKOO_OK, "an add failed");
        record_interval(&best_ns[ADD], &start_ns);
        cuckoo_contains_many(f, keys, key_count, found);
        record_interval(&best_ns[LOOKUP], &start_ns);
        for (size_t i = 0; i < probe_count; i++) {
            require(cuckoo_contains(f, keys[i].data, keys[i].len), "a key was not found");
        }
        record_interval(&best_ns[SINGLE_LOOKUP], &start_ns);
        require(cuckoo_remove_many(f, keys, key_count, NULL) == CUCKOO_OK, "a removal failed");
        record_interval(&best_ns[REMOVE], &start_ns);
    }
    cuckoo_stats stats = {.struct_size = sizeof stats};
    cuckoo_get_stats(f, &stats);
    printf("| C | %.1f | %.1f | %.1f | %.1f | %.1f |\n", best_ns[ADD] / key_count,
           best_ns[LOOKUP] / key_count, best_ns[REMOVE] / key_count,
           best_ns[SINGLE_LOOKUP] / probe_count, (double)stats.memory_bytes / key_count);
    cuckoo_free(f);
    free(found);
    free(keys);
    free(text);
    return 0;
}
