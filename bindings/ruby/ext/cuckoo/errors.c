#include "errors.h"

#include "filter.h"

#include <errno.h>

static const char *get_error_class_name(cuckoo_status status) {
    switch (status) {
    case CUCKOO_FULL:
        return "Cuckoo::FullError";
    case CUCKOO_TOO_MANY_COPIES:
        return "Cuckoo::TooManyCopiesError";
    case CUCKOO_INVALID_ARGUMENT:
        return "ArgumentError";
    case CUCKOO_OUT_OF_MEMORY:
        return "NoMemoryError";
    case CUCKOO_CORRUPT:
        return "Cuckoo::CorruptError";
    case CUCKOO_UNSUPPORTED_VERSION:
        return "Cuckoo::UnsupportedVersionError";
    case CUCKOO_INCOMPATIBLE:
        return "Cuckoo::IncompatibleError";
    case CUCKOO_READ_ONLY:
        return "Cuckoo::ReadOnlyError";
    default:
        return "Cuckoo::Error";
    }
}

VALUE create_error(cuckoo_status status, const char *message) {
    VALUE text = rb_utf8_str_new_cstr(message);
    return rb_exc_new_str(rb_path2class(get_error_class_name(status)), text);
}

void raise_status(cuckoo_status status) {
    rb_exc_raise(create_error(status, cuckoo_status_message(status)));
}

/* Not inlined, so that the compiler cannot reuse the address of another native thread's errno. */
__attribute__((noinline)) void capture_result(call_result *result, cuckoo_status status) {
    result->status = status;
    if (status != CUCKOO_OK) {
        result->error_number = errno;
        snprintf(result->message, sizeof result->message, "%s", cuckoo_last_error());
    }
}

void check_status(cuckoo_status status) {
    if (status != CUCKOO_OK) {
        call_result result;
        capture_result(&result, status);
        raise_call_error(&result);
    }
}

void raise_rejected_removal(const cuckoo_filter *handle) {
    call_result result;
    capture_result(&result, CUCKOO_INCOMPATIBLE);
    if (get_handle_stats(handle).ttl_ms) {
        raise_call_error(&result);
    }
    rb_raise(rb_path2class("Cuckoo::UnsafeRemovalError"), "%s", result.message);
}

void raise_call_error(const call_result *result) {
    if (result->status != CUCKOO_IO_ERROR) {
        rb_exc_raise(create_error(result->status, result->message));
    }
    VALUE text = rb_utf8_str_new_cstr(result->message);
    /* The library's message has the cause already, and rb_syserr_new would add it again. */
    VALUE error = rb_syserr_new(result->error_number, NULL);
    rb_exc_raise(rb_funcall(error, rb_intern("exception"), 1, text));
}
