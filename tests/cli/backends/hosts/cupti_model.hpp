// A CUDA device and the part of CUPTI that needs one, by the rules in cupti_activity.h and cupti_callbacks.h.
// Before 13.2, the real library still names the callbacks and walks the records. A client that breaks a rule
// aborts.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace model {

struct kernel {
  const char* name = nullptr;
  /// From the start of the process.
  std::uint64_t start_ns = 0, length_ns = 1000;
  std::uint32_t device = 0, stream = 7;
};

/// Calls a function of CUDA, by its name in CUPTI. One of the runtime calls `cuLaunchKernel` in turn. The
/// kernels run until `synchronize`. In the child of a process that has used CUDA, the call fails.
void call(const std::string& function, const std::vector<kernel>& kernels = {}, int error = 0);
void synchronize();

/// Its callbacks are enabled.
std::vector<std::string> hooked_functions();

/// As CUDA_VERSION, or 0 for the toolkit's stub.
void set_driver_version(int version);
void set_next_correlation_id(std::uint32_t id);
/// The latest record is incomplete in a way that stops a walk of its buffer.
void spoil_last_record();
/// The next records have no room.
void drop_records(std::size_t count);
void refuse_flushes();
/// CUPTI reports it and detaches, with the records that it holds.
void fail_fatally(const char* message);

} // namespace model
