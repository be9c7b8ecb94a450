// The Filter class.
// This file is a part of <cuckoo.hpp>. Include that header instead.
//
// SPDX-License-Identifier: MIT OR Apache-2.0

#ifndef CUCKOO_FILTER_HPP
#define CUCKOO_FILTER_HPP

#include "batches.hpp"
#include "flags.hpp"
#include "io.hpp"
#include "keys.hpp"
#include "options.hpp"
#include "status.hpp"
#include "time.hpp"

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <initializer_list>
#include <istream>
#include <iterator>
#include <memory>
#include <optional>
#include <ostream>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace cuckoo {

/// Owns a filter. It is movable, and is copied only by clone().
class Filter {
    using Path = std::filesystem::path;
    using KeyList = std::initializer_list<Key>;
    using FilterList = std::initializer_list<std::reference_wrapper<const Filter>>;

  public:
    /// Holds no filter, as after a move: lookups return true, and writes are rejected. For a
    /// filter that needs no size, call unlimited().
    Filter() noexcept = default;
    explicit Filter(std::uint64_t capacity, double false_positive_rate = 0)
        : Filter(create_with(cuckoo_new, capacity, false_positive_rate)) {}
    explicit Filter(const Options &options) {
        const cuckoo_options raw = detail::to_c_options(options);
        *this = create_with(cuckoo_new_with_options, &raw);
    }

    /// An empty filter that starts small and grows as needed, with a false-positive rate of 0.1%.
    [[nodiscard]] static Filter unlimited(ThreadSafe thread_safe = ThreadSafe::no) {
        Options options;
        options.max_capacity = cuckoo::unlimited;
        options.thread_safe = thread_safe == ThreadSafe::yes;
        return Filter(options);
    }
    /// Stores each distinct key once. With a capacity of 0 it is sized for them.
    template <class Keys = KeyList>
    [[nodiscard]] static Filter from_keys(Keys &&keys, const Options &options = {}) {
        const cuckoo_options raw = detail::to_c_options(options);
        Filter filter;
        detail::for_each_batch(keys, SIZE_MAX, [&](const cuckoo_batch &batch) {
            filter = create_with(cuckoo_from_batch, &raw, &batch);
        });
        return filter;
    }
    /// A writable copy with this filter's clock and time. The flags, in any order, are a Clock, a
    /// ThreadSafe and allow_unsafe_removal, here and in every call that returns a writable filter.
    template <class... Flags> [[nodiscard]] Filter clone(Flags... flags) const {
        return create_with(cuckoo_clone, get(), detail::to_writable_flags(flags...));
    }
    /// An empty filter that can be merged with this one, and has its clock and time.
    template <class... Flags> [[nodiscard]] Filter new_like(Flags... flags) const {
        return create_with(cuckoo_new_like, get(), detail::to_writable_flags(flags...));
    }

    // One key

    Status add(const Key &key) noexcept {
        return Status(key.is_integer_ ? cuckoo_add_u64(get(), key.integer_)
                                      : cuckoo_add(get(), key.text_.data, key.text_.len));
    }
    Status add_if_absent(const Key &key) noexcept {
        return Status(key.is_integer_ ? cuckoo_add_if_absent_u64(get(), key.integer_)
                                      : cuckoo_add_if_absent(get(), key.text_.data, key.text_.len));
    }
    [[nodiscard]] bool contains(const Key &key) const noexcept {
        return key.is_integer_ ? cuckoo_contains_u64(get(), key.integer_)
                               : cuckoo_contains(get(), key.text_.data, key.text_.len);
    }
    [[nodiscard]] std::uint32_t count(const Key &key) const noexcept {
        return cuckoo_count(get(), key.raw().data, key.raw().len);
    }
    /// Remove only keys that you added, or another key may be lost. It returns
    /// Status::incompatible if the filter has a TTL, or after an add-if-absent or a union.
    Status remove(const Key &key) noexcept {
        return Status(key.is_integer_ ? cuckoo_remove_u64(get(), key.integer_)
                                      : cuckoo_remove(get(), key.text_.data, key.text_.len));
    }

    // Any range of keys, or PackedKeys. The output iterator takes a result for each key.

