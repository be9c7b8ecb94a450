/* Methods that take one key. */
#include "arguments.h"
#include "errors.h"
#include "keys.h"
#include "locks.h"
#include "methods.h"

/* The two forms of one library function. That for Integers records their key format. */
typedef struct {
    cuckoo_status (*for_string)(cuckoo_filter *, const void *, size_t);
    cuckoo_status (*for_integer)(cuckoo_filter *, uint64_t);
} update_functions;

typedef struct {
    cuckoo_status (*for_string)(cuckoo_filter *, const void *, size_t, uint64_t);
    cuckoo_status (*for_integer)(cuckoo_filter *, uint64_t, uint64_t);
} ttl_functions;

static inline VALUE update_key(VALUE self, VALUE key, update_functions call) {
    /* The wait comes first, because other threads could change or move the String during it. */
    filter *f = get_writable_filter(self);
    cuckoo_status status =
        RB_TYPE_P(key, T_STRING)
            ? call.for_string(f->handle, RSTRING_PTR(key), (size_t)RSTRING_LEN(key))
            : call.for_integer(f->handle, to_integer_key(key));
    if (status == CUCKOO_NOT_FOUND || status == CUCKOO_ALREADY_PRESENT) {
        return Qfalse;
    }
    if (status == CUCKOO_INCOMPATIBLE) {
        raise_rejected_removal(f->handle);
    }
    if (status != CUCKOO_OK) {
        raise_status(status);
    }
    record_adds(f, call.for_string != cuckoo_remove);
    return Qtrue;
}

/* Parses (key, ttl: nil). The callers handle a lone key themselves, which is faster. */
static VALUE add_with_keywords(int argc, const VALUE *argv, VALUE self, update_functions call,
                               ttl_functions call_with_ttl) {
    VALUE key, keywords, ttl = Qundef;
    const ID name = rb_intern("ttl");
    rb_scan_args(argc, argv, "1:", &key, &keywords);
    rb_get_kwargs(keywords, &name, 0, 1, &ttl);
    uint64_t ttl_ms = ttl == Qundef ? 0 : parse_ttl(ttl);
    if (ttl_ms == 0) {
        return update_key(self, key, call);
    }
    filter *f = get_writable_filter(self);
    cuckoo_status status = RB_TYPE_P(key, T_STRING)
                               ? call_with_ttl.for_string(f->handle, RSTRING_PTR(key),
                                                          (size_t)RSTRING_LEN(key), ttl_ms)
                               : call_with_ttl.for_integer(f->handle, to_integer_key(key), ttl_ms);
    if (status == CUCKOO_ALREADY_PRESENT) {
        return Qfalse;
    }
    check_status(status);
    record_adds(f, 1);
    return Qtrue;
}

static VALUE add_key(int argc, VALUE *argv, VALUE self) {
    const update_functions call = {cuckoo_add, cuckoo_add_u64};
    if (RB_LIKELY(argc == 1)) {
        update_key(self, argv[0], call);
    } else {
        add_with_keywords(argc, argv, self, call,
                          (ttl_functions){cuckoo_add_with_ttl, cuckoo_add_with_ttl_u64});
    }
    return self;
}

static VALUE add_if_absent(int argc, VALUE *argv, VALUE self) {
    const update_functions call = {cuckoo_add_if_absent, cuckoo_add_if_absent_u64};
    if (RB_LIKELY(argc == 1)) {
        return update_key(self, argv[0], call);
    }
    return add_with_keywords(
        argc, argv, self, call,
        (ttl_functions){cuckoo_add_if_absent_with_ttl, cuckoo_add_if_absent_with_ttl_u64});
}

static VALUE remove_key(VALUE self, VALUE key) {
    return update_key(self, key, (update_functions){cuckoo_remove, cuckoo_remove_u64});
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
