// The page's scaling plots.
#pragma once

#include "page_writer.hpp"
#include "scaling/growth.hpp"

namespace phasetrace::cli {

void write_scaling(page_writer& page, const build_growth& growth);

} // namespace phasetrace::cli
