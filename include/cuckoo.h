/*
 * A cuckoo filter summarizes a set of keys, and tells whether a key is "definitely not" or "maybe"
 * in the set. It can also remove keys. Link with `pkg-config --cflags --libs cuckoo`.
 *
 * SPDX-License-Identifier: MIT OR Apache-2.0
 *
 * Keys
 *   A key is any byte string, and the filter does not retain it. (NULL, 0) is the empty key, and
 *   also an empty batch. A uint64_t key is the same key as its eight little-endian bytes. Every add
 *   stores a copy, and every remove deletes one. The capacity counts distinct keys, however often
 *   each one is added: extra copies go to overflow counters outside the table.
 *
 * Removing safely
 *   A key whose add returned CUCKOO_OK is found until it is removed, with two exceptions. The
 *   filter cannot detect them, and each can make it lose a different key:
 *   1. You remove a key that was never added, or whose add failed. "Maybe" is not proof.
 *   2. You remove a key twice, as a retry or a replayed log does. Remove a key only when your own
 *      store reports that this call deleted the record.
 *   After an add-if-absent or a union, two colliding keys can share one copy, so removing either
 *   would lose the other. The filter then refuses removals with CUCKOO_INCOMPATIBLE until it is
 *   cleared, unless it has CUCKOO_ALLOW_UNSAFE_REMOVAL.
 *
 * Expiry
 *   With ttl_ms in its options, a filter forgets keys by itself. A key is found for at least ttl_ms
 *   after its last add, and for at most one tick longer. A tick is ttl_ms / 15, rounded up. The
 *   capacity is then the number of distinct keys that are added per ttl_ms at a steady rate, and
 *   bursts need more. Each key is stored once and cannot be removed. An add-if-absent never postpones
 *   an expiry. The time is the system's, unless the filter has CUCKOO_MANUAL_CLOCK, and it never
 *   decreases.
 *
 * Ownership
 *   A call that returns a handle through `out` sets `*out` to NULL on failure. Release each handle
 *   once, with cuckoo_free. Only cuckoo_view retains a pointer argument. Do not free any string
 *   that the library returns.
 *
 * Threads
 *   Any number of threads may concurrently make calls that take a const handle. Other calls need
 *   exclusive access to the filter, unless it has CUCKOO_THREAD_SAFE. With that flag, membership
 *   lookups take no lock, and a call that serializes, clones, merges, compares or clears sees a
 *   consistent state.
 *   After fork, the child has an independent copy. Forking is safe at any time for a thread-safe
 *   filter, and for any other filter while no thread is changing it.
 *
 * Errors
 *   No call aborts, prints or unwinds, even when memory is exhausted. A failed call leaves the
 *   filter unchanged, except that each key of a batch succeeds or fails on its own. NULL where data
 *   is required gives CUCKOO_INVALID_ARGUMENT. A lookup that cannot answer reports "maybe": true,
 *   every element of `found` true, or a count of UINT32_MAX. In addition to the statuses that it
 *   lists, any call can return CUCKOO_INTERNAL_ERROR. cuckoo_last_error gives the cause of a failure.
 *
 * Structs
 *   Later releases append fields, so zero each struct and set its struct_size. Fields past that
 *   size are treated as zero. Unknown flags, and unknown fields that are not zero, are rejected.
 */

#ifndef CUCKOO_H
#define CUCKOO_H

/* Generated from src/capi by `make header`. */

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/**
 * The version of this header. The major version changes only with the ABI, as the SONAME does.
 */
#define CUCKOO_VERSION_MAJOR 1
#define CUCKOO_VERSION_MINOR 1
#define CUCKOO_VERSION_PATCH 0

/**
 * This creation flag stores one bit less per slot, at some cost in speed. It needs bucket_size 4.
 */
#define CUCKOO_SEMI_SORTED 1

/**
 * This flag for creating, cloning or loading permits any call except cuckoo_free from any thread
 * at any time. It is not saved. A mapped or viewed filter is always safe to share.
 */
#define CUCKOO_THREAD_SAFE 2

/**
 * This flag for mapping or viewing verifies only the header, and reads no page of the table.
 * Lookups in a damaged table then give wrong answers, but do not crash.
 */
#define CUCKOO_SKIP_VERIFY 4

/**
 * This flag appears only in cuckoo_stats. It means that the filter is mapped or viewed.
 */
#define CUCKOO_IS_READ_ONLY 8

/**
 * With this flag for creating, cloning or opening an expiring filter, only cuckoo_set_time and
 * merges advance its time. A new filter starts at the time_ms of its options, and an opened one at
 * its saved time. It is saved and inherited, and has no effect on a filter without ttl_ms.
 */
#define CUCKOO_MANUAL_CLOCK 16

/**
 * This flag for cuckoo_merge_many keeps each key's largest count instead of the sum. Two colliding
 * keys from different filters are then stored once, so the filter refuses removals afterwards: see
 * "Removing safely" above.
 */
#define CUCKOO_MERGE_UNION 32

