// Assertions for the C++ tests, which link into one program. It runs in an empty directory.
#ifndef CHECK_HPP
#define CHECK_HPP

#include <cuckoo.hpp>

#include <cstdio>
#include <cstdlib>

using cuckoo::Filter;
using cuckoo::Status;

[[noreturn]] inline void fail(const char *file, int line, const char *what) {
    std::fprintf(stderr, "%s:%d: %s\n", file, line, what);
    std::_Exit(1);
}

#define CHECK(...) ((__VA_ARGS__) ? void() : fail(__FILE__, __LINE__, #__VA_ARGS__ " is false"))
#define CHECK_OK(...) CHECK((__VA_ARGS__) == Status::ok)

template <class Exception, class Action>
Exception catch_exception(const char *file, int line, Action action) {
    try {
        action();
    } catch (const Exception &exception) {
        return exception;
    }
    fail(file, line, "nothing was thrown");
}

#define CATCH_EXCEPTION(Exception, ...)                                                            \
    catch_exception<Exception>(__FILE__, __LINE__, [&] { static_cast<void>(__VA_ARGS__); })
#define CATCH_ERROR(...) CATCH_EXCEPTION(cuckoo::Error, __VA_ARGS__)

inline bool contains_text(std::string_view text, std::string_view part) {
    return text.find(part) != std::string_view::npos;
}

// With one seed and wide fingerprints, no absent key in these tests is a false positive.
inline cuckoo::Options create_exact_options(std::uint64_t capacity) {
    cuckoo::Options options;
    options.capacity = capacity;
    options.seed = 1;
    options.fingerprint_bits = 32;
    return options;
}

inline Filter create_exact_filter(std::uint64_t capacity = 1000) {
    return Filter(create_exact_options(capacity));
}

// Returns a filter in which `key` has the maximum count, 2^32 - 1.
inline Filter create_saturated_filter(const cuckoo::Key &key, std::uint64_t capacity = 1000) {
    Filter filter = create_exact_filter(capacity);
    for (int bit = 0; bit < 32; bit++) {
        CHECK_OK(filter.merge(filter));
        CHECK_OK(filter.add(key));
    }
    return filter;
}

void test_batches();
void test_expiry();
void test_key_format();
void test_keyed_hash();
void test_keys();
void test_lifetime();
void test_merges();
void test_removal_guard();
void test_storage();
void test_golden_files(const std::filesystem::path &directory);

#endif
