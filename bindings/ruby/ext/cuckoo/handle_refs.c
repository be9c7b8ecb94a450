#include "handle_refs.h"

/* Ractors can share a frozen filter, so its reference count must not be written. */
bool is_reloadable(VALUE self) {
    return get_readable_filter(self)->mapped_path && !RB_OBJ_FROZEN(self);
}

const cuckoo_filter *retain_handle(VALUE self) {
    filter *f = get_readable_filter(self);
    if (is_reloadable(self)) {
        f->ref_count++;
    }
    return f->handle;
}

static void release_retired_handle(filter *f, const cuckoo_filter *handle) {
    retired_handle **link = &f->retired_handles;
    while ((*link)->handle != handle) {
        link = &(*link)->next;
    }
    retired_handle *retired = *link;
    if (--retired->ref_count == 0) {
        *link = retired->next;
        cuckoo_free(retired->handle);
        free(retired);
    }
}

void release_handle(VALUE self, const cuckoo_filter *handle) {
    filter *f = get_readable_filter(self);
    if (f->mapped_path && handle != f->handle) {
        release_retired_handle(f, handle);
    } else if (is_reloadable(self)) {
        f->ref_count--;
    }
}

void replace_handle(filter *f, cuckoo_filter *handle) {
    if (f->ref_count == 0) {
        cuckoo_free(f->handle);
    } else {
        /* xmalloc would raise before handle could be freed. */
        retired_handle *retired = malloc(sizeof *retired);
        if (!retired) {
            cuckoo_free(handle);
            rb_memerror();
        }
        *retired = (retired_handle){
            .handle = f->handle, .ref_count = f->ref_count, .next = f->retired_handles};
        f->retired_handles = retired;
    }
    f->handle = handle;
    f->ref_count = 0;
    report_memory_usage(f);
}
