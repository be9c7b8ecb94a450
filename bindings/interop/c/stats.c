/* Prints the cuckoo_stats of a filter file as JSON. See ../README.md. */
#include <cuckoo.h>
#include <inttypes.h>
#include <stdio.h>

#define PRINT_INTEGER(field) printf(", \"" #field "\": %" PRIu64, (uint64_t)stats.field)
#define PRINT_DOUBLE(field) printf(", \"" #field "\": %.17g", stats.field)

int main(int argc, char **argv) {
    if (argc != 2) {
        fputs("usage: stats FILE\n", stderr);
        return 1;
    }
    cuckoo_filter *filter = NULL;
    cuckoo_stats stats = {.struct_size = sizeof stats};
    if (cuckoo_load(argv[1], 0, &filter) != CUCKOO_OK ||
        cuckoo_get_stats(filter, &stats) != CUCKOO_OK) {
        fprintf(stderr, "stats: %s\n", cuckoo_last_error());
        cuckoo_free(filter);
        return 1;
    }
    printf("{\"len\": %" PRIu64, stats.len);
    PRINT_INTEGER(capacity);
    PRINT_INTEGER(max_capacity);
    PRINT_INTEGER(slots);
    PRINT_INTEGER(memory_bytes);
    PRINT_INTEGER(seed);
    PRINT_DOUBLE(current_load_factor);
    PRINT_DOUBLE(current_false_positive_rate);
    PRINT_INTEGER(fingerprint_bits);
    PRINT_INTEGER(bucket_size);
    PRINT_INTEGER(flags);
    PRINT_INTEGER(user_data);
    PRINT_INTEGER(used_slots);
    PRINT_INTEGER(ttl_ms);
    PRINT_INTEGER(time_ms);
    PRINT_DOUBLE(max_false_positive_rate);
    PRINT_INTEGER(key_format);
    puts("}");
    cuckoo_free(filter);
    return 0;
}
