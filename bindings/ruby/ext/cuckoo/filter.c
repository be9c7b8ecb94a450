#include "filter.h"

#define ADDS_PER_MEMORY_REPORT 256

static void mark_filter(void *pointer) {
    const filter *f = pointer;
    /* rb_gc_mark also pins, which a short viewed String needs: its bytes are embedded. */
    rb_gc_mark(f->viewed_string);
    rb_gc_mark(f->mapped_path);
    rb_gc_mark(f->owner_thread);
    rb_gc_mark(f->owner_fiber);
}

static void free_filter(void *pointer) {
    filter *f = pointer;
    cuckoo_free(f->handle);
    /* A reference is never released if its fiber was abandoned, or its thread was lost in a fork.
     */
    while (f->retired_handles) {
        retired_handle *retired = f->retired_handles;
        f->retired_handles = retired->next;
        cuckoo_free(retired->handle);
        free(retired);
    }
    rb_gc_adjust_memory_usage(-(ssize_t)f->reported_bytes);
    xfree(f);
}

static size_t get_memory_size(const void *pointer) {
    const filter *f = pointer;
    return sizeof *f + (f->handle ? get_stats(f).memory_bytes : 0);
}

const rb_data_type_t filter_type = {
    .wrap_struct_name = "Cuckoo::Filter",
    .function = {.dmark = mark_filter, .dfree = free_filter, .dsize = get_memory_size},
    .flags = RUBY_TYPED_FREE_IMMEDIATELY | RUBY_TYPED_FROZEN_SHAREABLE,
};

VALUE allocate_filter(VALUE klass) {
    return rb_data_typed_object_zalloc(klass, sizeof(filter), &filter_type);
}

void raise_uninitialized(VALUE self) {
    rb_raise(rb_eTypeError, "uninitialized %s", rb_obj_classname(self));
}

filter *get_uninitialized_filter(VALUE self) {
    filter *f = rb_check_typeddata(self, &filter_type);
    rb_check_frozen(self);
    if (f->handle) {
        rb_raise(rb_eTypeError, "already initialized %s", rb_obj_classname(self));
    }
    return f;
}

cuckoo_stats get_handle_stats(const cuckoo_filter *handle) {
    cuckoo_stats stats = {.struct_size = sizeof stats};
    cuckoo_get_stats(handle, &stats);
    return stats;
}

cuckoo_stats get_stats(const filter *f) {
    return get_handle_stats(f->handle);
}

void report_memory_usage(filter *f) {
    size_t bytes = get_stats(f).memory_bytes;
    ssize_t delta_bytes = (ssize_t)bytes - (ssize_t)f->reported_bytes;
    f->reported_bytes = bytes;
    f->unreported_add_count = 0;
    rb_gc_adjust_memory_usage(delta_bytes);
}

void adopt_handle(filter *f, cuckoo_filter *handle) {
    if (f->handle) {
        cuckoo_free(handle);
        rb_raise(rb_eTypeError, "another thread initialized the filter");
    }
    f->handle = handle;
    f->read_only = get_stats(f).flags & CUCKOO_IS_READ_ONLY;
    report_memory_usage(f);
}

void record_adds(filter *f, unsigned add_count) {
    if ((f->unreported_add_count += add_count) >= ADDS_PER_MEMORY_REPORT) {
        report_memory_usage(f);
    }
}
