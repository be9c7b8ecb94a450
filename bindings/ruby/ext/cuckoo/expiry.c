/* Methods that advance the clock and sweep expired keys. */
#include "arguments.h"
#include "errors.h"
#include "locks.h"
#include "methods.h"

/* It waits for the lock, because a merge into a copy would discard a time set meanwhile. */
static VALUE set_time(VALUE self, VALUE time) {
    uint64_t unix_ms = parse_time(time);
    check_status(cuckoo_set_time(wait_until_unlocked(self)->handle, unix_ms));
    return time;
}

static VALUE sweep_expired(VALUE self) {
    check_status(cuckoo_sweep_expired(get_writable_filter(self)->handle));
    return self;
}

void define_expiry_methods(VALUE klass) {
    rb_define_method(klass, "time=", set_time, 1);
    rb_define_method(klass, "sweep_expired", sweep_expired, 0);
}
