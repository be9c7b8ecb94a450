/* Too little memory and too little disk. Sanitizers cannot run under these limits. */
#include "memory_stream.h"
#include "system.h"

#include <sys/resource.h>

enum { MIB = 1 << 20, LARGE = 5000000 /* keys, for a table of 8 MiB */ };

static void set_limit(int resource, rlim_t value) {
    struct rlimit limit;
    CHECK(getrlimit(resource, &limit) == 0);
    limit.rlim_cur = value < limit.rlim_max ? value : limit.rlim_max;
    CHECK(setrlimit(resource, &limit) == 0);
}

static void allow_more_memory(size_t spare) {
    unsigned long pages;
    FILE *usage = fopen("/proc/self/statm", "r");
    CHECK(usage != NULL);
    CHECK(fscanf(usage, "%lu", &pages) == 1);
    fclose(usage);
    set_limit(RLIMIT_AS, pages * (rlim_t)sysconf(_SC_PAGESIZE) + spare);
}

static void allow_any_memory(void) {
    set_limit(RLIMIT_AS, RLIM_INFINITY);
}

/* The flags that the tests below run with. */
static uint64_t sharing;

static cuckoo_filter *create_large(void) {
    cuckoo_filter *filter = create((cuckoo_options){.capacity = LARGE, .flags = sharing});
    add_range(filter, 0, 1000);
    return filter;
}

static void creating_and_copying(void) {
    cuckoo_options options = {.struct_size = sizeof options, .capacity = LARGE, .flags = sharing};
    cuckoo_filter *filter = create_large();
    allow_more_memory(MIB);
    CHECK_NO_HANDLE(cuckoo_new(LARGE, 0.001, &out), CUCKOO_OUT_OF_MEMORY);
    CHECK(strpbrk(cuckoo_last_error(), "123456789") != NULL);
    CHECK_NO_HANDLE(cuckoo_new_with_options(&options, &out), CUCKOO_OUT_OF_MEMORY);
    CHECK_NO_HANDLE(cuckoo_from_keys(&options, NULL, 0, &out), CUCKOO_OUT_OF_MEMORY);
    CHECK_NO_HANDLE(cuckoo_clone(filter, sharing, &out), CUCKOO_OUT_OF_MEMORY);
    CHECK_NO_HANDLE(cuckoo_new_like(filter, sharing, &out), CUCKOO_OUT_OF_MEMORY);
    CHECK_HOLDS(filter, 0, 1000);
}

static void telling_many_keys_apart(void) {
    enum { KEYS = 1000000 };
    static uint32_t values[KEYS];
    static cuckoo_key keys[KEYS];
    for (uint32_t i = 0; i < KEYS; i++) {
        values[i] = i;
        keys[i] = (cuckoo_key){&values[i], sizeof values[i]};
    }
    allow_more_memory(MIB);
    CHECK_NO_HANDLE(cuckoo_from_keys(NULL, keys, KEYS, &out), CUCKOO_OUT_OF_MEMORY);
}

static void a_refused_thread_does_not_change_a_build(void) {
    enum { KEYS = 300000 };
    static uint64_t values[KEYS];
    for (size_t i = 0; i < KEYS; i++)
        values[i] = i;
    const cuckoo_batch batch = describe_integers(values, KEYS);
    cuckoo_options options = {.struct_size = sizeof options, .seed = SEED};
    cuckoo_filter *filter;
    CHECK_OK(cuckoo_from_batch(&options, &batch, &filter));
    bytes expected = stored_bytes(filter);

    /* The limits rise from too little for the build, past too little for a thread's stack. */
    options.thread_count = 4;
    size_t success_count = 0;
    for (size_t spare = 0; spare <= 48 * MIB; spare += 2 * MIB) {
        allow_more_memory(spare);
        cuckoo_status status = cuckoo_from_batch(&options, &batch, &filter);
        allow_any_memory();
        CHECK(status == CUCKOO_OK ? is_stored_as(filter, expected)
                                  : status == CUCKOO_OUT_OF_MEMORY);
        success_count += status == CUCKOO_OK;
        cuckoo_free(filter);
    }
    CHECK(success_count > 0);
}

static void a_long_stream_of_few_keys_needs_little_memory(void) {
    enum { KEYS = 4000000 /* 61 MiB of hashes */ };
    static uint64_t values[KEYS];
    for (size_t i = 0; i < KEYS; i++)
        values[i] = i % 1000;
    const cuckoo_batch batch = describe_integers(values, KEYS);
    cuckoo_filter *filter;
    allow_more_memory(32 * MIB);
    CHECK_OK(cuckoo_from_batch(NULL, &batch, &filter));
    CHECK_EQUAL(cuckoo_len(filter), 1000);
}

