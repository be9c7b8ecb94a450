/* The state of a Cuckoo::Filter, and its integration with the garbage collector.
 *
 * The handle is not thread-safe. It is only modified under the GVL, which `fork` also requires, so
 * a child process never inherits a partial write. Calls that release the GVL only read the handle,
 * and exclude writers meanwhile: see locks.h. */
#ifndef CUCKOO_RUBY_FILTER_H
#define CUCKOO_RUBY_FILTER_H

#include <cuckoo.h>
#include <ruby.h>

/* A handle that `reload` replaced while calls were still reading it: see handle_refs.h. */
typedef struct retired_handle {
    cuckoo_filter *handle;
    size_t ref_count;
    struct retired_handle *next;
} retired_handle;

typedef struct {
    cuckoo_filter *handle;
    VALUE viewed_string; /* the frozen String behind a view, or Qfalse */
    VALUE owner_thread;  /* the thread that holds the lock, or Qfalse */
    VALUE owner_fiber;
    bool has_waiters;              /* whether a thread is waiting for the lock */
    bool read_only;                /* mapped or viewed */
    unsigned unreported_add_count; /* since the last report_memory_usage */
    size_t reported_bytes;         /* the memory usage that was last reported to the GC */

    /* The remaining members are zero unless the filter is mapped. */
    VALUE mapped_path; /* a frozen String with the absolute path */
    uint64_t map_flags;
    size_t ref_count;                /* the number of calls that retain handle */
    retired_handle *retired_handles; /* a linked list */
    uint64_t last_reload_id;         /* of the reload that began last */
    uint64_t installed_reload_id;    /* of the reload that created handle */
} filter;

extern const rb_data_type_t filter_type;

VALUE allocate_filter(VALUE klass);
NORETURN(void raise_uninitialized(VALUE self));
/* Raises if self is frozen or already has a handle. */
filter *get_uninitialized_filter(VALUE self);
/* Transfers the ownership of handle to f. If f already has one, it frees handle and raises. */
void adopt_handle(filter *f, cuckoo_filter *handle);
cuckoo_stats get_handle_stats(const cuckoo_filter *handle);
cuckoo_stats get_stats(const filter *f);
void report_memory_usage(filter *f);
/* Adds can grow the table or allocate overflow counters, so this periodically reports the usage. */
void record_adds(filter *f, unsigned add_count);

static inline filter *get_readable_filter(VALUE self) {
    /* The test is that of rb_check_typeddata, without the call. */
    bool is_filter =
        RB_TYPE_P(self, T_DATA) && RTYPEDDATA_P(self) && RTYPEDDATA_TYPE(self) == &filter_type;
    filter *f = is_filter ? RTYPEDDATA_DATA(self) : rb_check_typeddata(self, &filter_type);
    if (RB_UNLIKELY(!f->handle)) {
        raise_uninitialized(self);
    }
    return f;
}

#endif
