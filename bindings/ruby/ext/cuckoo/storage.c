/* Methods that store a filter in a file or a String, and open it from one. */
#include "arguments.h"
#include "blocking_calls.h"
#include "methods.h"
#include "special_files.h"

/* Returns bytes that no other thread can modify while the GVL is released. */
static VALUE freeze_string(VALUE string) {
    return rb_str_new_frozen(StringValue(string));
}

static VALUE initialize_with_string(VALUE self, blocking_call *call, VALUE string) {
    filter *f = get_uninitialized_filter(self);
    call_with_string(call, string);
    adopt_handle(f, call->result_handle);
    return self;
}

static cuckoo_status run_save(blocking_call *call) {
    return cuckoo_save(call->first_handle, call->data);
}

static VALUE save_file(VALUE self, VALUE path) {
    call_with_string(&(blocking_call){.run = run_save, .first = self, .release_gvl = true},
                     copy_path(path));
    return self;
}

/* Leaves call->result_handle NULL for a special file, on which cuckoo_load could block
 * uninterruptibly. */
static cuckoo_status run_load(blocking_call *call) {
    return is_special_file(call->data) ? CUCKOO_OK
                                       : cuckoo_load(call->data, call->flags, &call->result_handle);
}

static VALUE initialize_from_file(VALUE self, VALUE path, VALUE overrides) {
    VALUE path_copy = copy_path(path);
    filter *f = get_uninitialized_filter(self);
    blocking_call call = {
        .run = run_load, .release_gvl = true, .flags = parse_overrides(overrides)};
    call_with_string(&call, path_copy);
    if (call.result_handle) {
        adopt_handle(f, call.result_handle);
    } else {
        load_special_file(f, RSTRING_PTR(path_copy), call.flags);
    }
    RB_GC_GUARD(path_copy);
    return self;
}

static cuckoo_status run_view(blocking_call *call) {
    return cuckoo_view(call->data, call->size, call->flags, &call->result_handle);
}

static VALUE initialize_view(VALUE self, VALUE bytes, VALUE verify, VALUE overrides) {
    VALUE viewed = freeze_string(bytes);
    initialize_with_string(
        self, &(blocking_call){.run = run_view, .flags = parse_view_flags(verify, overrides)},
        viewed);
    get_readable_filter(self)->viewed_string = viewed;
    return self;
}

static cuckoo_status run_deserialize(blocking_call *call) {
    return cuckoo_deserialize(call->data, call->size, call->flags, &call->result_handle);
}

/* cuckoo_serialized_size gives the size in the current format, which the input may not have. This
 * tests whether the valid filter at the start of string is still complete without the last byte. */
static bool has_trailing_data(VALUE string) {
    cuckoo_filter *view = NULL;
    cuckoo_status status = cuckoo_view(RSTRING_PTR(string), (size_t)RSTRING_LEN(string) - 1,
                                       CUCKOO_SKIP_VERIFY, &view);
    cuckoo_free(view);
    return status == CUCKOO_OK;
}

static VALUE initialize_from_bytes(VALUE self, VALUE bytes, VALUE overrides) {
    blocking_call call = {.run = run_deserialize, .flags = parse_overrides(overrides)};
    VALUE input = freeze_string(bytes);
    initialize_with_string(self, &call, input);
    if (has_trailing_data(input)) {
        rb_exc_raise(create_error(CUCKOO_CORRUPT, "the input has trailing data after its filter"));
    }
    return self;
}

static cuckoo_status run_serialize(blocking_call *call) {
    return cuckoo_serialize(call->first_handle, call->data, call->size, &call->size);
}

static VALUE to_bytes(VALUE self) {
    blocking_call call = {.run = run_serialize, .first = self};
    call.size = cuckoo_serialized_size(get_readable_filter(self)->handle);
    VALUE bytes;
    size_t headroom = 0;
    do {
        call.size += headroom;
        /* Other threads' adds can increase the size before every retry of an exact allocation. */
        headroom = call.size / 8;
        bytes = rb_str_new(NULL, (long)call.size);
        call.data = RSTRING_PTR(bytes);
    } while (try_blocking_call(&call) == CUCKOO_BUFFER_TOO_SMALL);
    if (call.result.status != CUCKOO_OK) {
        raise_call_error(&call.result);
    }
    return rb_str_resize(bytes, (long)call.size);
}

static VALUE get_bytesize(VALUE self) {
    size_t bytes = cuckoo_serialized_size(get_readable_filter(self)->handle);
    return SIZET2NUM(bytes);
}

void define_storage_methods(VALUE klass) {
    rb_define_private_method(klass, "initialize_from_file", initialize_from_file, 2);
    rb_define_private_method(klass, "initialize_from_bytes", initialize_from_bytes, 2);
    rb_define_private_method(klass, "initialize_view", initialize_view, 3);
    rb_define_method(klass, "save", save_file, 1);
    rb_define_method(klass, "to_bytes", to_bytes, 0);
    rb_define_method(klass, "bytesize", get_bytesize, 0);
}
