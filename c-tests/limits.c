/* Memory and disk exhaustion. Sanitizers cannot run under these limits. */
#include "memory_stream.h"
#include "system.h"

#include <sys/resource.h>

enum { MIB = 1 << 20, LARGE_CAPACITY = 5000000 /* keys, for a table of 8 MiB */ };

static void set_limit(int resource, rlim_t value) {
    struct rlimit limit;
    CHECK(getrlimit(resource, &limit) == 0);
    limit.rlim_cur = value < limit.rlim_max ? value : limit.rlim_max;
    CHECK(setrlimit(resource, &limit) == 0);
}

static void limit_additional_memory(size_t additional_bytes) {
    unsigned long page_count;
    FILE *usage = fopen("/proc/self/statm", "r");
    CHECK(usage != NULL);
    CHECK(fscanf(usage, "%lu", &page_count) == 1);
    fclose(usage);
    set_limit(RLIMIT_AS, page_count * (rlim_t)sysconf(_SC_PAGESIZE) + additional_bytes);
}

static void remove_memory_limit(void) {
    set_limit(RLIMIT_AS, RLIM_INFINITY);
}

/* The flags that the tests below run with. */
static uint64_t thread_safety_flag;

static cuckoo_filter *create_large_filter(void) {
    cuckoo_filter *filter =
        create_filter((cuckoo_options){.capacity = LARGE_CAPACITY, .flags = thread_safety_flag});
    add_range(filter, 0, 1000);
    return filter;
}

static void creation_and_cloning_report_out_of_memory(void) {
    cuckoo_options options = {
        .struct_size = sizeof options, .capacity = LARGE_CAPACITY, .flags = thread_safety_flag};
    cuckoo_filter *filter = create_large_filter();
    limit_additional_memory(MIB);
    CHECK_NO_HANDLE(cuckoo_new(LARGE_CAPACITY, 0.001, &out), CUCKOO_OUT_OF_MEMORY);
    CHECK(strpbrk(cuckoo_last_error(), "123456789") != NULL);
    CHECK_NO_HANDLE(cuckoo_new_with_options(&options, &out), CUCKOO_OUT_OF_MEMORY);
    CHECK_NO_HANDLE(cuckoo_from_keys(&options, NULL, 0, &out), CUCKOO_OUT_OF_MEMORY);
    CHECK_NO_HANDLE(cuckoo_clone(filter, thread_safety_flag, &out), CUCKOO_OUT_OF_MEMORY);
    CHECK_NO_HANDLE(cuckoo_new_like(filter, thread_safety_flag, &out), CUCKOO_OUT_OF_MEMORY);
    CHECK_CONTAINS_RANGE(filter, 0, 1000);
}

static void build_deduplication_reports_out_of_memory(void) {
    enum { KEY_COUNT = 1000000 };
    static uint32_t values[KEY_COUNT];
    static cuckoo_key keys[KEY_COUNT];
    for (uint32_t i = 0; i < KEY_COUNT; i++) {
        values[i] = i;
        keys[i] = (cuckoo_key){&values[i], sizeof values[i]};
    }
    limit_additional_memory(MIB);
    CHECK_NO_HANDLE(cuckoo_from_keys(NULL, keys, KEY_COUNT, &out), CUCKOO_OUT_OF_MEMORY);
}

static void a_failed_thread_spawn_does_not_change_a_build(void) {
    enum { KEY_COUNT = 300000 };
    static uint64_t values[KEY_COUNT];
    for (size_t i = 0; i < KEY_COUNT; i++)
        values[i] = i;
    const cuckoo_batch batch = describe_integers(values, KEY_COUNT);
    cuckoo_options options = {.struct_size = sizeof options, .seed = SEED};
    cuckoo_filter *filter;
    CHECK_OK(cuckoo_from_batch(&options, &batch, &filter));
    byte_buffer expected = serialize_filter(filter);

    /* The lowest limits fail the build, and the next ones fail a thread's stack allocation. */
    options.thread_count = 4;
    size_t success_count = 0;
    for (size_t additional_bytes = 0; additional_bytes <= 48 * MIB; additional_bytes += 2 * MIB) {
        limit_additional_memory(additional_bytes);
        cuckoo_status status = cuckoo_from_batch(&options, &batch, &filter);
        remove_memory_limit();
        CHECK(status == CUCKOO_OK ? matches_serialized(filter, expected)
                                  : status == CUCKOO_OUT_OF_MEMORY);
        success_count += status == CUCKOO_OK;
        cuckoo_free(filter);
    }
    CHECK(success_count > 0);
}