    template <class Keys = KeyList, class Out = std::nullptr_t>
    Status add_many(Keys &&keys, Out added = nullptr) {
        return detail::run_batch<bool>(detail::add_batch<0>, get(), keys, added);
    }
    template <class Keys = KeyList, class Out = std::nullptr_t>
    Status add_many_if_absent(Keys &&keys, Out added = nullptr) {
        return detail::run_batch<bool>(detail::add_batch<CUCKOO_IF_ABSENT>, get(), keys, added);
    }
    template <class Keys = KeyList, class Out> void contains_many(Keys &&keys, Out found) const {
        // A call that fails has reported every key as present.
        static_cast<void>(detail::run_batch<bool>(cuckoo_contains_batch, get(), keys, found));
    }
    template <class Keys = KeyList>
    [[nodiscard]] std::vector<bool> contains_many(Keys &&keys) const {
        std::vector<bool> found;
        contains_many(keys, std::back_inserter(found));
        return found;
    }
    template <class Keys = KeyList, class Out> void count_many(Keys &&keys, Out counts) const {
        // A call that fails has set every count to UINT32_MAX.
        static_cast<void>(
            detail::run_batch<std::uint32_t>(cuckoo_count_batch, get(), keys, counts));
    }
    template <class Keys = KeyList>
    [[nodiscard]] std::vector<std::uint32_t> count_many(Keys &&keys) const {
        std::vector<std::uint32_t> counts;
        count_many(keys, std::back_inserter(counts));
        return counts;
    }
    template <class Keys = KeyList, class Out = std::nullptr_t>
    Status remove_many(Keys &&keys, Out removed = nullptr) {
        return detail::run_batch<bool>(cuckoo_remove_batch, get(), keys, removed);
    }

    // Expiry. A filter without a TTL returns Status::incompatible.

    /// Like add(), but the key expires after `key_ttl`, which may not exceed the filter's TTL.
    Status add_with_ttl(const Key &key, Ttl key_ttl) noexcept {
        const std::uint64_t ttl_ms = key_ttl.milliseconds();
        return Status(key.is_integer_
                          ? cuckoo_add_with_ttl_u64(get(), key.integer_, ttl_ms)
                          : cuckoo_add_with_ttl(get(), key.text_.data, key.text_.len, ttl_ms));
    }
    Status add_if_absent_with_ttl(const Key &key, Ttl key_ttl) noexcept {
        const std::uint64_t ttl_ms = key_ttl.milliseconds();
        return Status(
            key.is_integer_
                ? cuckoo_add_if_absent_with_ttl_u64(get(), key.integer_, ttl_ms)
                : cuckoo_add_if_absent_with_ttl(get(), key.text_.data, key.text_.len, ttl_ms));
    }
    /// Advances a manual clock to `now`. An earlier time than the current one has no effect. It
    /// returns Status::incompatible if keys were added at time 0, and `now` is over ten years
    /// later.
    Status set_time(Timestamp now) noexcept {
        return Status(cuckoo_set_time(get(), now.milliseconds()));
    }
    /// Frees the slots of the expired keys now, so that a later add does not have to.
    Status sweep_expired() noexcept { return Status(cuckoo_sweep_expired(get())); }
    /// The result is nullopt if keys never expire, here and in time().
    [[nodiscard]] std::optional<std::chrono::milliseconds> ttl() const {
        const std::uint64_t ttl_ms = stats().ttl_ms;
        if (ttl_ms == 0)
            return std::nullopt;
        return detail::clamp_to_milliseconds(ttl_ms);
    }
    [[nodiscard]] std::optional<TimePoint> time() const {
        const Stats current = stats();
        if (current.ttl_ms == 0)
            return std::nullopt;
        return TimePoint(detail::clamp_to_milliseconds(current.time_ms));
    }
    [[nodiscard]] Clock clock() const { return Clock(stats().flags & CUCKOO_MANUAL_CLOCK); }

    // The whole filter

    /// The total number of copies of all keys, which can exceed the capacity.
    [[nodiscard]] std::uint64_t size() const noexcept { return cuckoo_len(get()); }
    [[nodiscard]] bool empty() const noexcept { return size() == 0; }
    [[nodiscard]] Stats stats() const {
        Stats result{};
        result.struct_size = sizeof result;
        detail::throw_if_error(cuckoo_get_stats(get(), &result));
        return result;
    }
    /// Removes every key, resets a manual clock to its starting time, and permits removals again.
    Status clear() noexcept { return Status(cuckoo_clear(get())); }
    Status merge(const Filter &source) noexcept {
        return Status(cuckoo_merge(get(), source.get()));
    }
    /// Merges all sources in one pass, or changes nothing. `sources` is a range of filters, or of
    /// pointers or reference_wrappers to them. It may repeat a filter, and may include this one.
    template <class Sources = FilterList>
    Status merge_many(Sources &&sources, MergeMode mode = MergeMode::sum) {
        static_assert(!std::is_same_v<detail::Element<Sources>, Filter> ||
                          detail::has_stable_elements<Sources>,
                      "each source filter must outlive the iteration over sources");
        std::vector<const cuckoo_filter *> handles;
        for (auto &&source : sources)
            // cppcheck-suppress useStlAlgorithm ; the range may end in a sentinel
            handles.push_back(get_handle(source));
        return Status(
            cuckoo_merge_many(get(), handles.data(), handles.size(), detail::to_flags(mode)));
    }
    Status shrink_to_fit() noexcept { return Status(cuckoo_shrink_to_fit(get())); }
    Status set_user_data(std::uint64_t value) noexcept {
        return Status(cuckoo_set_user_data(get(), value));
    }
    [[nodiscard]] KeyFormat key_format() const { return KeyFormat(stats().key_format); }
    /// Replaces the format that the first add implies. No lookup depends on it.
    Status set_key_format(KeyFormat format) noexcept {
        return Status(cuckoo_set_key_format(get(), static_cast<std::uint64_t>(format)));
    }
    bool operator==(const Filter &other) const noexcept {
        return cuckoo_equals(get(), other.get());
    }
    bool operator!=(const Filter &other) const noexcept { return !(*this == other); }

