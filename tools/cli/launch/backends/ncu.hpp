// Taking part of an Nsight Compute report.
#pragma once

#include "tool.hpp"

namespace phasetrace::cli {

/// Exports the kernels of the report `from` that the option `filter` matches with `value`. False if there are
/// none.
result<bool> cut_ncu_report(const outside_tool& ncu, const std::string& from, const std::string& filter,
                            const std::string& value, const std::string& to);

} // namespace phasetrace::cli