/**
 * This flag for cuckoo_add_batch skips keys that appear to be present, as cuckoo_add_if_absent does.
 */
#define CUCKOO_IF_ABSENT 64

/**
 * This creation flag hashes keys with SipHash-1-3 under the secret hash_key of the options, for keys
 * that attackers choose. The seed is then unused. It is saved, and so is the key.
 */
#define CUCKOO_KEYED_HASH 128

/**
 * This flag for creating, cloning or opening permits removals after an add-if-absent or a union,
 * although they can lose other keys. It is saved and inherited.
 */
#define CUCKOO_ALLOW_UNSAFE_REMOVAL 256

/**
 * This flag appears only in cuckoo_stats. It means that an add-if-absent or a union has been used on
 * the filter, or on one that was merged into it, since it was last cleared.
 */
#define CUCKOO_IS_REMOVAL_UNSAFE 512

/**
 * This flag for cloning or opening selects the system clock instead of a saved manual clock.
 */
#define CUCKOO_SYSTEM_CLOCK 2048

/**
 * As the max_capacity of cuckoo_options, this value stands for as many keys as the hash allows at the
 * rate, which is about 15 billion by default. The capacity may then be 0.
 */
#define CUCKOO_UNLIMITED UINT64_MAX

/**
 * In this key format, no key has been added, or the filter was saved in format version 1 or 2.
 */
#define CUCKOO_KEY_FORMAT_UNKNOWN 0

/**
 * In this key format, keys are strings or other bytes.
 */
#define CUCKOO_KEY_FORMAT_BYTES 1

/**
 * In this key format, keys are integers. The _u64 functions record it, and so does a batch with a
 * key_width of 8.
 */
#define CUCKOO_KEY_FORMAT_INTEGER 2

/**
 * In this key format, keys are bytes that were decoded from hexadecimal text.
 */
#define CUCKOO_KEY_FORMAT_HEX 3

/**
 * In this key format, keys consist of several parts.
 */
#define CUCKOO_KEY_FORMAT_COMPOSITE 4

/**
 * In this layout of a cuckoo_batch, data is an array of key_count cuckoo_key structs.
 */
#define CUCKOO_LAYOUT_KEYS 0

/**
 * In this layout, data holds key_count keys of key_width bytes each. A key of width 8 is the same as
 * a uint64_t key with those little-endian bytes.
 */
#define CUCKOO_LAYOUT_FIXED_WIDTH 1

/**
 * In this layout, key i is the bytes of data from offsets[i] up to offsets[i + 1], as in an Arrow
 * string column. The offsets are uint32_t.
 */
#define CUCKOO_LAYOUT_OFFSETS_32 2

/**
 * This layout is CUCKOO_LAYOUT_OFFSETS_32 with uint64_t offsets.
 */
#define CUCKOO_LAYOUT_OFFSETS_64 3

/**
 * The outcome of a call. Later releases may add values.
 */
enum cuckoo_status
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : int32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  /**
   * The call succeeded.
   */
  CUCKOO_OK = 0,
  /**
   * The key to remove is not in the filter.
   */
  CUCKOO_NOT_FOUND = 1,
  /**
   * cuckoo_add_if_absent skipped a key that appears to be present.
   */
  CUCKOO_ALREADY_PRESENT = 2,
  /**
   * No slot can be freed for the key, and the filter may not grow.
   */
  CUCKOO_FULL = 3,
  /**
   * The key's count would exceed UINT32_MAX.
   */
  CUCKOO_TOO_MANY_COPIES = 4,
  /**
   * A pointer, option or flag is invalid.
   */
  CUCKOO_INVALID_ARGUMENT = 5,
  /**
   * An allocation failed.
   */
  CUCKOO_OUT_OF_MEMORY = 6,
  /**
   * Reading or writing failed, and errno holds the cause.
   */
  CUCKOO_IO_ERROR = 7,
  /**
   * The input is not a complete, unaltered filter.
   */
  CUCKOO_CORRUPT = 8,
  /**
   * The input has a format version or a required flag that this release does not support.
   */
  CUCKOO_UNSUPPORTED_VERSION = 9,
  /**
   * Two filters cannot be merged, or the call does not apply to the filter's TTL or clock, or a
   * removal would be unsafe.
   */
  CUCKOO_INCOMPATIBLE = 10,
  /**
   * The filter is mapped or viewed. cuckoo_clone makes a writable copy.
   */
  CUCKOO_READ_ONLY = 11,
  /**
   * The filter does not fit the buffer.
   */
  CUCKOO_BUFFER_TOO_SMALL = 12,
  /**
   * A bug in this library was caught.
   */
  CUCKOO_INTERNAL_ERROR = 13,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum cuckoo_status cuckoo_status;
#else
typedef int32_t cuckoo_status;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

/**
 * An opaque filter handle. Release it with cuckoo_free.
 */
typedef struct cuckoo_filter cuckoo_filter;

/**
 * The settings of a new filter. Zero selects the default, except for capacity.
 */
