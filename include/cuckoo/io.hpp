// Adapters from standard paths and streams to the C API.
// This file is a part of <cuckoo.hpp>. Include that header instead.
//
// SPDX-License-Identifier: MIT OR Apache-2.0

#ifndef CUCKOO_IO_HPP
#define CUCKOO_IO_HPP

#include "status.hpp"

#include <cerrno>
#include <cstddef>
#include <exception>
#include <filesystem>
#include <ios>
#include <string>
#include <type_traits>

namespace cuckoo {

namespace detail {

inline const std::filesystem::path &validate_path(const std::filesystem::path &path) {
    if (path.native().find(std::filesystem::path::value_type()) != std::string::npos)
        throw Error(Status::invalid_argument, "the path contains a NUL byte");
    return path;
}

/// A path as the C functions take it: UTF-8 on Windows, and the native bytes elsewhere.
class CPath {
  public:
#ifdef _WIN32
    explicit CPath(const std::filesystem::path &path) : text_(validate_path(path).u8string()) {}
    const char *get() const noexcept { return reinterpret_cast<const char *>(text_.c_str()); }

  private:
    decltype(std::filesystem::path().u8string()) text_;
#else
    explicit CPath(const std::filesystem::path &path) : text_(validate_path(path).c_str()) {}
    const char *get() const noexcept { return text_; }

  private:
    const char *text_;
#endif
};

/// The context of a stream callback. It stores an exception until the C call has returned.
template <class Stream> struct StreamContext {
    Stream &stream;
    std::exception_ptr exception{};

    template <class Data>
    static int callback(void *context, Data *data, std::size_t size) noexcept {
        auto &self = *static_cast<StreamContext *>(context);
        const auto count = static_cast<std::streamsize>(size);
        errno = 0; // A stream can fail without setting it.
        try {
            if constexpr (std::is_const_v<Data>)
                return self.stream.write(static_cast<const char *>(data), count) ? 0 : -1;
            else
                return self.stream.read(static_cast<char *>(data), count) ? 0 : -1;
        } catch (...) {
            self.exception = std::current_exception();
            return -1;
        }
    }

    cuckoo_status finish(cuckoo_status status) const {
        if (exception)
            std::rethrow_exception(exception);
        return status;
    }
};

} // namespace detail

} // namespace cuckoo

#endif