    // Storage. A buffer, a stream and a file hold the same bytes. An opened filter has the
    // saved clock, unless the call names another.

    /// Any add or remove can change the result.
    [[nodiscard]] std::size_t serialized_size() const noexcept {
        return cuckoo_serialized_size(get());
    }
    /// Returns the number of bytes written.
    std::size_t serialize(void *buffer, std::size_t buffer_size) const {
        std::size_t written = 0;
        detail::throw_if_error(cuckoo_serialize(get(), buffer, buffer_size, &written));
        return written;
    }
    [[nodiscard]] std::string serialize() const {
        std::string serialized;
        std::size_t required_size = serialized_size();
        std::size_t extra_size = 0;
        cuckoo_status status;
        do {
            serialized.resize(required_size + extra_size);
            status = cuckoo_serialize(get(), serialized.data(), serialized.size(), &required_size);
            // Concurrent adds can increase the size before every retry of an exact allocation.
            extra_size = required_size / 8;
        } while (status == CUCKOO_BUFFER_TOO_SMALL);
        detail::throw_if_error(status);
        serialized.resize(required_size);
        return serialized;
    }
    template <class... Flags>
    [[nodiscard]] static Filter deserialize(std::string_view serialized, Flags... flags) {
        return create_with(cuckoo_deserialize, serialized.data(), serialized.size(),
                           detail::to_writable_flags(flags...));
    }

    /// It does not flush. The stream's exceptions propagate to the caller, here and in read().
    void write(std::ostream &out) const {
        detail::StreamContext<std::ostream> context{out};
        detail::throw_if_error(
            context.finish(cuckoo_write(get(), context.callback<const void>, &context)));
    }
    template <class... Flags> [[nodiscard]] static Filter read(std::istream &in, Flags... flags) {
        const std::uint64_t open_flags = detail::to_writable_flags(flags...);
        detail::StreamContext<std::istream> context{in};
        return create_with([&](cuckoo_filter **out) {
            auto status =
                context.finish(cuckoo_read(context.callback<void>, &context, open_flags, out));
            if (status == CUCKOO_IO_ERROR && in.eof())
                throw Error(Status::corrupt, "the input ends before the filter does");
            return status;
        });
    }

    void save(const Path &path) const {
        detail::throw_if_error(cuckoo_save(get(), detail::CPath(path).get()));
    }
    template <class... Flags> [[nodiscard]] static Filter load(const Path &path, Flags... flags) {
        return create_with(cuckoo_load, detail::CPath(path).get(),
                           detail::to_writable_flags(flags...));
    }
    /// Read-only. Nothing may write to the file while it is mapped, but save() may replace it. The
    /// flags, in any order, are a Clock, a Verify and allow_unsafe_removal, here and in view().
    template <class... Flags> [[nodiscard]] static Filter map(const Path &path, Flags... flags) {
        return create_with(cuckoo_map, detail::CPath(path).get(),
                           detail::to_read_only_flags(flags...));
    }
    /// Read-only. The bytes must outlive the filter, and must not change.
    template <class... Flags>
    [[nodiscard]] static Filter view(std::string_view serialized, Flags... flags) {
        return create_with(cuckoo_view, serialized.data(), serialized.size(),
                           detail::to_read_only_flags(flags...));
    }
    template <class... Flags>
    static Filter view(const std::string &&temporary, Flags... flags) = delete;

    // The C handle

    [[nodiscard]] static Filter adopt(cuckoo_filter *handle) noexcept {
        Filter filter;
        filter.handle_.reset(handle);
        return filter;
    }
    [[nodiscard]] cuckoo_filter *release() noexcept { return handle_.release(); }
    cuckoo_filter *get() noexcept { return handle_.get(); }
    const cuckoo_filter *get() const noexcept { return handle_.get(); }
    explicit operator bool() const noexcept { return handle_ != nullptr; }

  private:
    struct Deleter {
        void operator()(cuckoo_filter *handle) const noexcept { cuckoo_free(handle); }
    };

    static const cuckoo_filter *get_handle(const Filter &filter) noexcept { return filter.get(); }
    static const cuckoo_filter *get_handle(const Filter *filter) noexcept {
        return filter ? filter->get() : nullptr;
    }

    template <class Function, class... Arguments>
    static Filter create_with(Function function, Arguments... arguments) {
        cuckoo_filter *handle = nullptr;
        detail::throw_if_error(function(arguments..., &handle));
        return adopt(handle);
    }

    std::unique_ptr<cuckoo_filter, Deleter> handle_;
};

} // namespace cuckoo

#endif
