/* Converts one key, or a batch of keys, to the types of the library. */
#ifndef CUCKOO_RUBY_KEYS_H
#define CUCKOO_RUBY_KEYS_H

#include <cuckoo.h>
#include <ruby.h>

/* Converts a key that is not a String. It raises unless key is an Integer in 0...2**64. */
uint64_t to_integer_key(VALUE key);
void encode_integer_key(VALUE key, unsigned char *bytes);

/* The result points into the String or into `scratch_buffer`, which has 8 bytes. Garbage collection
 * can move a String, so use the result before anything allocates. */
static inline cuckoo_key to_key(VALUE key, unsigned char *scratch_buffer) {
    if (RB_LIKELY(RB_TYPE_P(key, T_STRING))) {
        return (cuckoo_key){RSTRING_PTR(key), (size_t)RSTRING_LEN(key)};
    }
    encode_integer_key(key, scratch_buffer);
    return (cuckoo_key){scratch_buffer, 8};
}

/* The argument of a batch method: an Array, or the contents of a Cuckoo::PackedKeys. */
typedef struct {
    VALUE array; /* Qfalse for packed keys */
    VALUE data;  /* a frozen String, for packed keys */
    long key_width;
} key_source;

key_source to_key_source(VALUE keys);
long count_keys(const key_source *source);
/* Returns whether source is an Array whose first element is an Integer. */
bool starts_with_integer(const key_source *source);
/* Returns the total size of the keys in bytes. It raises if an element of array is not a key. */
size_t validate_keys(VALUE array);
/* Describes key_count packed keys, beginning at index start. */
cuckoo_batch describe_fixed_width(const key_source *source, long start, size_t key_count);
/* Fills batch for use without the GVL, and returns the String that it points into: source->data, or
 * a new copy of an Array's keys. The caller must keep that String on its stack, which pins it. */
VALUE describe_all_keys(const key_source *source, cuckoo_batch *batch);

#endif