typedef struct cuckoo_options {
  /**
   * Set it to sizeof(cuckoo_options).
   */
  size_t struct_size;
  /**
   * The number of distinct keys that the filter must accept without growing. It is at least 1,
   * unless max_capacity is CUCKOO_UNLIMITED.
   */
  uint64_t capacity;
  /**
   * The number of distinct keys up to which the filter grows, or CUCKOO_UNLIMITED. By default the
   * filter never grows.
   */
  uint64_t max_capacity;
  /**
   * A bound on the fraction of absent keys that get "maybe", which holds up to max_capacity.
   * The default is 0.001.
   */
  double false_positive_rate;
  /**
   * The fraction of slots in use at capacity: at most 0.87, 0.97 and 0.99 with 2, 4 and 8 slots.
   * The default is 0.01 less, or lower still where that makes the filter smaller.
   */
  double load_factor;
  /**
   * The seed of the hash. Filters that will be merged need the same one. The default is random,
   * but this hash is not cryptographic: see CUCKOO_KEYED_HASH.
   */
  uint64_t seed;
  /**
   * The fingerprint width, instead of a rate: 4 to 32. Under 8 bits, or with 2 slots,
   * the filter may be full before it reaches its capacity.
   */
  uint32_t fingerprint_bits;
  /**
   * The number of slots in a bucket: 2, 4 or 8. The default is 4.
   */
  uint32_t bucket_size;
  /**
   * Any combination of CUCKOO_SEMI_SORTED, CUCKOO_THREAD_SAFE, CUCKOO_MANUAL_CLOCK,
   * CUCKOO_KEYED_HASH and CUCKOO_ALLOW_UNSAFE_REMOVAL.
   */
  uint64_t flags;
  /**
   * The number of milliseconds after which a key expires: see "Expiry" above. By default keys
   * never expire.
   */
  uint64_t ttl_ms;
  /**
   * The most threads that cuckoo_from_keys and cuckoo_from_batch use, including the calling one.
   * It does not change the result, and other functions ignore it. The default is 1.
   */
  uint64_t thread_count;
  /**
   * The starting time of CUCKOO_MANUAL_CLOCK, in Unix milliseconds.
   */
  uint64_t time_ms;
  /**
   * The key of CUCKOO_KEYED_HASH. Filters that will be merged need the same one. The default is
   * random.
   */
  uint8_t hash_key[16];
} cuckoo_options;

/**
 * One key of a batch.
 */
typedef struct cuckoo_key {
  /**
   * The bytes of the key. This may be NULL only if len is 0.
   */
  const void *data;
  /**
   * The number of bytes at data.
   */
  size_t len;
} cuckoo_key;

/**
 * The keys of a batch, in any of the CUCKOO_LAYOUT layouts. A layout ignores the fields that it
 * does not name, except for data_len.
 */
typedef struct cuckoo_batch {
  /**
   * Set it to sizeof(cuckoo_batch).
   */
  size_t struct_size;
  /**
   * One of the CUCKOO_LAYOUT constants.
   */
  size_t layout;
  /**
   * The number of keys.
   */
  size_t key_count;
  /**
   * The keys. This may be NULL only if data_len is 0.
   */
  const void *data;
  /**
   * The number of bytes at data. Every key, or every cuckoo_key struct, must lie within them.
   */
  size_t data_len;
  /**
   * An aligned array of key_count + 1 offsets that never decrease. The first need not be 0. This
   * may be NULL if key_count is 0.
   */
  const void *offsets;
  /**
   * The number of bytes in each key, which is at least 1.
   */
  size_t key_width;
} cuckoo_batch;

/**
 * A filter's settings and current state.
 */
typedef struct cuckoo_stats {
  /**
   * Set it to sizeof(cuckoo_stats) before the call.
   */
  size_t struct_size;
  /**
   * The total number of copies of all keys, which can exceed the capacity.
   */
  uint64_t len;
  /**
   * The requested capacity.
   */
  uint64_t capacity;
  /**
   * The requested maximum capacity, the number that CUCKOO_UNLIMITED stands for, or else the capacity.
   */
  uint64_t max_capacity;
  /**
   * The number of slots in the table at its current size.
   */
  uint64_t slots;
  /**
   * All the memory that the handle holds. That includes a mapped file, but no viewed buffer.
   */
  uint64_t memory_bytes;
  /**
   * The seed of the hash, or 0 with CUCKOO_KEYED_HASH.
   */
  uint64_t seed;
  /**
   * This is used_slots / slots.
   */
  double current_load_factor;
  /**
   * The expected fraction of absent keys that get "maybe".
   */
  double current_false_positive_rate;
  /**
   * The width of a fingerprint.
   */
  uint32_t fingerprint_bits;
  /**
   * The number of slots in a bucket.
   */
  uint32_t bucket_size;
  /**
   * Any combination of CUCKOO_SEMI_SORTED, CUCKOO_THREAD_SAFE, CUCKOO_IS_READ_ONLY,
   * CUCKOO_MANUAL_CLOCK, CUCKOO_KEYED_HASH, CUCKOO_ALLOW_UNSAFE_REMOVAL and CUCKOO_IS_REMOVAL_UNSAFE.
   */
  uint64_t flags;
  /**
   * The value from cuckoo_set_user_data.
   */
  uint64_t user_data;
  /**
   * The number of occupied slots. It is less than len if copies are in overflow counters.
   */
  uint64_t used_slots;
  /**
   * The number of milliseconds after which a key expires, or 0 if keys never expire.
   */
  uint64_t ttl_ms;
  /**
   * The current time of an expiring filter in Unix milliseconds, or else 0.
   */
  uint64_t time_ms;
  /**
   * The value of current_false_positive_rate at max_capacity.
   */
  double max_false_positive_rate;
  /**
   * The CUCKOO_KEY_FORMAT constant that the first add or cuckoo_set_key_format recorded.
   */
  uint64_t key_format;
} cuckoo_stats;

