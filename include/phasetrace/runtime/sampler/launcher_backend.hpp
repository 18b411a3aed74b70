// The back end that `phasetrace run --backend` chose. The command drives the outside tool, so the compiler
// starts no process and contains no code for the tool. It only tells the command when a capture starts and
// stops, and waits for the answer.
//
//   question   "+ID PHASE" starts a capture, and "-ID" stops it
//   answer     "+LABEL" for success, or "-REASON"
//
// Any part of a back end that needs a vendor's headers is a loadable module, which shares the program's bus.
#pragma once

#include <phasetrace/platform/launcher.hpp>
#include <phasetrace/runtime/sampler/backend.hpp>
#include <phasetrace/runtime/sampler/settings.hpp>

#include <string_view>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// The command sets these variables; they are not for users. A back end may have a module, a socket, or both.
inline constexpr const char *backend_module_variable = "PHASETRACE_BACKEND_MODULE",
                            *backend_socket_variable = "PHASETRACE_BACKEND_SOCKET",
                            *backend_patience_variable = "PHASETRACE_BACKEND_PATIENCE";
/// If it is not empty, the NVTX module also marks the time between collections.
inline constexpr const char* backend_gaps_variable = "PHASETRACE_BACKEND_GAPS";

using backend_module = phasetrace_abi_backend_module;

/// Null if it cannot be used.
inline const backend_module* open_backend_module(os::path_view path, raw_problem& why) noexcept {
  const os::found_symbol found = os::symbol_in(path, "phasetrace_backend_module_v1", os::if_not_loaded::load);
  const auto* opened = static_cast<const backend_module*>(found.address);
  const char* reason = opened != nullptr ? opened->open() : found.reason;
  return reason == nullptr || fail(why, {reason}) ? opened : nullptr;
}

class launcher_backend {
public:
  launcher_backend() = default;
  launcher_backend(const launcher_backend&) = delete;
  launcher_backend& operator=(const launcher_backend&) = delete;
  ~launcher_backend() {
    if (module_ != nullptr)
      module_->close();
  }

  static bool is_chosen() noexcept {
    return !text_setting(backend_module_variable).empty() || !text_setting(backend_socket_variable).empty();
  }

  PHASETRACE_DETAIL_COLD bool available(const raw_setup& /*setup*/, raw_problem& why) noexcept {
    socket_.assign({text_setting(backend_socket_variable)});
    read_setting(backend_patience_variable, {1, 1e9, "a number of seconds"}, patience_seconds_);
    const path_text path{text_setting(backend_module_variable)};
    if (path.empty())
      return true;
    if ((module_ = open_backend_module(path, why)) == nullptr)
      return false;
    module_failure_ = reinterpret_cast<phasetrace_abi_backend_failure>(
        os::symbol_in(path, "phasetrace_backend_failure_v1", os::if_not_loaded::fail).address);
    return true;
  }

  bool start(const raw_capture& begun, raw_problem& why) noexcept {
    os::packet text{"+", decimal(begun.id), " ", from_raw(begun.phase)};
    const bool is_started = ask(text, why);
    if (is_started && module_ != nullptr)
      module_->start(text.c_str() + 1, begun.depth);
    return is_started;
  }

  bool stop(const raw_capture& ended, raw_problem& why) noexcept {
    if (module_ != nullptr)
      module_->stop();
    os::packet text{"-", decimal(ended.id)};
    const char* reason = module_failure_ != nullptr ? module_failure_() : nullptr;
    return ask(text, why) && (reason == nullptr || fail(why, {reason}));
  }

  /// Empty, because the command itself prints how to open the result.
  std::string_view result() noexcept { return {}; }

private:
  /// Sends the question in `text`, and replaces it with the answer.
  PHASETRACE_DETAIL_COLD bool ask(os::packet& text, raw_problem& why) const noexcept {
    if (socket_.empty()) {
      text.assign({"+"});
      return true;
    }
    if (const int error = os::ask(socket_, text, patience_seconds_); error != 0 || text.empty())
      return fail(why, {"cannot reach the `phasetrace run` that drives the tool: ",
                        error != 0 ? os::describe_error(error) : "there was no answer"});
    return text.view()[0] == '+' || fail(why, {text.view().substr(1)});
  }

  path_text socket_;
  int patience_seconds_ = 60;
  const backend_module* module_ = nullptr;
  phasetrace_abi_backend_failure module_failure_ = nullptr;
};

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
