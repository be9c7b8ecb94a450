/* The lock that excludes writers while a call reads a filter without the GVL.
 *
 * One thread at a time owns the lock. The owner is set and read under the GVL, and waiters poll it.
 * A Mutex is unsuitable because it cannot be locked in a signal handler, where programs save. */
#ifndef CUCKOO_RUBY_LOCKS_H
#define CUCKOO_RUBY_LOCKS_H

#include "filter.h"

/* Locks first, which may be Qfalse, and others, which may repeat. It can run Ruby code. */
void lock_filters(VALUE first, const VALUE *others, size_t other_count);
void unlock_filters(VALUE first, const VALUE *others, size_t other_count);
/* Waits for the lock. The caller may modify the result until Ruby code next runs. */
filter *get_writable_filter(VALUE self);
/* Like get_writable_filter, but it accepts a mapped or viewed filter. */
filter *wait_until_unlocked(VALUE self);

#endif
