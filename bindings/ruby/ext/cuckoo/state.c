/* Methods that report, compare or reset the state of a whole filter. */
#include "arguments.h"
#include "blocking_calls.h"
#include "key_format.h"
#include "locks.h"
#include "methods.h"

static cuckoo_status run_equals(blocking_call *call) {
    return cuckoo_equals(call->first_handle, call->other_handles[0]) ? CUCKOO_OK
                                                                     : CUCKOO_INCOMPATIBLE;
}

static VALUE is_equal(VALUE self, VALUE other) {
    if (!rb_typeddata_is_kind_of(other, &filter_type)) {
        return Qfalse;
    }
    const cuckoo_filter *other_handle = NULL;
    blocking_call call = {.run = run_equals,
                          .first = self,
                          .others = &other,
                          .other_count = 1,
                          .other_handles = &other_handle};
    return self == other || try_blocking_call(&call) == CUCKOO_OK ? Qtrue : Qfalse;
}

static VALUE clear_filter(VALUE self) {
    filter *f = get_writable_filter(self);
    cuckoo_status status = cuckoo_clear(f->handle);
    if (status != CUCKOO_OK) {
        raise_status(status);
    }
    report_memory_usage(f);
    return self;
}

static VALUE set_user_data(VALUE self, VALUE value) {
    uint64_t number = to_uint64(value, "user_data");
    cuckoo_status status = cuckoo_set_user_data(get_writable_filter(self)->handle, number);
    if (status != CUCKOO_OK) {
        raise_status(status);
    }
    return value;
}

static VALUE get_size(VALUE self) {
    return ULL2NUM(cuckoo_len(get_readable_filter(self)->handle));
}

static VALUE convert_to_time(uint64_t unix_ms) {
    return rb_time_nano_new((time_t)(unix_ms / 1000), (long)(unix_ms % 1000) * 1000000);
}

/* In the order of the members of Cuckoo::Stats. */
static VALUE get_stats_values(VALUE self) {
    cuckoo_stats stats = get_stats(get_readable_filter(self));
    const VALUE values[] = {
        ULL2NUM(stats.len),
        ULL2NUM(stats.capacity),
        ULL2NUM(stats.max_capacity),
        ULL2NUM(stats.slots),
        ULL2NUM(stats.memory_bytes),
        ULL2NUM(stats.seed),
        DBL2NUM(stats.current_load_factor),
        DBL2NUM(stats.current_false_positive_rate),
        UINT2NUM(stats.fingerprint_bits),
        UINT2NUM(stats.bucket_size),
        (stats.flags & CUCKOO_SEMI_SORTED) ? Qtrue : Qfalse,
        (stats.flags & CUCKOO_IS_READ_ONLY) ? Qtrue : Qfalse,
        ULL2NUM(stats.user_data),
        ULL2NUM(stats.used_slots),
        stats.ttl_ms ? DBL2NUM((double)stats.ttl_ms / 1000) : Qnil,
        stats.ttl_ms ? convert_to_time(stats.time_ms) : Qnil,
        ID2SYM((stats.flags & CUCKOO_MANUAL_CLOCK) ? rb_intern("manual") : rb_intern("system")),
        DBL2NUM(stats.max_false_positive_rate),
        convert_key_format(stats.key_format),
        (stats.flags & CUCKOO_KEYED_HASH) ? Qtrue : Qfalse,
        (stats.flags & CUCKOO_ALLOW_UNSAFE_REMOVAL) ? Qtrue : Qfalse,
        (stats.flags & CUCKOO_IS_REMOVAL_UNSAFE) ? Qtrue : Qfalse,
    };
    return rb_ary_new_from_values(sizeof values / sizeof *values, values);
}

void define_state_methods(VALUE klass) {
    rb_define_private_method(klass, "stats_values", get_stats_values, 0);
    rb_define_method(klass, "==", is_equal, 1);
    rb_define_method(klass, "clear", clear_filter, 0);
    rb_define_method(klass, "user_data=", set_user_data, 1);
    rb_define_method(klass, "size", get_size, 0);
}
