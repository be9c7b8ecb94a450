/* Methods that take many keys. Reading Strings needs the GVL, so these work in chunks of a few
 * microseconds, and let other threads and signal handlers run in between. */
#include "errors.h"
#include "handle_refs.h"
#include "keys.h"
#include "locks.h"
#include "methods.h"

#define CHUNK_KEYS 256

typedef struct {
    cuckoo_batch batch;
    cuckoo_key keys[CHUNK_KEYS];
    unsigned char integers[CHUNK_KEYS][8];
    bool results[CHUNK_KEYS];
} chunk;

/* The length is read anew each time, because another thread may have changed the Array. */
static bool fill_chunk(chunk *c, const key_source *source, long start) {
    long remaining_count = count_keys(source) - start;
    if (remaining_count <= 0) {
        return false;
    }
    size_t len = remaining_count < CHUNK_KEYS ? (size_t)remaining_count : CHUNK_KEYS;
    if (!source->array) {
        c->batch = describe_fixed_width(source, start, len);
        return true;
    }
    const VALUE *keys = RARRAY_CONST_PTR(source->array) + start;
    for (size_t i = 0; i < len; i++) {
        /* cppcheck-suppress uninitvar ; to_key only writes there */
        c->keys[i] = to_key(keys[i], c->integers[i]);
    }
    c->batch = (cuckoo_batch){.struct_size = sizeof(cuckoo_batch),
                              .layout = CUCKOO_LAYOUT_KEYS,
                              .key_count = len,
                              .data = c->keys,
                              .data_len = len * sizeof(cuckoo_key)};
    return true;
}

/* If c starts with Integers, this reduces it to those, in the layout that records their format. */
static void narrow_to_leading_integers(chunk *c) {
    size_t integer_count = 0;
    while (c->batch.layout == CUCKOO_LAYOUT_KEYS && integer_count < c->batch.key_count &&
           c->keys[integer_count].data == c->integers[integer_count]) {
        integer_count++;
    }
    if (integer_count > 0) {
        c->batch = (cuckoo_batch){.struct_size = sizeof(cuckoo_batch),
                                  .layout = CUCKOO_LAYOUT_FIXED_WIDTH,
                                  .key_count = integer_count,
                                  .data = c->integers,
                                  .data_len = integer_count * sizeof *c->integers,
                                  .key_width = sizeof *c->integers};
    }
}

static void append_results(VALUE results, const chunk *c) {
    VALUE values[CHUNK_KEYS];
    for (size_t i = 0; i < c->batch.key_count; i++) {
        values[i] = c->results[i] ? Qtrue : Qfalse;
    }
    rb_ary_cat(results, values, (long)c->batch.key_count);
}

static void append_membership(VALUE results, const cuckoo_filter *handle, chunk *c) {
    cuckoo_contains_batch(handle, &c->batch, c->results);
    append_results(results, c);
}

static void append_counts(VALUE results, const cuckoo_filter *handle, chunk *c) {
    uint32_t counts[CHUNK_KEYS];
    cuckoo_count_batch(handle, &c->batch, counts);
    for (size_t i = 0; i < c->batch.key_count; i++) {
        rb_ary_push(results, UINT2NUM(counts[i]));
    }
}

typedef void (*lookup_chunk_fn)(VALUE results, const cuckoo_filter *, chunk *);

typedef struct {
    VALUE self;
    key_source source;
    lookup_chunk_fn lookup_chunk;
    const cuckoo_filter *retained_handle; /* NULL if each chunk uses the current handle */
} batch_lookup;

static VALUE run_lookup(VALUE context) {
    const batch_lookup *lookup = (const batch_lookup *)context;
    const filter *f = get_readable_filter(lookup->self);
    VALUE results = rb_ary_new_capa(count_keys(&lookup->source));
    chunk c;
    while (fill_chunk(&c, &lookup->source, RARRAY_LEN(results))) {
        lookup->lookup_chunk(results, lookup->retained_handle ? lookup->retained_handle : f->handle,
                             &c);
        rb_thread_check_ints();
    }
    return results;
}

