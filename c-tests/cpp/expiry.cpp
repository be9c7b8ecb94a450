// Keys that expire.
#include "check.hpp"

#include <sstream>

using namespace std::literals;
using cuckoo::Clock;
using cuckoo::ThreadSafe;
using cuckoo::TimePoint;
using cuckoo::Ttl;
using FloatSeconds = std::chrono::duration<double>;

template <class T, class = void> constexpr bool can_view_with_clock = false;
template <class T>
constexpr bool
    can_view_with_clock<T, std::void_t<decltype(Filter::view(std::declval<T>(), Clock::manual))>> =
        true;
static_assert(can_view_with_clock<std::string &> && !can_view_with_clock<std::string>);
static_assert(!std::is_convertible_v<int, Ttl>);

constexpr TimePoint start_time(7'000'500ms);

// A tick is 1 s.
static Filter create_expiring_filter() {
    cuckoo::Options options = create_exact_options(1000);
    options.fingerprint_bits = 28;
    options.ttl = 15s;
    options.clock = Clock::manual;
    Filter filter(options);
    CHECK(filter.time() == TimePoint());
    CHECK_OK(filter.set_time(start_time));
    return filter;
}

static void test_key_lifetimes() {
    Filter filter = create_expiring_filter();
    CHECK(filter.ttl() == std::chrono::seconds(15) && filter.clock() == Clock::manual);
    CHECK_OK(filter.add("long"));
    CHECK_OK(filter.add_with_ttl(42, 2s));
    CHECK_OK(filter.add_if_absent_with_ttl("once", 2s));
    CHECK(filter.add_if_absent_with_ttl("once", 15s) == Status::already_present);
    CHECK_OK(filter.set_time(start_time + 2s));
    CHECK(filter.contains(42) && filter.contains("once"));
    CHECK_OK(filter.set_time(start_time + 3s + 999us));
    CHECK_OK(filter.set_time(start_time));
    CHECK(filter.time() == start_time + std::chrono::seconds(3));
    CHECK(filter.contains("long") && !filter.contains(42) && !filter.contains("once"));
    CHECK(filter.size() == 3);
    CHECK_OK(filter.sweep_expired());
    CHECK(filter.size() == 1);
    CHECK_OK(filter.clear());
    CHECK(filter.time() == TimePoint() && filter.clock() == Clock::manual);
}

static void test_ttl_rounding() {
    CHECK(Ttl(1ns).milliseconds() == 1 && Ttl(1001us).milliseconds() == 2);
    CHECK(Ttl(1000us).milliseconds() == 1 && Ttl(24h).milliseconds() == 86'400'000);
    CHECK(Ttl(std::chrono::nanoseconds::max()).milliseconds() == 9'223'372'036'855);
    CHECK(Ttl(std::chrono::duration<int, std::ratio<1, 3>>(1)).milliseconds() == 334);
    CHECK(Ttl(FloatSeconds(1e-300)).milliseconds() == 1);
    CHECK(Ttl(std::chrono::duration<double, std::nano>(5e-324)).milliseconds() == 1);
    CHECK(Ttl(FloatSeconds(0.0011)).milliseconds() == 2);
    for (unsigned count = 1; count < 5000; count++)
        CHECK(Ttl(FloatSeconds(count / 1000.0)).milliseconds() == count);
}

static void test_invalid_values() {
    Filter filter = create_expiring_filter();
    cuckoo::Options options;
    const std::pair<cuckoo::Error, const char *> errors[] = {
        {CATCH_ERROR(options.ttl = 0s), "ttl 0 s"},
        {CATCH_ERROR(filter.add_with_ttl("key", -1500ms)), "ttl -1.5 s"},
        {CATCH_ERROR(filter.add_if_absent_with_ttl("key", -1ns)), "ttl -1e-09 s"},
        {CATCH_ERROR(Ttl(FloatSeconds(NAN))), "nan"},
        {CATCH_ERROR(Ttl(FloatSeconds(INFINITY))), "ttl inf s"},
        {CATCH_ERROR(Ttl(std::chrono::seconds::max())), "ttl 9.2233"},
        {CATCH_ERROR(filter.set_time(TimePoint(-1ms))), "time -0.001 s"},
        {CATCH_ERROR(filter.set_time(TimePoint() - 1ns)), "time -1e-09 s"}};
    for (const auto &[error, expected] : errors)
        CHECK(error.status() == Status::invalid_argument && contains_text(error.what(), expected));
    CHECK(filter.add_with_ttl("key", 15s + 1ns) == Status::invalid_argument);
    CHECK(contains_text(cuckoo::last_error(), "15001"));
    CHECK(filter.empty() && filter.time() == start_time);
}

