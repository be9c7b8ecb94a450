/* Loads filters from FIFOs and character devices.
 *
 * Opening or reading one can block indefinitely, and cuckoo_load retries on EINTR. This module
 * makes those system calls itself so that Ruby can interrupt them, and passes the bytes to
 * cuckoo_read. It reports the same errors as cuckoo_load. */
#ifndef CUCKOO_RUBY_SPECIAL_FILES_H
#define CUCKOO_RUBY_SPECIAL_FILES_H

#include "filter.h"

/* Whether path is a FIFO or a character device. It does not need the GVL. */
bool is_special_file(const char *path);
/* Initializes target from such a file, or raises. */
void load_special_file(filter *target, const char *path, uint64_t flags);

#endif
