// The back end that `phasetrace run --backend` chose. The command drives the tool, so a compiler starts no
// process and compiles none of that: it only says when a capture starts and stops, and waits for the answer.
//
//   question   "+ID PHASE" starts a capture, and "-ID" stops it
//   answer     "+LABEL" for success, or "-REASON"
#pragma once

#include <phasetrace/listeners/profiler/backend.hpp>
#include <phasetrace/platform/linux/local_socket.hpp>
#include <phasetrace/runtime/sampler/backend_module.hpp>
#include <phasetrace/runtime/settings.hpp>

#include <memory>
#include <string>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// The command sets them, and users do not. A back end may have a module, a socket, or both.
inline constexpr const char *backend_module_variable = "PHASETRACE_BACKEND_MODULE",
                            *backend_socket_variable = "PHASETRACE_BACKEND_SOCKET",
                            *backend_patience_variable = "PHASETRACE_BACKEND_PATIENCE";

class launcher_backend final : public profiler_backend {
public:
  launcher_backend() = default;
  launcher_backend(const launcher_backend&) = delete;
  launcher_backend& operator=(const launcher_backend&) = delete;

  ~launcher_backend() override {
    if (module_ != nullptr)
      module_->close();
  }

  status available(const profiler_setup& /*setup*/) override {
    socket_ = text_setting(backend_socket_variable);
    read_setting(backend_patience_variable, {1, 1e9, "a number of seconds"}, patience_seconds_);
    if (const std::string path{text_setting(backend_module_variable)}; !path.empty()) {
      const phasetrace::result<const backend_module*> opened = open_backend_module(path);
      if (!opened)
        return failure{opened.error()};
      module_ = *opened;
    }
    return {};
  }

  status start(const capture& begun) override {
    std::string label;
    status started = ask('+' + std::to_string(begun.id) + ' ' + begun.phase, label);
    if (started && module_ != nullptr)
      module_->start(label.c_str(), begun.depth);
    return started;
  }

  status stop(const capture& ended) override {
    if (module_ != nullptr)
      module_->stop();
    std::string label;
    return ask('-' + std::to_string(ended.id), label);
  }

  /// The command says how to open it.
  std::string result() override { return {}; }

private:
  status ask(const std::string& question, std::string& label) const {
    if (socket_.empty())
      return {};
    const phasetrace::result<std::string> answer = os::ask(socket_, question, patience_seconds_);
    if (!answer)
      return failure{"cannot reach the `phasetrace run` that drives the tool: " + answer.error()};
    label = answer->substr(1);
    return answer->front() == '+' ? status{} : failure{label};
  }

  std::string socket_;
  int patience_seconds_ = 60;
  const backend_module* module_ = nullptr;
};

/// Null if it chose none.
inline std::shared_ptr<profiler_backend> backend_chosen_by_launcher() {
  if (text_setting(backend_module_variable).empty() && text_setting(backend_socket_variable).empty())
    return nullptr;
  return std::shared_ptr<profiler_backend>{new launcher_backend};
}

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