static void growing(void) {
    /* At this load no eviction search allocates, so the allocation that fails is the next table. */
    cuckoo_filter *filter = create((cuckoo_options){
        .capacity = 1000, .max_capacity = LARGE, .load_factor = 0.8, .flags = sharing});
    uint64_t key = 0;
    cuckoo_status status;
    allow_more_memory(MIB / 2);
    while ((status = cuckoo_add_u64(filter, key)) == CUCKOO_OK)
        key++;
    CHECK_STATUS(status, CUCKOO_OUT_OF_MEMORY);
    CHECK_EQUAL(cuckoo_len(filter), key);
    char size_in_message[32];
    CHECK(sscanf(cuckoo_last_error(), "out of memory: could not allocate %31s", size_in_message) ==
          1);

    enum { BATCH = 20000 };
    static uint64_t batch[BATCH];
    static bool added[BATCH];
    for (size_t i = 0; i < BATCH; i++)
        batch[i] = key + i;
    CHECK_STATUS(cuckoo_add_many_u64(filter, batch, BATCH, added), CUCKOO_OUT_OF_MEMORY);

    allow_any_memory();
    for (size_t i = 0; i < BATCH; i++)
        if (!added[i])
            CHECK_OK(cuckoo_add_u64(filter, batch[i]));
    CHECK_EQUAL(cuckoo_len(filter), key + BATCH);
    CHECK_HOLDS(filter, 0, key + BATCH);
    CHECK_EQUAL(strtoull(size_in_message, NULL, 10), cuckoo_serialized_size(filter) - HEADER_SIZE);
}

static void merging(void) {
    cuckoo_filter *into = create_large(), *from = create_large();
    /* A small source would be merged in place. */
    add_range(from, 1000, LARGE / 4);
    bytes before = stored_bytes(into);
    allow_more_memory(MIB);
    CHECK_STATUS(cuckoo_merge(into, from), CUCKOO_OUT_OF_MEMORY);
    allow_any_memory();
    CHECK(is_stored_as(into, before));
    CHECK_OK(cuckoo_merge(into, from));
    free(before.data);
}

static void opening(void) {
    cuckoo_filter *filter = create_large(), *view;
    bytes stored = stored_bytes(filter);
    memory_stream stream = {.data = stored.data, .len = stored.len};
    write_file("large", stored.data, stored.len);
    allow_more_memory(MIB);
    CHECK_NO_HANDLE(cuckoo_load("large", sharing, &out), CUCKOO_OUT_OF_MEMORY);
    CHECK_NO_HANDLE(cuckoo_deserialize(stored.data, stored.len, sharing, &out),
                    CUCKOO_OUT_OF_MEMORY);
    CHECK_NO_HANDLE(cuckoo_read(read_from_memory, &stream, sharing, &out), CUCKOO_OUT_OF_MEMORY);
    CHECK_OK(cuckoo_view(stored.data, stored.len, 0, &view));
    CHECK_HOLDS(view, 0, 1000);
    free(stored.data);
}

static void a_header_alone_allocates_no_table(void) {
    bytes stored = stored_bytes(create_large());
    memory_stream stream = {.data = stored.data, .len = 4096};
    write_file("cut", stored.data, 4096);
    allow_more_memory(MIB);
    CHECK_NO_HANDLE(cuckoo_load("cut", sharing, &out), CUCKOO_CORRUPT);
    CHECK_NO_HANDLE(cuckoo_deserialize(stored.data, 4096, sharing, &out), CUCKOO_CORRUPT);
    CHECK_NO_HANDLE(cuckoo_read(read_from_memory, &stream, sharing, &out), CUCKOO_IO_ERROR);
    free(stored.data);
}

static void saving_and_loading_make_no_second_copy(void) {
    cuckoo_filter *filter = create_large(), *loaded;
    size_t size = cuckoo_serialized_size(filter);
    allow_more_memory(size / 4);
    CHECK_OK(cuckoo_save(filter, "large"));
    allow_more_memory(size + size / 2);
    CHECK_OK(cuckoo_load("large", sharing, &loaded));
    CHECK_HOLDS(loaded, 0, 1000);
}

