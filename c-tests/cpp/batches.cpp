// Batches over each kind of range.
#include "check.hpp"

#include <algorithm>
#include <forward_list>
#include <numeric>
#include <set>
#include <sstream>
#if __cplusplus >= 202002L
#include <ranges>
#include <span>
#endif

using Results = std::vector<bool>;
using Counts = std::vector<std::uint32_t>;
using cuckoo::PackedKeys;

// `keys` yields three distinct keys, the first of which is `first`.
template <class Range> static void check_batch_methods(Range &&keys, const cuckoo::Key &first) {
    Filter filter = create_exact_filter().clone(cuckoo::allow_unsafe_removal);
    CHECK_OK(filter.add(first));
    CHECK(filter.contains_many(keys) == Results{true, false, false});

    Results added;
    CHECK_OK(filter.add_many_if_absent(keys, std::back_inserter(added)));
    CHECK(added == Results{false, true, true});
    CHECK(filter == Filter::from_keys(keys, create_exact_options(1000)));

    CHECK_OK(filter.add(first));
    CHECK(filter.count_many(keys) == Counts{2, 1, 1});
    CHECK_OK(filter.remove(first));

    CHECK_OK(filter.add_many(keys));
    CHECK(filter.size() == 6 && filter.count(first) == 2);
    CHECK_OK(filter.remove_many(keys));
    CHECK_OK(filter.remove(first));

    bool removed[3] = {true, false, false};
    CHECK(filter.remove_many(keys, removed) == Status::not_found);
    CHECK(!removed[0] && removed[1] && removed[2] && filter.empty());
}

static void test_containers() {
    check_batch_methods(std::vector<std::string>{"a", "", "c"}, "a");
    check_batch_methods(std::set<std::string_view>{"a", "b", "c"}, "a");
    const char *const pointers[] = {"a", "b", "c"};
    check_batch_methods(pointers, "a");
    const cuckoo_key raw[] = {{"ab", 1}, {nullptr, 0}, {"c", 1}};
    check_batch_methods(raw, "a");
    check_batch_methods(std::vector<std::uint64_t>{7, 8, 9}, 7);
    check_batch_methods(std::forward_list<int>{-7, 8, 9}, -7);
    check_batch_methods(std::array<cuckoo::Key, 3>{7, "b", 9}, 7);
}

static void test_views() {
#if __cplusplus >= 202002L
    const std::uint64_t numbers[] = {7, 8, 9, 10};
    check_batch_methods(std::span(numbers).first(3), 7);
    check_batch_methods(std::views::iota(7, 10), 7);
    check_batch_methods(numbers | std::views::filter([](auto n) { return n != 8; }), 7);
    const auto create_long_key = [](int n) { return std::string(40, 'x') + std::to_string(n); };
    check_batch_methods(std::views::iota(7, 10) | std::views::transform(create_long_key),
                        create_long_key(7));
#endif
}

static void test_batch_methods_accept_packed_keys() {
    check_batch_methods(PackedKeys::from_fixed_width("annbobcat", 3), "ann");
    const unsigned char integers[24] = {1, 2, 0, 0, 0, 0, 0, 0, 3};
    const auto integer_keys = PackedKeys::from_fixed_width(cuckoo::bytes(integers, 24), 8);
    check_batch_methods(integer_keys, 0x201);
    CHECK(Filter::from_keys(integer_keys, create_exact_options(10)).count_many({0x201, 3, 0, 1}) ==
          Counts{1, 1, 1, 0});

    const std::int32_t offsets_32[] = {1, 4, 4, 9};
    check_batch_methods(PackedKeys::from_offsets("-adagrace-", offsets_32), "ada");
    const std::vector<std::uint64_t> offsets_64 = {0, 1, 4, 4, 9};
    check_batch_methods(PackedKeys::from_offsets("-adagrace", offsets_64.data() + 1, 4), "ada");
    CHECK(PackedKeys::from_offsets("-adagrace", offsets_64).size() == 4);
}

static void test_empty_packed_keys_are_valid() {
    const std::vector<int> no_offsets, one_offset = {0};
    for (const PackedKeys &keys :
         {PackedKeys::from_fixed_width({}, 16), PackedKeys::from_offsets({}, no_offsets),
          PackedKeys::from_offsets({}, one_offset)}) {
        Filter filter = Filter::from_keys(keys);
        CHECK_OK(filter.add_many(keys));
        CHECK(keys.empty() && filter.empty() && filter.count_many(keys).empty());
    }
}

static void test_invalid_packed_keys_change_nothing() {
    CHECK(contains_text(CATCH_ERROR(PackedKeys::from_fixed_width("abc", 0)).what(), "key_width 0"));
    CHECK(contains_text(CATCH_ERROR(PackedKeys::from_fixed_width("abc", 2)).what(), "data size 3"));
    for (int last_offset : {0, 4, -1}) {
        const int offsets[] = {0, 1, last_offset};
        const auto keys = PackedKeys::from_offsets("abc", offsets);
        Filter filter = create_exact_filter();
        CHECK(filter.add_many(keys) == Status::invalid_argument && filter.empty());
        CHECK(filter.contains_many(keys) == Results{true, true});
        CHECK(filter.count_many(keys) == Counts{UINT32_MAX, UINT32_MAX});
        CHECK(contains_text(CATCH_ERROR(Filter::from_keys(keys)).what(), "offsets[2]"));
    }
}

