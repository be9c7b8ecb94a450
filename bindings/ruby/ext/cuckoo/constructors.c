/* Methods that initialize a filter from settings, from keys or from another filter. */
#include "arguments.h"
#include "blocking_calls.h"
#include "filter.h"
#include "keys.h"
#include "methods.h"
#include "options.h"

static VALUE initialize_with_call(VALUE self, blocking_call *call) {
    filter *f = get_uninitialized_filter(self);
    make_blocking_call(call);
    adopt_handle(f, call->result_handle);
    return self;
}

static cuckoo_status run_new(blocking_call *call) {
    return cuckoo_new_with_options(call->options, &call->result_handle);
}

static VALUE initialize_empty(VALUE self, VALUE settings) {
    cuckoo_options options = parse_options(settings);
    return initialize_with_call(self, &(blocking_call){.run = run_new, .options = &options});
}

static cuckoo_status run_from_keys(blocking_call *call) {
    return cuckoo_from_batch(call->options, call->data, &call->result_handle);
}

static VALUE initialize_from_keys(VALUE self, VALUE keys, VALUE settings) {
    cuckoo_options options = parse_options(settings);
    const key_source source = to_key_source(keys);
    cuckoo_batch batch;
    VALUE storage = describe_all_keys(&source, &batch);
    const bool has_integer_format = starts_with_integer(&source);
    /* The work depends on the number of keys as well as on their bytes. */
    size_t work_bytes = batch.data_len + batch.key_count * sizeof(cuckoo_key);
    initialize_with_call(self,
                         &(blocking_call){.run = run_from_keys,
                                          .release_gvl = work_bytes >= GVL_RELEASE_THRESHOLD_BYTES,
                                          .options = &options,
                                          .data = &batch});
    if (has_integer_format) {
        cuckoo_set_key_format(get_readable_filter(self)->handle, CUCKOO_KEY_FORMAT_INTEGER);
    }
    if (source.array) {
        /* This frees the copy without waiting for the GC. */
        rb_str_resize(storage, 0);
    }
    RB_GC_GUARD(storage);
    return self;
}

static cuckoo_status run_clone(blocking_call *call) {
    return cuckoo_clone(call->first_handle, call->flags, &call->result_handle);
}

static VALUE initialize_with_overrides(VALUE self, VALUE original, VALUE overrides) {
    get_readable_filter(original);
    blocking_call call = {.run = run_clone, .first = original, .flags = parse_overrides(overrides)};
    return initialize_with_call(self, &call);
}

static VALUE initialize_copy(VALUE self, VALUE original) {
    return initialize_with_overrides(self, original, rb_hash_new());
}

static cuckoo_status run_new_like(blocking_call *call) {
    return cuckoo_new_like(call->first_handle, call->flags, &call->result_handle);
}

static VALUE initialize_like(VALUE self, VALUE model, VALUE overrides) {
    get_readable_filter(model);
    blocking_call call = {.run = run_new_like, .first = model, .flags = parse_overrides(overrides)};
    return initialize_with_call(self, &call);
}

void define_constructor_methods(VALUE klass) {
    rb_define_private_method(klass, "initialize_empty", initialize_empty, 1);
    rb_define_private_method(klass, "initialize_from_keys", initialize_from_keys, 2);
    rb_define_private_method(klass, "initialize_copy", initialize_copy, 1);
    rb_define_private_method(klass, "initialize_with_overrides", initialize_with_overrides, 2);
    rb_define_private_method(klass, "initialize_like", initialize_like, 2);
}