static void repeated_growing_and_shrinking_does_not_leak(void) {
    enum { KEYS = 10000 };
    cuckoo_filter *filter = create((cuckoo_options){
        .capacity = 100, .max_capacity = KEYS, .fingerprint_bits = 24, .flags = sharing});
    /* Each round goes through 60 KB of tables. */
    allow_more_memory(MIB);
    for (int round = 0; round < 40; round++) {
        add_range(filter, 0, KEYS);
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
static void no_call_aborts_when_not_a_byte_is_left(void) {
    static void *volatile hoard;
    cuckoo_filter *filter = create((cuckoo_options){.capacity = 5000, .flags = sharing}), *opened;
    const cuckoo_key key = {"key", 3};
    add_range(filter, 0, 100);
    bytes stored = stored_bytes(filter);
    memory_stream stream = {.data = stored.data, .len = stored.len};
    CHECK_OK(cuckoo_save(filter, "small"));
    allow_more_memory(0);
    for (size_t size = 4096; size > 0; size -= 8)
        do
            hoard = malloc(size);
        while (hoard);

    CHECK_NO_HANDLE(cuckoo_new(100, 0.01, &out), CUCKOO_OUT_OF_MEMORY);
    CHECK_NO_HANDLE(cuckoo_new(100, -1, &out), CUCKOO_INVALID_ARGUMENT);
    CHECK_NO_HANDLE(cuckoo_from_keys(NULL, &key, 1, &out), CUCKOO_OUT_OF_MEMORY);
    CHECK_NO_HANDLE(cuckoo_clone(filter, sharing, &out), CUCKOO_OUT_OF_MEMORY);
    CHECK_NO_HANDLE(cuckoo_deserialize(stored.data, stored.len, 0, &out), CUCKOO_OUT_OF_MEMORY);
    CHECK_NO_HANDLE(cuckoo_deserialize(stored.data, 10, 0, &out), CUCKOO_CORRUPT);
    CHECK_NO_HANDLE(cuckoo_read(read_from_memory, &stream, 0, &out), CUCKOO_OUT_OF_MEMORY);
    CHECK_NO_HANDLE(cuckoo_load("small", 0, &out), CUCKOO_OUT_OF_MEMORY);
    CHECK_OK_OR_OUT_OF_MEMORY(cuckoo_view(stored.data, stored.len, 0, &opened));
    CHECK_OK_OR_OUT_OF_MEMORY(cuckoo_merge(filter, filter));
    CHECK_OK_OR_OUT_OF_MEMORY(cuckoo_add_many(filter, &key, 1, NULL));
    for (uint64_t next = 100; next < 4800; next++)
        CHECK_OK_OR_OUT_OF_MEMORY(cuckoo_add_u64(filter, next));
    CHECK(cuckoo_equals(filter, filter));
    stream.position = 0;
    CHECK_OK_OR_OUT_OF_MEMORY(cuckoo_write(filter, write_to_memory, &stream));
    CHECK_OK_OR_OUT_OF_MEMORY(cuckoo_save(filter, "small"));
    CHECK_HOLDS(filter, 0, 100);
    free(stored.data);
}

static void a_full_disk_leaves_the_old_file_and_nothing_else(void) {
    cuckoo_filter *old = create_filled((cuckoo_options){.capacity = 100});
    cuckoo_filter *newer = create_filled((cuckoo_options){.capacity = 10000});
    CHECK(mkdir("disk", 0700) == 0);
    CHECK_OK(cuckoo_save(old, "disk/filter"));
    signal(SIGXFSZ, SIG_IGN);
    const rlim_t sizes[] = {0, HEADER_SIZE, 4096, cuckoo_serialized_size(newer) - 1};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        set_limit(RLIMIT_FSIZE, sizes[i]);
        CHECK_STATUS(cuckoo_save(newer, "disk/filter"), CUCKOO_IO_ERROR);
        CHECK_EQUAL(errno, EFBIG);
        CHECK_ERROR_HAS("disk/filter");
        CHECK_STATUS(cuckoo_save(newer, "disk/other"), CUCKOO_IO_ERROR);
        CHECK(file_holds("disk/filter", old));
        CHECK_EQUAL(count_files("disk"), 1);
    }
}

int main(void) {
    for (sharing = 0; sharing <= CUCKOO_THREAD_SAFE; sharing += CUCKOO_THREAD_SAFE) {
        RUN_IN_CHILD(creating_and_copying);
        RUN_IN_CHILD(telling_many_keys_apart);
        RUN_IN_CHILD(growing);
        RUN_IN_CHILD(merging);
        RUN_IN_CHILD(opening);
        RUN_IN_CHILD(a_header_alone_allocates_no_table);
        RUN_IN_CHILD(saving_and_loading_make_no_second_copy);
        RUN_IN_CHILD(repeated_growing_and_shrinking_does_not_leak);
    }
    RUN_IN_CHILD(a_refused_thread_does_not_change_a_build);
    RUN_IN_CHILD(a_long_stream_of_few_keys_needs_little_memory);
    RUN_IN_CHILD(a_full_disk_leaves_the_old_file_and_nothing_else);
    for (sharing = 0; sharing <= CUCKOO_THREAD_SAFE; sharing += CUCKOO_THREAD_SAFE)
        RUN_IN_CHILD(no_call_aborts_when_not_a_byte_is_left);
    return 0;
}
