// Prints C++'s row of the tables of ../bench.
#include <cuckoo.hpp>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <limits>

namespace {

// Records the shortest time per key of the loops that it runs.
struct Timer {
    double best_ns = std::numeric_limits<double>::max();

    template <class Loop> void time_loop(std::size_t key_count, Loop loop) {
        const auto start = std::chrono::steady_clock::now();
        loop();
        const std::chrono::duration<double, std::nano> elapsed =
            std::chrono::steady_clock::now() - start;
        best_ns = std::min(best_ns, elapsed.count() / key_count);
    }
};

} // namespace

int main(int argc, char **argv) {
    if (argc != 4) {
        std::fputs("usage: timing KEY_COUNT PROBE_COUNT ROUND_COUNT\n", stderr);
        return 1;
    }
    const std::size_t key_count = std::stoul(argv[1]);
    const std::size_t probe_count = std::min<std::size_t>(std::stoul(argv[2]), key_count);
    std::vector<std::string> keys(key_count);
    for (std::size_t i = 0; i < key_count; i++) {
        const std::string digits = std::to_string(i);
        keys[i] = "user:" + std::string(10 - digits.size(), '0') + digits;
    }
    cuckoo::Options options;
    options.capacity = key_count;
    options.seed = 1;
    cuckoo::Filter filter(options);
    const auto found = std::make_unique<bool[]>(key_count);

    Timer add, lookup, remove, single;
    bool is_ok = true;
    for (int round = std::stoi(argv[3]); round > 0; round--) {
        add.time_loop(key_count, [&] { is_ok &= filter.add_many(keys) == cuckoo::Status::ok; });
        lookup.time_loop(key_count, [&] { filter.contains_many(keys, found.get()); });
        single.time_loop(probe_count, [&] {
            for (std::size_t i = 0; i < probe_count; i++)
                is_ok &= filter.contains(keys[i]);
        });
        remove.time_loop(key_count,
                         [&] { is_ok &= filter.remove_many(keys) == cuckoo::Status::ok; });
    }
    if (!is_ok) {
        std::fputs("C++: an add, a lookup or a removal failed\n", stderr);
        return 1;
    }
    std::printf("| C++ | %.1f | %.1f | %.1f | %.1f | %.1f |\n", add.best_ns, lookup.best_ns,
                remove.best_ns, single.best_ns, double(filter.stats().memory_bytes) / key_count);
}
