// Saves or checks filters that contain the golden keys. See ../README.md.
#include <cuckoo.hpp>

#include <algorithm>
#include <fstream>
#include <iostream>

namespace {

using Keys = std::vector<std::string>;
constexpr std::uint64_t seed = 20270104, user_data = 7;
bool has_repeats = false;

std::size_t get_copy_count(std::size_t key_index) {
    if (!has_repeats)
        return 1;
    return key_index == 0 ? 70000 : 1 + key_index % 5;
}

void require(bool condition, const std::string &message) {
    if (!condition)
        throw std::runtime_error(message);
}

Keys read_keys(const char *path) {
    Keys keys;
    std::ifstream file(path);
    for (std::string line; std::getline(file, line);) {
        std::string &key = keys.emplace_back();
        for (std::size_t i = 2; i < line.size(); i += 2)
            key += static_cast<char>(std::stoi(line.substr(i, 2), nullptr, 16));
    }
    require(!keys.empty(), std::string(path) + " has no keys");
    return keys;
}

cuckoo::Status add_key(cuckoo::Filter &filter, const std::string &key) {
    if (key.size() != 8)
        return filter.add(key);
    std::uint64_t integer = 0;
    for (std::size_t i = 0; i < 8; i++)
        integer |= std::uint64_t{static_cast<unsigned char>(key[i])} << (8 * i);
    return filter.add(integer);
}

cuckoo::Filter fill_filter(cuckoo::Filter filter, const Keys &keys) {
    for (std::size_t i = 0; i < keys.size(); i++)
        for (std::size_t copy = 0; copy < get_copy_count(i); copy++)
            require(add_key(filter, keys[i]) == cuckoo::Status::ok, "a key was rejected");
    return filter;
}

void save_filter(const std::string &path, const Keys &keys) {
    cuckoo::Options options;
    options.capacity = keys.size();
    options.seed = seed;
    cuckoo::Filter filter = fill_filter(cuckoo::Filter(options), keys);
    require(filter.set_user_data(user_data) == cuckoo::Status::ok, "setting the user data failed");
    filter.save(path);
}

void check_lookups(const std::string &path, const Keys &keys) {
    const auto loaded = cuckoo::Filter::load(path);
    const auto mapped = cuckoo::Filter::map(path);
    const auto contains = [&](const std::string &key) { return loaded.contains(key); };
    require(std::all_of(keys.begin(), keys.end(), contains), path + " has a false negative");
    require(mapped.contains_many(keys) == std::vector<bool>(keys.size(), true),
            path + " has a false negative in a batch");
}

void check_filter(const std::string &path, const Keys &keys) {
    check_lookups(path, keys);
    const auto loaded = cuckoo::Filter::load(path);
    const auto mapped = cuckoo::Filter::map(path);
    require(loaded.stats().seed == seed && loaded.stats().user_data == user_data,
            path + " has the wrong header");
    const auto rebuilt = fill_filter(loaded.new_like(), keys);
    require(rebuilt == loaded, path + " differs from the rebuilt filter");
    for (std::size_t i = 0; i < keys.size(); i++) {
        const std::uint32_t expected = rebuilt.count(keys[i]);
        require(expected >= get_copy_count(i) && loaded.count(keys[i]) == expected &&
                    mapped.count(keys[i]) == expected,
                path + " has a wrong count");
    }
}

// The schedule of the expiring golden files.
constexpr std::chrono::hours ttl(1);
constexpr std::size_t keys_per_tick = 60, expired_key_count = 360;
constexpr std::size_t save_tick = 21, all_expired_tick = 35;

cuckoo::TimePoint get_time(std::size_t tick) {
    return cuckoo::TimePoint(std::chrono::seconds(1'800'000'000 + 240 * tick));
}

void set_tick(cuckoo::Filter &filter, std::size_t tick) {
    require(filter.set_time(get_time(tick)) == cuckoo::Status::ok, "cannot set the time");
}

cuckoo::Filter fill_expiring(cuckoo::Filter filter, const Keys &keys) {
    // This resets the time that new_like inherits.
    require(filter.clear() == cuckoo::Status::ok, "clear failed");
    for (std::size_t i = 0; i < keys.size(); i++) {
        set_tick(filter, i / keys_per_tick);
        require(add_key(filter, keys[i]) == cuckoo::Status::ok, "a key was rejected");
    }
    set_tick(filter, save_tick);
    return filter;
}

void save_expiring(const std::string &path, const Keys &keys) {
    cuckoo::Options options;
    options.capacity = keys.size();
    options.seed = seed;
    options.ttl = ttl;
    options.clock = cuckoo::Clock::manual;
    fill_expiring(cuckoo::Filter(options), keys).save(path);
}

void check_expiring(const std::string &path, const Keys &keys) {
    cuckoo::Filter opened[] = {cuckoo::Filter::load(path, cuckoo::Clock::manual),
                               cuckoo::Filter::map(path, cuckoo::Clock::manual)};
    for (cuckoo::Filter &filter : opened) {
        const auto contains = [&](const std::string &key) { return filter.contains(key); };
        require(filter.ttl() == ttl && filter.time() == get_time(save_tick),
                path + " has the wrong TTL or time");
        require(fill_expiring(filter.new_like(), keys) == filter,
                path + " differs from the rebuilt filter");
        require(std::all_of(keys.begin() + expired_key_count, keys.end(), contains),
                path + " has a false negative");
        set_tick(filter, all_expired_tick);
        require(std::none_of(keys.begin(), keys.end(), contains), path + " has an expired key");
    }
}

} // namespace

int main(int argc, char **argv) {
    try {
        require(argc > 3, "usage: find|save|check[-repeats|-expiring] KEYS FILE...");
        const Keys keys = read_keys(argv[2]);
        const std::string_view command = argv[1];
        has_repeats = command.find("-repeats") != command.npos;
        const bool is_expiring = command.find("-expiring") != command.npos;
        const auto save_file = is_expiring ? save_expiring : save_filter;
        const auto check_file = command == "find" ? check_lookups
                                : is_expiring     ? check_expiring
                                                  : check_filter;
        for (int i = 3; i < argc; i++)
            (command.substr(0, 4) == "save" ? save_file : check_file)(argv[i], keys);
    } catch (const std::exception &error) {
        std::cerr << "C++: " << error.what() << '\n';
        return 1;
    }
}
