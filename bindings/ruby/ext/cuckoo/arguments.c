#include "arguments.h"

uint64_t to_uint64(VALUE integer, const char *name) {
    if (RB_FIXNUM_P(integer) && FIX2LONG(integer) >= 0) {
        return (uint64_t)FIX2LONG(integer);
    }
    if (!RB_INTEGER_TYPE_P(integer)) {
        rb_raise(rb_eTypeError, "%s must be an Integer, not %s", name, rb_obj_classname(integer));
    }
    uint64_t value = 0;
    /* The result is the sign, doubled on overflow. NUM2ULL would let a negative number wrap. */
    int sign = rb_integer_pack(integer, &value, 1, sizeof value, 0, INTEGER_PACK_NATIVE_BYTE_ORDER);
    if (sign != 0 && sign != 1) {
        rb_raise(rb_eRangeError, "%s must be in 0...2**64, not %" PRIsVALUE, name, integer);
    }
    return value;
}

uint64_t parse_clock(VALUE clock) {
    if (clock == ID2SYM(rb_intern("manual"))) {
        return CUCKOO_MANUAL_CLOCK;
    }
    if (clock == ID2SYM(rb_intern("system"))) {
        return CUCKOO_SYSTEM_CLOCK;
    }
    if (!NIL_P(clock)) {
        rb_raise(rb_eArgError, "clock must be :system or :manual, not %+" PRIsVALUE, clock);
    }
    return 0;
}

uint64_t parse_overrides(VALUE overrides) {
    Check_Type(overrides, T_HASH);
    const ID names[] = {rb_intern("clock"), rb_intern("allow_unsafe_removal")};
    VALUE values[2];
    rb_get_kwargs(overrides, names, 0, 2, values);
    return (values[0] == Qundef ? 0 : parse_clock(values[0])) |
           (values[1] != Qundef && RTEST(values[1]) ? CUCKOO_ALLOW_UNSAFE_REMOVAL : 0);
}

uint64_t parse_view_flags(VALUE verify, VALUE overrides) {
    return (RTEST(verify) ? 0 : CUCKOO_SKIP_VERIFY) | parse_overrides(overrides);
}

static uint64_t convert_to_milliseconds(const char *method_name, VALUE value) {
    VALUE module = rb_path2class("Cuckoo::Milliseconds");
    return to_uint64(rb_funcall(module, rb_intern(method_name), 1, value), "milliseconds");
}

uint64_t parse_ttl(VALUE ttl) {
    return NIL_P(ttl) ? 0 : convert_to_milliseconds("convert_ttl", ttl);
}

uint64_t parse_time(VALUE time) {
    return convert_to_milliseconds("convert_time", time);
}

VALUE copy_path(VALUE path) {
    VALUE checked = rb_get_path(path);
    /* An unshared String ends in a NUL, and rb_get_path has rejected any embedded NUL. */
    return rb_str_append(rb_str_buf_new(RSTRING_LEN(checked)), checked);
}
