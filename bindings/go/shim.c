#include "shim.h"

#include <errno.h>
#include <stdio.h>

#ifdef _WIN32
#include <windows.h>
#else
#include <pthread.h>
#endif

#include "_cgo_export.h"

uintptr_t shim_get_thread_id(void) {
#ifdef _WIN32
    return GetCurrentThreadId();
#else
    return (uintptr_t)pthread_self();
#endif
}

static call_result capture_result(cuckoo_status status) {
    call_result result = {.status = status, .error_number = errno};
    if (status != CUCKOO_OK) {
        snprintf(result.message, sizeof result.message, "%s", cuckoo_last_error());
    }
    return result;
}

static call_result capture_filter_result(cuckoo_status status, cuckoo_filter *const *filter) {
    call_result result = capture_result(status);
    result.filter = *filter;
    return result;
}

call_result shim_new(cuckoo_options options) {
    cuckoo_filter *filter = NULL;
    return capture_filter_result(cuckoo_new_with_options(&options, &filter), &filter);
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

call_result shim_from_batch(cuckoo_options options, batch_shape shape, const char *data,
                            const char *offsets) {
    const cuckoo_batch batch = describe_batch(shape, data, offsets);
    cuckoo_filter *filter = NULL;
    return capture_filter_result(cuckoo_from_batch(&options, &batch, &filter), &filter);
}

call_result shim_clone(const cuckoo_filter *f, uint64_t flags) {
    cuckoo_filter *filter = NULL;
    return capture_filter_result(cuckoo_clone(f, flags, &filter), &filter);
}

call_result shim_new_like(const cuckoo_filter *f, uint64_t flags) {
    cuckoo_filter *filter = NULL;
    return capture_filter_result(cuckoo_new_like(f, flags, &filter), &filter);
}

call_result shim_merge_many(cuckoo_filter *target, const cuckoo_filter *const *sources,
                            size_t source_count, uint64_t flags) {
    return capture_result(cuckoo_merge_many(target, sources, source_count, flags));
}

call_result shim_shrink_to_fit(cuckoo_filter *f) {
    return capture_result(cuckoo_shrink_to_fit(f));
}

call_result shim_set_time(cuckoo_filter *f, uint64_t unix_ms) {
    return capture_result(cuckoo_set_time(f, unix_ms));
}

call_result shim_set_key_format(cuckoo_filter *f, uint64_t key_format) {
    return capture_result(cuckoo_set_key_format(f, key_format));
}

call_result shim_sweep_expired(cuckoo_filter *f) {
    return capture_result(cuckoo_sweep_expired(f));
}

call_result shim_serialize(const cuckoo_filter *f, char *buf, size_t len) {
    size_t size = 0;
    call_result result = capture_result(cuckoo_serialize(f, buf, len, &size));
    result.size = size;
    return result;
}

call_result shim_deserialize(const char *buf, size_t len, uint64_t flags) {
    cuckoo_filter *filter = NULL;
    return capture_filter_result(cuckoo_deserialize(buf, len, flags, &filter), &filter);
}

/* cuckoo_serialized_size gives the size in the current format, which the input may not have. This
 * tests whether the filter is still complete without the last byte. */
bool shim_has_trailing_data(const char *buf, size_t len) {
    cuckoo_filter *view = NULL;
    cuckoo_status status = cuckoo_view(buf, len - 1, CUCKOO_SKIP_VERIFY, &view);
    cuckoo_free(view);
    return status == CUCKOO_OK;
}

call_result shim_view(const char *buf, size_t len, uint64_t flags) {
    cuckoo_filter *filter = NULL;
    return capture_filter_result(cuckoo_view(buf, len, flags, &filter), &filter);
}

call_result shim_save(const cuckoo_filter *f, const char *path) {
    return capture_result(cuckoo_save(f, path));
}

call_result shim_load(const char *path, uint64_t flags) {
    cuckoo_filter *filter = NULL;
    return capture_filter_result(cuckoo_load(path, flags, &filter), &filter);
}

call_result shim_map(const char *path, uint64_t flags) {
    cuckoo_filter *filter = NULL;
    return capture_filter_result(cuckoo_map(path, flags, &filter), &filter);
}

static int write_chunk(void *stream, const void *data, size_t len) {
    return cuckooTransferChunk((uintptr_t)stream, (char *)data, len);
}

static int read_chunk(void *stream, void *data, size_t len) {
    return cuckooTransferChunk((uintptr_t)stream, data, len);
}

call_result shim_write(const cuckoo_filter *f, uintptr_t stream) {
    return capture_result(cuckoo_write(f, write_chunk, (void *)stream));
}

call_result shim_read(uintptr_t stream, uint64_t flags) {
    cuckoo_filter *filter = NULL;
    return capture_filter_result(cuckoo_read(read_chunk, (void *)stream, flags, &filter), &filter);
}

call_result shim_add_with_ttl(address filter, operation op, const char *key, size_t len,
                              uint64_t integer, uint64_t ttl_ms) {
    cuckoo_filter *f = (cuckoo_filter *)filter;
    switch (op) {
    case OP_ADD:
        return capture_result(cuckoo_add_with_ttl(f, key, len, ttl_ms));
    case OP_ADD_IF_ABSENT:
        return capture_result(cuckoo_add_if_absent_with_ttl(f, key, len, ttl_ms));
    case OP_ADD_INTEGER:
        return capture_result(cuckoo_add_with_ttl_u64(f, integer, ttl_ms));
    default:
        return capture_result(cuckoo_add_if_absent_with_ttl_u64(f, integer, ttl_ms));
    }
}

cuckoo_status shim_apply_to_batch(address filter, operation op, batch_shape shape, const char *data,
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
