// Key conversions and single-key operations.
#include "check.hpp"

using namespace std::literals;

template <class T> constexpr bool is_key = std::is_convertible_v<T, cuckoo::Key>;
static_assert(is_key<short> && is_key<unsigned long long> && is_key<char *> && is_key<std::string>);
static_assert(!is_key<bool> && !is_key<char> && !is_key<std::uint8_t> && !is_key<char32_t>);
static_assert(!is_key<double> && !is_key<std::nullptr_t> && !is_key<void *> && !is_key<int *>);
static_assert(!std::is_constructible_v<bool, Status>);

static void test_the_same_text_is_one_key() {
    Filter filter = create_exact_filter();
    char buffer[32] = "apple";
    const char *pointer = buffer;
    CHECK_OK(filter.add("apple"));
    CHECK_OK(filter.add("apple"s));
    CHECK_OK(filter.add("apples"sv.substr(0, 5)));
    CHECK_OK(filter.add(buffer));
    CHECK_OK(filter.add(pointer));
    CHECK_OK(filter.add(cuckoo::bytes(buffer, 5)));
    CHECK(filter.count("apple") == 6);
    CHECK(cuckoo_count(filter.get(), "apple", 5) == 6);
    CHECK(!filter.contains("apple\0"sv));
}

static void test_text_may_be_empty_or_contain_a_nul() {
    Filter filter = create_exact_filter();
    CHECK(!filter.contains(""));
    CHECK_OK(filter.add(std::string_view()));
    CHECK(filter.contains("") && filter.contains(""s));
    CHECK_OK(filter.add("a\0b"s));
    CHECK(filter.contains("a\0b"sv) && !filter.contains("a"));
}

static void test_null_string_is_rejected() {
    Filter filter = create_exact_filter();
    const char *null = nullptr;
    CHECK(filter.add(null) == Status::invalid_argument);
    CHECK(filter.remove(null) == Status::invalid_argument);
    CHECK(filter.contains(null));
    CHECK(filter.empty());
}

static void test_the_same_integer_is_one_key() {
    Filter filter = create_exact_filter();
    CHECK_OK(filter.add(258));
    CHECK_OK(filter.add(std::uint16_t{258}));
    CHECK_OK(filter.add(258ULL));
    CHECK(filter.count(258L) == 3);
    CHECK(filter.count("\2\1\0\0\0\0\0\0"sv) == 3);
    CHECK(!filter.contains("258"));

    CHECK_OK(filter.add(-1));
    CHECK(filter.contains(UINT64_MAX) && filter.contains(short{-1}));
    CHECK(!filter.contains(UINT32_MAX));

    CHECK_OK(filter.add(0));
    CHECK(cuckoo_contains_u64(filter.get(), 0) && !filter.contains(""));
}

static void check_add_and_remove(const cuckoo::Key &key) {
    Filter filter = create_exact_filter().clone(cuckoo::allow_unsafe_removal);
    CHECK(filter.remove(key) == Status::not_found);
    CHECK_OK(filter.add_if_absent(key));
    CHECK(filter.add_if_absent(key) == Status::already_present);
    CHECK(filter.contains(key) && filter.size() == 1);
    CHECK_OK(filter.remove(key));
    CHECK(!filter.contains(key) && filter.count(key) == 0);
}

static void test_rejected_add_returns_status() {
    Filter filter = create_exact_filter(100);
    int added = 0;
    while (filter.add(added) == Status::ok)
        added++;
    CHECK(added >= 100 && filter.add(added) == Status::full);
    for (int key = 0; key < added; key++)
        CHECK(filter.contains(key));

    Filter saturated = create_saturated_filter("again");
    CHECK(saturated.add("again") == Status::too_many_copies);
    CHECK(saturated.count("again") == UINT32_MAX);
}

static void test_repeats_do_not_consume_capacity() {
    Filter filter = create_exact_filter(100);
    for (int index = 0; index < 5000; index++)
        CHECK_OK(filter.add(index % 100));
    const cuckoo::Stats stats = filter.stats();
    CHECK(stats.len == 5000 && stats.used_slots >= 100 && stats.used_slots <= stats.slots);
    for (int key = 0; key < 100; key++)
        CHECK(filter.count(key) == 50);
    for (int index = 0; index < 5000; index++)
        CHECK_OK(filter.remove(index % 100));
    CHECK(filter.empty() && filter.stats().used_slots == 0);
}

void test_keys() {
    test_the_same_text_is_one_key();
    test_text_may_be_empty_or_contain_a_nul();
    test_null_string_is_rejected();
    test_the_same_integer_is_one_key();
    check_add_and_remove("pear");
    check_add_and_remove(0x0102030405060708);
    test_rejected_add_returns_status();
    test_repeats_do_not_consume_capacity();
}