static VALUE release_lookup(VALUE context) {
    const batch_lookup *lookup = (const batch_lookup *)context;
    release_handle(lookup->self, lookup->retained_handle);
    return Qnil;
}

/* All results come from one file, even if another thread reloads the filter between chunks. */
static VALUE lookup_many(VALUE self, VALUE keys, lookup_chunk_fn lookup_chunk) {
    batch_lookup lookup = {
        .self = self, .source = to_key_source(keys), .lookup_chunk = lookup_chunk};
    if (count_keys(&lookup.source) <= CHUNK_KEYS || !is_reloadable(self)) {
        return run_lookup((VALUE)&lookup);
    }
    lookup.retained_handle = retain_handle(self);
    return rb_ensure(run_lookup, (VALUE)&lookup, release_lookup, (VALUE)&lookup);
}

static VALUE include_many(VALUE self, VALUE keys) {
    return lookup_many(self, keys, append_membership);
}

static VALUE count_many(VALUE self, VALUE keys) {
    return lookup_many(self, keys, append_counts);
}

/* Ranks the statuses of chunks as the library ranks those of keys. */
static int get_severity(cuckoo_status status) {
    switch (status) {
    case CUCKOO_OK:
    case CUCKOO_NOT_FOUND:
        return 0;
    case CUCKOO_TOO_MANY_COPIES:
        return 1;
    case CUCKOO_FULL:
        return 2;
    default:
        return 3;
    }
}

typedef cuckoo_status (*update_batch_fn)(cuckoo_filter *, const cuckoo_batch *, bool *);

static cuckoo_status add_batch(cuckoo_filter *handle, const cuckoo_batch *batch, bool *added) {
    return cuckoo_add_batch(handle, batch, 0, added);
}

static cuckoo_status add_batch_if_absent(cuckoo_filter *handle, const cuckoo_batch *batch,
                                         bool *added) {
    return cuckoo_add_batch(handle, batch, CUCKOO_IF_ABSENT, added);
}

static VALUE update_many(VALUE self, VALUE keys, update_batch_fn call) {
    const key_source source = to_key_source(keys);
    /* A bad key must raise before any other is added or removed. */
    if (source.array) {
        validate_keys(source.array);
    }
    VALUE results = rb_ary_new_capa(count_keys(&source));
    cuckoo_status most_severe_status = CUCKOO_OK;
    chunk c;
    filter *f = get_writable_filter(self);
    while (fill_chunk(&c, &source, RARRAY_LEN(results))) {
        narrow_to_leading_integers(&c);
        cuckoo_status status = call(f->handle, &c.batch, c.results);
        if (status == CUCKOO_INCOMPATIBLE) {
            raise_rejected_removal(f->handle);
        }
        most_severe_status =
            get_severity(status) > get_severity(most_severe_status) ? status : most_severe_status;
        record_adds(f, (unsigned)c.batch.key_count);
        append_results(results, &c);
        if (RARRAY_LEN(results) < count_keys(&source)) {
            rb_thread_check_ints();
            f = get_writable_filter(self);
        }
    }
    if (most_severe_status != CUCKOO_OK) {
        VALUE error = create_error(most_severe_status, cuckoo_status_message(most_severe_status));
        rb_iv_set(error, "@added", results);
        rb_exc_raise(error);
    }
    return results;
}

static VALUE add_many(VALUE self, VALUE keys) {
    update_many(self, keys, add_batch);
    return self;
}

static VALUE add_many_if_absent(VALUE self, VALUE keys) {
    return update_many(self, keys, add_batch_if_absent);
}

static VALUE remove_many(VALUE self, VALUE keys) {
    return update_many(self, keys, cuckoo_remove_batch);
}

void define_batch_methods(VALUE klass) {
    rb_define_method(klass, "add_many", add_many, 1);
    rb_define_method(klass, "add_many_if_absent", add_many_if_absent, 1);
    rb_define_method(klass, "include_many", include_many, 1);
    rb_define_method(klass, "count_many", count_many, 1);
    rb_define_method(klass, "remove_many", remove_many, 1);
}
