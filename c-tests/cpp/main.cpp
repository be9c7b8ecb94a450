#include "check.hpp"

int main(int argc, char **argv) {
    CHECK(argc == 2);
    test_keys();
    test_batches();
    test_lifetime();
    test_merges();
    test_expiry();
    test_key_format();
    test_keyed_hash();
    test_removal_guard();
    test_storage();
    test_golden_files(argv[1]);
}
