// Records from everywhere that code runs outside main.
#include <phasetrace/phase.hpp>

#include <atomic>
#include <cstdlib>
#include <pthread.h>
#include <thread>

namespace {

struct records_when_destroyed {
  ~records_when_destroyed() { const phasetrace::phase guard{name}; }
  const char* name;
};

const struct records_when_constructed {
  records_when_constructed() { PHASETRACE_PHASE("static constructor"); }
} constructed;
const records_when_destroyed destroyed{"static destructor"};
thread_local records_when_destroyed per_thread{"thread-local destructor"};
std::atomic<bool> is_spinning{false};

} // namespace

int main() {
  std::atexit([] { PHASETRACE_PHASE("atexit"); });
  pthread_key_t key{};
  pthread_key_create(&key, [](void*) { PHASETRACE_PHASE("key destructor"); });
  std::thread{[key] {
    pthread_setspecific(key, &per_thread);
    PHASETRACE_PHASE("thread");
  }}.join();
  static_cast<void>(per_thread.name);
  std::thread{[] {
    for (;; is_spinning = true) {
      PHASETRACE_PHASE("detached");
    }
  }}.detach();
  while (!is_spinning)
    std::this_thread::yield();
}
