/* Converts and validates scalar arguments. */
#ifndef CUCKOO_RUBY_ARGUMENTS_H
#define CUCKOO_RUBY_ARGUMENTS_H

#include <cuckoo.h>
#include <ruby.h>

/* Raises TypeError or RangeError with name in the message. */
uint64_t to_uint64(VALUE integer, const char *name);
/* Returns the flags for :manual, :system or nil. */
uint64_t parse_clock(VALUE clock);
/* Returns the flags for a Hash of the keywords that open or copy a filter, and empties that Hash.
 */
uint64_t parse_overrides(VALUE overrides);
/* Returns the flags for cuckoo_map and cuckoo_view. */
uint64_t parse_view_flags(VALUE verify, VALUE overrides);
/* Returns milliseconds, or 0 for nil. It runs Ruby code. */
uint64_t parse_ttl(VALUE ttl);
/* Returns milliseconds since the Unix epoch. It runs Ruby code. */
uint64_t parse_time(VALUE time);
/* Returns a NUL-terminated copy of path, which no other thread can modify. */
VALUE copy_path(VALUE path);

#endif
