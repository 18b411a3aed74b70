// lifetimes CASE FOLDER: sessions and listeners that end at awkward moments.
#include <phasetrace/phase.hpp>
#include <phasetrace/session.hpp>

#include <atomic>
#include <memory>
#include <thread>

namespace pt = phasetrace;

namespace {

void destroy_session_inside_phases(std::unique_ptr<pt::session> session) {
  PHASETRACE_PHASE("outer");
  { PHASETRACE_PHASE("finished"); }
  PHASETRACE_PHASE("inner");
  session.reset();
  PHASETRACE_PHASE("too late");
}

void destroy_session_from_listener(std::unique_ptr<pt::session> session) {
  std::atomic<bool> has_recorded{false}, stop{false};
  std::thread busy{[&] {
    for (; !stop; has_recorded = true) {
      PHASETRACE_PHASE("busy");
    }
  }};
  while (!has_recorded)
    std::this_thread::yield();
  {
    const pt::subscription stopper =
        pt::on_phase_end([&session](const pt::event&) { session.reset(); }, "last");
    { PHASETRACE_PHASE("last"); }
    PHASETRACE_PHASE("too late");
  }
  stop = true;
  busy.join();
}

/// Each removes the other's listener while both are running. Returns how often they ran.
int remove_each_other() {
  std::atomic<int> calls{0};
  pt::subscription a, b;
  const auto removing = [&calls](pt::subscription& other) {
    return [&calls, &other](const pt::event&) {
      for (++calls; calls < 2;)
        std::this_thread::yield();
      other.reset();
    };
  };
  a = pt::on_event(removing(b), "a");
  b = pt::on_event(removing(a), "b");
  std::thread second{[] { pt::record_event("b"); }};
  pt::record_event("a");
  second.join();
  pt::record_event("a");
  pt::record_event("b");
  return calls;
}

} // namespace

int main(int /*argc*/, char** argv) {
  const std::string_view wanted = argv[1];
  pt::session_options options;
  options.directory = argv[2];
  if (wanted == "inside-phases")
    destroy_session_inside_phases(std::make_unique<pt::session>(options));
  else if (wanted == "from-listener")
    destroy_session_from_listener(std::make_unique<pt::session>(options));
  else
    return remove_each_other() == 2 ? 0 : 1;
}
