/* Converts the keyword arguments of Filter.new and Filter.from. */
#ifndef CUCKOO_RUBY_OPTIONS_H
#define CUCKOO_RUBY_OPTIONS_H

#include <cuckoo.h>
#include <ruby.h>

/* Raises if a value in the Hash settings is invalid. It runs Ruby code. */
cuckoo_options parse_options(VALUE settings);

#endif
