/* Each function defines one group of the methods of Cuckoo::Filter, and has its own source file. */
#ifndef CUCKOO_RUBY_METHODS_H
#define CUCKOO_RUBY_METHODS_H

#include <cuckoo.h>
#include <ruby.h>

void define_batch_methods(VALUE klass);
void define_constructor_methods(VALUE klass);
void define_expiry_methods(VALUE klass);
void define_key_format_methods(VALUE klass);
void define_mapping_methods(VALUE klass);
void define_merge_methods(VALUE klass);
void define_single_key_methods(VALUE klass);
void define_state_methods(VALUE klass);
void define_storage_methods(VALUE klass);
void define_stream_methods(VALUE klass);

#endif