static void a_long_stream_of_few_keys_needs_little_memory(void) {
    enum { KEY_COUNT = 4000000 /* 61 MiB of hashes */ };
    static uint64_t values[KEY_COUNT];
    for (size_t i = 0; i < KEY_COUNT; i++)
        values[i] = i % 1000;
    const cuckoo_batch batch = describe_integers(values, KEY_COUNT);
    cuckoo_filter *filter;
    limit_additional_memory(32 * MIB);
    CHECK_OK(cuckoo_from_batch(NULL, &batch, &filter));
    CHECK_EQUAL(cuckoo_len(filter), 1000);
}

static void growth_reports_out_of_memory(void) {
    /* At this load no eviction search allocates, so the allocation that fails is a new segment. */
    cuckoo_filter *filter = create_filter((cuckoo_options){.capacity = 1000,
                                                           .max_capacity = LARGE_CAPACITY,
                                                           .load_factor = 0.8,
                                                           .flags = thread_safety_flag});
    uint64_t key = 0;
    cuckoo_status status;
    limit_additional_memory(MIB / 2);
    while ((status = cuckoo_add_u64(filter, key)) == CUCKOO_OK)
        key++;
    CHECK_STATUS(status, CUCKOO_OUT_OF_MEMORY);
    CHECK_EQUAL(cuckoo_len(filter), key);
    char size_in_message[32];
    CHECK(sscanf(cuckoo_last_error(), "out of memory: could not allocate %31s", size_in_message) ==
          1);

    enum { BATCH_SIZE = 20000 };
    static uint64_t batch[BATCH_SIZE];
    static bool added[BATCH_SIZE];
    for (size_t i = 0; i < BATCH_SIZE; i++)
        batch[i] = key + i;
    CHECK_STATUS(cuckoo_add_many_u64(filter, batch, BATCH_SIZE, added), CUCKOO_OUT_OF_MEMORY);

    remove_memory_limit();
    for (size_t i = 0; i < BATCH_SIZE; i++)
        if (!added[i])
            CHECK_OK(cuckoo_add_u64(filter, batch[i]));
    CHECK_EQUAL(cuckoo_len(filter), key + BATCH_SIZE);
    CHECK_CONTAINS_RANGE(filter, 0, key + BATCH_SIZE);
    const uint64_t failed_size = strtoull(size_in_message, NULL, 10);
    CHECK(failed_size > 0 && failed_size < cuckoo_serialized_size(filter) / 8);
}

static void merging_reports_out_of_memory(void) {
    cuckoo_filter *target = create_large_filter(), *source = create_large_filter();
    /* A small source would be merged in place. */
    add_range(source, 1000, LARGE_CAPACITY / 4);
    byte_buffer original_bytes = serialize_filter(target);
    limit_additional_memory(MIB);
    CHECK_STATUS(cuckoo_merge(target, source), CUCKOO_OUT_OF_MEMORY);
    remove_memory_limit();
    CHECK(matches_serialized(target, original_bytes));
    CHECK_OK(cuckoo_merge(target, source));
    free(original_bytes.data);
}

static void loading_reports_out_of_memory(void) {
    cuckoo_filter *filter = create_large_filter(), *view;
    byte_buffer serialized = serialize_filter(filter);
    memory_stream stream = {.data = serialized.data, .len = serialized.len};
    write_file("large", serialized.data, serialized.len);
    limit_additional_memory(MIB);
    CHECK_NO_HANDLE(cuckoo_load("large", thread_safety_flag, &out), CUCKOO_OUT_OF_MEMORY);
    CHECK_NO_HANDLE(cuckoo_deserialize(serialized.data, serialized.len, thread_safety_flag, &out),
                    CUCKOO_OUT_OF_MEMORY);
    CHECK_NO_HANDLE(cuckoo_read(read_from_memory, &stream, thread_safety_flag, &out),
                    CUCKOO_OUT_OF_MEMORY);
    CHECK_OK(cuckoo_view(serialized.data, serialized.len, 0, &view));
    CHECK_CONTAINS_RANGE(view, 0, 1000);
    free(serialized.data);
}

