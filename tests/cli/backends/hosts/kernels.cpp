// Plays CUPTI's part with constructed calls and records, which the real library walks.
#include <phasetrace/integrations/cupti.hpp>
#include <phasetrace/phase.hpp>

#include <cstdio>
#include <thread>
#include <vector>

namespace {

namespace pt = phasetrace;
using pt::detail::cupti_client;

void call(const char* function, std::uint32_t id) {
  CUpti_CallbackData data{};
  data.functionName = function;
  data.correlationId = id;
  for (const CUpti_ApiCallbackSite site : {CUPTI_API_ENTER, CUPTI_API_EXIT}) {
    data.callbackSite = site;
    cupti_client::on_call(nullptr, CUPTI_CB_DOMAIN_DRIVER_API, 0, &data);
  }
}

struct kernel {
  std::uint32_t launch;
  const char* name;
  /// From the first launch. A length of 0 stands for one that has not finished.
  std::uint64_t start_ns, length_ns;
  std::uint32_t device = 0, stream = 7, graph = 0;
};

void report(std::uint64_t origin, const std::vector<kernel>& kernels) {
  std::uint8_t* buffer = nullptr;
  std::size_t size = 0, most = 0, used = 0;
  cupti_client::lend_buffer(&buffer, &size, &most);
  for (const kernel& each : kernels) {
    pt::detail::cupti_kernel_record record{};
    record.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL;
    record.correlationId = each.launch;
    record.name = each.name;
    record.start = origin + each.start_ns;
    record.end = each.length_ns != 0 ? record.start + each.length_ns : 0;
    record.deviceId = each.device;
    record.streamId = each.stream;
    record.graphId = each.graph;
    std::memcpy(buffer + used, &record, sizeof record);
    used += sizeof record;
  }
  cupti_client::read_buffer(nullptr, 0, buffer, size, used);
}

void launch_all(pt::cupti_backend& backend) {
  PHASETRACE_PHASE("compile");
  call("cuLaunchKernel", 1); // Before the capture.
  backend.start({});
  {
    PHASETRACE_PHASE("autotune", "tile=64");
    call("cuLaunchKernel", 2);
    call("cudaLaunchKernel_ptsz", 3);
    call("cuMemAlloc", 4);
    std::thread{[from = pt::current_context()] {
      const pt::adopted_context here{from};
      PHASETRACE_PHASE("measure", "tile=128");
      call("cuLaunchKernelEx", 5);
    }}.join();
  }
  call("cuGraphLaunch", 6);
  call("cuLaunchKernel", 7);
  std::thread{[] { call("cuLaunchKernel", 8); }}.join();
  backend.stop({});
  call("cuLaunchKernel", 9);
}

void launch_deep(int depth, std::uint32_t id) {
  PHASETRACE_PHASE("a level of a deep recursion", std::string(depth == 0 ? 3000 : 0, 's'));
  depth == 0 ? call("cuLaunchKernel", id) : launch_deep(depth - 1, id);
}

void describe_devices() {
  for (const int device : {0, 1})
    for (const auto& [fact, value] : {std::pair{"arch", 90}, {"num_sms", 132 - device}})
      pt::detail::kernel_ledger::describe_device(device, fact, value);
}

} // namespace

int main(int /*argc*/, char** argv) {
  const std::string_view mode = argv[1];
  const auto origin = static_cast<std::uint64_t>(pt::detail::os::wall_ns());
  pt::cupti_backend backend;
  if (mode == "available") {
    std::fputs(backend.available({}).error().c_str(), stdout);
  } else if (mode == "long") {
    backend.start({});
    launch_deep(100, 1);
    launch_deep(100, 2);
    const std::string name(2000, 'k');
    report(origin, {{1, (name + '1').c_str(), 0, 10}, {2, (name + '2').c_str(), 10, 20}});
  } else {
    launch_all(backend);
    // After their phases have ended, out of order, and on two threads.
    const char* const matmul = "_Z6matmulPf";
    std::thread{[&] { report(origin, {{3, matmul, 5000, 2000}, {6, "node", 9000, 500, 0, 7, 1}}); }}.join();
    report(origin, {{1, "early", 0, 1},
                    {2, matmul, 1000, 3000},
                    {4, "unlaunched", 0, 1},
                    {5, matmul, 1000, 700, 1, 8},
                    {6, "node", 9200, 500, 0, 7, 1},
                    {7, "unfinished", 1, 0},
                    {8, "stray", 20'000, 40},
                    {9, "late", 0, 1}});
    describe_devices();
  }
}
