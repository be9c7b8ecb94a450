/* Methods that rebuild the table: the merges and shrink_to_fit. */
#include "blocking_calls.h"
#include "locks.h"
#include "methods.h"

static cuckoo_status clone_target(blocking_call *call) {
    return cuckoo_clone(call->first_handle, 0, &call->result_handle);
}

/* call modifies a copy, which then replaces the handle of self under the GVL. */
static VALUE rebuild_filter(VALUE self, blocking_call *call) {
    filter *f = get_writable_filter(self);
    if (try_blocking_call(call) != CUCKOO_OK || RB_OBJ_FROZEN(self)) {
        cuckoo_free(call->result_handle);
        rb_check_frozen(self);
        raise_call_error(&call->result);
    }
    cuckoo_free(f->handle);
    f->handle = call->result_handle;
    report_memory_usage(f);
    return self;
}

static cuckoo_status run_merge(blocking_call *call) {
    cuckoo_status status = clone_target(call);
    if (status != CUCKOO_OK) {
        return status;
    }
    return cuckoo_merge_many(call->result_handle, call->other_handles, call->other_count,
                             call->flags);
}

/* Small sources are merged in place under the GVL, which avoids a copy of a large target. The
 * library always rebuilds an expiring target, so its size counts too. */
static void merge_sources(VALUE self, blocking_call *call) {
    filter *f = get_writable_filter(self);
    size_t target_bytes = get_stats(f).ttl_ms ? cuckoo_serialized_size(f->handle) : 0;
    if (target_bytes + collect_other_handles(call) >= GVL_RELEASE_THRESHOLD_BYTES) {
        rebuild_filter(self, call);
        return;
    }
    capture_result(&call->result, cuckoo_merge_many(f->handle, call->other_handles,
                                                    call->other_count, call->flags));
    if (call->result.status != CUCKOO_OK) {
        raise_call_error(&call->result);
    }
    report_memory_usage(f);
}

static VALUE merge_array(VALUE self, VALUE array, VALUE is_union) {
    Check_Type(array, T_ARRAY);
    long source_count = RARRAY_LEN(array);
    /* Other threads can change the Array during the call. This copy keeps the sources alive and
     * pinned, and the GC frees both buffers after an exception. */
    VALUE source_buffer, handle_buffer;
    VALUE *sources = ALLOCV_N(VALUE, source_buffer, source_count);
    const cuckoo_filter **handles = ALLOCV_N(const cuckoo_filter *, handle_buffer, source_count);
    for (long i = 0; i < source_count; i++) {
        sources[i] = rb_ary_entry(array, i);
        get_readable_filter(sources[i]);
    }
    merge_sources(self, &(blocking_call){.run = run_merge,
                                         .first = self,
                                         .others = sources,
                                         .other_count = (size_t)source_count,
                                         .other_handles = handles,
                                         .flags = RTEST(is_union) ? CUCKOO_MERGE_UNION : 0});
    ALLOCV_END(handle_buffer);
    ALLOCV_END(source_buffer);
    return self;
}

static VALUE merge(VALUE self, VALUE other) {
    return merge_array(self, rb_ary_new_from_values(1, &other), Qfalse);
}

static cuckoo_status run_shrink(blocking_call *call) {
    cuckoo_status status = clone_target(call);
    return status == CUCKOO_OK ? cuckoo_shrink_to_fit(call->result_handle) : status;
}

static VALUE shrink_to_fit(VALUE self) {
    return rebuild_filter(self, &(blocking_call){.run = run_shrink, .first = self});
}

void define_merge_methods(VALUE klass) {
    rb_define_private_method(klass, "merge_array", merge_array, 2);
    rb_define_method(klass, "merge", merge, 1);
    rb_define_method(klass, "shrink_to_fit", shrink_to_fit, 0);
}
