// Showing what `run --instrument mem-spaces` counted.
#pragma once

#include <phasetrace/analysis/model/model.hpp>

#include <cstddef>
#include <string>

namespace phasetrace::cli {

/// The functions with the most loads and stores, and the command that lists all of `quoted_folder`'s.
std::string format_memory_spaces(const profile& all, std::size_t width, const std::string& quoted_folder);

} // namespace phasetrace::cli
