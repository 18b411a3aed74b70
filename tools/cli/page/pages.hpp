// A profile, or a comparison, as one web page that needs nothing else.
#pragma once

#include "compare/comparison.hpp"

#include <phasetrace/analysis/export/export_job.hpp>

namespace phasetrace::cli {

class process_details;

/// `processes` has observed each process of the profile.
status write_html(const detail::export_job& job, process_details& processes);
/// `found` holds one comparison for each measure that the page can switch to. It opens with the first.
std::string diff_as_html(const std::vector<comparison>& found, std::string_view base_path,
                         std::string_view new_path);

} // namespace phasetrace::cli
