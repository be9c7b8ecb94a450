/* Converts statuses to exceptions, whose classes are in lib/cuckoo/errors.rb. */
#ifndef CUCKOO_RUBY_ERRORS_H
#define CUCKOO_RUBY_ERRORS_H

#include <cuckoo.h>
#include <ruby.h>

/* The outcome of a library call. errno and cuckoo_last_error belong to the native thread, and with
 * M:N threads a Ruby thread can resume on another one whenever it reacquires the GVL. */
typedef struct {
    cuckoo_status status;
    int error_number;  /* set only after a failure */
    char message[512]; /* set only after a failure */
} call_result;

/* Call it directly on the status that the library returns. It does not need the GVL. */
void capture_result(call_result *result, cuckoo_status status);
VALUE create_error(cuckoo_status status, const char *message);
NORETURN(void raise_status(cuckoo_status status));
NORETURN(void raise_call_error(const call_result *result));
/* Call it directly after a remove function has returned CUCKOO_INCOMPATIBLE for handle. */
NORETURN(void raise_rejected_removal(const cuckoo_filter *handle));
/* Raises with the library's message unless status is CUCKOO_OK. Call it directly on the status. */
void check_status(cuckoo_status status);

#endif
