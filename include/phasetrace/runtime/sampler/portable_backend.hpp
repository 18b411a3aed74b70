// What stands for the built-in back ends in the portable mode, which has no sampler and drives no tool.
#pragma once

#include <phasetrace/listeners/profiler/backend.hpp>
#include <phasetrace/runtime/sampler/profiler_log.hpp>
#include <phasetrace/session.hpp> // So that profiler.hpp declares the same names in both modes.

#include <memory>
#include <string>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

class builtin_backend final : public profiler_backend {
public:
  explicit builtin_backend(const profiler_log& /*log*/) noexcept {}

  status available(const profiler_setup& /*setup*/) override { return refusal(); }
  status start(const capture& /*begun*/) override { return refusal(); }
  status stop(const capture& /*ended*/) override { return refusal(); }
  std::string result() override { return {}; }
  void shut_down() noexcept {}

private:
  static failure refusal() { return {"the portable mode has no sampler"}; }
};

inline std::shared_ptr<profiler_backend> backend_chosen_by_launcher() noexcept { return nullptr; }

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
