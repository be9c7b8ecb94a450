/* Definitions that every part of the program uses. */
#ifndef SUPPORT_H
#define SUPPORT_H

#include <stdint.h>

/* A token whose signature has been verified, so that its fields can be trusted. */
typedef struct {
    char id[32];
    uint64_t expiry_ms; /* The token is valid before this Unix time. */
} token;

/* Prints the message and exits with status 1. */
__attribute__((noreturn, format(printf, 1, 2))) void exit_with_error(const char *format, ...);

#endif
