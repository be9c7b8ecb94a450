#include "support.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void exit_with_error(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fputs("revoked-tokens: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    exit(1);
}
