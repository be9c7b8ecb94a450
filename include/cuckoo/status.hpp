// Status codes, error messages and the exception type.
// This file is a part of <cuckoo.hpp>. Include that header instead.
//
// SPDX-License-Identifier: MIT OR Apache-2.0

#ifndef CUCKOO_STATUS_HPP
#define CUCKOO_STATUS_HPP

#include "../cuckoo.h"

#include <cerrno>
#include <cstdint>
#include <ostream>
#include <stdexcept>
#include <string>
#include <system_error>

namespace cuckoo {

/// A cuckoo_status that does not convert to bool, where `ok` would be false.
enum class [[nodiscard]] Status : std::int32_t{
    ok = CUCKOO_OK,
    not_found = CUCKOO_NOT_FOUND,
    already_present = CUCKOO_ALREADY_PRESENT,
    full = CUCKOO_FULL,
    too_many_copies = CUCKOO_TOO_MANY_COPIES,
    invalid_argument = CUCKOO_INVALID_ARGUMENT,
    out_of_memory = CUCKOO_OUT_OF_MEMORY,
    io_error = CUCKOO_IO_ERROR,
    corrupt = CUCKOO_CORRUPT,
    unsupported_version = CUCKOO_UNSUPPORTED_VERSION,
    incompatible = CUCKOO_INCOMPATIBLE,
    read_only = CUCKOO_READ_ONLY,
    buffer_too_small = CUCKOO_BUFFER_TOO_SMALL,
    internal_error = CUCKOO_INTERNAL_ERROR,
};

inline const char *message(Status status) noexcept {
    return cuckoo_status_message(static_cast<cuckoo_status>(status));
}
inline std::ostream &operator<<(std::ostream &out, Status status) { return out << message(status); }

/// The cause of this thread's last failed call. not_found and already_present do not change it.
inline std::string last_error() { return cuckoo_last_error(); }
inline const char *version() noexcept { return cuckoo_version(); }

/// A failure to create or store a filter. what() names the invalid value or the path.
class Error : public std::runtime_error {
  public:
    Error(Status status, const char *cause, int error_number = 0)
        : std::runtime_error(cause), status_(status), error_number_(error_number) {}

    Status status() const noexcept { return status_; }
    /// The errno of a Status::io_error, and otherwise 0.
    std::error_code code() const noexcept { return {error_number_, std::generic_category()}; }

  private:
    Status status_;
    int error_number_;
};

namespace detail {

inline void throw_if_error(cuckoo_status status) {
    if (status == CUCKOO_OK)
        return;
    const int error_number = status == CUCKOO_IO_ERROR ? errno : 0;
    throw Error(static_cast<Status>(status), cuckoo_last_error(), error_number);
}

} // namespace detail

} // namespace cuckoo

#endif
