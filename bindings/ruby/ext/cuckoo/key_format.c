#include "key_format.h"

#include "errors.h"
#include "locks.h"
#include "methods.h"

static const char *const FORMAT_NAMES[] = {
    [CUCKOO_KEY_FORMAT_UNKNOWN] = "unknown",     [CUCKOO_KEY_FORMAT_BYTES] = "bytes",
    [CUCKOO_KEY_FORMAT_INTEGER] = "integer",     [CUCKOO_KEY_FORMAT_HEX] = "hex",
    [CUCKOO_KEY_FORMAT_COMPOSITE] = "composite",
};
#define FORMAT_COUNT (sizeof FORMAT_NAMES / sizeof *FORMAT_NAMES)

VALUE convert_key_format(uint64_t key_format) {
    /* A later library can have more formats. */
    return ID2SYM(rb_intern(
        FORMAT_NAMES[key_format < FORMAT_COUNT ? key_format : CUCKOO_KEY_FORMAT_UNKNOWN]));
}

static VALUE set_key_format(VALUE self, VALUE name) {
    for (uint64_t key_format = 0; key_format < FORMAT_COUNT; key_format++) {
        if (name == convert_key_format(key_format)) {
            check_status(cuckoo_set_key_format(get_writable_filter(self)->handle, key_format));
            return name;
        }
    }
    rb_raise(rb_eArgError,
             "key_format must be :unknown, :bytes, :integer, :hex or :composite, not %+" PRIsVALUE,
             name);
}

void define_key_format_methods(VALUE klass) {
    rb_define_method(klass, "key_format=", set_key_format, 1);
}