/**
 * A write callback writes exactly the `len` bytes at `data`, and returns 0. Any other result fails
 * the call with CUCKOO_IO_ERROR. errno is then what the callback set, or EIO instead of 0 or EINTR.
 * `context` is the caller's own pointer. The callback must not throw or call longjmp.
 */
typedef int (*cuckoo_write_fn)(void *context, const void *data, size_t len);

/**
 * A read callback reads exactly `len` bytes into `data`, and returns 0. `context` and failures are
 * as for cuckoo_write_fn.
 */
typedef int (*cuckoo_read_fn)(void *context, void *data, size_t len);

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

/**
 * Creates a filter that accepts `capacity` distinct keys, and stores its handle in `*out`. The filter
 * answers "maybe" for at most the fraction `false_positive_rate` of absent keys. A rate of 0 selects
 * 0.001.
 *
 * Returns the statuses of cuckoo_new_with_options.
 */
cuckoo_status cuckoo_new(uint64_t capacity,
                         double false_positive_rate,
                         struct cuckoo_filter **out);

/**
 * Creates an empty filter as `options` describes, and stores its handle in `*out`.
 *
 * Returns CUCKOO_OK, CUCKOO_INVALID_ARGUMENT, CUCKOO_OUT_OF_MEMORY, or CUCKOO_IO_ERROR if the
 * system cannot supply a random seed or hash key.
 */
cuckoo_status cuckoo_new_with_options(const struct cuckoo_options *options,
                                      struct cuckoo_filter **out);

/**
 * Creates a filter with one copy of each distinct key among the `n` elements of `keys`, so that
 * each can be removed safely, and stores its handle in `*out`. Keys are told apart by 128 bits of
 * hash. If `options` is NULL or its capacity is 0, the filter is sized for the distinct keys.
 *
 * With a thread_count above 1 in `options`, the call can start threads, and joins them before it
 * returns. If the system refuses a thread, the others do its work.
 *
 * Returns the statuses of cuckoo_new_with_options, or CUCKOO_FULL if the distinct keys exceed the
 * final capacity.
 */
cuckoo_status cuckoo_from_keys(const struct cuckoo_options *options,
                               const struct cuckoo_key *keys,
                               size_t n,
                               struct cuckoo_filter **out);

/**
 * This is cuckoo_from_keys for the keys that `batch` describes, with the same `options`, `out` and
 * statuses.
 */
cuckoo_status cuckoo_from_batch(const struct cuckoo_options *options,
                                const struct cuckoo_batch *batch,
                                struct cuckoo_filter **out);

/**
 * Creates a writable copy of `f` with the same settings, keys, user data, clock and time, and stores
 * its handle in `*out`. `flags` can have CUCKOO_THREAD_SAFE, which is not inherited,
 * CUCKOO_ALLOW_UNSAFE_REMOVAL, and either CUCKOO_MANUAL_CLOCK or CUCKOO_SYSTEM_CLOCK.
 *
 * Returns CUCKOO_OK, CUCKOO_INVALID_ARGUMENT, CUCKOO_OUT_OF_MEMORY, or CUCKOO_CORRUPT if `f` is
 * mapped or viewed and its bytes are damaged.
 */
cuckoo_status cuckoo_clone(const struct cuckoo_filter *f,
                           uint64_t flags,
                           struct cuckoo_filter **out);

/**
 * Creates an empty filter that can be merged with `f`, and stores its handle in `*out`. It has
 * the clock and the time of `f`. `flags` is as for cuckoo_clone.
 *
 * Returns CUCKOO_OK, CUCKOO_INVALID_ARGUMENT or CUCKOO_OUT_OF_MEMORY.
 */
cuckoo_status cuckoo_new_like(const struct cuckoo_filter *f,
                              uint64_t flags,
                              struct cuckoo_filter **out);

/**
 * Removes every key from `f`. The table keeps its size, and the user data keeps its value. A
 * manual clock returns to its starting time, the key format is forgotten, and removal is safe again.
 *
 * Returns CUCKOO_OK, CUCKOO_READ_ONLY or CUCKOO_INVALID_ARGUMENT.
 */
