// The conversion of any range of keys to cuckoo_batch descriptors, and the calls on those.
// This file is a part of <cuckoo.hpp>. Include that header instead.
//
// SPDX-License-Identifier: MIT OR Apache-2.0

#ifndef CUCKOO_BATCHES_HPP
#define CUCKOO_BATCHES_HPP

#include "keys.hpp"
#include "status.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <deque>
#include <iterator>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace cuckoo {

namespace detail {

template <class Range> using Iterator = decltype(std::begin(std::declval<Range &>()));
template <class Range> using Reference = decltype(*std::declval<Iterator<Range> &>());
template <class Range> using Element = std::decay_t<Reference<Range>>;

template <class Range, class T, class = void> constexpr bool is_array_of = false;
template <class Range, class T>
constexpr bool is_array_of<Range, T, std::void_t<decltype(std::data(std::declval<Range &>()))>> =
    std::is_convertible_v<decltype(std::data(std::declval<Range &>())), const T *>;

template <class Range>
using Category = typename std::iterator_traits<Iterator<Range>>::iterator_category;

// Whether an element stays valid after the iterator advances. False for a stream or a generator.
template <class Range, class = void> constexpr bool has_stable_elements = false;
template <class Range>
constexpr bool has_stable_elements<Range, std::void_t<Category<Range>>> =
    std::is_base_of_v<std::forward_iterator_tag, Category<Range>>
        &&std::is_lvalue_reference_v<Reference<Range>>;

template <class Range, class = void> constexpr bool has_size = false;
template <class Range>
constexpr bool has_size<Range, std::void_t<decltype(std::size(std::declval<Range &>()))>> = true;

template <class T>
constexpr bool is_string = std::is_same_v<T, std::string> || std::is_same_v<T, std::string_view>;
template <class T>
constexpr bool refers_to_bytes =
    std::is_same_v<T, Key> || std::is_convertible_v<T, std::string_view>;

#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
constexpr bool is_little_endian = false;
#else
constexpr bool is_little_endian = true;
#endif

inline std::uint64_t convert_to_little_endian(std::uint64_t value) noexcept {
    if constexpr (!is_little_endian)
        std::memcpy(&value, Key(value).raw().data, sizeof value);
    return value;
}

inline cuckoo_batch describe_array(const cuckoo_key *keys, std::size_t key_count) noexcept {
    return {sizeof(cuckoo_batch),
            CUCKOO_LAYOUT_KEYS,
            key_count,
            keys,
            key_count * sizeof *keys,
            nullptr,
            0};
}
/// `keys` must be little-endian.
inline cuckoo_batch describe_array(const std::uint64_t *keys, std::size_t key_count) noexcept {
    return {sizeof(cuckoo_batch),
            CUCKOO_LAYOUT_FIXED_WIDTH,
            key_count,
            keys,
            key_count * 8,
            nullptr,
            8};
}

/// Each of `keys` must have 8 bytes.
inline std::vector<std::uint64_t> pack_integers(const std::vector<cuckoo_key> &keys) {
    std::vector<std::uint64_t> integers(keys.size());
    for (std::size_t i = 0; i < keys.size(); i++)
        std::memcpy(&integers[i], keys[i].data, sizeof integers[i]);
    return integers;
}

/// Iterates over `keys` once, and calls `consume` with each cuckoo_batch, at least once. Keys that
/// are already in a C layout are not copied. Stored strings are split into batches of
/// `max_string_count`.
template <class Range, class Consume>
void for_each_batch(Range &keys, [[maybe_unused]] std::size_t max_string_count, Consume consume) {
    if constexpr (std::is_same_v<std::remove_const_t<Range>, PackedKeys>) {
        consume(keys.raw());
    } else if constexpr (is_array_of<Range, cuckoo_key> ||
                         (is_array_of<Range, std::uint64_t> && is_little_endian)) {
        consume(describe_array(std::data(keys), std::size(keys)));
    } else {
        static_assert(std::is_convertible_v<Reference<Range>, Key>,
                      "a batch is a range of strings, or of integers wider than a byte");
        using T = std::conditional_t<is_integer<Element<Range>>, std::uint64_t, cuckoo_key>;
        // A range that could contain a null key, or throw while producing one, is not split, so
        // that it fails before anything has changed.
        constexpr bool may_split = is_string<Element<Range>> && has_stable_elements<Range>;
        const std::size_t limit = may_split ? max_string_count : SIZE_MAX;
        constexpr bool must_copy = std::is_same_v<T, cuckoo_key> &&
                                   !(has_stable_elements<Range> && refers_to_bytes<Element<Range>>);
        // A deque never moves its strings, but allocates even when it is empty.
        [[maybe_unused]] std::conditional_t<must_copy, std::deque<std::string>, bool> copies{};
        std::vector<T> chunk;
        [[maybe_unused]] bool has_only_integers = true;
        if constexpr (has_size<Range>)
            chunk.reserve(std::min(static_cast<std::size_t>(std::size(keys)), limit));
        for (auto &&element : keys) {
            if (chunk.size() == limit) {
                consume(describe_array(chunk.data(), limit));
                chunk.clear();
            }
            if constexpr (std::is_same_v<T, std::uint64_t>) {
                chunk.push_back(convert_to_little_endian(static_cast<std::uint64_t>(element)));
            } else {
                const Key &key = element;
                has_only_integers = has_only_integers && key.is_integer();
                cuckoo_key raw = key.raw();
                if constexpr (must_copy)
                    if (raw.data)
                        raw.data = copies.emplace_back(bytes(raw.data, raw.len)).data();
                chunk.emplace_back() = raw;
            }
        }
        if constexpr (std::is_same_v<T, cuckoo_key> && !is_string<Element<Range>>) {
            // The library records KeyFormat::integer only for the fixed-width layout.
            if (has_only_integers)
                return consume(describe_array(pack_integers(chunk).data(), chunk.size()));
        }
        consume(describe_array(chunk.data(), chunk.size()));
    }
}

template <std::uint64_t flags>
cuckoo_status add_batch(cuckoo_filter *handle, const cuckoo_batch *batch, bool *added) noexcept {
    return cuckoo_add_batch(handle, batch, flags, added);
}

/// Applies `call` to `keys`, and writes a Result for each key to `out` unless that is nullptr.
template <class Result, class Call, class Handle, class Range, class Out>
Status run_batch(Call call, Handle *handle, Range &keys, Out out) {
    constexpr std::size_t strings_per_chunk = 512;
    cuckoo_status most_severe_status = CUCKOO_OK;
    [[maybe_unused]] std::unique_ptr<Result[]> results;
    for_each_batch(keys, strings_per_chunk, [&](const cuckoo_batch &batch) {
        cuckoo_status status;
        if constexpr (std::is_convertible_v<Out, Result *>) {
            status = call(handle, &batch, out);
            if constexpr (std::is_pointer_v<Out>)
                out += out ? batch.key_count : 0;
        } else {
            if (!results) // No batch is longer than the first.
                results = std::make_unique<Result[]>(batch.key_count);
            status = call(handle, &batch, results.get());
            for (std::size_t i = 0; i < batch.key_count; i++)
                *out++ = results[i];
        }
        const auto get_severity = [](cuckoo_status s) {
            return s == CUCKOO_TOO_MANY_COPIES ? 1 : 2 * s;
        };
        most_severe_status =
            get_severity(status) > get_severity(most_severe_status) ? status : most_severe_status;
    });
    return static_cast<Status>(most_severe_status);
}

} // namespace detail

} // namespace cuckoo

#endif
