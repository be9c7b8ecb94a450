// The keyed hash and its key.
#include "check.hpp"

void test_keyed_hash() {
    cuckoo::Options options = create_exact_options(1000);
    options.keyed_hash = true;
    Filter random_key = Filter::from_keys({"key"}, options);
    CHECK(random_key.stats().flags == CUCKOO_KEYED_HASH && random_key.stats().seed == 0);
    CHECK(Filter::deserialize(random_key.serialize()).contains("key"));
    CHECK_OK(random_key.merge(random_key.new_like()));
    CHECK(random_key.merge(Filter(options)) == Status::incompatible);

    options.keyed_hash = false;
    options.hash_key = cuckoo::HashKey{1};
    Filter given_key(options);
    CHECK(given_key.stats().flags == CUCKOO_KEYED_HASH);
    CHECK_OK(given_key.merge(Filter::from_keys({"key"}, options)));
    CHECK(given_key.contains("key"));
    options.hash_key->back() = 1;
    CHECK(given_key.merge(Filter(options)) == Status::incompatible);
    CHECK(contains_text(cuckoo::last_error(), "hash_key"));

    options.hash_key = cuckoo::HashKey{};
    CHECK(contains_text(CATCH_ERROR(Filter(options)).what(), "hash_key is all zeros"));
}