static void a_header_alone_allocates_no_table(void) {
    byte_buffer serialized = serialize_filter(create_large_filter());
    memory_stream stream = {.data = serialized.data, .len = 4096};
    write_file("truncated", serialized.data, 4096);
    limit_additional_memory(MIB);
    CHECK_NO_HANDLE(cuckoo_load("truncated", thread_safety_flag, &out), CUCKOO_CORRUPT);
    CHECK_NO_HANDLE(cuckoo_deserialize(serialized.data, 4096, thread_safety_flag, &out),
                    CUCKOO_CORRUPT);
    CHECK_NO_HANDLE(cuckoo_read(read_from_memory, &stream, thread_safety_flag, &out),
                    CUCKOO_IO_ERROR);
    free(serialized.data);
}

static void saving_and_loading_make_no_second_copy(void) {
    cuckoo_filter *filter = create_large_filter(), *loaded;
    size_t size = cuckoo_serialized_size(filter);
    limit_additional_memory(size / 4);
    CHECK_OK(cuckoo_save(filter, "large"));
    limit_additional_memory(size + size / 2);
    CHECK_OK(cuckoo_load("large", thread_safety_flag, &loaded));
    CHECK_CONTAINS_RANGE(loaded, 0, 1000);
}

static void repeated_growing_and_shrinking_does_not_leak(void) {
    enum { KEY_COUNT = 10000 };
    cuckoo_filter *filter = create_filter((cuckoo_options){.capacity = 100,
                                                           .max_capacity = KEY_COUNT,
                                                           .fingerprint_bits = 24,
                                                           .flags = thread_safety_flag});
    /* Each round allocates 60 KB of tables. */
    limit_additional_memory(MIB);
    for (int round = 0; round < 40; round++) {
        add_range(filter, 0, KEY_COUNT);
        CHECK_OK(cuckoo_clear(filter));
        CHECK_OK(cuckoo_shrink_to_fit(filter));
    }
}

#define CHECK_OK_OR_OUT_OF_MEMORY(call)                                                            \
    do {                                                                                           \
        cuckoo_status result = (call);                                                             \
        if (result != CUCKOO_OK)                                                                   \
            CHECK_STATUS(result, CUCKOO_OUT_OF_MEMORY);                                            \
    } while (0)