static void test_clock_of_copies() {
    Filter filter = create_expiring_filter();
    CHECK_OK(filter.add("key"));
    for (const Filter &copy : {filter.clone(), filter.clone(ThreadSafe::yes)})
        CHECK(copy.clock() == Clock::manual && copy.time() == start_time && copy.contains("key"));
    Filter merged = filter.new_like();
    CHECK(merged.clock() == Clock::manual && merged.time() == start_time);
    CHECK_OK(merged.merge(filter));
    CHECK(merged.time() == start_time && merged == filter);

    Filter with_system_clock = filter.clone(Clock::system);
    CHECK(!with_system_clock.contains("key"));
    CHECK(with_system_clock.set_time(start_time) == Status::incompatible);
    CHECK(with_system_clock.clone().clock() == Clock::system);
    CHECK(with_system_clock.new_like(Clock::manual, ThreadSafe::yes).stats().flags ==
          (CUCKOO_MANUAL_CLOCK | CUCKOO_THREAD_SAFE));
}

template <class... Flags>
static std::vector<Filter> open_every_way(std::string_view serialized, Flags... flags) {
    std::istringstream stream{std::string(serialized)};
    Filter::view(serialized).save("clock.cuckoo");
    std::vector<Filter> opened;
    opened.push_back(Filter::load("clock.cuckoo", flags...));
    opened.push_back(Filter::map("clock.cuckoo", flags...));
    opened.push_back(Filter::read(stream, flags...));
    opened.push_back(Filter::deserialize(serialized, flags...));
    opened.push_back(Filter::view(serialized, flags...));
    return opened;
}

static void test_saved_clock() {
    Filter filter = create_expiring_filter();
    CHECK_OK(filter.add("key"));
    const std::string serialized = filter.serialize();
    for (const Filter &opened : open_every_way(serialized))
        CHECK(opened.clock() == Clock::manual && opened.time() == start_time &&
              opened.contains("key"));
    for (const Filter &opened : open_every_way(serialized, Clock::system))
        CHECK(opened.clock() == Clock::system && !opened.contains("key"));
}

static void test_start_time() {
    const auto now = std::chrono::system_clock::time_point(1'800'000'000'000'999us);
    cuckoo::Options options;
    options.ttl = 1h;
    options.clock = Clock::manual;
    Filter unset = Filter::from_keys({"key"}, options);
    CHECK(unset.set_time(now) == Status::incompatible);
    CHECK(contains_text(cuckoo::last_error(), "manual clock was unset"));
    CHECK(unset.time() == TimePoint() && unset.contains("key"));
    CHECK_OK(unset.clear());
    CHECK_OK(unset.add("key"));
    CHECK(unset.set_time(now) == Status::incompatible && unset.contains("key"));

    options.start_time = now;
    Filter started = Filter::from_keys({"key"}, options);
    CHECK_OK(started.set_time(now + 1min));
    CHECK(started.contains("key"));
    CHECK_OK(started.clear());
    CHECK(started.time() == TimePoint(1'800'000'000'000ms));

    options.clock = Clock::system;
    CHECK(contains_text(CATCH_ERROR(Filter::from_keys({"key"}, options)).what(), "manual clock"));
}

static void test_incompatible_calls() {
    Filter expiring = create_expiring_filter(), plain = create_exact_filter();
    CHECK_OK(expiring.add("key"));
    CHECK(expiring.remove("key") == Status::incompatible);
    CHECK(expiring.remove_many({"key"}) == Status::incompatible);
    CHECK(expiring.contains("key"));
    CHECK(!plain.ttl() && !plain.time());
    CHECK(plain.add_with_ttl("key", 1s) == Status::incompatible);
    CHECK(plain.set_time(std::chrono::system_clock::now()) == Status::incompatible);
    CHECK(plain.sweep_expired() == Status::incompatible);
}

void test_expiry() {
    test_key_lifetimes();
    test_ttl_rounding();
    test_invalid_values();
    test_clock_of_copies();
    test_saved_clock();
    test_start_time();
    test_incompatible_calls();
}