static void test_braced_lists() {
    Filter filter = create_exact_filter().clone(cuckoo::allow_unsafe_removal);
    CHECK_OK(filter.add_many({"a", 1, std::string("b")}));
    CHECK_OK(filter.add_many_if_absent({"a", 2}));
    CHECK_OK(filter.remove_many({"b"}));
    CHECK(filter.contains_many({"a", "b", 1, 2, 3}) == Results{true, false, true, true, false});
    CHECK(Filter::from_keys({"a", "a", 1}).size() == 2);
}

// Its iterator reads each word into the same string, and is single-pass.
struct Words {
    std::istringstream text;
    auto begin() {
        return std::istream_iterator<std::string>(text);
    }
    static auto end() {
        return std::istream_iterator<std::string>();
    }
};

static void test_a_range_that_reuses_its_element() {
    std::string text;
    for (int i = 0; i < 500; i++)
        text += std::to_string(i) + ' ';
    Filter filter = create_exact_filter();
    CHECK_OK(filter.add_many(Words{std::istringstream(text)}));
    for (int i = 0; i < 500; i++)
        CHECK(filter.count(std::to_string(i)) == 1);
}

static void test_empty_ranges() {
    Filter filter = Filter::from_keys(std::vector<std::string>());
    CHECK_OK(filter.add_many(std::vector<std::uint64_t>()));
    CHECK_OK(filter.remove_many(std::vector<std::string>()));
    CHECK(filter.contains_many({}).empty() && filter.empty());
}

static void test_thread_count_does_not_change_the_filter() {
    std::vector<std::uint64_t> keys(300000);
    std::iota(keys.begin(), keys.end(), 0);
    cuckoo::Options options;
    options.seed = 1;
    const std::string expected = Filter::from_keys(keys, options).serialize();
    options.thread_count = 2;
    CHECK(cuckoo::detail::to_c_options(options).thread_count == 2);
    CHECK(Filter::from_keys(keys, options).serialize() == expected);
}

static void test_full_filter_reports_added_keys() {
    std::vector<std::uint64_t> keys(1000);
    std::iota(keys.begin(), keys.end(), 0);
    Filter filter = create_exact_filter(100);
    std::vector<char> added(keys.size()), found(keys.size());
    CHECK(filter.add_many(keys, added.begin()) == Status::full);
    CHECK(static_cast<std::uint64_t>(std::count(added.begin(), added.end(), 1)) == filter.size());
    filter.contains_many(keys, found.data());
    CHECK(found == added);
    CHECK(CATCH_ERROR(Filter::from_keys(keys, create_exact_options(100))).status() == Status::full);
}

static void test_most_severe_status_across_chunks() {
    std::vector<std::string> keys(600, "again");
    Filter filter = create_saturated_filter("again", 100);
    CHECK(filter.add_many(keys) == Status::too_many_copies);
    for (int number = 0; number < 1000; number++)
        keys.push_back(std::to_string(number));
    keys.resize(3000, "again");
    Results added;
    CHECK(filter.add_many(keys, std::back_inserter(added)) == Status::full);
    CHECK(added.size() == keys.size() && !added[599] && added[600] && !added[1599]);
    CHECK(filter.remove_many(keys, static_cast<bool *>(nullptr)) == Status::not_found);
    CHECK(filter.size() == UINT32_MAX - 2000 && filter.count("again") == filter.size());
}

static void test_result_indexes() {
    for (std::size_t n : {511u, 512u, 513u, 1024u, 1500u}) {
        std::vector<std::string> keys;
        Results expected;
        Filter filter = create_exact_filter();
        for (std::size_t i = 0; i < n; i++) {
            keys.push_back(std::to_string(i));
            expected.push_back(i % 3 == 0 && filter.add(keys[i]) == Status::ok);
        }
        const auto found = std::make_unique<bool[]>(n);
        filter.contains_many(keys, found.get());
        CHECK(Results(found.get(), found.get() + n) == expected);
        CHECK(filter.contains_many(keys) == expected);
        Counts counts(n);
        filter.count_many(keys, counts.data());
        CHECK(counts == Counts(expected.begin(), expected.end()));
        CHECK(filter.count_many(keys) == counts);
        CHECK(filter.contains_many(std::forward_list<std::string>(keys.begin(), keys.end())) ==
              expected);
    }
}

template <class Element> static void test_late_null_key_changes_nothing() {
    const char *null = nullptr;
    std::vector<Element> keys(2000, "a");
    keys.back() = null;
    Filter filter = create_exact_filter();
    CHECK_OK(filter.add("a"));
    Results added;
    CHECK(filter.add_many(keys, std::back_inserter(added)) == Status::invalid_argument);
    CHECK(added == Results(keys.size(), false));
    CHECK(filter.remove_many(keys) == Status::invalid_argument);
    CHECK(filter.size() == 1);
}

static void test_invalid_batches() {
    Filter filter = create_exact_filter();
    const char *const with_null[] = {"a", nullptr};
    CHECK(filter.add_many(with_null) == Status::invalid_argument);
    CHECK(filter.empty());
    CHECK(filter.contains_many(with_null) == Results{true, true});
    CHECK(Filter().contains_many({1, 2}) == Results{true, true});
}

void test_batches() {
    test_containers();
    test_views();
    test_batch_methods_accept_packed_keys();
    test_empty_packed_keys_are_valid();
    test_invalid_packed_keys_change_nothing();
    test_braced_lists();
    test_a_range_that_reuses_its_element();
    test_empty_ranges();
    test_thread_count_does_not_change_the_filter();
    test_full_filter_reports_added_keys();
    test_most_severe_status_across_chunks();
    test_result_indexes();
    test_late_null_key_changes_nothing<const char *>();
    test_late_null_key_changes_nothing<cuckoo::Key>();
    test_invalid_batches();
}
