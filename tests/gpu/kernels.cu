// Kernels of known number and length, in known phases. Its argument says which; run.sh has the expected
// values.
#include <phasetrace/profiled_phase.hpp>

#include <cstdio>
#include <cstdlib>
#include <string_view>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

namespace pt = phasetrace;

/// In session.cpp, so that nvcc compiles only the light headers.
void run_in_session(const char* folder, void (*work)());

__device__ unsigned long long device_time_ns() {
  unsigned long long now = 0;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}

__device__ void wait_ms(unsigned milliseconds) {
  for (const auto end = device_time_ns() + milliseconds * 1'000'000ULL; device_time_ns() < end;) {
  }
}

// Every tool shows these names as they are.
extern "C" {
__global__ void outside() { wait_ms(1); }
__global__ void tuned() { wait_ms(2); }
__global__ void measured() { wait_ms(5); }
__global__ void replayed() { wait_ms(1); }
__global__ void overlapped() { wait_ms(1); }
__global__ void held() { wait_ms(20); }
}

namespace {

void check(cudaError_t code) {
  if (code == cudaSuccess)
    return;
  std::fprintf(stderr, "CUDA: %s\n", cudaGetErrorString(code));
  std::exit(1);
}

void run(void (*kernel)(), int times) {
  for (int i = 0; i < times; ++i)
    kernel<<<1, 32>>>();
  check(cudaGetLastError());
  check(cudaDeviceSynchronize());
}

/// Two launches are captured, and run three times.
void replay_graph() {
  cudaStream_t stream = nullptr;
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t ready = nullptr;
  check(cudaStreamCreate(&stream));
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  for (int i = 0; i < 2; ++i)
    replayed<<<1, 32, 0, stream>>>();
  check(cudaStreamEndCapture(stream, &graph));
  check(cudaGraphInstantiateWithFlags(&ready, graph, 0));
  for (int i = 0; i < 3; ++i)
    check(cudaGraphLaunch(ready, stream));
  check(cudaStreamSynchronize(stream));
}

void run_phases() {
  {
    PHASETRACE_PHASE("measure"); // A filter for this name must not take it.
    run(outside, 1);
  }
  {
    const pt::profiled_phase tuning{"tune"};
    run(tuned, 3);
    PHASETRACE_PHASE("measure");
    run(measured, 2);
  }
  run(outside, 1);
  const pt::profiled_phase second{"again"};
  run(tuned, 1);
}

/// The collection begins on one thread and ends on another.
void run_across_threads() {
  int begun[2], ended[2];
  char byte = 0;
  if (pipe(begun) != 0 || pipe(ended) != 0)
    std::exit(1);
  std::thread other;
  pt::profile_phase("first", [&] {
    other = std::thread{[&] {
      const pt::profiled_phase guard{"second"};
      char own = 0;
      if (write(begun[1], &own, 1) == 1 && read(ended[0], &own, 1) == 1)
        run(overlapped, 2);
    }};
    if (read(begun[0], &byte, 1) == 1)
      run(overlapped, 1);
  });
  if (write(ended[1], &byte, 1) != 1)
    std::exit(1);
  other.join();
  run(outside, 1);
}

/// The last kernel outlasts its phase, so CUPTI holds the buffer back.
void outlast_phase() {
  pt::profile_phase("tune", [] {
    run(tuned, 3);
    held<<<1, 32>>>();
  });
  check(cudaDeviceSynchronize());
}

} // namespace

int main(int argc, char** argv) {
  const std::string_view mode = argc > 1 ? argv[1] : "";
  if (mode == "probe") {
    int devices = 0;
    check(cudaGetDeviceCount(&devices));
    cudaDeviceProp first{};
    check(cudaGetDeviceProperties(&first, 0));
    std::printf("%d%d %d %s\n", first.major, first.minor, first.multiProcessorCount, first.name);
  } else if (mode == "phases") {
    run_phases();
  } else if (mode == "threads") {
    run_across_threads();
  } else if (mode == "graph") {
    pt::profile_phase("graph", replay_graph);
  } else if (mode == "session" && argc > 2) {
    run_in_session(argv[2], outlast_phase);
  } else if (mode == "fork") {
    if (fork() == 0) {
      outlast_phase();
      std::exit(0);
    }
    int status = 1;
    return wait(&status) > 0 && status == 0 ? 0 : 1;
  } else {
    return 2;
  }
}
