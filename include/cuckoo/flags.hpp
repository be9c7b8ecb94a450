// The flags of the calls that copy, open or merge filters.
// This file is a part of <cuckoo.hpp>. Include that header instead.
//
// SPDX-License-Identifier: MIT OR Apache-2.0

#ifndef CUCKOO_FLAGS_HPP
#define CUCKOO_FLAGS_HPP

#include "time.hpp"

#include <cstdint>
#include <type_traits>

namespace cuckoo {

enum class ThreadSafe : std::uint64_t { no = 0, yes = CUCKOO_THREAD_SAFE };
enum class Verify : std::uint64_t { all = 0, header_only = CUCKOO_SKIP_VERIFY };
/// Whether a merge adds the counts of each key, or keeps the largest. A union stores two colliding
/// keys once, so the filter rejects removals after it.
enum class MergeMode : std::uint64_t { sum = 0, set_union = CUCKOO_MERGE_UNION };

enum class AllowUnsafeRemoval : std::uint64_t {};
/// Permits removals after an add-if-absent or a union, although they can lose other keys.
inline constexpr AllowUnsafeRemoval allow_unsafe_removal{CUCKOO_ALLOW_UNSAFE_REMOVAL};

namespace detail {

template <class Flag> constexpr std::uint64_t to_flags(Flag flag) noexcept {
    return static_cast<std::uint64_t>(flag);
}
/// Without either flag, the library keeps the saved clock.
constexpr std::uint64_t to_flags(Clock clock) noexcept {
    return clock == Clock::manual ? CUCKOO_MANUAL_CLOCK : CUCKOO_SYSTEM_CLOCK;
}

template <class T, class... Types> constexpr bool is_any_of = (std::is_same_v<T, Types> || ...);

template <class... Flags> constexpr std::uint64_t to_writable_flags(Flags... flags) noexcept {
    static_assert((is_any_of<Flags, Clock, ThreadSafe, AllowUnsafeRemoval> && ...),
                  "each flag must be a Clock, a ThreadSafe or allow_unsafe_removal");
    // cppcheck-suppress badBitmaskCheck ; 0 is the result for no flags
    return (to_flags(flags) | ... | 0u);
}

template <class... Flags> constexpr std::uint64_t to_read_only_flags(Flags... flags) noexcept {
    static_assert((is_any_of<Flags, Clock, Verify, AllowUnsafeRemoval> && ...),
                  "each flag must be a Clock, a Verify or allow_unsafe_removal");
    // cppcheck-suppress badBitmaskCheck ; 0 is the result for no flags
    return (to_flags(flags) | ... | 0u);
}

} // namespace detail

} // namespace cuckoo

#endif
