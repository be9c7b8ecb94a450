#include "blocking_calls.h"

#include "handle_refs.h"
#include "locks.h"

#include <ruby/thread.h>

static void *run_call(void *argument) {
    blocking_call *call = argument;
    capture_result(&call->result, call->run(call));
    return call;
}

size_t collect_other_handles(blocking_call *call) {
    size_t total_bytes = 0;
    for (size_t i = 0; i < call->other_count; i++) {
        call->other_handles[i] = get_readable_filter(call->others[i])->handle;
        total_bytes += cuckoo_serialized_size(call->other_handles[i]);
    }
    return total_bytes;
}

static void retain_handles(blocking_call *call) {
    call->first_handle = call->first ? retain_handle(call->first) : NULL;
    for (size_t i = 0; i < call->other_count; i++) {
        retain_handle(call->others[i]);
    }
}

static void release_handles(const blocking_call *call) {
    if (call->first) {
        release_handle(call->first, call->first_handle);
    }
    for (size_t i = 0; i < call->other_count; i++) {
        release_handle(call->others[i], call->other_handles[i]);
    }
}

cuckoo_status try_blocking_call(blocking_call *call) {
    for (;;) {
        lock_filters(call->first, call->others, call->other_count);
        retain_handles(call);
        size_t bytes = cuckoo_serialized_size(call->first_handle) + collect_other_handles(call);
        /* This variant raises nothing. If an interrupt is pending, it returns NULL at once. */
        const void *completed_call = call->release_gvl || bytes >= GVL_RELEASE_THRESHOLD_BYTES
                                         ? rb_thread_call_without_gvl2(run_call, call, NULL, NULL)
                                         : run_call(call);
        release_handles(call);
        unlock_filters(call->first, call->others, call->other_count);
        if (completed_call) {
            return call->result.status;
        }
        rb_thread_check_ints();
    }
}

void make_blocking_call(blocking_call *call) {
    if (try_blocking_call(call) != CUCKOO_OK) {
        raise_call_error(&call->result);
    }
}

void call_with_string(blocking_call *call, VALUE string) {
    call->data = RSTRING_PTR(string);
    call->size = (size_t)RSTRING_LEN(string);
    call->release_gvl |= call->size >= GVL_RELEASE_THRESHOLD_BYTES;
    make_blocking_call(call);
    RB_GC_GUARD(string);
}