cuckoo_status cuckoo_clear(struct cuckoo_filter *f);

/**
 * Releases `f`, which no thread may be using. If `f` is NULL, the call does nothing.
 */
void cuckoo_free(struct cuckoo_filter *f);

/**
 * Stores one copy of the `len` bytes at `key` in `f`, or restarts the key's TTL if `f` has a
 * ttl_ms. After a failure no copy was stored, and every earlier key is still found.
 *
 * Returns CUCKOO_OK, CUCKOO_FULL, CUCKOO_TOO_MANY_COPIES, CUCKOO_OUT_OF_MEMORY, CUCKOO_READ_ONLY
 * or CUCKOO_INVALID_ARGUMENT.
 */
cuckoo_status cuckoo_add(struct cuckoo_filter *f, const void *key, size_t len);

/**
 * Stores the `len` bytes at `key` in `f`, unless the key appears to be present. If several threads
 * add the same key, exactly one gets CUCKOO_OK. Afterwards `f` refuses removals:
 * see "Removing safely" above.
 *
 * Returns CUCKOO_OK, CUCKOO_ALREADY_PRESENT, CUCKOO_FULL, CUCKOO_OUT_OF_MEMORY, CUCKOO_READ_ONLY
 * or CUCKOO_INVALID_ARGUMENT.
 */
cuckoo_status cuckoo_add_if_absent(struct cuckoo_filter *f, const void *key, size_t len);

/**
 * Returns false if the key of `len` bytes at `key` is definitely absent from `f`, and true if it
 * may be present or an argument is invalid.
 */
bool cuckoo_contains(const struct cuckoo_filter *f, const void *key, size_t len);

/**
 * Returns the number of copies in `f` of the key of `len` bytes at `key`. The result can be too
 * high, but is never too low. It is UINT32_MAX if an argument is invalid.
 */
uint32_t cuckoo_count(const struct cuckoo_filter *f, const void *key, size_t len);

/**
 * Deletes from `f` one copy of the key of `len` bytes at `key`. Remove only keys that you added:
 * see "Removing safely" above.
 *
 * Returns CUCKOO_OK, CUCKOO_NOT_FOUND, CUCKOO_READ_ONLY, CUCKOO_INVALID_ARGUMENT, or
 * CUCKOO_INCOMPATIBLE if `f` has a ttl_ms or the removal would be unsafe.
 */
cuckoo_status cuckoo_remove(struct cuckoo_filter *f, const void *key, size_t len);

/**
 * Calls cuckoo_add on `f` with the eight little-endian bytes of `key`, and returns its status.
 */
cuckoo_status cuckoo_add_u64(struct cuckoo_filter *f, uint64_t key);

/**
 * Calls cuckoo_add_if_absent on `f` with the eight little-endian bytes of `key`, and returns its status.
 */
cuckoo_status cuckoo_add_if_absent_u64(struct cuckoo_filter *f,
                                       uint64_t key);

/**
 * Calls cuckoo_contains on `f` with the eight little-endian bytes of `key`, and returns its result.
 */
bool cuckoo_contains_u64(const struct cuckoo_filter *f, uint64_t key);

/**
 * Calls cuckoo_remove on `f` with the eight little-endian bytes of `key`, and returns its status.
 */
cuckoo_status cuckoo_remove_u64(struct cuckoo_filter *f, uint64_t key);

/**
 * Applies cuckoo_add to `f` for each of the `n` elements of `keys`, faster than a loop. It tries
 * every key. Unless `added` is NULL, it sets `added[i]` to whether key i was stored.
 *
 * Returns CUCKOO_OK if every key was stored, or else the first of these that occurred for any key:
 * CUCKOO_OUT_OF_MEMORY, CUCKOO_FULL, CUCKOO_TOO_MANY_COPIES. CUCKOO_READ_ONLY and
 * CUCKOO_INVALID_ARGUMENT mean that no key was stored.
 */
cuckoo_status cuckoo_add_many(struct cuckoo_filter *f,
                              const struct cuckoo_key *keys,
                              size_t n,
                              bool *added);

/**
 * Applies cuckoo_add_if_absent to `f` for each of the `n` elements of `keys`, in order. Unless
 * `added` is NULL, it sets `added[i]` to whether key i was stored.
 *
 * Returns the statuses of cuckoo_add_many. A skipped key is not a failure.
 */
cuckoo_status cuckoo_add_many_if_absent(struct cuckoo_filter *f,
                                        const struct cuckoo_key *keys,
                                        size_t n,
                                        bool *added);

/**
 * Sets `found[i]` to the result of cuckoo_contains on `f` for each of the `n` elements of `keys`,
 * faster than a loop.
 *
 * Returns CUCKOO_OK, or CUCKOO_INVALID_ARGUMENT with every element of `found` set to true.
 */
cuckoo_status cuckoo_contains_many(const struct cuckoo_filter *f,
                                   const struct cuckoo_key *keys,
                                   size_t n,
                                   bool *found);

