/* The key format. Integers reach the library as bytes, so the extension records their format. */
#ifndef CUCKOO_RUBY_KEY_FORMAT_H
#define CUCKOO_RUBY_KEY_FORMAT_H

#include "filter.h"

/* Call it before each add of an Integer, whose TTL is key_ttl_ms or else 0. It reads the stats only
 * until it has set f->is_key_format_checked, which `clear` resets. */
void record_integer_format(filter *f, uint64_t key_ttl_ms);
VALUE convert_key_format(uint64_t key_format);

#endif
