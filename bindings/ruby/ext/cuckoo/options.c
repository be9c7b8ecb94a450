#include "options.h"

#include "arguments.h"

static VALUE get_option(VALUE settings, const char *name) {
    return rb_hash_lookup(settings, ID2SYM(rb_intern(name)));
}

/* The library reads 0 as "the default". In Ruby that is nil, and 0 is more likely a mistake. */
static uint64_t get_integer_option(VALUE settings, const char *name, uint64_t limit) {
    VALUE value = get_option(settings, name);
    if (NIL_P(value)) {
        return 0;
    }
    if (RB_INTEGER_TYPE_P(value) && (RTEST(rb_funcall(value, '<', 1, INT2FIX(1))) ||
                                     RTEST(rb_funcall(value, '>', 1, ULL2NUM(limit))))) {
        rb_raise(rb_eArgError, "%s is out of range: %" PRIsVALUE, name, value);
    }
    return to_uint64(value, name);
}

static double get_ratio_option(VALUE settings, const char *name) {
    VALUE value = get_option(settings, name);
    double ratio = NIL_P(value) ? 0 : NUM2DBL(value);
    if (!NIL_P(value) && ratio == 0) {
        rb_raise(rb_eArgError, "%s must be above 0", name);
    }
    return ratio;
}

cuckoo_options parse_options(VALUE settings) {
    Check_Type(settings, T_HASH);
    return (cuckoo_options){
        .struct_size = sizeof(cuckoo_options),
        .capacity = get_integer_option(settings, "capacity", UINT64_MAX),
        .max_capacity = get_integer_option(settings, "max_capacity", UINT64_MAX),
        .false_positive_rate = get_ratio_option(settings, "false_positive_rate"),
        .load_factor = get_ratio_option(settings, "load_factor"),
        .seed = get_integer_option(settings, "seed", UINT64_MAX),
        .fingerprint_bits = (uint32_t)get_integer_option(settings, "fingerprint_bits", UINT32_MAX),
        .bucket_size = (uint32_t)get_integer_option(settings, "bucket_size", UINT32_MAX),
        .flags = (RTEST(get_option(settings, "semi_sorted")) ? CUCKOO_SEMI_SORTED : 0) |
                 parse_clock(get_option(settings, "clock")),
        .ttl_ms = parse_ttl(get_option(settings, "ttl")),
        .thread_count = get_integer_option(settings, "thread_count", UINT64_MAX),
    };
}
