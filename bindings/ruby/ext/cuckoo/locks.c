#include "locks.h"

#include "errors.h"

#include <ruby/fiber/scheduler.h>

#define POLL_MICROSECONDS 500

static void sleep_poll_interval(void) {
    VALUE scheduler = rb_fiber_scheduler_current();
    if (NIL_P(scheduler)) {
        rb_thread_wait_for((struct timeval){0, POLL_MICROSECONDS});
    } else {
        rb_fiber_scheduler_kernel_sleep(scheduler, DBL2NUM(POLL_MICROSECONDS / 1e6));
    }
}

/* Other threads can run during this call, so the caller must check f again. */
static void wait_for_owner(filter *f) {
    VALUE thread = f->owner_thread;
    if (thread == rb_thread_current() &&
        (f->owner_fiber == rb_fiber_current() || NIL_P(rb_fiber_scheduler_current()))) {
        rb_raise(rb_eThreadError, "deadlock; this thread is writing the filter to a stream");
    }
    f->has_waiters = true;
    if (RTEST(rb_funcall(thread, rb_intern("alive?"), 0))) {
        sleep_poll_interval();
    } else if (f->owner_thread == thread) {
        /* This is the child of a fork, which inherited the lock but not its owner thread. */
        f->owner_thread = f->owner_fiber = Qfalse;
    }
}

filter *wait_until_unlocked(VALUE self) {
    filter *f = get_readable_filter(self);
    rb_check_frozen(self);
    while (RB_UNLIKELY(f->owner_thread)) {
        wait_for_owner(f);
        rb_check_frozen(self);
    }
    return f;
}

filter *get_writable_filter(VALUE self) {
    filter *f = wait_until_unlocked(self);
    if (f->read_only) {
        raise_status(CUCKOO_READ_ONLY);
    }
    return f;
}

/* Returns NULL for a read-only or frozen filter, which needs no lock. Ractors may share it. */
static filter *get_lockable_filter(VALUE self) {
    filter *f = self ? get_readable_filter(self) : NULL;
    return f && !f->read_only && !RB_OBJ_FROZEN(self) ? f : NULL;
}

/* Locks all the filters at once, so that calls that list them in different orders cannot deadlock,
 * and an exception during the wait leaves none locked. In each loop, index other_count is `first`.
 */
void lock_filters(VALUE first, const VALUE *others, size_t other_count) {
    VALUE fiber = rb_fiber_current();
    bool has_waiters = false;
    for (size_t i = 0; i <= other_count; i++) {
        filter *f = get_lockable_filter(i < other_count ? others[i] : first);
        if (f && f->has_waiters) {
            f->has_waiters = false;
            has_waiters = true;
        }
    }
    /* Yield to the waiters, which a loop of saves would otherwise starve. */
    if (has_waiters) {
        sleep_poll_interval();
        sleep_poll_interval();
    }
    for (size_t i = 0; i <= other_count;) {
        filter *f = get_lockable_filter(i < other_count ? others[i] : first);
        if (f && f->owner_thread) {
            wait_for_owner(f);
            i = 0;
        } else {
            i++;
        }
    }
    for (size_t i = 0; i <= other_count; i++) {
        filter *f = get_lockable_filter(i < other_count ? others[i] : first);
        if (f) {
            f->owner_thread = rb_thread_current();
            f->owner_fiber = fiber;
        }
    }
}

void unlock_filters(VALUE first, const VALUE *others, size_t other_count) {
    for (size_t i = 0; i <= other_count; i++) {
        VALUE self = i < other_count ? others[i] : first;
        filter *f = self ? get_readable_filter(self) : NULL;
        if (f && f->owner_fiber == rb_fiber_current()) {
            f->owner_thread = f->owner_fiber = Qfalse;
        }
    }
}
