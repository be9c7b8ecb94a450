/* Methods that map a file, and map it again after it has been replaced. */
#include "arguments.h"
#include "blocking_calls.h"
#include "handle_refs.h"
#include "methods.h"

/* The path is not normalized, so that each reload resolves its symbolic links again. */
static VALUE create_absolute_path(VALUE path) {
    if (rb_is_absolute_path(RSTRING_PTR(path))) {
        return path;
    }
    VALUE absolute_path = rb_str_cat_cstr(copy_path(rb_dir_getwd()), "/");
    rb_str_cat(absolute_path, RSTRING_PTR(path), RSTRING_LEN(path));
    RB_GC_GUARD(path);
    return absolute_path;
}

static cuckoo_status run_map(blocking_call *call) {
    return cuckoo_map(call->data, call->flags, &call->result_handle);
}

static cuckoo_filter *map_file(VALUE path, uint64_t flags) {
    blocking_call call = {.run = run_map, .release_gvl = true, .flags = flags};
    call_with_string(&call, path);
    return call.result_handle;
}

static VALUE initialize_mapped(VALUE self, VALUE path, VALUE verify, VALUE overrides) {
    uint64_t flags = parse_view_flags(verify, overrides);
    VALUE path_copy = copy_path(path);
    VALUE absolute_path = rb_obj_freeze(create_absolute_path(path_copy));
    filter *f = get_uninitialized_filter(self);
    adopt_handle(f, map_file(path_copy, flags));
    f->mapped_path = absolute_path;
    f->map_flags = flags;
    return self;
}

static bool has_manual_time(const cuckoo_stats *stats) {
    return stats->ttl_ms && (stats->flags & CUCKOO_MANUAL_CLOCK);
}

/* A manual clock restarts at the saved time, at which expired keys would be present again. If the
 * library rejects the time, this frees handle and raises. */
static void copy_manual_time(const filter *f, cuckoo_filter *handle) {
    const cuckoo_stats current = get_stats(f), next = get_handle_stats(handle);
    if (!has_manual_time(&current) || !has_manual_time(&next)) {
        return;
    }
    call_result result;
    capture_result(&result, cuckoo_set_time(handle, current.time_ms));
    if (result.status != CUCKOO_OK) {
        cuckoo_free(handle);
        raise_call_error(&result);
    }
}

/* Concurrent reloads can finish in any order. A mapping is installed only if no other reload
 * installed one since before the file was opened, so the filter never reverts to an older file. */
static VALUE reload_file(VALUE self) {
    filter *f = get_readable_filter(self);
    if (!f->mapped_path) {
        rb_exc_raise(create_error(CUCKOO_INCOMPATIBLE, "reload requires a filter from Filter.map"));
    }
    rb_check_frozen(self);
    const uint64_t reload_id = ++f->last_reload_id;
    /* A reload with a greater ID opened the file after this call began, which satisfies this call.
     */
    while (f->installed_reload_id < reload_id) {
        const uint64_t expected_reload_id = f->installed_reload_id;
        cuckoo_filter *handle = map_file(f->mapped_path, f->map_flags);
        if (f->installed_reload_id == expected_reload_id && !RB_OBJ_FROZEN(self)) {
            copy_manual_time(f, handle);
            replace_handle(f, handle);
            f->installed_reload_id = reload_id;
        } else {
            cuckoo_free(handle);
            rb_check_frozen(self);
        }
    }
    return self;
}

void define_mapping_methods(VALUE klass) {
    rb_define_private_method(klass, "initialize_mapped", initialize_mapped, 3);
    rb_define_method(klass, "reload", reload_file, 0);
}
