// The library's own logger: bare lines on standard error.
#pragma once

#include <phasetrace/listeners/call_log/spdlog.hpp>
#include <phasetrace/listeners/call_log/text_buffer.hpp>
#include <phasetrace/platform/posix/console.hpp>
#include <phasetrace/platform/posix/threads.hpp>

#include <memory>
#include <string>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// Unlike spdlog's own it survives a closed pipe, and a `fork` while another thread is writing. It buffers
/// nothing, so the last line before a crash is there.
class stderr_sink final : public spdlog::sinks::sink {
public:
  void log(const spdlog::details::log_msg& message) override {
    text_buffer line;
    line.append({message.payload.data(), message.payload.size()});
    line.append("\n");
    // A pipe takes a long line in pieces, between which another thread's must not fall.
    const os::holding guard{lock};
    os::write_harmlessly(os::standard_error, line.view());
  }

  void flush() override {}
  // The logger is never handed out, so nobody can ask for another layout.
  void set_pattern(const std::string& /*pattern*/) override {}
  void set_formatter(std::unique_ptr<spdlog::formatter> /*formatter*/) override {}

private:
  static inline os::per_process_lock lock; // NOLINT(readability-identifier-naming)
};

inline std::shared_ptr<spdlog::logger> make_stderr_logger() {
  auto logger = std::make_shared<spdlog::logger>("phasetrace", std::make_shared<stderr_sink>());
  logger->set_level(spdlog::level::trace);
  return logger;
}

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
