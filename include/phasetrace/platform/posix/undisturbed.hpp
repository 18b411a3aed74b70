// Hiding the library's system calls from the code that it interrupts.
#pragma once

#include <phasetrace/support/build_mode.hpp>

#include <cerrno>
#include <pthread.h>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail { namespace os {

/// Restores `errno` at the end of its scope, and holds back thread cancellation until then: a guard may close
/// between the host's failed call and its look at `errno`, and cancellation cannot unwind through `noexcept`.
class undisturbed {
public:
  undisturbed() noexcept { pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state_); }
  ~undisturbed() {
    pthread_setcancelstate(cancel_state_, nullptr);
    errno = errno_;
  }
  undisturbed(const undisturbed&) = delete;
  undisturbed& operator=(const undisturbed&) = delete;

private:
  int errno_ = errno;
  int cancel_state_ = PTHREAD_CANCEL_ENABLE;
};

}}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail::os
