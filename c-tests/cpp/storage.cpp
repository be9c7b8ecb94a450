// Buffers, streams and files, and the golden files through each of them.
#include "check.hpp"

#include <fstream>
#include <sstream>

using namespace std::literals;
using cuckoo::ThreadSafe;
using cuckoo::Verify;

template <class T, class = void> constexpr bool can_view = false;
template <class T>
constexpr bool can_view<T, std::void_t<decltype(Filter::view(std::declval<T>()))>> = true;
static_assert(can_view<std::string &> && can_view<std::string_view> && !can_view<std::string>);

static Filter create_sample_filter() {
    Filter filter = Filter::from_keys({"apple", "pear"}, create_exact_options(1000));
    CHECK_OK(filter.set_user_data(12));
    return filter;
}

static std::string read_file(const std::filesystem::path &path) {
    std::ostringstream text;
    text << std::ifstream(path, std::ios::binary).rdbuf();
    return text.str();
}

static void test_buffers() {
    const Filter filter = create_sample_filter();
    const std::string serialized = filter.serialize();
    CHECK(serialized.size() == filter.serialized_size());
    CHECK(Filter::deserialize(serialized) == filter);
    CHECK(Filter::deserialize(serialized).stats().user_data == 12);
    CHECK(Filter::deserialize(serialized, ThreadSafe::yes).stats().flags == CUCKOO_THREAD_SAFE);

    std::vector<std::byte> buffer(serialized.size() + 10);
    CHECK(filter.serialize(buffer.data(), buffer.size()) == serialized.size());
    Filter view = Filter::view(cuckoo::bytes(buffer.data(), buffer.size()));
    CHECK(view == filter && view.add("fig") == Status::read_only);
    CHECK(CATCH_ERROR(filter.serialize(buffer.data(), 10)).status() == Status::buffer_too_small);
}

static void test_corrupt_input() {
    std::string serialized = create_sample_filter().serialize();
    serialized[serialized.size() / 2] ^= 1;
    std::ofstream("damaged", std::ios::binary) << serialized;
    std::istringstream stream(serialized);
    CHECK(CATCH_ERROR(Filter::deserialize(serialized)).status() == Status::corrupt);
    CHECK(CATCH_ERROR(Filter::view(serialized)).status() == Status::corrupt);
    CHECK(CATCH_ERROR(Filter::read(stream)).status() == Status::corrupt);
    CHECK(CATCH_ERROR(Filter::load("damaged")).status() == Status::corrupt);
    CHECK(CATCH_ERROR(Filter::map("damaged")).status() == Status::corrupt);
    CHECK(Filter::view(serialized, Verify::header_only).size() == 2);
    const Filter unverified = Filter::map("damaged", Verify::header_only);
    CHECK(unverified.size() == 2);
    CHECK(CATCH_ERROR(unverified.serialize()).status() == Status::corrupt);
    CHECK(CATCH_ERROR(unverified.clone()).status() == Status::corrupt);
    CHECK(create_sample_filter().merge_many({unverified}) == Status::corrupt);
}

static void test_streams() {
    const Filter filter = create_sample_filter();
    std::stringstream stream;
    filter.write(stream);
    CHECK(stream.str() == filter.serialize());
    filter.write(stream);
    stream << "rest";
    CHECK(Filter::read(stream) == filter);
    CHECK(Filter::read(stream, ThreadSafe::yes).stats().flags == CUCKOO_THREAD_SAFE);
    CHECK(stream.get() == 'r');
}

struct StreamFailure {};
struct ThrowingBuffer : std::streambuf {
    int_type overflow(int_type) override {
        throw StreamFailure();
    }
    int_type underflow() override {
        throw StreamFailure();
    }
};

static void test_failing_streams() {
    const Filter filter = create_sample_filter();
    for (const std::size_t length : {0u, 20u, 200u}) {
        std::istringstream truncated(filter.serialize().substr(0, length));
        CHECK(CATCH_ERROR(Filter::read(truncated)).status() == Status::corrupt);
    }

    ThrowingBuffer buffer;
    std::iostream stream(&buffer);
    errno = ENOENT;
    const cuckoo::Error error = CATCH_ERROR(Filter::read(stream));
    CHECK(error.status() == Status::io_error && error.code() == std::errc::io_error);
    stream.clear();
    CHECK(CATCH_ERROR(filter.write(stream)).status() == Status::io_error);
    stream.clear();
    stream.exceptions(std::ios::badbit);
    CATCH_EXCEPTION(StreamFailure, filter.write(stream));
    stream.clear();
    CATCH_EXCEPTION(StreamFailure, Filter::read(stream));
}

static void test_files() {
    const Filter filter = create_sample_filter();
    filter.save("filter");
    CHECK(read_file("filter") == filter.serialize());
    CHECK(Filter::load("filter"s) == filter);
    CHECK(Filter::load("filter", ThreadSafe::yes).stats().flags == CUCKOO_THREAD_SAFE);
    Filter mapped = Filter::map("filter");
    CHECK(mapped == filter && mapped.clear() == Status::read_only);

    const cuckoo::Error error = CATCH_ERROR(Filter::load("absent"));
    CHECK(error.status() == Status::io_error && contains_text(error.what(), "absent"));
    CHECK(error.code() == std::errc::no_such_file_or_directory);
    CHECK(CATCH_ERROR(filter.save("absent/filter")).code() == std::errc::no_such_file_or_directory);
    CHECK(CATCH_ERROR(filter.save("filter\0.new"s)).status() == Status::invalid_argument);
}

