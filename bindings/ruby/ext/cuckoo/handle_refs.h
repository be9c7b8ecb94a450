/* Reference counts that keep a mapping valid for its readers while `reload` replaces it.
 *
 * A call that uses a handle while other threads or Ruby code can run must retain it. Every function
 * here requires the GVL, and none of them runs Ruby code. */
#ifndef CUCKOO_RUBY_HANDLE_REFS_H
#define CUCKOO_RUBY_HANDLE_REFS_H

#include "filter.h"

/* Whether `reload` can replace the handle of self. */
bool is_reloadable(VALUE self);
/* Returns the handle of self. `reload` does not free it before the matching release_handle. */
const cuckoo_filter *retain_handle(VALUE self);
void release_handle(VALUE self, const cuckoo_filter *handle);
/* Transfers the ownership of handle to f, and frees the previous handle after its last release. If
 * allocation fails, it frees handle, leaves f unchanged and raises NoMemoryError. */
void replace_handle(filter *f, cuckoo_filter *handle);

#endif
