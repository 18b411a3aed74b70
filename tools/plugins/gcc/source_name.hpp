// The names of C++ classes, functions and variables, with their scopes and template arguments.
//
// GCC's own printer substitutes into templates as it prints, which could change the compile. This printer
// only reads GCC's trees.
#pragma once

#include "gcc_headers.hpp"

namespace phasetrace::hooks {

/// "std::vector<int, std::allocator<int>>::push_back", for a type or a declaration of cc1plus. The text lasts
/// until the next call.
std::string_view source_name(tree named) noexcept;

/// "a.cpp:12". The text lasts until the next call of either function.
std::string_view source_line(location_t location) noexcept;

} // namespace phasetrace::hooks
