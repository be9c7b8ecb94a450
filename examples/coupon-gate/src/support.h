/* Utility functions. */
#ifndef SUPPORT_H
#define SUPPORT_H

#include <stddef.h>
#include <stdint.h>

/* Prints the message and exits with status 1. */
__attribute__((noreturn, format(printf, 1, 2))) void exit_with_error(const char *format, ...);

/* Like realloc, for `count` items, but never returns NULL. */
void *resize_array(void *array, size_t count, size_t item_size);

/* Returns a number from 0 to limit - 1. The sequence is the same in every run. */
size_t generate_random_below(size_t limit);

/* Returns one of the letters and digits that printed coupons use. */
char generate_random_symbol(void);

double get_time_seconds(void);

#endif
