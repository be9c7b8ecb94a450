#include "shim.h"

#include <errno.h>
#include <stdio.h>

#ifdef _WIN32
#include <windows.h>
#else
#include <pthread.h>
#endif

#include "_cgo_export.h"

uintptr_t shim_thread(void) {
#ifdef _WIN32
    return GetCurrentThreadId();
#else
    return (uintptr_t)pthread_self();
#endif
}

static outcome collect(cuckoo_status status) {
    outcome result = {.status = status, .error_number = errno};
    if (status != CUCKOO_OK) {
        snprintf(result.message, sizeof result.message, "%s", cuckoo_last_error());
    }
    return result;
}

static outcome collect_made(cuckoo_status status, cuckoo_filter *const *made) {
    outcome result = collect(status);
    result.made = *made;
    return result;
}

outcome shim_new(cuckoo_options options) {
    cuckoo_filter *made = NULL;
    return collect_made(cuckoo_new_with_options(&options, &made), &made);
}

static cuckoo_batch describe_batch(batch_shape shape, const char *data, const char *offsets) {
    return (cuckoo_batch){.struct_size = sizeof(cuckoo_batch),
                          .layout = shape.layout,
                          .key_count = shape.key_count,
                          .data = data,
                          .data_len = shape.data_len,
                          .offsets = offsets,
                          .key_width = shape.key_width};
}

outcome shim_from_batch(cuckoo_options options, batch_shape shape, const char *data,
                        const char *offsets) {
    const cuckoo_batch batch = describe_batch(shape, data, offsets);
    cuckoo_filter *made = NULL;
    return collect_made(cuckoo_from_batch(&options, &batch, &made), &made);
}

outcome shim_clone(const cuckoo_filter *f, uint64_t flags) {
    cuckoo_filter *made = NULL;
    return collect_made(cuckoo_clone(f, flags, &made), &made);
}

outcome shim_new_like(const cuckoo_filter *f, uint64_t flags) {
    cuckoo_filter *made = NULL;
    return collect_made(cuckoo_new_like(f, flags, &made), &made);
}

outcome shim_merge_many(cuckoo_filter *into, const cuckoo_filter *const *sources,
                        size_t source_count, uint64_t flags) {
    return collect(cuckoo_merge_many(into, sources, source_count, flags));
}

outcome shim_shrink_to_fit(cuckoo_filter *f) {
    return collect(cuckoo_shrink_to_fit(f));
}

outcome shim_set_time(cuckoo_filter *f, uint64_t unix_ms) {
    return collect(cuckoo_set_time(f, unix_ms));
}

outcome shim_sweep_expired(cuckoo_filter *f) {
    return collect(cuckoo_sweep_expired(f));
}

outcome shim_serialize(const cuckoo_filter *f, char *buf, size_t len) {
    size_t size = 0;
    outcome result = collect(cuckoo_serialize(f, buf, len, &size));
    result.size = size;
    return result;
}

outcome shim_deserialize(const char *buf, size_t len, uint64_t flags) {
    cuckoo_filter *made = NULL;
    return collect_made(cuckoo_deserialize(buf, len, flags, &made), &made);
}

outcome shim_view(const char *buf, size_t len, uint64_t flags) {
    cuckoo_filter *made = NULL;
    return collect_made(cuckoo_view(buf, len, flags, &made), &made);
}

outcome shim_save(const cuckoo_filter *f, const char *path) {
    return collect(cuckoo_save(f, path));
}

outcome shim_load(const char *path, uint64_t flags) {
    cuckoo_filter *made = NULL;
    return collect_made(cuckoo_load(path, flags, &made), &made);
}

outcome shim_map(const char *path, uint64_t flags) {
    cuckoo_filter *made = NULL;
    return collect_made(cuckoo_map(path, flags, &made), &made);
}

static int write_piece(void *stream, const void *data, size_t len) {
    return cuckooMovePiece((uintptr_t)stream, (char *)data, len);
}

static int read_piece(void *stream, void *data, size_t len) {
    return cuckooMovePiece((uintptr_t)stream, data, len);
}

outcome shim_write(const cuckoo_filter *f, uintptr_t stream) {
    return collect(cuckoo_write(f, write_piece, (void *)stream));
}

outcome shim_read(uintptr_t stream, uint64_t flags) {
    cuckoo_filter *made = NULL;
    return collect_made(cuckoo_read(read_piece, (void *)stream, flags, &made), &made);
}

outcome shim_add_with_ttl(address filter, operation op, const char *key, size_t len,
                          uint64_t ttl_ms) {
    cuckoo_filter *f = (cuckoo_filter *)filter;
    return collect(op == OP_ADD ? cuckoo_add_with_ttl(f, key, len, ttl_ms)
                                : cuckoo_add_if_absent_with_ttl(f, key, len, ttl_ms));
}

cuckoo_status shim_batch(address filter, operation op, batch_shape shape, const char *data,
                         const char *offsets, uint32_t *results) {
    cuckoo_filter *f = (cuckoo_filter *)filter;
    const cuckoo_batch batch = describe_batch(shape, data, offsets);
    switch (op) {
    case OP_CONTAINS:
        return cuckoo_contains_batch(f, &batch, (bool *)results);
    case OP_COUNT:
        return cuckoo_count_batch(f, &batch, results);
    case OP_ADD:
        return cuckoo_add_batch(f, &batch, 0, (bool *)results);
    case OP_ADD_IF_ABSENT:
        return cuckoo_add_batch(f, &batch, CUCKOO_IF_ABSENT, (bool *)results);
    default:
        return cuckoo_remove_batch(f, &batch, (bool *)results);
    }
}
