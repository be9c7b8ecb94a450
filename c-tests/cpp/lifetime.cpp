// Creating, moving and combining filters.
#include "check.hpp"

#include <numeric>
#include <sstream>
#include <thread>

static_assert(!std::is_copy_constructible_v<Filter> && !std::is_copy_assignable_v<Filter>);
static_assert(std::is_nothrow_move_constructible_v<Filter>);
static_assert(std::is_nothrow_move_assignable_v<Filter>);
static_assert(!std::is_convertible_v<int, Filter>);
static_assert(sizeof(Filter) == sizeof(void *));

static void test_every_option_is_passed() {
    cuckoo::Options options;
    options.capacity = 5000;
    options.max_capacity = 20000;
    options.seed = 99;
    options.fingerprint_bits = 11;
    options.bucket_size = 8;
    options.thread_safe = true;
    const cuckoo::Stats stats = Filter(options).stats();
    CHECK(stats.capacity == 5000 && stats.max_capacity == 20000 && stats.seed == 99);
    CHECK(stats.fingerprint_bits == 11 && stats.bucket_size == 8);
    CHECK(stats.flags == CUCKOO_THREAD_SAFE);

    options = {};
    options.capacity = 5000;
    options.load_factor = 0.5;
    options.false_positive_rate = 1e-6;
    options.semi_sorted = true;
    const cuckoo::Stats sparse_stats = Filter(options).stats();
    CHECK(sparse_stats.slots >= 10000 && sparse_stats.fingerprint_bits >= 20);
    CHECK(sparse_stats.flags == CUCKOO_SEMI_SORTED);

    CHECK(Filter(5000, 1e-6).stats().fingerprint_bits > Filter(5000).stats().fingerprint_bits);
}