/**
 * Applies cuckoo_remove to `f` for each of the `n` elements of `keys`, faster than a loop. It
 * tries every key. Unless `removed` is NULL, it sets `removed[i]` to whether key i was present.
 *
 * Returns CUCKOO_OK if every key was present, or else CUCKOO_NOT_FOUND. CUCKOO_READ_ONLY,
 * CUCKOO_INVALID_ARGUMENT and CUCKOO_INCOMPATIBLE (see cuckoo_remove) mean that no key was removed.
 */
cuckoo_status cuckoo_remove_many(struct cuckoo_filter *f,
                                 const struct cuckoo_key *keys,
                                 size_t n,
                                 bool *removed);

/**
 * This is cuckoo_add_many for the `n` integers in `keys`, with the same `added` and statuses.
 */
cuckoo_status cuckoo_add_many_u64(struct cuckoo_filter *f,
                                  const uint64_t *keys,
                                  size_t n,
                                  bool *added);

/**
 * This is cuckoo_contains_many for the `n` integers in `keys`, with the same `found` and statuses.
 */
cuckoo_status cuckoo_contains_many_u64(const struct cuckoo_filter *f,
                                       const uint64_t *keys,
                                       size_t n,
                                       bool *found);

/**
 * This is cuckoo_remove_many for the `n` integers in `keys`, with the same `removed` and statuses.
 */
cuckoo_status cuckoo_remove_many_u64(struct cuckoo_filter *f,
                                     const uint64_t *keys,
                                     size_t n,
                                     bool *removed);

/**
 * This is cuckoo_add_many for the keys that `batch` describes, with the same `added` and statuses.
 * `flags` is 0, or CUCKOO_IF_ABSENT for the behavior of cuckoo_add_many_if_absent.
 */
cuckoo_status cuckoo_add_batch(struct cuckoo_filter *f,
                               const struct cuckoo_batch *batch,
                               uint64_t flags,
                               bool *added);

/**
 * This is cuckoo_contains_many for the keys that `batch` describes, with the same `found` and
 * statuses. If `batch` is NULL or has an invalid struct_size, `found` is not written.
 */
cuckoo_status cuckoo_contains_batch(const struct cuckoo_filter *f,
                                    const struct cuckoo_batch *batch,
                                    bool *found);

/**
 * Sets `counts[i]` to the result of cuckoo_count on `f` for each key that `batch` describes.
 *
 * Returns CUCKOO_OK, or CUCKOO_INVALID_ARGUMENT with every element of `counts` set to UINT32_MAX. If
 * `batch` is NULL or has an invalid struct_size, `counts` is not written.
 */
cuckoo_status cuckoo_count_batch(const struct cuckoo_filter *f,
                                 const struct cuckoo_batch *batch,
                                 uint32_t *counts);

/**
 * This is cuckoo_remove_many for the keys that `batch` describes, with the same `removed` and statuses.
 */
cuckoo_status cuckoo_remove_batch(struct cuckoo_filter *f,
                                  const struct cuckoo_batch *batch,
                                  bool *removed);

/**
 * Like cuckoo_add, but the key of `len` bytes at `key` expires after `ttl_ms`, which is from 1 to
 * the ttl_ms of `f`. It never makes a present key expire sooner.
 *
 * Returns the statuses of cuckoo_add, or CUCKOO_INCOMPATIBLE if `f` has no ttl_ms.
 */
cuckoo_status cuckoo_add_with_ttl(struct cuckoo_filter *f,
                                  const void *key,
                                  size_t len,
                                  uint64_t ttl_ms);

/**
 * Like cuckoo_add_if_absent, but a stored key of `len` bytes at `key` expires after `ttl_ms`, which
 * is from 1 to the ttl_ms of `f`.
 *
 * Returns the statuses of cuckoo_add_if_absent, or CUCKOO_INCOMPATIBLE if `f` has no ttl_ms.
 */
cuckoo_status cuckoo_add_if_absent_with_ttl(struct cuckoo_filter *f,
                                            const void *key,
                                            size_t len,
                                            uint64_t ttl_ms);

/**
 * Calls cuckoo_add_with_ttl on `f` with the eight little-endian bytes of `key` and with
 * `ttl_ms`, and returns its status.
 */
cuckoo_status cuckoo_add_with_ttl_u64(struct cuckoo_filter *f, uint64_t key, uint64_t ttl_ms);

/**
 * Calls cuckoo_add_if_absent_with_ttl on `f` with the eight little-endian bytes of `key` and with
 * `ttl_ms`, and returns its status.
 */
cuckoo_status cuckoo_add_if_absent_with_ttl_u64(struct cuckoo_filter *f,
                                                uint64_t key,
                                                uint64_t ttl_ms);

/**
 * Advances the time of `f` to `unix_ms`. An earlier time than the current one has no effect. It also
 * works on a mapped or viewed filter.
 *
 * Returns CUCKOO_OK, CUCKOO_INVALID_ARGUMENT, or CUCKOO_INCOMPATIBLE unless `f` has both a ttl_ms
 * and CUCKOO_MANUAL_CLOCK. It also returns CUCKOO_INCOMPATIBLE, and changes nothing, if keys were
 * added at time 0 and `unix_ms` is over ten years later, because they would all expire.
 */
