/* Small things that every part of the program uses. */
#ifndef SUPPORT_H
#define SUPPORT_H

#include <stddef.h>
#include <stdint.h>

/* Prints the message and exits with status 1. */
__attribute__((noreturn, format(printf, 1, 2))) void die(const char *format, ...);

/* Like realloc, for `count` items, but never returns NULL. */
void *resize_array(void *array, size_t count, size_t item_size);

/* A number from 0 to limit - 1. The sequence is the same in every run. */
size_t random_below(size_t limit);

/* One of the letters and digits that printed coupons use. */
char random_symbol(void);

double seconds_now(void);

#endif
