// A user's `profiler_backend`, in the form in which the profiler calls it.
#pragma once

#include <phasetrace/listeners/callbacks/views.hpp>
#include <phasetrace/listeners/profiler/backend.hpp>
#include <phasetrace/runtime/sampler/backend.hpp>

#include <exception>
#include <memory>
#include <string>
#include <utility>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

inline namespace PHASETRACE_DETAIL_EXCEPTION_MODE {

/// This class is compiled in the file that enables the profiler. So the back end's exceptions are caught,
/// even if the module that provides the profiler was built without exceptions.
class backend_adapter {
public:
  explicit backend_adapter(std::shared_ptr<profiler_backend> backend) noexcept
      : backend_{std::move(backend)} {}

  bool available(const raw_setup& setup, raw_problem& why) noexcept {
    return succeeds(why, [&] {
      setup_ = {settings_from(*setup.settings), std::string{from_raw(setup.tag)},
                std::string{from_raw(setup.user)}};
      return backend_->available(setup_);
    });
  }

  bool start(const raw_capture& begun, raw_problem& why) noexcept {
    return succeeds(why, [&] { return backend_->start(capture_from(begun)); });
  }

  bool stop(const raw_capture& ended, raw_problem& why) noexcept {
    return succeeds(why, [&] { return backend_->stop(capture_from(ended)); });
  }

  std::string_view result() noexcept {
    PHASETRACE_DETAIL_TRY { command_ = backend_->result(); }
    PHASETRACE_DETAIL_CATCH_ALL { command_.clear(); }
    return command_;
  }

private:
  static capture capture_from(const raw_capture& raw) {
    return {raw.id, std::string{from_raw(raw.phase)}, std::string{from_raw(raw.subject)},
            thread_views::info_of(*raw.thread), raw.depth};
  }

  /// `call()` returns a status.
  template <class Call>
  static bool succeeds(raw_problem& why, Call call) noexcept {
    const auto attempt = [&] {
      const status outcome = call();
      return outcome || fail(why, {outcome.error()});
    };
#ifdef __cpp_exceptions
    try {
      return attempt();
    } catch (const std::exception& thrown) {
      return fail(why, {thrown.what()});
    } catch (...) {
      return fail(why, {"an unknown exception"});
    }
#else
    return attempt();
#endif
  }

  const std::shared_ptr<profiler_backend> backend_;
  profiler_setup setup_;
  std::string command_;
};

}}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail::PHASETRACE_DETAIL_EXCEPTION_MODE