/* Rust aborts when an ordinary allocation fails, so this finds any that the library makes. */
static void no_call_aborts_when_the_heap_is_exhausted(void) {
    static void *volatile allocation;
    cuckoo_filter *filter = create_filter(
                      (cuckoo_options){.capacity = 5000, .flags = thread_safety_flag}),
                  *opened;
    const cuckoo_key key = {"key", 3};
    add_range(filter, 0, 100);
    byte_buffer serialized = serialize_filter(filter);
    memory_stream stream = {.data = serialized.data, .len = serialized.len};
    CHECK_OK(cuckoo_save(filter, "small"));
    limit_additional_memory(0);
    for (size_t size = 4096; size > 0; size -= 8)
        do
            allocation = malloc(size);
        while (allocation);

    CHECK_NO_HANDLE(cuckoo_new(100, 0.01, &out), CUCKOO_OUT_OF_MEMORY);
    CHECK_NO_HANDLE(cuckoo_new(100, -1, &out), CUCKOO_INVALID_ARGUMENT);
    CHECK_NO_HANDLE(cuckoo_from_keys(NULL, &key, 1, &out), CUCKOO_OUT_OF_MEMORY);
    CHECK_NO_HANDLE(cuckoo_clone(filter, thread_safety_flag, &out), CUCKOO_OUT_OF_MEMORY);
    CHECK_NO_HANDLE(cuckoo_deserialize(serialized.data, serialized.len, 0, &out),
                    CUCKOO_OUT_OF_MEMORY);
    CHECK_NO_HANDLE(cuckoo_deserialize(serialized.data, 10, 0, &out), CUCKOO_CORRUPT);
    CHECK_NO_HANDLE(cuckoo_read(read_from_memory, &stream, 0, &out), CUCKOO_OUT_OF_MEMORY);
    CHECK_NO_HANDLE(cuckoo_load("small", 0, &out), CUCKOO_OUT_OF_MEMORY);
    CHECK_OK_OR_OUT_OF_MEMORY(cuckoo_view(serialized.data, serialized.len, 0, &opened));
    CHECK_OK_OR_OUT_OF_MEMORY(cuckoo_merge(filter, filter));
    CHECK_OK_OR_OUT_OF_MEMORY(cuckoo_add_many(filter, &key, 1, NULL));
    for (uint64_t next = 100; next < 4800; next++)
        CHECK_OK_OR_OUT_OF_MEMORY(cuckoo_add_u64(filter, next));
    CHECK(cuckoo_equals(filter, filter));
    stream.position = 0;
    CHECK_OK_OR_OUT_OF_MEMORY(cuckoo_write(filter, write_to_memory, &stream));
    CHECK_OK_OR_OUT_OF_MEMORY(cuckoo_save(filter, "small"));
    CHECK_CONTAINS_RANGE(filter, 0, 100);
    free(serialized.data);
}

static void a_full_disk_leaves_only_the_old_file(void) {
    cuckoo_filter *old_filter = create_filled_filter((cuckoo_options){.capacity = 100});
    cuckoo_filter *new_filter = create_filled_filter((cuckoo_options){.capacity = 10000});
    CHECK(mkdir("disk", 0700) == 0);
    CHECK_OK(cuckoo_save(old_filter, "disk/filter"));
    signal(SIGXFSZ, SIG_IGN);
    const rlim_t sizes[] = {0, HEADER_SIZE, 4096, cuckoo_serialized_size(new_filter) - 1};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        set_limit(RLIMIT_FSIZE, sizes[i]);
        CHECK_STATUS(cuckoo_save(new_filter, "disk/filter"), CUCKOO_IO_ERROR);
        CHECK_EQUAL(errno, EFBIG);
        CHECK_ERROR_CONTAINS("disk/filter");
        CHECK_STATUS(cuckoo_save(new_filter, "disk/other"), CUCKOO_IO_ERROR);
        CHECK(file_matches_filter("disk/filter", old_filter));
        CHECK_EQUAL(count_files("disk"), 1);
    }
}

int main(void) {
    for (thread_safety_flag = 0; thread_safety_flag <= CUCKOO_THREAD_SAFE;
         thread_safety_flag += CUCKOO_THREAD_SAFE) {
        RUN_IN_CHILD(creation_and_cloning_report_out_of_memory);
        RUN_IN_CHILD(build_deduplication_reports_out_of_memory);
        RUN_IN_CHILD(growth_reports_out_of_memory);
        RUN_IN_CHILD(merging_reports_out_of_memory);
        RUN_IN_CHILD(loading_reports_out_of_memory);
        RUN_IN_CHILD(a_header_alone_allocates_no_table);
        RUN_IN_CHILD(saving_and_loading_make_no_second_copy);
        RUN_IN_CHILD(repeated_growing_and_shrinking_does_not_leak);
    }
    RUN_IN_CHILD(a_failed_thread_spawn_does_not_change_a_build);
    RUN_IN_CHILD(a_long_stream_of_few_keys_needs_little_memory);
    RUN_IN_CHILD(a_full_disk_leaves_only_the_old_file);
    for (thread_safety_flag = 0; thread_safety_flag <= CUCKOO_THREAD_SAFE;
         thread_safety_flag += CUCKOO_THREAD_SAFE)
        RUN_IN_CHILD(no_call_aborts_when_the_heap_is_exhausted);
    return 0;
}
