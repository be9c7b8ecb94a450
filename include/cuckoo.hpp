// cuckoo for C++17: a thin wrapper over cuckoo.h, which has the rules on removing and on threads.
// Link with `pkg-config --cflags --libs cuckoo`.
//
// Calls that modify a filter return a Status. Calls that create or store one throw cuckoo::Error.
//
// SPDX-License-Identifier: MIT OR Apache-2.0

#ifndef CUCKOO_HPP
#define CUCKOO_HPP

#if __cplusplus < 201703L && (!defined(_MSVC_LANG) || _MSVC_LANG < 201703L)
#error "cuckoo.hpp needs C++17. cuckoo.h works from C++11 on."
#endif

#include "cuckoo/filter.hpp"
#include "cuckoo/flags.hpp"
#include "cuckoo/keys.hpp"
#include "cuckoo/options.hpp"
#include "cuckoo/status.hpp"
#include "cuckoo/time.hpp"

#endif
