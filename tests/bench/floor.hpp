// The least that any tracer could do for a phase.
#pragma once

#include "workloads.hpp"

#include <phasetrace/platform/system.hpp>

namespace bench {

/// Two raw clock reads and four stores.
inline void floor_cost() {
  static thread_local volatile std::uint64_t records[1024][4];
  for (std::size_t next = 0; next < batch_size; ++next) {
    volatile std::uint64_t* record = records[next % 1024];
    record[0] = 1;
    record[1] = phasetrace::detail::os::read_counter();
    record[2] = 2;
    record[3] = phasetrace::detail::os::read_counter();
  }
}

} // namespace bench