cuckoo_status cuckoo_set_time(struct cuckoo_filter *f,
                              uint64_t unix_ms);

/**
 * Frees the slots of the expired keys in `f` now, so that a later add does not have to. Lookups
 * never depend on it.
 *
 * Returns CUCKOO_OK, CUCKOO_READ_ONLY, CUCKOO_INVALID_ARGUMENT, or CUCKOO_INCOMPATIBLE if `f` has
 * no ttl_ms.
 */
cuckoo_status cuckoo_sweep_expired(struct cuckoo_filter *f);

/**
 * Returns the total number of copies of all keys in `f`, or 0 if `f` is NULL. It includes
 * expired keys until they are swept.
 */
uint64_t cuckoo_len(const struct cuckoo_filter *f);

/**
 * Fills `*out` with the settings and the state of `f`. Set `out->struct_size` before the call.
 *
 * Returns CUCKOO_OK or CUCKOO_INVALID_ARGUMENT.
 */
cuckoo_status cuckoo_get_stats(const struct cuckoo_filter *f, struct cuckoo_stats *out);

/**
 * Returns whether `a` and `b` could be merged and hold the same number of copies of each key, in
 * whatever order those were added. Encoding, current size and user data are ignored. Expiring
 * filters must hold the same live keys with the same expiry, each at its own time. The result is
 * false if either is NULL.
 */
bool cuckoo_equals(const struct cuckoo_filter *a, const struct cuckoo_filter *b);

/**
 * Adds every copy of every key in `from` to `into`, or none of them. `into` grows if that is
 * necessary and allowed. Both filters need the same seed or hash key, final capacity, rate or
 * width, load factor, bucket size and ttl_ms. A small source is merged in place, in time proportional
 * to its size. Otherwise, and always with ttl_ms, the result is built in a second table, which then
 * replaces the first. With ttl_ms, each key keeps its later expiry, and `into` advances to the later
 * time. If both have system clocks that disagree, each key keeps its remaining lifetime instead. If
 * only `into` has the system clock, neither filter may be over one tick ahead of it.
 *
 * Returns CUCKOO_OK, CUCKOO_INCOMPATIBLE, CUCKOO_FULL, CUCKOO_TOO_MANY_COPIES,
 * CUCKOO_OUT_OF_MEMORY, CUCKOO_READ_ONLY, CUCKOO_INVALID_ARGUMENT, or CUCKOO_CORRUPT if `from` is
 * mapped or viewed and its bytes are damaged.
 */
cuckoo_status cuckoo_merge(struct cuckoo_filter *into,
                           const struct cuckoo_filter *from);

/**
 * Merges the `source_count` filters in `sources` into `into` in one pass, or changes nothing. Each
 * must be compatible with `into`, as for cuckoo_merge. A filter may appear more than once, and may
 * be `into` itself. `flags` is 0 to add the counts of each key, or CUCKOO_MERGE_UNION.
 *
 * Returns the statuses of cuckoo_merge.
 */
cuckoo_status cuckoo_merge_many(struct cuckoo_filter *into,
                                const struct cuckoo_filter *const *sources,
                                size_t source_count,
                                uint64_t flags);

/**
 * Releases memory that the growth of `f` allocated, down to its initial size at most, and
 * compacts its overflow counters.
 *
 * Returns CUCKOO_OK, CUCKOO_OUT_OF_MEMORY, CUCKOO_READ_ONLY or CUCKOO_INVALID_ARGUMENT.
 */
cuckoo_status cuckoo_shrink_to_fit(struct cuckoo_filter *f);

/**
 * Sets the user data of `f` to `value`, which is saved with the filter. Keep your log position
 * there, so that a replay after a crash removes no key twice.
 *
 * Returns CUCKOO_OK, CUCKOO_READ_ONLY or CUCKOO_INVALID_ARGUMENT.
 */
cuckoo_status cuckoo_set_user_data(struct cuckoo_filter *f, uint64_t value);

/**
 * Records in `f` that its keys have `key_format`, which is a CUCKOO_KEY_FORMAT constant, instead of
 * the format that the first add implies. No lookup depends on it: it tells other programs, such as
 * the cuckoo command, how to convert their keys to bytes.
 *
 * Returns CUCKOO_OK, CUCKOO_READ_ONLY or CUCKOO_INVALID_ARGUMENT.
 */
cuckoo_status cuckoo_set_key_format(struct cuckoo_filter *f, uint64_t key_format);

/**
 * Returns the size of `f` in bytes when it is serialized, or 0 if `f` is NULL. A buffer, a stream
 * and a file hold the same bytes, which every later release reads on every platform.
 */
size_t cuckoo_serialized_size(const struct cuckoo_filter *f);

