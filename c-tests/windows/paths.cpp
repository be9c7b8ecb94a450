// cuckoo.hpp passes wide paths to the library as UTF-8.
#include <cuckoo.hpp>

#include <iostream>

int main() {
    const std::filesystem::path path = L"caf\u00E9 \u9CE9.cuckoo";
    cuckoo::Filter filter(100, 0.001);
    if (filter.add("ada") != cuckoo::Status::ok)
        return 1;
    filter.save(path);
    if (!std::filesystem::exists(path) || !cuckoo::Filter::load(path).contains("ada") ||
        !cuckoo::Filter::map(path).contains("ada")) {
        std::cerr << "the filter was not saved under its wide name\n";
        return 1;
    }
    try {
        filter.save(L"absent\u00E9/filter");
    } catch (const cuckoo::Error &error) {
        return error.code() == std::errc::no_such_file_or_directory ? 0 : 1;
    }
    return 1;
}
