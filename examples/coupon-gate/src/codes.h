/* Lists of coupon codes, generated or read from a file. */
#ifndef CODES_H
#define CODES_H

#include <cuckoo.h>

typedef struct {
    cuckoo_key *codes; /* in the form that the batch calls take */
    size_t count;
    char *text; /* the bytes that this list owns, and its codes point into */
} code_list;

code_list generate_codes(size_t count);

/* Reads one code per line. Ignores a byte-order mark, blank lines and space around a code. Exits
 * with an error if a line has a column delimiter, is quoted, or is a header row. */
code_list read_codes(const char *path);

void free_codes(code_list *list);

#endif
