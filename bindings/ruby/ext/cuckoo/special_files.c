#include "special_files.h"

#include "errors.h"

#include <errno.h>
#include <fcntl.h>
#include <ruby/encoding.h>
#include <ruby/thread.h>
#include <sys/stat.h>
#include <unistd.h>

/* More than the size of a header. */
#define INPUT_PREFIX_BYTES 1024
/* Like the library's messages, ours show only the end of a longer path. */
#define MAX_DISPLAYED_PATH_BYTES 320

typedef struct {
    const char *path;
    uint64_t flags;
    int descriptor;
    int error_number; /* of the last system call, or 0 if it succeeded */
    char *buffer;     /* the part of the current request that is not yet filled */
    size_t remaining_bytes;
    bool reached_eof;
    char input_prefix[INPUT_PREFIX_BYTES];
    size_t input_prefix_len;
    size_t total_read_bytes;
    int exception_state;
    filter *target;
    cuckoo_filter *handle; /* owned until target adopts it */
} special_file;

bool is_special_file(const char *path) {
    struct stat metadata;
    return stat(path, &metadata) == 0 && (S_ISFIFO(metadata.st_mode) || S_ISCHR(metadata.st_mode));
}

static void *open_without_gvl(void *context) {
    special_file *file = context;
    file->descriptor = open(file->path, O_RDONLY | O_CLOEXEC);
    file->error_number = file->descriptor < 0 ? errno : 0;
    return NULL;
}

static void *read_without_gvl(void *context) {
    special_file *file = context;
    ssize_t byte_count = read(file->descriptor, file->buffer, file->remaining_bytes);
    file->error_number = byte_count < 0 ? errno : 0;
    file->reached_eof = byte_count == 0;
    if (byte_count > 0) {
        file->buffer += byte_count;
        file->remaining_bytes -= (size_t)byte_count;
    }
    return NULL;
}

/* Handles interrupts, and so may raise. An interrupt that does not raise restarts system_call. */
static void call_interruptibly(void *(*system_call)(void *), special_file *file) {
    do {
        rb_thread_call_without_gvl(system_call, file, RUBY_UBF_IO, NULL);
    } while (file->error_number == EINTR);
}

static VALUE fill_buffer(VALUE context) {
    special_file *file = (special_file *)context;
    while (file->remaining_bytes > 0 && !file->reached_eof && !file->error_number) {
        call_interruptibly(read_without_gvl, file);
    }
    return Qnil;
}

/* A cuckoo_read_fn. An exception must not unwind through the library, so it is deferred. */
static int read_exactly(void *context, void *data, size_t len) {
    special_file *file = context;
    file->buffer = data;
    file->remaining_bytes = len;
    rb_protect(fill_buffer, (VALUE)file, &file->exception_state);

    size_t read_bytes = len - file->remaining_bytes;
    file->total_read_bytes += read_bytes;
    size_t free_bytes = sizeof file->input_prefix - file->input_prefix_len;
    size_t copied_bytes = read_bytes < free_bytes ? read_bytes : free_bytes;
    memcpy(file->input_prefix + file->input_prefix_len, data, copied_bytes);
    file->input_prefix_len += copied_bytes;
    return file->exception_state || file->remaining_bytes > 0 ? -1 : 0;
}

/* Formats path as the library does: valid UTF-8, with "?" for each invalid byte. */
static VALUE format_path(const char *path) {
    const char *end = path + strlen(path);
    bool is_truncated = end - path > MAX_DISPLAYED_PATH_BYTES;
    VALUE text = rb_utf8_str_new_cstr(is_truncated ? "..." : "");
    for (const char *next = is_truncated ? end - MAX_DISPLAYED_PATH_BYTES : path; next < end;) {
        int match = rb_enc_precise_mbclen(next, end, rb_utf8_encoding());
        bool is_valid = MBCLEN_CHARFOUND_P(match);
        int len = is_valid ? MBCLEN_CHARFOUND_LEN(match) : 1;
        rb_str_cat(text, is_valid ? next : "?", len);
        next += len;
    }
    return text;
}

NORETURN(static void raise_file_error(const special_file *, cuckoo_status, const char *));
static void raise_file_error(const special_file *file, cuckoo_status status, const char *cause) {
    call_result result = {.status = status, .error_number = file->error_number};
    VALUE path = format_path(file->path);
    snprintf(result.message, sizeof result.message, "%s: %s", StringValueCStr(path), cause);
    RB_GC_GUARD(path);
    raise_call_error(&result);
}

static void raise_if_io_failed(const special_file *file) {
    if (file->exception_state) {
        rb_jump_tag(file->exception_state);
    }
    if (file->error_number) {
        raise_file_error(file, CUCKOO_IO_ERROR, strerror(file->error_number));
    }
}

static void reject_trailing_bytes(special_file *file) {
    const size_t filter_bytes = file->total_read_bytes;
    char byte = 0;
    bool has_trailing_bytes = read_exactly(file, &byte, 1) == 0;
    raise_if_io_failed(file);
    if (has_trailing_bytes) {
        char cause[128];
        snprintf(cause, sizeof cause, "the file has trailing data after its filter, from byte %zu",
                 filter_bytes);
        raise_file_error(file, CUCKOO_CORRUPT, cause);
    }
}

static VALUE read_special_file(VALUE context) {
    special_file *file = (special_file *)context;
    call_interruptibly(open_without_gvl, file);
    raise_if_io_failed(file);

    call_result result;
    capture_result(&result, cuckoo_read(read_exactly, file, file->flags, &file->handle));
    raise_if_io_failed(file);
    if (file->reached_eof) {
        /* A callback cannot report a short read. The error for truncated input depends only on the
         * header, so the library produces it from the start of the input. */
        capture_result(&result, cuckoo_deserialize(file->input_prefix, file->input_prefix_len,
                                                   file->flags, &file->handle));
    }
    if (result.status != CUCKOO_OK) {
        raise_file_error(file, result.status, result.message);
    }
    reject_trailing_bytes(file);

    cuckoo_filter *handle = file->handle;
    file->handle = NULL;
    adopt_handle(file->target, handle);
    return Qnil;
}

static VALUE close_special_file(VALUE context) {
    special_file *file = (special_file *)context;
    cuckoo_free(file->handle);
    if (file->descriptor >= 0) {
        close(file->descriptor);
    }
    return Qnil;
}

void load_special_file(filter *target, const char *path, uint64_t flags) {
    special_file file = {.path = path, .flags = flags, .descriptor = -1, .target = target};
    rb_ensure(read_special_file, (VALUE)&file, close_special_file, (VALUE)&file);
}
