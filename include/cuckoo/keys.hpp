// The parameter types for one key and for a batch of keys in one buffer.
// This file is a part of <cuckoo.hpp>. Include that header instead.
//
// SPDX-License-Identifier: MIT OR Apache-2.0

#ifndef CUCKOO_KEYS_HPP
#define CUCKOO_KEYS_HPP

#include "status.hpp"

#include <array>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <string>
#include <string_view>
#include <type_traits>

namespace cuckoo {

/// Any bytes, as a key or a stored filter.
inline std::string_view bytes(const void *data, std::size_t size) noexcept {
    return {static_cast<const char *>(data), size};
}

/// How a filter's keys were converted to bytes. It tells other programs how to convert theirs.
enum class KeyFormat : std::uint64_t {
    unknown = CUCKOO_KEY_FORMAT_UNKNOWN,
    bytes = CUCKOO_KEY_FORMAT_BYTES,
    integer = CUCKOO_KEY_FORMAT_INTEGER,
    hex = CUCKOO_KEY_FORMAT_HEX,
    composite = CUCKOO_KEY_FORMAT_COMPOSITE,
};

namespace detail {

// Without one-byte types, a string or a byte vector cannot be mistaken for a batch of integers.
template <class T>
constexpr bool is_integer = std::is_integral_v<T> && sizeof(T) > 1 && sizeof(T) <= 8 &&
                            !std::is_same_v<T, wchar_t> && !std::is_same_v<T, char16_t> &&
                            !std::is_same_v<T, char32_t>;

} // namespace detail

/// A parameter that takes text or an integer. Like a string_view, it does not own its text.
class Key {
  public:
    // cppcheck-suppress noExplicitConstructor
    Key(const char *text) noexcept : text_{text, text ? std::string_view(text).size() : 1} {}
    // cppcheck-suppress noExplicitConstructor
    Key(std::nullptr_t) = delete;

    template <class T, std::enable_if_t<std::is_convertible_v<const T &, std::string_view> &&
                                            !std::is_convertible_v<const T &, const char *>,
                                        bool> = true>
    // cppcheck-suppress noExplicitConstructor
    Key(const T &text) {
        const std::string_view view = text;
        text_ = {view.data(), view.size()};
    }

    /// Equal values are one key in every type. A negative value is taken modulo 2^64.
    template <class T, std::enable_if_t<detail::is_integer<T>, bool> = true>
    // cppcheck-suppress noExplicitConstructor
    Key(T integer) noexcept : integer_(static_cast<std::uint64_t>(integer)), is_integer_(true) {
        for (std::size_t i = 0; i < little_endian_.size(); i++)
            little_endian_[i] = static_cast<unsigned char>(integer_ >> (8 * i));
    }

    /// The key's bytes. Those of an integer are stored in this object.
    cuckoo_key raw() const noexcept {
        return is_integer_ ? cuckoo_key{little_endian_.data(), little_endian_.size()} : text_;
    }
    bool is_integer() const noexcept { return is_integer_; }

  private:
    friend class Filter;

    // A null `const char *` has length 1, so that the library rejects it: (NULL, 0) is a key.
    cuckoo_key text_{};
    std::uint64_t integer_ = 0;
    std::array<unsigned char, 8> little_endian_{};
    bool is_integer_ = false;
};

/// A batch of keys that are contiguous in one buffer. Like a string_view, it owns neither the
/// data nor the offsets.
class PackedKeys {
  public:
    /// Each key is `key_width` bytes of `data`. A key of width 8 equals the integer with those
    /// little-endian bytes. It throws Error unless `key_width` is a divisor of `data.size()`.
    [[nodiscard]] static PackedKeys from_fixed_width(std::string_view data, std::size_t key_width) {
        if (key_width == 0 || data.size() % key_width != 0) {
            const std::string text = "key_width " + std::to_string(key_width) +
                                     " must be a positive divisor of the data size " +
                                     std::to_string(data.size());
            throw Error(Status::invalid_argument, text.c_str());
        }
        return PackedKeys({sizeof(cuckoo_batch), CUCKOO_LAYOUT_FIXED_WIDTH, data.size() / key_width,
                           data.data(), data.size(), nullptr, key_width});
    }

    /// Key i is the bytes of `data` from `offsets[i]` up to `offsets[i + 1]`. Each batch call
    /// rejects offsets that decrease or exceed `data.size()`. They are read as unsigned.
    template <class Offset>
    [[nodiscard]] static PackedKeys from_offsets(std::string_view data, const Offset *offsets,
                                                 std::size_t offset_count) noexcept {
        static_assert(detail::is_integer<Offset> && sizeof(Offset) >= 4,
                      "offsets must be integers of 32 or 64 bits");
        constexpr std::size_t layout =
            sizeof(Offset) == 4 ? CUCKOO_LAYOUT_OFFSETS_32 : CUCKOO_LAYOUT_OFFSETS_64;
        return PackedKeys({sizeof(cuckoo_batch), layout, offset_count ? offset_count - 1 : 0,
                           data.data(), data.size(), offsets, 0});
    }
    /// `offsets` is a contiguous range.
    template <class Offsets>
    [[nodiscard]] static PackedKeys from_offsets(std::string_view data, const Offsets &offsets) {
        return from_offsets(data, std::data(offsets), std::size(offsets));
    }

    /// The number of keys.
    [[nodiscard]] std::size_t size() const noexcept { return batch_.key_count; }
    [[nodiscard]] bool empty() const noexcept { return size() == 0; }
    /// The descriptor for the C functions.
    const cuckoo_batch &raw() const noexcept { return batch_; }

  private:
    explicit PackedKeys(const cuckoo_batch &batch) noexcept : batch_(batch) {}

    cuckoo_batch batch_;
};

} // namespace cuckoo

#endif
