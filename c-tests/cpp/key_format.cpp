// The key format that each kind of add records.
#include "check.hpp"

using namespace std::literals;
using cuckoo::KeyFormat;

static cuckoo::Options create_expiring_options() {
    cuckoo::Options options;
    options.capacity = 100;
    options.seed = 1;
    options.ttl = 1h;
    options.clock = cuckoo::Clock::manual;
    return options;
}

template <class T>
static void check_each_add(T key, const cuckoo::Key &later_key, KeyFormat expected) {
    const std::function<Status(Filter &, cuckoo::Key)> adds[] = {
        [](Filter &f, cuckoo::Key k) { return f.add(k); },
        [](Filter &f, cuckoo::Key k) { return f.add_if_absent(k); },
        [](Filter &f, cuckoo::Key k) { return f.add_with_ttl(k, 1s); },
        [](Filter &f, cuckoo::Key k) { return f.add_if_absent_with_ttl(k, 1s); },
        [](Filter &f, cuckoo::Key k) {
            return f.add_many({k, k});
        },
        [](Filter &f, cuckoo::Key k) {
            return f.add_many_if_absent({k, k});
        },
        [&](Filter &f, cuckoo::Key) { return f.add_many(std::vector<T>{key}); }};
    const cuckoo::Options options = create_expiring_options();
    Filter filter(options);
    for (const auto &add : adds) {
        CHECK(filter.key_format() == KeyFormat::unknown);
        CHECK_OK(add(filter, key));
        CHECK_OK(filter.add_if_absent(later_key));
        CHECK(filter.contains(key));
        CHECK(Filter::deserialize(filter.serialize()).key_format() == expected);
        CHECK_OK(filter.clear());
    }
    CHECK(Filter::from_keys({key}, options).key_format() == expected);
    CHECK(Filter::from_keys(std::vector<T>{key}, options).key_format() == expected);
}

static void test_explicit_format() {
    Filter filter = create_exact_filter();
    CHECK_OK(filter.set_key_format(KeyFormat::hex));
    CHECK_OK(filter.add_if_absent(1));
    CHECK(filter.key_format() == KeyFormat::hex);
    CHECK(filter.set_key_format(KeyFormat{99}) == Status::invalid_argument);
    CHECK(Filter::from_keys({1, "mixed"}).key_format() == KeyFormat::bytes);
}

void test_key_format() {
    check_each_add(42, "later", KeyFormat::integer);
    check_each_add("12345678"s, 42, KeyFormat::bytes);
    test_explicit_format();
}
