/* Copies that fault if they are written, or read past their end. */
#ifndef GUARD_PAGES_H
#define GUARD_PAGES_H

#include "filters.h"

#ifdef _WIN32
#include <windows.h>
#else
#include <sys/mman.h>
#endif

/* A multiple of the page size on every platform. */
enum { GUARD_SIZE = 64 * 1024 };

typedef struct {
    const unsigned char *data;
    void *mapping;
    size_t mapping_len;
} guarded_buffer;

/* Returns a read-only copy whose last byte directly precedes an inaccessible page. */
static inline guarded_buffer create_guarded_buffer(const void *data, size_t len) {
    size_t usable_len = (len / GUARD_SIZE + 1) * GUARD_SIZE, mapping_len = usable_len + GUARD_SIZE;
#ifdef _WIN32
    DWORD old_protection;
    unsigned char *mapping = VirtualAlloc(NULL, mapping_len, MEM_RESERVE, PAGE_NOACCESS);
    CHECK(mapping != NULL && VirtualAlloc(mapping, usable_len, MEM_COMMIT, PAGE_READWRITE));
    memcpy(mapping + usable_len - len, data, len);
    CHECK(VirtualProtect(mapping, usable_len, PAGE_READONLY, &old_protection));
#else
    unsigned char *mapping =
        mmap(NULL, mapping_len, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(mapping != MAP_FAILED);
    memcpy(mapping + usable_len - len, data, len);
    CHECK(mprotect(mapping, usable_len, PROT_READ) == 0);
    CHECK(mprotect(mapping + usable_len, GUARD_SIZE, PROT_NONE) == 0);
#endif
    return (guarded_buffer){mapping + usable_len - len, mapping, mapping_len};
}

static inline void free_guarded_buffer(guarded_buffer copy) {
#ifdef _WIN32
    CHECK(VirtualFree(copy.mapping, 0, MEM_RELEASE));
#else
    CHECK(munmap(copy.mapping, copy.mapping_len) == 0);
#endif
}

#endif