void test_storage() {
    test_buffers();
    test_corrupt_input();
    test_streams();
    test_failing_streams();
    test_files();
}

static std::vector<std::string> read_golden_keys(const std::filesystem::path &list) {
    std::vector<std::string> keys;
    std::ifstream lines(list);
    for (std::string line; std::getline(lines, line);) {
        std::string &key = keys.emplace_back();
        for (std::size_t offset = "0x"sv.size(); offset < line.size(); offset += 2)
            key += static_cast<char>(std::stoi(line.substr(offset, 2), nullptr, 16));
    }
    return keys;
}

static void check_expiring_golden_file(const std::filesystem::path &path,
                                       const std::vector<std::string> &keys) {
    constexpr auto manual = cuckoo::Clock::manual;
    constexpr auto tick = 4min;
    const cuckoo::TimePoint start_time(1'800'000'000'000ms);
    const std::string serialized = read_file(path);
    std::ifstream stream(path, std::ios::binary);
    Filter opened[] = {Filter::load(path, manual), Filter::map(path, manual),
                       Filter::read(stream, manual), Filter::deserialize(serialized, manual),
                       Filter::view(serialized, manual)};
    for (Filter &filter : opened) {
        CHECK(filter.ttl() == std::chrono::hours(1) && filter.time() == start_time + 21 * tick);
        CHECK(Filter::deserialize(filter.serialize()) == filter);
        const std::vector<bool> found = filter.contains_many(keys);
        CHECK(std::count(found.begin(), found.begin() + 360, true) < 10);
        CHECK(std::count(found.begin() + 360, found.end(), false) == 0);
        CHECK_OK(filter.set_time(start_time + 35 * tick));
        CHECK(filter.contains_many(keys) == std::vector<bool>(keys.size(), false));
    }
}

static void check_version_3_files(const std::filesystem::path &directory,
                                  const std::vector<std::string> &keys) {
    for (const char *name : {"partly-split", "partly-split-wide-semi-sorted", "wide-slots",
                             "final-fold", "counters", "manual-clock", "keyed-hash"}) {
        const std::filesystem::path path = directory / (name + ".cuckoo"s);
        const std::string serialized = read_file(path);
        for (const Filter &filter : {Filter::load(path), Filter::map(path)}) {
            CHECK(filter.contains_many(keys) == std::vector<bool>(keys.size(), true));
            CHECK(filter.serialize() == serialized);
        }
    }
    CHECK(Filter::map(directory / "manual-clock.cuckoo").time() ==
          cuckoo::TimePoint(1'600'000'240'000ms));

    const Filter keyed = Filter::map(directory / "keyed-hash.cuckoo");
    cuckoo::Options options;
    options.capacity = keys.size();
    options.fingerprint_bits = 20;
    options.hash_key = cuckoo::HashKey{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    CHECK(keyed == Filter::from_keys(keys, options));
    CHECK(keyed.key_format() == cuckoo::KeyFormat::hex);
}

void test_golden_files(const std::filesystem::path &directory) {
    const std::vector<std::string> keys = read_golden_keys(directory / "keys.txt");
    CHECK(keys.size() == 1200);
    check_version_3_files(directory / "version-3", keys);
    for (const char *name : {"expiring.cuckoo", "expiring-grown-semi-sorted.cuckoo"})
        check_expiring_golden_file(directory / "version-2" / name, keys);
    const std::pair<std::string, unsigned> fingerprint_bits[] = {{"plain", 13},
                                                                 {"semi-sorted", 13},
                                                                 {"wide", 31},
                                                                 {"wide-semi-sorted", 27},
                                                                 {"eight-slots", 11},
                                                                 {"grown", 10},
                                                                 {"grown-semi-sorted", 10}};

    for (const auto &[name, bits] : fingerprint_bits) {
        const std::filesystem::path path = directory / (name + ".cuckoo");
        const std::string serialized = read_file(path);
        std::ifstream stream(path, std::ios::binary);
        const Filter opened[] = {Filter::load(path), Filter::map(path), Filter::read(stream),
                                 Filter::deserialize(serialized), Filter::view(serialized)};
        for (const Filter &filter : opened) {
            const cuckoo::Stats stats = filter.stats();
            CHECK(stats.len == 1200 && stats.seed == 20270104 && stats.user_data == 7);
            CHECK(stats.fingerprint_bits == bits);
            CHECK(filter.contains_many(keys) == std::vector<bool>(keys.size(), true));
            CHECK(filter.contains(0) && filter.contains(42) && filter.contains(UINT64_MAX));
            CHECK(filter.contains("") && Filter::deserialize(filter.serialize()) == filter);
        }
        Filter emptied = Filter::load(path);
        CHECK_OK(emptied.remove_many(keys));
        CHECK(emptied.empty());
    }
}
