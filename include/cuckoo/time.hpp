// TTLs, clocks, and the conversion of std::chrono durations to milliseconds.
// This file is a part of <cuckoo.hpp>. Include that header instead.
//
// SPDX-License-Identifier: MIT OR Apache-2.0

#ifndef CUCKOO_TIME_HPP
#define CUCKOO_TIME_HPP

#include "status.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>
#include <ratio>
#include <sstream>
#include <type_traits>

namespace cuckoo {

namespace detail {

enum class Rounding { down, up };

/// Returns nullopt if `duration` is negative or NaN, or if the result exceeds 64 bits.
template <class Rep, class Period>
std::optional<std::uint64_t> convert_to_milliseconds(std::chrono::duration<Rep, Period> duration,
                                                     Rounding rounding) noexcept {
    using Ratio = std::ratio_divide<Period, std::milli>;
    constexpr std::uint64_t numerator = Ratio::num, denominator = Ratio::den;
    const Rep count = duration.count();
    if (count < Rep{})
        return std::nullopt;
    if constexpr (std::is_floating_point_v<Rep>) {
        const Rep scaled = count * Rep(numerator) / Rep(denominator);
        // 1.1 s has no exact binary form, and must become 1100 ms in both directions.
        Rep rounded = std::round(scaled);
        const Rep error = std::abs(scaled - rounded);
        if (error > rounded * std::numeric_limits<Rep>::epsilon())
            rounded = rounding == Rounding::up ? std::ceil(scaled) : std::floor(scaled);
        if (!(rounded < Rep(0x1p64)))
            return std::nullopt;
        // A tiny count can underflow to 0 when it is scaled.
        const bool is_positive = rounding == Rounding::up && count > Rep{};
        return std::max<std::uint64_t>(static_cast<std::uint64_t>(rounded), is_positive);
    } else {
        static_assert(sizeof(Rep) <= 8 && numerator <= UINT64_MAX / denominator,
                      "the duration's Rep or Period needs more than 64 bits");
        const auto ticks = static_cast<std::uint64_t>(count);
        const std::uint64_t quotient = ticks / denominator;
        const std::uint64_t remainder = ticks % denominator * numerator;
        const std::uint64_t remainder_ms =
            remainder / denominator + (rounding == Rounding::up && remainder % denominator != 0);
        if (quotient > (UINT64_MAX - remainder_ms) / numerator)
            return std::nullopt;
        return quotient * numerator + remainder_ms;
    }
}

template <class Rep, class Period>
[[noreturn]] void throw_out_of_range(const char *name, std::chrono::duration<Rep, Period> value,
                                     const char *requirement) {
    std::ostringstream text;
    text.precision(15);
    text << name << ' ' << std::chrono::duration<double>(value).count() << " s " << requirement;
    throw Error(Status::invalid_argument, text.str().c_str());
}

inline std::chrono::milliseconds clamp_to_milliseconds(std::uint64_t count) noexcept {
    return std::chrono::milliseconds(
        static_cast<std::int64_t>(std::min<std::uint64_t>(count, INT64_MAX)));
}

} // namespace detail

/// A parameter that takes any std::chrono::duration, and rounds it up to whole milliseconds.
/// The conversion throws Error if the duration is zero, negative, NaN, or 2^64 ms or more.
class Ttl {
  public:
    template <class Rep, class Period>
    // cppcheck-suppress noExplicitConstructor
    Ttl(std::chrono::duration<Rep, Period> ttl)
        : milliseconds_(detail::convert_to_milliseconds(ttl, detail::Rounding::up).value_or(0)) {
        if (milliseconds_ == 0)
            detail::throw_out_of_range("ttl", ttl, "must be positive and less than 2^64 ms");
    }

    std::uint64_t milliseconds() const noexcept { return milliseconds_; }

  private:
    std::uint64_t milliseconds_;
};

/// A parameter that takes any std::chrono::system_clock time point, and rounds it down to whole
/// milliseconds. The conversion throws Error if the time is before 1970, or 2^64 ms or more later.
class Timestamp {
  public:
    template <class Duration>
    // cppcheck-suppress noExplicitConstructor
    Timestamp(std::chrono::time_point<std::chrono::system_clock, Duration> time) {
        const auto unix_ms =
            detail::convert_to_milliseconds(time.time_since_epoch(), detail::Rounding::down);
        if (!unix_ms)
            detail::throw_out_of_range("time", time.time_since_epoch(),
                                       "must be from 0 (1970) to less than 2^64 ms");
        milliseconds_ = *unix_ms;
    }

    /// The number of milliseconds since the Unix epoch.
    std::uint64_t milliseconds() const noexcept { return milliseconds_; }

  private:
    std::uint64_t milliseconds_;
};

/// The time of an expiring filter.
using TimePoint = std::chrono::time_point<std::chrono::system_clock, std::chrono::milliseconds>;

/// The source of an expiring filter's time. Only set_time() and merges advance a manual clock.
enum class Clock : std::uint64_t { system = 0, manual = CUCKOO_MANUAL_CLOCK };

} // namespace cuckoo

#endif
