#include "codes.h"

#include "support.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { GENERATED_LENGTH = 12, MAX_CODE_LENGTH = 1024 };

/* In UTF-8. Text pasted from the web can contain no-break and zero-width spaces, and concatenated
 * files can contain byte-order marks in the middle. */
static const char *const WHITESPACE[] = {" ", "\t", "\xC2\xA0", "\xE2\x80\x8B", "\xEF\xBB\xBF",
                                         NULL};

static const struct {
    char character;
    const char *name;
} DELIMITERS[] = {{',', "comma"}, {';', "semicolon"}, {'\t', "tab"}, {'|', "vertical bar"}};

/* A code is quoted if it has both the prefix and the suffix. A double quote needs no suffix,
 * because a CSV field can span lines. A leading apostrophe alone is valid, as in 'TIS-THE-SEASON.
 */
static const struct {
    const char *prefix, *suffix;
} QUOTES[] = {
    {"\"", ""}, {"=\"", "\""}, {"'", "'"}, {"\xE2\x80\x9C", ""}, {"\xE2\x80\x98", "\xE2\x80\x99"}};

/* The header of a file with one column has no delimiter, so only its name identifies it. */
static const char *const COLUMN_NAMES[] = {"code",      "coupon",  "couponcode", "discountcode",
                                           "promocode", "voucher", "vouchercode"};

#define ARRAY_LENGTH(array) (sizeof(array) / sizeof *(array))

code_list generate_codes(size_t count) {
    code_list list = {resize_array(NULL, count, sizeof(cuckoo_key)), count,
                      resize_array(NULL, count, GENERATED_LENGTH)};
    for (size_t i = 0; i < count * GENERATED_LENGTH; i++)
        list.text[i] = generate_random_symbol();
    for (size_t i = 0; i < count; i++)
        list.codes[i] = (cuckoo_key){list.text + i * GENERATED_LENGTH, GENERATED_LENGTH};
    return list;
}

/* Reads to EOF without querying the size, so that a pipe works too. */
static char *read_text(const char *path) {
    FILE *file = fopen(path, "rb");
    if (!file)
        exit_with_error("cannot open %s: %s", path, strerror(errno));
    char *text = NULL;
    size_t size = 0;
    for (size_t capacity = 1 << 16; !feof(file); capacity *= 2) {
        text = resize_array(text, capacity + 1, 1);
        size += fread(text + size, 1, capacity - size, file);
        if (ferror(file))
            exit_with_error("cannot read %s: %s", path, strerror(errno));
        if (memchr(text, '\0', size))
            exit_with_error(
                "%s has NUL bytes, as UTF-16 and spreadsheets do; save it as UTF-8 text", path);
        text[size] = '\0';
    }
    fclose(file);
    return text;
}

static cuckoo_key trim_whitespace(const char *start, size_t len) {
    for (size_t i = 0; WHITESPACE[i];) {
        size_t width = strlen(WHITESPACE[i]);
        bool is_prefix = len >= width && memcmp(start, WHITESPACE[i], width) == 0;
        bool is_suffix = len >= width && memcmp(start + len - width, WHITESPACE[i], width) == 0;
        if (is_prefix || is_suffix) {
            start += is_prefix ? width : 0;
            len -= width;
            i = 0;
        } else {
            i++;
        }
    }
    return (cuckoo_key){start, len};
}

static bool is_quoted(const char *text, size_t len) {
    for (size_t i = 0; i < ARRAY_LENGTH(QUOTES); i++) {
        size_t prefix_len = strlen(QUOTES[i].prefix), suffix_len = strlen(QUOTES[i].suffix);
        if (len >= prefix_len + suffix_len && memcmp(text, QUOTES[i].prefix, prefix_len) == 0 &&
            memcmp(text + len - suffix_len, QUOTES[i].suffix, suffix_len) == 0)
            return true;
    }
    return false;
}

/* Ignores letter case, word separators and a plural "s". `len` is at most MAX_CODE_LENGTH. */
static bool is_column_name(const char *text, size_t len) {
    char name[MAX_CODE_LENGTH + 1];
    size_t name_len = 0;
    for (size_t i = 0; i < len; i++)
        if (!strchr(" _-", text[i]))
            name[name_len++] = text[i];
    if (name_len > 0 && strchr("sS", name[name_len - 1]))
        name_len--;
    name[name_len] = '\0';
    for (size_t i = 0; i < ARRAY_LENGTH(COLUMN_NAMES); i++)
        if (strcasecmp(name, COLUMN_NAMES[i]) == 0)
            return true;
    return false;
}

static bool has_lowercase_letter(const char *text, size_t len) {
    for (size_t i = 0; i < len; i++)
        if (islower((unsigned char)text[i]))
            return true;
    return false;
}

/* Exits unless the trimmed line is one bare code. */
static void validate_code(cuckoo_key code, bool is_first, const char *path, size_t line_number) {
    const char *text = code.data;
    if (code.len > MAX_CODE_LENGTH)
        exit_with_error(
            "%s, line %zu: %zu bytes is over the limit of %d; put one code on each line", path,
            line_number, code.len, MAX_CODE_LENGTH);
    for (size_t i = 0; i < ARRAY_LENGTH(DELIMITERS); i++)
        if (memchr(text, DELIMITERS[i].character, code.len))
            exit_with_error(
                "%s, line %zu: `%.*s` contains a %s, which separates columns; save only the "
                "column of codes, one per line, without delimiters or a header row",
                path, line_number, (int)code.len, text, DELIMITERS[i].name);
    if (is_quoted(text, code.len))
        exit_with_error("%s, line %zu: `%.*s` is quoted; remove the quotes around each code", path,
                        line_number, (int)code.len, text);
    /* A header can follow title rows. After the first line, an upper-case COUPON is a code. */
    if (is_column_name(text, code.len) && (is_first || has_lowercase_letter(text, code.len)))
        exit_with_error(
            "%s, line %zu: `%.*s` looks like a header row; delete it and any title rows above it. "
            "If it is a code, write it in upper case below another code",
            path, line_number, (int)code.len, text);
}

code_list read_codes(const char *path) {
    code_list list = {NULL, 0, read_text(path)};
    size_t capacity = 0;
    const char *line = list.text;
    for (size_t line_number = 1; *line; line_number++) {
        size_t len = strcspn(line, "\r\n");
        cuckoo_key code = trim_whitespace(line, len);
        validate_code(code, list.count == 0, path, line_number);
        if (list.count == capacity) {
            capacity = 2 * capacity + 1024;
            list.codes = resize_array(list.codes, capacity, sizeof(cuckoo_key));
        }
        if (code.len > 0)
            list.codes[list.count++] = code;
        line += len;
        line += *line == '\r';
        line += *line == '\n';
    }
    if (list.count == 0)
        exit_with_error("%s has no codes; put one code on each line", path);
    return list;
}

void free_codes(code_list *list) {
    free(list->codes);
    free(list->text);
}
