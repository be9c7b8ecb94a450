/* Runs library calls that can take long, with the GVL released and their filters locked. */
#ifndef CUCKOO_RUBY_BLOCKING_CALLS_H
#define CUCKOO_RUBY_BLOCKING_CALLS_H

#include "errors.h"

/* Releasing the GVL can cost a whole time slice, so calls on fewer bytes keep it. */
#define GVL_RELEASE_THRESHOLD_BYTES (256 * 1024)

typedef struct blocking_call {
    cuckoo_status (*run)(struct blocking_call *);
    VALUE first;         /* a filter that run reads, or Qfalse */
    const VALUE *others; /* any further filters that run reads; they may repeat */
    size_t other_count;
    bool release_gvl;                    /* even if those filters are below the threshold */
    const cuckoo_filter *first_handle;   /* set to the handle of first */
    const cuckoo_filter **other_handles; /* the caller's array, set to the handles of others */
    const cuckoo_options *options;
    void *data;
    size_t size;
    uint64_t flags;
    cuckoo_filter *result_handle;
    call_result result;
} blocking_call;

/* Returns the status of call->run. No Ruby code runs between the end of call->run and the return,
 * so result_handle cannot leak, and the locked filters are unchanged. */
cuckoo_status try_blocking_call(blocking_call *call);
/* Like try_blocking_call, but it raises unless the status is CUCKOO_OK. */
void make_blocking_call(blocking_call *call);
/* Like make_blocking_call, with data and size set from string, which no thread may modify. */
void call_with_string(blocking_call *call, VALUE string);
/* Fills call->other_handles, and returns the total serialized size of those filters. */
size_t collect_other_handles(blocking_call *call);

#endif