static void test_unlimited_filter() {
    Filter filter = Filter::unlimited();
    const cuckoo::Stats initial = filter.stats();
    CHECK(initial.memory_bytes < 100'000 && initial.flags == 0);
    CHECK(initial.max_capacity > 10'000'000'000 && initial.max_false_positive_rate <= 0.001);
    std::vector<std::uint64_t> keys(50'000);
    std::iota(keys.begin(), keys.end(), 0);
    CHECK_OK(filter.add_many(keys));
    CHECK(filter.size() == keys.size() && filter.stats().slots > initial.slots);
    CHECK(filter.contains_many(keys) == std::vector<bool>(keys.size(), true));
    CHECK(Filter::unlimited(cuckoo::ThreadSafe::yes).stats().flags == CUCKOO_THREAD_SAFE);

    cuckoo::Options options;
    options.max_capacity = cuckoo::unlimited;
    options.false_positive_rate = 1e-9;
    const cuckoo::Stats stats = Filter::from_keys({"key"}, options).stats();
    CHECK(stats.max_capacity > 1'000'000'000 && stats.max_false_positive_rate <= 1e-9);
}

static void test_invalid_options_throw() {
    const cuckoo::Error error = CATCH_ERROR(Filter(1000, 1.5));
    CHECK(error.status() == Status::invalid_argument && !error.code());
    CHECK(contains_text(error.what(), "1.5"));
    CHECK(CATCH_ERROR(Filter(cuckoo::Options())).status() == Status::invalid_argument);
}

static void test_moved_from_filter_is_null() {
    std::vector<Filter> filters;
    filters.push_back(create_exact_filter());
    CHECK_OK(filters[0].add("kept"));
    Filter target = create_exact_filter();
    CHECK(!target.contains("kept"));
    target = std::move(filters[0]);
    CHECK(target && target.contains("kept"));

    Filter &moved_from = filters[0];
    CHECK(!moved_from && moved_from.empty() && moved_from != target &&
          moved_from.serialized_size() == 0);
    CHECK(moved_from.contains("anything") && moved_from.count(1) == UINT32_MAX);
    CHECK(moved_from.add("key") == Status::invalid_argument);
    CHECK(CATCH_ERROR(moved_from.stats()).status() == Status::invalid_argument);
    CHECK(CATCH_ERROR(moved_from.clone()).status() == Status::invalid_argument);
    CHECK(CATCH_ERROR(moved_from.serialize()).status() == Status::invalid_argument);
}

static void test_the_handle_passes_to_c_and_back() {
    Filter filter = create_exact_filter();
    cuckoo_filter *handle = filter.release();
    CHECK(!filter && cuckoo_add(handle, "c", 1) == CUCKOO_OK);
    const Filter adopted = Filter::adopt(handle);
    CHECK(adopted.get() == handle && adopted.contains("c"));
}

static void test_clones_and_merges() {
    Filter left = create_exact_filter();
    CHECK_OK(left.add("left"));
    Filter right = left.new_like();
    CHECK_OK(right.add("right"));

    Filter merged = left.clone();
    CHECK(merged == left && merged.stats().flags == 0);
    CHECK_OK(merged.merge(right));
    CHECK(merged != left && merged.contains("left") && merged.contains("right") &&
          left.size() == 1);

    CHECK(left.clone(cuckoo::ThreadSafe::yes).stats().flags == CUCKOO_THREAD_SAFE);
    CHECK(left.new_like(cuckoo::ThreadSafe::yes).stats().flags == CUCKOO_THREAD_SAFE);
    CHECK(merged.merge(Filter(50)) == Status::incompatible);
    CHECK(!cuckoo::last_error().empty() && cuckoo::last_error() == cuckoo_last_error());
}

static void test_serialize_during_growth() {
    cuckoo::Options options;
    options.capacity = 100;
    options.max_capacity = 50000;
    options.thread_safe = true;
    Filter filter(options);
    const std::uint64_t initial_slot_count = filter.stats().slots;

    std::thread writer([&] {
        for (int key = 0; key < 50000; key++)
            CHECK_OK(filter.add(key));
    });
    for (std::uint64_t key_count = 0; key_count < 50000; std::this_thread::yield()) {
        const std::string serialized = filter.serialize();
        const Filter copy = Filter::view(serialized);
        CHECK(copy.size() >= key_count && copy.serialized_size() == serialized.size());
        key_count = copy.size();
    }
    writer.join();

    CHECK_OK(filter.clear());
    CHECK(filter.empty() && filter.stats().slots > initial_slot_count);
    CHECK_OK(filter.shrink_to_fit());
    CHECK(filter.stats().slots == initial_slot_count);
}

static void test_serialize_while_counters_change() {
    Filter filter = create_exact_filter().new_like(cuckoo::ThreadSafe::yes);
    std::thread writer([&] {
        for (int index = 0; index < 10000; index++)
            CHECK_OK(filter.add(index / 20));
    });
    for (std::uint64_t copy_count = 0; copy_count < 10000; std::this_thread::yield()) {
        const std::string serialized = filter.serialize();
        const Filter copy = Filter::view(serialized);
        CHECK(copy.size() >= copy_count && copy.serialized_size() == serialized.size());
        copy_count = copy.size();
    }
    writer.join();
    CHECK(filter.serialized_size() > create_exact_filter().serialized_size());
}

static void test_messages() {
    std::ostringstream text;
    text << Status::full;
    CHECK(text.str() == cuckoo_status_message(CUCKOO_FULL));
    CHECK(cuckoo::message(Status::corrupt) == cuckoo_status_message(CUCKOO_CORRUPT));
    CHECK(std::atoi(cuckoo::version()) == CUCKOO_VERSION_MAJOR);
}

void test_lifetime() {
    test_every_option_is_passed();
    test_unlimited_filter();
    test_invalid_options_throw();
    test_moved_from_filter_is_null();
    test_the_handle_passes_to_c_and_back();
    test_clones_and_merges();
    test_serialize_during_growth();
    test_serialize_while_counters_change();
    test_messages();
}
