// The pprof format. It is here and not in the library because it needs protozero.
#pragma once

#include <phasetrace/analysis/export/export_job.hpp>

namespace phasetrace::cli {

/// The samples, or the phases' self times if there are none. It is not compressed, which pprof accepts.
status write_pprof(const detail::export_job& job);

} // namespace phasetrace::cli
