// The options and flags that Filter's functions take.
// This file is a part of <cuckoo.hpp>. Include that header instead.
//
// SPDX-License-Identifier: MIT OR Apache-2.0

#ifndef CUCKOO_OPTIONS_HPP
#define CUCKOO_OPTIONS_HPP

#include "time.hpp"

#include <cstdint>
#include <optional>

namespace cuckoo {

/// The settings of cuckoo_options. Zero means the default, except for capacity.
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
};

using Stats = cuckoo_stats;

enum class ThreadSafe : std::uint64_t { no = 0, yes = CUCKOO_THREAD_SAFE };
enum class Verify : std::uint64_t { all = 0, header_only = CUCKOO_SKIP_VERIFY };
/// Whether a merge adds the counts of each key, or keeps the largest. A union stores two colliding
/// keys once, so remove nothing after it.
enum class MergeMode : std::uint64_t { sum = 0, set_union = CUCKOO_MERGE_UNION };

namespace detail {

inline cuckoo_options to_c_options(const Options &options) noexcept {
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
                   static_cast<std::uint64_t>(options.clock);
    result.ttl_ms = options.ttl ? options.ttl->milliseconds() : 0;
    result.thread_count = options.thread_count;
    return result;
}

} // namespace detail

} // namespace cuckoo

#endif
