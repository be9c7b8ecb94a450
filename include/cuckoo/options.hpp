// The settings of a new filter.
// This file is a part of <cuckoo.hpp>. Include that header instead.
//
// SPDX-License-Identifier: MIT OR Apache-2.0

#ifndef CUCKOO_OPTIONS_HPP
#define CUCKOO_OPTIONS_HPP

#include "time.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>

namespace cuckoo {

/// As Options::max_capacity, it allows as many keys as the hash can support at the rate.
inline constexpr std::uint64_t unlimited = CUCKOO_UNLIMITED;

/// The secret key of the keyed hash.
using HashKey = std::array<std::uint8_t, 16>;

/// The settings of cuckoo_options. Zero means the default. An empty filter needs a capacity, unless
/// max_capacity is `unlimited`.
struct Options {
    std::uint64_t capacity = 0;
    std::uint64_t max_capacity = 0;
    double false_positive_rate = 0;
    double load_factor = 0;
    std::uint64_t seed = 0;
    std::uint32_t fingerprint_bits = 0;
    std::uint32_t bucket_size = 0;
    bool semi_sorted = false;
    bool thread_safe = false;
    /// The time from a key's last add until it expires. By default keys never expire.
    std::optional<Ttl> ttl = std::nullopt;
    Clock clock = Clock::system;
    /// The maximum number of threads for from_keys, by default 1. It does not affect the result.
    std::uint64_t thread_count = 0;
    /// The time at which a manual clock starts, and to which clear() resets it. By default it is 0.
    std::optional<Timestamp> start_time = std::nullopt;
    /// Hashes with SipHash-1-3 under a secret key, for keys that attackers choose.
    bool keyed_hash = false;
    /// Implies keyed_hash. Filters that will be merged need the same one. By default it is random.
    std::optional<HashKey> hash_key = std::nullopt;
    /// Permits removals after an add-if-absent or a union, although they can lose other keys.
    bool allow_unsafe_removal = false;
};

using Stats = cuckoo_stats;

namespace detail {

inline cuckoo_options to_c_options(const Options &options) {
    // The library would replace this key with a random one.
    if (options.hash_key == HashKey{})
        throw Error(Status::invalid_argument,
                    "hash_key is all zeros: use 16 random bytes, or leave it unset");
    cuckoo_options result{};
    result.struct_size = sizeof result;
    result.capacity = options.capacity;
    result.max_capacity = options.max_capacity;
    result.false_positive_rate = options.false_positive_rate;
    result.load_factor = options.load_factor;
    result.seed = options.seed;
    result.fingerprint_bits = options.fingerprint_bits;
    result.bucket_size = options.bucket_size;
    result.flags = (options.semi_sorted ? std::uint64_t{CUCKOO_SEMI_SORTED} : 0) |
                   (options.thread_safe ? std::uint64_t{CUCKOO_THREAD_SAFE} : 0) |
                   (options.keyed_hash || options.hash_key ? std::uint64_t{CUCKOO_KEYED_HASH} : 0) |
                   (options.allow_unsafe_removal ? std::uint64_t{CUCKOO_ALLOW_UNSAFE_REMOVAL} : 0) |
                   static_cast<std::uint64_t>(options.clock);
    result.ttl_ms = options.ttl ? options.ttl->milliseconds() : 0;
    result.thread_count = options.thread_count;
    result.time_ms = options.start_time ? options.start_time->milliseconds() : 0;
    if (options.hash_key)
        std::copy(options.hash_key->begin(), options.hash_key->end(), result.hash_key);
    return result;
}

} // namespace detail

} // namespace cuckoo

#endif
