// The rejection of removals after an add-if-absent or a union.
#include "check.hpp"

#include <numeric>

static void check_removal_is_rejected(Filter filter) {
    const std::uint64_t size = filter.size();
    CHECK(filter.stats().flags & CUCKOO_IS_REMOVAL_UNSAFE);
    CHECK(filter.remove(1) == Status::incompatible);
    CHECK(filter.remove("absent") == Status::incompatible);
    CHECK(filter.remove_many({1, 2}) == Status::incompatible);
    CHECK(contains_text(cuckoo::last_error(), "add-if-absent or a union"));
    CHECK(filter.size() == size);
    CHECK_OK(filter.clear());
    CHECK(filter.remove(1) == Status::not_found);
}

static void test_union_loses_no_key() {
    std::vector<int> first_half(2000), second_half(2000);
    std::iota(first_half.begin(), first_half.end(), 0);
    std::iota(second_half.begin(), second_half.end(), 2000);
    cuckoo::Options options = create_exact_options(4000);
    options.fingerprint_bits = 8;
    Filter filter = Filter::from_keys(first_half, options);
    const Filter source = Filter::from_keys(second_half, options);
    CHECK_OK(filter.merge_many({source}, cuckoo::MergeMode::set_union));
    CHECK(filter.size() < 4000);
    CHECK(filter.remove_many(first_half) == Status::incompatible);
    CHECK(filter.contains_many(second_half) == std::vector<bool>(2000, true));
    check_removal_is_rejected(filter.clone());
    check_removal_is_rejected(Filter::deserialize(filter.serialize()));
}

static void test_add_if_absent_and_overrides() {
    cuckoo::Options options = create_exact_options(1000);
    Filter filter(options);
    CHECK_OK(filter.add_if_absent(1));
    check_removal_is_rejected(filter.clone());

    const std::string serialized = filter.serialize();
    CHECK_OK(filter.clone(cuckoo::ThreadSafe::yes, cuckoo::allow_unsafe_removal).remove(1));
    CHECK_OK(Filter::view(serialized, cuckoo::allow_unsafe_removal).clone().remove(1));
    Filter::deserialize(serialized, cuckoo::allow_unsafe_removal).save("allowed.cuckoo");
    CHECK_OK(Filter::load("allowed.cuckoo").remove(1));

    options.allow_unsafe_removal = true;
    Filter allowed(options);
    CHECK_OK(allowed.add_many_if_absent({1}));
    CHECK_OK(allowed.remove(1));
}

void test_removal_guard() {
    test_union_loses_no_key();
    test_add_if_absent_and_overrides();
}
