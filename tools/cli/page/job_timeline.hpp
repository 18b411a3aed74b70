// The page's runs, with every job and process of each over its lifetime.
#pragma once

#include "page_writer.hpp"
#include "process_details.hpp"

namespace phasetrace::cli {

void write_timeline(page_writer& page, const profile& all, const process_details& details);

} // namespace phasetrace::cli