/**
 * Serializes `f` at the start of the `buf_len` bytes at `buf`. Unless `written` is NULL, `*written`
 * is set to the size used or, after CUCKOO_BUFFER_TOO_SMALL, to the size needed.
 *
 * Returns CUCKOO_OK, CUCKOO_BUFFER_TOO_SMALL, CUCKOO_INVALID_ARGUMENT, or CUCKOO_CORRUPT if `f` is
 * mapped or viewed and its bytes are damaged.
 */
cuckoo_status cuckoo_serialize(const struct cuckoo_filter *f,
                               void *buf,
                               size_t buf_len,
                               size_t *written);

/**
 * Copies the filter at the start of the `len` bytes at `buf`, and stores its handle in `*out`. The
 * buffer may have more bytes after the filter. `flags` is as for cuckoo_clone.
 *
 * Returns CUCKOO_OK, CUCKOO_CORRUPT, CUCKOO_UNSUPPORTED_VERSION, CUCKOO_OUT_OF_MEMORY or
 * CUCKOO_INVALID_ARGUMENT.
 */
cuckoo_status cuckoo_deserialize(const void *buf,
                                 size_t len,
                                 uint64_t flags,
                                 struct cuckoo_filter **out);

/**
 * Serializes `f` by calling `write` with `context` and one chunk at a time. Other threads' writes
 * to `f` wait meanwhile. The callback may look up keys in `f`, but must not change, serialize,
 * clone, merge or compare it.
 *
 * Returns CUCKOO_OK, CUCKOO_IO_ERROR if the callback fails, CUCKOO_INVALID_ARGUMENT, or
 * CUCKOO_CORRUPT if `f` is mapped or viewed and its bytes are damaged.
 */
cuckoo_status cuckoo_write(const struct cuckoo_filter *f, cuckoo_write_fn write, void *context);

/**
 * Reads exactly one filter by calling `read` with `context`, and stores its handle in `*out`. It
 * allocates at most about twice the number of bytes read so far. `flags` is as for
 * cuckoo_clone.
 *
 * Returns the statuses of cuckoo_deserialize, or CUCKOO_IO_ERROR if the callback fails.
 */
cuckoo_status cuckoo_read(cuckoo_read_fn read,
                          void *context,
                          uint64_t flags,
                          struct cuckoo_filter **out);

/**
 * Saves `f` by replacing the file at `path`, atomically and durably, with a new file in the same
 * directory. A crash or a failure leaves the old file intact, and a process that has mapped it
 * keeps it. The new file gets the old one's permissions. A symbolic link is followed. Concurrent
 * saves of one filter take effect in order. For a device, a pipe or a descriptor path such as
 * /dev/stdout, use cuckoo_write instead.
 *
 * Returns CUCKOO_OK, CUCKOO_IO_ERROR, CUCKOO_OUT_OF_MEMORY, CUCKOO_INVALID_ARGUMENT, or
 * CUCKOO_CORRUPT if `f` is mapped or viewed and its bytes are damaged.
 */
cuckoo_status cuckoo_save(const struct cuckoo_filter *f, const char *path);

/**
 * Reads the file at `path`, which must hold one filter and nothing else, and stores the handle in
 * `*out`. `flags` is as for cuckoo_clone.
 *
 * Returns the statuses of cuckoo_deserialize, or CUCKOO_IO_ERROR.
 */
cuckoo_status cuckoo_load(const char *path, uint64_t flags, struct cuckoo_filter **out);

/**
 * Opens the regular file at `path` read-only and without a copy, so that processes share its
 * memory, and stores the handle in `*out`. `flags` can have CUCKOO_SKIP_VERIFY and
 * the flags of cuckoo_clone.
 *
 * Until cuckoo_free, nothing may write to the file or truncate it, as `cp` onto it does. Lookups
 * could then be wrong, or raise SIGBUS. cuckoo_save, renaming over it and deleting it are safe.
 *
 * Returns the statuses of cuckoo_load.
 */
cuckoo_status cuckoo_map(const char *path, uint64_t flags, struct cuckoo_filter **out);

/**
 * Opens the filter at the start of the `len` bytes at `buf` read-only and without a copy, and
 * stores its handle in `*out`. The buffer may have any alignment, and must not change until
 * cuckoo_free. `flags` can have CUCKOO_SKIP_VERIFY and the flags of cuckoo_clone.
 *
 * Returns the statuses of cuckoo_deserialize.
 */
cuckoo_status cuckoo_view(const void *buf, size_t len, uint64_t flags, struct cuckoo_filter **out);

/**
 * Returns a static description of `status`, which may have any value.
 */
const char *cuckoo_status_message(cuckoo_status status);

/**
 * Returns the cause of this thread's last failed call, including the value or path at fault.
 * CUCKOO_NOT_FOUND and CUCKOO_ALREADY_PRESENT are results, not failures, and do not change it.
 * The string is never NULL, and stays unchanged until this thread's next failed call.
 */
const char *cuckoo_last_error(void);

/**
 * Returns the version of the library in use, in the form "major.minor.patch".
 */
const char *cuckoo_version(void);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* CUCKOO_H */
