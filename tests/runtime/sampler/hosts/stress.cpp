// Everything that makes a stock unwinder crash or hang in a signal handler, on threads of its own, all at
// once.
#include "host.hpp"

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <dlfcn.h>
#include <stdexcept>
#include <sys/mman.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>
#include <vector>

// NOLINTBEGIN(readability-identifier-naming)
extern "C" void __register_frame(void* entries);
extern "C" void __deregister_frame(void* entries);
// NOLINTEND(readability-identifier-naming)

namespace {

void allocate() {
  std::vector<void*> blocks(200);
  for (std::size_t i = 0; i < blocks.size(); ++i)
    blocks[i] = std::malloc(i * i * 7);
  for (void* each : blocks)
    std::free(each);
}

KEPT void throw_from(int depth) {
  const std::vector<int> needs_cleanup(3);
  PHASETRACE_PHASE("throwing");
  if (depth == 0)
    throw std::runtime_error{"thrown"};
  throw_from(depth - 1);
}

void throw_and_catch() {
  try {
    throw_from(8);
  } catch (const std::runtime_error&) {
  }
}

void load_and_unload() {
  void* plugin = dlopen(PLUGIN, RTLD_LAZY);
  reinterpret_cast<void (*)(void (*)())>(dlsym(plugin, "plugin_call"))(allocate);
  try {
    reinterpret_cast<void (*)()>(dlsym(plugin, "plugin_throw"))();
  } catch (const std::runtime_error&) {
  }
  dlclose(plugin);
}

void fork_and_wait() {
  const pid_t child = fork();
  if (child == 0)
    _exit(0);
  int state = 0;
  if (waitpid(child, &state, 0) != child || state != 0)
    std::abort();
}

/// Often at the address that the plugin has just left.
void compile_and_run() {
  // push rbp; mov rbp, rsp; mov ecx, 20000; 1: dec ecx; jnz 1b; call rdi; pop rbp; ret
  const unsigned char code[] = {0x55, 0x48, 0x89, 0xE5, 0xB9, 0x20, 0x4E, 0,   0,
                                0xFF, 0xC9, 0x75, 0xFC, 0xFF, 0xD7, 0x5D, 0xC3};
  constexpr std::size_t size = std::size_t{5} * 4096;
  void* pages = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  std::memcpy(pages, code, sizeof code);
  mprotect(pages, size, PROT_READ | PROT_EXEC);
  struct {
    unsigned char shared[24] = {20, 0, 0, 0, 0, 0, 0, 0, 1, 0, 1, 0x78, 16, 0x0C, 6, 16, 0x90, 1, 0x86, 2};
    std::uint32_t length = 20, back_to_shared = 28;
    void* start = nullptr;
    std::uint64_t code_size = sizeof code, end = 0;
  } entries;
  entries.start = pages;
  __register_frame(&entries);
  reinterpret_cast<void (*)(void (*)())>(pages)(throw_and_catch);
  __deregister_frame(&entries);
  munmap(pages, size);
}

void start_threads() {
  std::thread{[from = pt::current_context()] {
    const pt::adopted_context here{from};
    allocate();
  }}.join();
}

int stress(double seconds) {
  std::atomic<bool> goes_on{true};
  std::vector<std::thread> threads;
  const std::pair<const char*, void (*)()> jobs[] = {{"malloc", allocate},        {"throw", throw_and_catch},
                                                     {"dlopen", load_and_unload}, {"fork", fork_and_wait},
                                                     {"jit", compile_and_run},    {"threads", start_threads}};
  for (const auto& job : jobs)
    threads.emplace_back([&goes_on, job] {
      while (goes_on)
        pt::profile_phase(job.first, job.second);
    });
  std::this_thread::sleep_for(std::chrono::duration<double>{seconds});
  goes_on = false;
  for (std::thread& each : threads)
    each.join();
  return 0;
}

const bool added = add_mode("stress", stress);

} // namespace
