// Merges of several sources.
#include "check.hpp"

#include <list>
#if __cplusplus >= 202002L
#include <ranges>
#endif

using cuckoo::MergeMode;

// Shard i has one copy of the key i, and i + 1 copies of "shared".
static std::vector<Filter> create_shards(int shard_count) {
    std::vector<Filter> shards;
    for (int index = 0; index < shard_count; index++) {
        Filter &shard = shards.emplace_back(create_exact_filter());
        CHECK_OK(shard.add(index));
        for (int copy = 0; copy <= index; copy++)
            CHECK_OK(shard.add("shared"));
    }
    return shards;
}

static void check_sum_and_union() {
    const std::vector<Filter> shards = create_shards(20);
    Filter sum = create_exact_filter(), union_filter = create_exact_filter();
    CHECK_OK(sum.merge_many(shards));
    CHECK_OK(union_filter.merge_many(shards, MergeMode::set_union));
    CHECK(sum.count("shared") == 210 && sum.size() == 230);
    CHECK(union_filter.count("shared") == 20 && union_filter.size() == 40);
    for (int key = 0; key < 20; key++)
        CHECK(sum.count(key) == 1 && union_filter.count(key) == 1);
}

static void check_source_ranges() {
    std::vector<Filter> shards = create_shards(2);
    Filter target = create_exact_filter();
    CHECK_OK(target.merge_many({}));
    CHECK(target.empty());
    CHECK_OK(target.merge_many({shards[0], shards[1]}));
    CHECK_OK(target.merge_many(std::list<const Filter *>{&shards[0], &shards[1]}));
    CHECK_OK(target.merge_many(std::array{std::ref(shards[0]), std::ref(shards[1])}));
    CHECK_OK(target.merge_many(create_shards(2)));
    CHECK(target.count("shared") == 12 && target.size() == 20);
#if __cplusplus >= 202002L
    CHECK_OK(target.merge_many(shards | std::views::drop(1)));
    CHECK(target.count("shared") == 14);
#endif
}

static void check_repeated_and_mixed_sources() {
    Filter target = Filter::from_keys({"target"}, create_exact_options(1000));
    const std::string serialized =
        Filter::from_keys({"source"}, create_exact_options(1000)).serialize();
    const Filter viewed = Filter::view(serialized), shared = viewed.clone(cuckoo::ThreadSafe::yes);
    CHECK_OK(target.merge_many({viewed, target, shared, viewed, target}));
    CHECK(target.count("target") == 3 && target.count("source") == 3);
    CHECK_OK(target.merge_many({target, viewed}, MergeMode::set_union));
    CHECK(target.size() == 6);
}

static void check_failed_merge_changes_nothing() {
    Filter target = Filter::from_keys({"key"}, create_exact_options(1000));
    const Filter original = target.clone(), moved_from, incompatible(50);
    const Filter saturated = create_saturated_filter("key");
    CHECK(target.merge_many({original, incompatible}) == Status::incompatible);
    CHECK(target.merge_many({original, saturated}) == Status::too_many_copies);
    CHECK(target.merge_many({original, moved_from}) == Status::invalid_argument);
    CHECK(contains_text(cuckoo::last_error(), "index 1"));
    const Filter *const with_null[] = {&original, nullptr};
    CHECK(target.merge_many(with_null) == Status::invalid_argument);
    CHECK(target == original);
}

void test_merges() {
    check_sum_and_union();
    check_source_ranges();
    check_repeated_and_mixed_sources();
    check_failed_merge_changes_nothing();
}
