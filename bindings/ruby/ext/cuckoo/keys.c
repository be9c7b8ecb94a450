#include "keys.h"

#include "arguments.h"

uint64_t to_integer_key(VALUE key) {
    if (!RB_INTEGER_TYPE_P(key)) {
        rb_raise(rb_eTypeError, "a key must be a String or an Integer, not %s",
                 rb_obj_classname(key));
    }
    return to_uint64(key, "an integer key");
}

void encode_integer_key(VALUE key, unsigned char *bytes) {
    uint64_t value = to_integer_key(key);
#ifdef WORDS_BIGENDIAN
    value = __builtin_bswap64(value);
#endif
    memcpy(bytes, &value, sizeof value);
}

key_source to_key_source(VALUE keys) {
    if (RB_TYPE_P(keys, T_ARRAY)) {
        return (key_source){.array = keys};
    }
    if (RTEST(rb_obj_is_kind_of(keys, rb_mEnumerable))) {
        return (key_source){.array = rb_convert_type(keys, T_ARRAY, "Array", "to_a")};
    }
    if (!RTEST(rb_obj_is_kind_of(keys, rb_path2class("Cuckoo::PackedKeys")))) {
        rb_raise(rb_eTypeError, "keys must be Enumerable or Cuckoo::PackedKeys, not %s",
                 rb_obj_classname(keys));
    }
    /* `allocate` and Marshal bypass the validation in `initialize`. */
    VALUE data = rb_iv_get(keys, "@data");
    Check_Type(data, T_STRING);
    long key_width = NUM2LONG(rb_iv_get(keys, "@key_width"));
    if (key_width <= 0) {
        rb_raise(rb_eArgError, "key_width %ld must be positive", key_width);
    }
    return (key_source){.data = rb_str_new_frozen(data), .key_width = key_width};
}

long count_keys(const key_source *source) {
    return source->array ? RARRAY_LEN(source->array)
                         : RSTRING_LEN(source->data) / source->key_width;
}

bool starts_with_integer(const key_source *source) {
    return source->array && RB_INTEGER_TYPE_P(rb_ary_entry(source->array, 0));
}

size_t validate_keys(VALUE array) {
    size_t bytes = 0;
    unsigned char scratch_buffer[8];
    for (long i = 0; i < RARRAY_LEN(array); i++) {
        bytes += to_key(RARRAY_AREF(array, i), scratch_buffer).len;
    }
    return bytes;
}

cuckoo_batch describe_fixed_width(const key_source *source, long start, size_t key_count) {
    return (cuckoo_batch){.struct_size = sizeof(cuckoo_batch),
                          .layout = CUCKOO_LAYOUT_FIXED_WIDTH,
                          .key_count = key_count,
                          .data = RSTRING_PTR(source->data) + start * source->key_width,
                          .data_len = key_count * (size_t)source->key_width,
                          .key_width = (size_t)source->key_width};
}

VALUE describe_all_keys(const key_source *source, cuckoo_batch *batch) {
    size_t key_count = (size_t)count_keys(source);
    if (!source->array) {
        *batch = describe_fixed_width(source, 0, key_count);
        return source->data;
    }
    size_t data_len = validate_keys(source->array);
    VALUE copy = rb_str_new(NULL, (long)((key_count + 1) * sizeof(uint64_t) + data_len));
    uint64_t *offsets = (void *)RSTRING_PTR(copy);
    char *data = (char *)(offsets + key_count + 1);
    unsigned char scratch_buffer[8];
    offsets[0] = 0;
    for (size_t i = 0; i < key_count; i++) {
        cuckoo_key key = to_key(RARRAY_AREF(source->array, (long)i), scratch_buffer);
        memcpy(data + offsets[i], key.data, key.len);
        offsets[i + 1] = offsets[i] + key.len;
    }
    *batch = (cuckoo_batch){.struct_size = sizeof(cuckoo_batch),
                            .layout = CUCKOO_LAYOUT_OFFSETS_64,
                            .key_count = key_count,
                            .data = data,
                            .data_len = data_len,
                            .offsets = offsets};
    return copy;
}
