// The key format, and its recording for the C functions that take integers only as bytes.
// This file is a part of <cuckoo.hpp>. Include that header instead.
//
// SPDX-License-Identifier: MIT OR Apache-2.0

#ifndef CUCKOO_KEY_FORMAT_HPP
#define CUCKOO_KEY_FORMAT_HPP

#include "status.hpp"

#include <atomic>
#include <cstdint>

namespace cuckoo {

/// How a filter's keys were converted to bytes. It tells other programs how to convert theirs.
enum class KeyFormat : std::uint64_t {
    unknown = CUCKOO_KEY_FORMAT_UNKNOWN,
    bytes = CUCKOO_KEY_FORMAT_BYTES,
    integer = CUCKOO_KEY_FORMAT_INTEGER,
    hex = CUCKOO_KEY_FORMAT_HEX,
    composite = CUCKOO_KEY_FORMAT_COMPOSITE,
};

namespace detail {

/// Records KeyFormat::integer before a filter's first add, if that add would record bytes. Later
/// adds cost one load. A move resets the state, which causes one more check.
class IntegerFormatRecorder {
  public:
    IntegerFormatRecorder() noexcept = default;
    IntegerFormatRecorder(IntegerFormatRecorder &&) noexcept {}
    IntegerFormatRecorder &operator=(IntegerFormatRecorder &&) noexcept {
        state_ = State::unchecked;
        return *this;
    }

    /// `key_ttl_ms` is the TTL of the add, or 0 if it has none.
    void record_format(cuckoo_filter *handle, std::uint64_t key_ttl_ms) noexcept {
        State state = state_;
        if (state == State::checked)
            return;
        cuckoo_stats stats{};
        stats.struct_size = sizeof stats;
        if (cuckoo_get_stats(handle, &stats) != CUCKOO_OK || key_ttl_ms > stats.ttl_ms)
            return; // The add will be rejected.
        // The keys of an older file keep their unknown format. After a clear, any key is from an
        // add that overlapped it.
        if (stats.key_format == CUCKOO_KEY_FORMAT_UNKNOWN &&
            (stats.len == 0 || state != State::unchecked))
            static_cast<void>(cuckoo_set_key_format(handle, CUCKOO_KEY_FORMAT_INTEGER));
        if (state != State::clearing)
            state_.compare_exchange_strong(state, State::checked);
    }

    /// Calls cuckoo_clear, which resets the format.
    cuckoo_status clear_filter(cuckoo_filter *handle) noexcept {
        state_ = State::clearing;
        const cuckoo_status status = cuckoo_clear(handle);
        state_ = State::cleared;
        return status;
    }

  private:
    enum class State : std::uint8_t { unchecked, clearing, cleared, checked };

    std::atomic<State> state_{State::unchecked};
};

} // namespace detail

} // namespace cuckoo

#endif
