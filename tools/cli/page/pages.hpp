// A profile, or a comparison, as one web page that needs nothing else.
#pragma once

#include "compare/comparison.hpp"

#include <phasetrace/analysis/export/export_job.hpp>

namespace phasetrace::cli {

class process_details;

/// `processes` has been given each process of the profile.
status write_html(const detail::export_job& job, process_details& processes);
std::string diff_as_html(const comparison& found, std::string_view base_path, std::string_view new_path);

} // namespace phasetrace::cli
