/* Stream callbacks over a buffer. They fail at its end. */
#ifndef MEMORY_STREAM_H
#define MEMORY_STREAM_H

#include "check.h"

typedef struct {
    unsigned char *data;
    size_t len, position;
    int failure_count;
} memory_stream;

/* Returns the next `len` bytes, or NULL if fewer remain. */
static inline unsigned char *advance_stream(memory_stream *stream, size_t len) {
    if (len > stream->len - stream->position) {
        stream->failure_count++;
        return NULL;
    }
    stream->position += len;
    return stream->data + stream->position - len;
}

static inline int write_to_memory(void *context, const void *data, size_t len) {
    unsigned char *next = advance_stream(context, len);
    if (next)
        memcpy(next, data, len);
    return next ? 0 : -1;
}

static inline int read_from_memory(void *context, void *data, size_t len) {
    const unsigned char *next = advance_stream(context, len);
    if (next)
        memcpy(data, next, len);
    return next ? 0 : 1;
}

#endif
