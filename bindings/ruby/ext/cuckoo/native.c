/* The entry point. */
#include "filter.h"
#include "methods.h"

static VALUE get_library_version(VALUE module) {
    return rb_usascii_str_new_cstr(cuckoo_version());
}

RUBY_FUNC_EXPORTED void Init_native(void) {
    rb_ext_ractor_safe(true);

    /* The library initializes itself when it creates its first filter. If that happened without the
     * GVL, a forked child could inherit a partial initialization. */
    cuckoo_filter *first = NULL;
    cuckoo_new(1, 0, &first);
    cuckoo_free(first);

    VALUE module = rb_define_module("Cuckoo");
    VALUE klass = rb_define_class_under(module, "Filter", rb_cObject);
    rb_define_singleton_method(module, "library_version", get_library_version, 0);
    rb_define_alloc_func(klass, allocate_filter);
    define_batch_methods(klass);
    define_constructor_methods(klass);
    define_expiry_methods(klass);
    define_key_format_methods(klass);
    define_mapping_methods(klass);
    define_merge_methods(klass);
    define_single_key_methods(klass);
    define_state_methods(klass);
    define_storage_methods(klass);
    define_stream_methods(klass);
}
