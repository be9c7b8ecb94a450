/* Converts between key formats and their Symbols. */
#ifndef CUCKOO_RUBY_KEY_FORMAT_H
#define CUCKOO_RUBY_KEY_FORMAT_H

#include <ruby.h>

VALUE convert_key_format(uint64_t key_format);

#endif
