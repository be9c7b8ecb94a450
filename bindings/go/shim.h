/* Wrappers that adapt the C API for cgo. Bytes arrive as `char *`, because cgo checks every
 * `void *` argument at run time. */
#ifndef CUCKOO_GO_SHIM_H
#define CUCKOO_GO_SHIM_H

#include <cuckoo.h>
#include <stdlib.h>

#ifndef CUCKOO_UNLIMITED
#error                                                                                             \
    "The installed cuckoo is older than this package: run make install in the cuckoo source tree."
#endif

/* A goroutine can change threads between two cgo calls, so the call that fails also captures the
 * thread's errno and message. */
typedef struct {
    cuckoo_status status;
    int error_number;
    cuckoo_filter *filter;
    size_t size;
    char message[512];
} call_result;

/* The fields of a cuckoo_batch that are not pointers. cgo would check a struct that had pointers.
 */
typedef struct {
    size_t layout, key_count, data_len, key_width;
} batch_shape;

call_result shim_new(cuckoo_options options);
call_result shim_from_batch(cuckoo_options options, batch_shape shape, const char *data,
                            const char *offsets);
call_result shim_clone(const cuckoo_filter *f, uint64_t flags);
call_result shim_new_like(const cuckoo_filter *f, uint64_t flags);
call_result shim_merge_many(cuckoo_filter *target, const cuckoo_filter *const *sources,
                            size_t source_count, uint64_t flags);
call_result shim_shrink_to_fit(cuckoo_filter *f);
call_result shim_set_time(cuckoo_filter *f, uint64_t unix_ms);
call_result shim_set_key_format(cuckoo_filter *f, uint64_t key_format);
call_result shim_sweep_expired(cuckoo_filter *f);
call_result shim_serialize(const cuckoo_filter *f, char *buf, size_t len);
call_result shim_deserialize(const char *buf, size_t len, uint64_t flags);
/* buf must start with a valid filter. */
bool shim_has_trailing_data(const char *buf, size_t len);
call_result shim_view(const char *buf, size_t len, uint64_t flags);
call_result shim_save(const cuckoo_filter *f, const char *path);
call_result shim_load(const char *path, uint64_t flags);
call_result shim_map(const char *path, uint64_t flags);
call_result shim_write(const cuckoo_filter *f, uintptr_t stream);
call_result shim_read(uintptr_t stream, uint64_t flags);

/* Returns NULL if and only if the allocation fails. Use it instead of cgo's C.malloc, C.CString and
 * C.CBytes, which abort the process in that case. */
static inline void *shim_allocate(size_t size) {
    return malloc(size ? size : 1);
}

/* Like shim_allocate, for an array of pointers. The garbage collector reads the old value of each
 * pointer that Go code overwrites, so they must be initialized. */
static inline void *shim_allocate_zeroed(size_t count, size_t element_size) {
    return calloc(count ? count : 1, element_size);
}

/* Returns a nonzero identifier of the calling thread. */
uintptr_t shim_get_thread_id(void);

typedef enum {
    OP_CONTAINS,
    OP_COUNT,
    OP_ADD,
    OP_ADD_IF_ABSENT,
    OP_REMOVE,
    /* Only the calls on one key take these. They use the integer parameter instead of key and len.
     */
    OP_ADD_INTEGER,
    OP_ADD_IF_ABSENT_INTEGER,
    OP_REMOVE_INTEGER
} operation;

/* A cuckoo_filter pointer, for the calls on the fast path. cgo would check the pointer itself
 * at run time, and Go 1.19 allocates to do so. */
typedef uintptr_t address;

static inline bool shim_contains_integer(address filter, uint64_t key) {
    return cuckoo_contains_u64((const cuckoo_filter *)filter, key);
}

/* In this function and the next two, key may point into a goroutine's stack. They must neither
 * retain it nor call back into Go: see getKeyPointer. */
static inline bool shim_contains(address filter, const char *key, size_t len) {
    return cuckoo_contains((const cuckoo_filter *)filter, key, len);
}

/* Returns the count for OP_COUNT, and otherwise a status. op is not OP_CONTAINS. */
static inline uint32_t shim_apply_to_key(address filter, operation op, const char *key, size_t len,
                                         uint64_t integer) {
    cuckoo_filter *f = (cuckoo_filter *)filter;
    switch (op) {
    case OP_COUNT:
        return cuckoo_count(f, key, len);
    case OP_ADD:
        return cuckoo_add(f, key, len);
    case OP_ADD_IF_ABSENT:
        return cuckoo_add_if_absent(f, key, len);
    case OP_REMOVE:
        return cuckoo_remove(f, key, len);
    case OP_ADD_INTEGER:
        return cuckoo_add_u64(f, integer);
    case OP_ADD_IF_ABSENT_INTEGER:
        return cuckoo_add_if_absent_u64(f, integer);
    default:
        return cuckoo_remove_u64(f, integer);
    }
}

/* op is OP_ADD, OP_ADD_IF_ABSENT, or the integer form of either. */
call_result shim_add_with_ttl(address f, operation op, const char *key, size_t len,
                              uint64_t integer, uint64_t ttl_ms);

/* For each key, results receives a uint32_t if op is OP_COUNT, and otherwise a bool. */
cuckoo_status shim_apply_to_batch(address f, operation op, batch_shape shape, const char *data,
                                  const char *offsets, uint32_t *results);

#endif
