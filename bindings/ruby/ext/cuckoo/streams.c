/* Methods that write a filter to an IO, and read it from one. */
#include "arguments.h"
#include "errors.h"
#include "handle_refs.h"
#include "locks.h"
#include "methods.h"

/* An exception must not unwind through the library, so a callback defers it in exception_state. */
typedef struct {
    VALUE io;
    VALUE (*transfer)(VALUE);
    void *chunk;
    size_t len, total_bytes;
    int exception_state;
    call_result result;
} stream;

static int transfer_chunk(void *context, void *chunk, size_t len) {
    stream *s = context;
    s->chunk = chunk;
    s->len = len;
    rb_protect(s->transfer, (VALUE)s, &s->exception_state);
    s->total_bytes += len;
    return s->exception_state;
}

static int transfer_const_chunk(void *context, const void *chunk, size_t len) {
    return transfer_chunk(context, (void *)chunk, len);
}

static void check_stream(const stream *s) {
    if (s->exception_state) {
        rb_jump_tag(s->exception_state);
    }
    if (s->result.status != CUCKOO_OK) {
        raise_call_error(&s->result);
    }
}

static VALUE write_chunk(VALUE context) {
    const stream *s = (const stream *)context;
    return rb_io_write(s->io, rb_str_new(s->chunk, (long)s->len));
}

static VALUE write_to_stream(VALUE self, VALUE io) {
    stream s = {.io = io, .transfer = write_chunk};
    lock_filters(self, NULL, 0);
    const cuckoo_filter *handle = retain_handle(self);
    capture_result(&s.result, cuckoo_write(handle, transfer_const_chunk, &s));
    release_handle(self, handle);
    unlock_filters(self, NULL, 0);
    check_stream(&s);
    return SIZET2NUM(s.total_bytes);
}

static VALUE read_chunk(VALUE context) {
    const stream *s = (const stream *)context;
    for (size_t filled = 0; filled < s->len;) {
        VALUE part = rb_funcall(s->io, rb_intern("read"), 1, SIZET2NUM(s->len - filled));
        size_t len = NIL_P(part) ? 0 : (size_t)RSTRING_LEN(rb_string_value(&part));
        if (len == 0 && s->total_bytes + filled == 0) {
            rb_raise(rb_eEOFError, "end of file reached");
        }
        if (len == 0) {
            rb_exc_raise(create_error(CUCKOO_CORRUPT, "the input ends before the filter does"));
        }
        if (len > s->len - filled) {
            rb_raise(rb_eIOError, "read returned more bytes than were asked for");
        }
        memcpy((char *)s->chunk + filled, RSTRING_PTR(part), len);
        filled += len;
    }
    return Qnil;
}

static VALUE initialize_from_stream(VALUE self, VALUE io, VALUE overrides) {
    filter *f = get_uninitialized_filter(self);
    stream s = {.io = io, .transfer = read_chunk};
    cuckoo_filter *result_handle = NULL;
    capture_result(&s.result,
                   cuckoo_read(transfer_chunk, &s, parse_overrides(overrides), &result_handle));
    check_stream(&s);
    adopt_handle(f, result_handle);
    return self;
}

void define_stream_methods(VALUE klass) {
    rb_define_private_method(klass, "initialize_from_stream", initialize_from_stream, 2);
    rb_define_method(klass, "write", write_to_stream, 1);
}
