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

static uint64_t get_max_capacity(VALUE settings) {
    VALUE value = get_option(settings, "max_capacity");
    if (value == ID2SYM(rb_intern("unlimited"))) {
        return CUCKOO_UNLIMITED;
    }
    if (!NIL_P(value) && !RB_INTEGER_TYPE_P(value)) {
        rb_raise(rb_eTypeError, "max_capacity must be an Integer or :unlimited, not %+" PRIsVALUE,
                 value);
    }
    return get_integer_option(settings, "max_capacity", UINT64_MAX);
}

static double get_ratio_option(VALUE settings, const char *name) {
    VALUE value = get_option(settings, name);
    double ratio = NIL_P(value) ? 0 : NUM2DBL(value);
    if (!NIL_P(value) && ratio == 0) {
        rb_raise(rb_eArgError, "%s must be above 0", name);
    }
    return ratio;
}

static uint64_t get_flag_option(VALUE settings, const char *name, uint64_t flag) {
    return RTEST(get_option(settings, name)) ? flag : 0;
}

/* No message includes the value, which is secret. */
static void apply_hash_key(cuckoo_options *options, VALUE hash_key) {
    static const uint8_t zeros[sizeof options->hash_key] = {0};
    if (NIL_P(hash_key)) {
        return;
    }
    if (!RB_TYPE_P(hash_key, T_STRING)) {
        rb_raise(rb_eTypeError, "hash_key must be a String, not %s", rb_obj_classname(hash_key));
    }
    if (RSTRING_LEN(hash_key) != sizeof zeros) {
        rb_raise(rb_eArgError, "hash_key must have 16 bytes, not %ld", RSTRING_LEN(hash_key));
    }
    /* The library would replace this key with a random one. */
    if (memcmp(RSTRING_PTR(hash_key), zeros, sizeof zeros) == 0) {
        rb_raise(rb_eArgError, "hash_key is all zeros: use 16 random bytes, or omit it");
    }
    memcpy(options->hash_key, RSTRING_PTR(hash_key), sizeof zeros);
    options->flags |= CUCKOO_KEYED_HASH;
}

cuckoo_options parse_options(VALUE settings) {
    Check_Type(settings, T_HASH);
    VALUE start_time = get_option(settings, "start_time");
    cuckoo_options options = {
        .struct_size = sizeof(cuckoo_options),
        .capacity = get_integer_option(settings, "capacity", UINT64_MAX),
        .max_capacity = get_max_capacity(settings),
        .false_positive_rate = get_ratio_option(settings, "false_positive_rate"),
        .load_factor = get_ratio_option(settings, "load_factor"),
        .seed = get_integer_option(settings, "seed", UINT64_MAX),
        .fingerprint_bits = (uint32_t)get_integer_option(settings, "fingerprint_bits", UINT32_MAX),
        .bucket_size = (uint32_t)get_integer_option(settings, "bucket_size", UINT32_MAX),
        .flags = get_flag_option(settings, "semi_sorted", CUCKOO_SEMI_SORTED) |
                 get_flag_option(settings, "keyed_hash", CUCKOO_KEYED_HASH) |
                 get_flag_option(settings, "allow_unsafe_removal", CUCKOO_ALLOW_UNSAFE_REMOVAL) |
                 (parse_clock(get_option(settings, "clock")) & CUCKOO_MANUAL_CLOCK),
        .ttl_ms = parse_ttl(get_option(settings, "ttl")),
        .thread_count = get_integer_option(settings, "thread_count", UINT64_MAX),
        .time_ms = NIL_P(start_time) ? 0 : parse_time(start_time),
    };
    apply_hash_key(&options, get_option(settings, "hash_key"));
    return options;
}
