// Changes subscriptions, and logs, in fork handlers that are older than the library's.
#include <phasetrace/log.hpp>
#include <phasetrace/session.hpp>
#include <phasetrace/trace.hpp>

#include <spdlog/sinks/ostream_sink.h>

#include <cstdio>
#include <optional>
#include <pthread.h>
#include <sstream>
#include <sys/wait.h>
#include <unistd.h>

namespace pt = phasetrace;

namespace {

pt::subscription doomed[3];
std::optional<pt::session> sessions[3];

template <int Handler>
void change_everything() {
  alarm(20);
  PHASETRACE_TRACE(Handler);
  doomed[Handler].reset();
  sessions[Handler]->finalize();
  pt::on_scalar([](const pt::scalar_event&) {}).detach();
  std::printf("%zu ", pt::listeners(pt::listener_kind::event).size());
  std::fflush(stdout);
}

} // namespace

int main() {
  pthread_atfork(change_everything<0>, change_everything<1>, change_everything<2>);
  for (int i = 0; i < 3; ++i) {
    doomed[i] = pt::on_event([](const pt::event&) {});
    sessions[i].emplace();
  }
  std::ostringstream lines;
  pt::log_options options;
  options.logger =
      std::make_shared<spdlog::logger>("host", std::make_shared<spdlog::sinks::ostream_sink_mt>(lines));
  const pt::subscription logging = pt::log_calls(options);

  if (fork() == 0)
    _exit(lines.str().find("Handler=2") != std::string::npos ? 0 : 1);
  int status = 0;
  wait(&status);
  return status == 0 && lines.str().find("Handler=1") != std::string::npos ? 0 : 1;
}
