/* Methods that take one key. */
#include "arguments.h"
#include "errors.h"
#include "key_format.h"
#include "keys.h"
#include "locks.h"
#include "methods.h"

typedef cuckoo_status (*update_fn)(cuckoo_filter *, const void *, size_t);
typedef cuckoo_status (*add_with_ttl_fn)(cuckoo_filter *, const void *, size_t, uint64_t);

static inline VALUE update_key(VALUE self, VALUE key, update_fn call) {
    /* The wait comes first, because other threads could change or move the String during it. */
    filter *f = get_writable_filter(self);
    unsigned char scratch_buffer[8];
    cuckoo_key bytes = to_key(key, scratch_buffer);
    if (call != cuckoo_remove && RB_INTEGER_TYPE_P(key)) {
        record_integer_format(f, 0);
    }
    cuckoo_status status = call(f->handle, bytes.data, bytes.len);
    if (status == CUCKOO_NOT_FOUND || status == CUCKOO_ALREADY_PRESENT) {
        return Qfalse;
    }
    if (status == CUCKOO_INCOMPATIBLE) {
        raise_rejected_removal(f->handle);
    }
    if (status != CUCKOO_OK) {
        raise_status(status);
    }
    record_adds(f, call != cuckoo_remove);
    return Qtrue;
}

/* Parses (key, ttl: nil). The callers handle a lone key themselves, which is faster. */
static VALUE add_with_keywords(int argc, const VALUE *argv, VALUE self, update_fn call,
                               add_with_ttl_fn call_with_ttl) {
    VALUE key, keywords, ttl = Qundef;
    const ID name = rb_intern("ttl");
    rb_scan_args(argc, argv, "1:", &key, &keywords);
    rb_get_kwargs(keywords, &name, 0, 1, &ttl);
    uint64_t ttl_ms = ttl == Qundef ? 0 : parse_ttl(ttl);
    if (ttl_ms == 0) {
        return update_key(self, key, call);
    }
    filter *f = get_writable_filter(self);
    unsigned char scratch_buffer[8];
    cuckoo_key bytes = to_key(key, scratch_buffer);
    if (RB_INTEGER_TYPE_P(key)) {
        record_integer_format(f, ttl_ms);
    }
    cuckoo_status status = call_with_ttl(f->handle, bytes.data, bytes.len, ttl_ms);
    if (status == CUCKOO_ALREADY_PRESENT) {
        return Qfalse;
    }
    check_status(status);
    record_adds(f, 1);
    return Qtrue;
}

static VALUE add_key(int argc, VALUE *argv, VALUE self) {
    if (RB_LIKELY(argc == 1)) {
        update_key(self, argv[0], cuckoo_add);
    } else {
        add_with_keywords(argc, argv, self, cuckoo_add, cuckoo_add_with_ttl);
    }
    return self;
}

static VALUE add_if_absent(int argc, VALUE *argv, VALUE self) {
    if (RB_LIKELY(argc == 1)) {
        return update_key(self, argv[0], cuckoo_add_if_absent);
    }
    return add_with_keywords(argc, argv, self, cuckoo_add_if_absent, cuckoo_add_if_absent_with_ttl);
}

static VALUE remove_key(VALUE self, VALUE key) {
    return update_key(self, key, cuckoo_remove);
}

static VALUE contains_key(VALUE self, VALUE key) {
    const filter *f = get_readable_filter(self);
    unsigned char scratch_buffer[8];
    cuckoo_key bytes = to_key(key, scratch_buffer);
    return cuckoo_contains(f->handle, bytes.data, bytes.len) ? Qtrue : Qfalse;
}

static VALUE count_key(VALUE self, VALUE key) {
    const filter *f = get_readable_filter(self);
    unsigned char scratch_buffer[8];
    cuckoo_key bytes = to_key(key, scratch_buffer);
    uint32_t copies = cuckoo_count(f->handle, bytes.data, bytes.len);
    return UINT2NUM(copies);
}

void define_single_key_methods(VALUE klass) {
    rb_define_method(klass, "add", add_key, -1);
    rb_define_method(klass, "add_if_absent", add_if_absent, -1);
    rb_define_method(klass, "remove", remove_key, 1);
    rb_define_method(klass, "include?", contains_key, 1);
    rb_define_method(klass, "count", count_key, 1);
}
