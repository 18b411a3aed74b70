// The command's demanglers. The library alone has only that of the C++ runtime.
#pragma once

#include <string>

namespace phasetrace::cli {

/// From now on, profiles show the names of clang's newer symbols, and of MSVC's, Rust's and D's.
void use_all_demanglers();

/// On the symbols since the last call that no demangler could read in full. Empty if there was none.
std::string take_demangling_warning();

} // namespace phasetrace::cli
