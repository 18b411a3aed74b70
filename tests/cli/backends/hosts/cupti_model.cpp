#include "cupti_model.hpp"

#include <cupti.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <deque>
#include <set>
#include <thread>
#include <unistd.h>
#include <utility>

namespace {

#if CUPTI_API_VERSION >= 130100
using record = CUpti_ActivityKernel11;
#elif CUPTI_API_VERSION >= 130000
using record = CUpti_ActivityKernel10;
#else
using record = CUpti_ActivityKernel9;
#endif

using callback_key = std::pair<CUpti_CallbackDomain, CUpti_CallbackId>;

struct buffer {
  record* records = nullptr;
  std::size_t size = 0, count = 0;
};

/// What `cuptiFinalize` undoes.
struct attachment {
  CUpti_CallbackFunc callback = nullptr;
  std::set<callback_key> hooked;
  CUpti_BuffersCallbackRequestFunc request = nullptr;
  CUpti_BuffersCallbackCompleteFunc complete = nullptr;
  bool is_tracing = false;
  std::deque<buffer> buffers;
};

struct machine : attachment {
  std::vector<std::pair<record*, model::kernel>> running;
  /// The buffers of a failed CUPTI, which it never gives back.
  std::vector<std::deque<buffer>> abandoned;
  int driver_version = CUDA_VERSION;
  std::uint32_t next_id = 1;
  std::size_t to_drop = 0, dropped = 0;
  pid_t cuda_owner = 0;
  bool is_flushing = false, refuses_flushes = false;
  const std::chrono::steady_clock::time_point origin = std::chrono::steady_clock::now();
};

/// Exit handlers use it.
machine& state() {
  static auto* const made = new machine;
  return *made;
}

/// CUPTI's clock has an origin of its own.
constexpr std::uint64_t origin_ns = 5'000'000'000;

void require(bool holds, const char* rule) {
  if (holds)
    return;
  std::fprintf(stderr, "the model of CUPTI: %s\n", rule);
  std::abort();
}

bool is_child_of_cuda_user() { return state().cuda_owner != 0 && state().cuda_owner != getpid(); }

std::string name_of(callback_key key) {
  const char* name = nullptr;
  return cuptiGetCallbackName(key.first, key.second, &name) == CUPTI_SUCCESS && name != nullptr ? name : "";
}

callback_key key_of(const std::string& function) {
  const bool is_runtime = function.rfind("cuda", 0) == 0;
  callback_key key{is_runtime ? CUPTI_CB_DOMAIN_RUNTIME_API : CUPTI_CB_DOMAIN_DRIVER_API, 1};
  while (name_of(key) != function)
    require(++key.second < 2000, "there is no such function");
  return key;
}

void notify(callback_key key, const void* data) {
  if (state().hooked.count(key) != 0)
    state().callback(nullptr, key.first, key.second, data);
}

void start(const model::kernel& launched, std::uint32_t id, bool is_in_graph) {
  machine& all = state();
  if (all.to_drop != 0) {
    --all.to_drop;
    ++all.dropped;
    return;
  }
  if (all.buffers.empty() || (all.buffers.back().count + 1) * sizeof(record) > all.buffers.back().size) {
    std::uint8_t* bytes = nullptr;
    std::size_t size = 0, most = 0;
    all.request(&bytes, &size, &most);
    require(bytes != nullptr && most == 0, "the client lent no buffer, or limited it");
    all.buffers.push_back({reinterpret_cast<record*>(bytes), size, 0});
  }
  record& added = all.buffers.back().records[all.buffers.back().count++] = {};
  added.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL;
  added.correlationId = id;
  added.name = launched.name;
  added.deviceId = launched.device;
  added.streamId = launched.stream;
  added.graphId = is_in_graph ? 1 : 0;
  all.running.emplace_back(&added, launched);
}

void call_with_id(const std::string& function, const std::vector<model::kernel>& kernels, int error,
                  std::uint32_t id) {
  static const callback_key usual = key_of("cuLaunchKernel");
  const callback_key key = function == "cuLaunchKernel" ? usual : key_of(function);
  CUpti_CallbackData data{};
  data.functionName = function.c_str();
  data.correlationId = id;
  data.callbackSite = CUPTI_API_ENTER;
  notify(key, &data);
  if (key.first == CUPTI_CB_DOMAIN_RUNTIME_API)
    call_with_id("cuLaunchKernel", kernels, error, id);
  else if (state().is_tracing && !is_child_of_cuda_user())
    for (const model::kernel& each : kernels)
      start(each, id, function == "cuGraphLaunch");
  data.callbackSite = CUPTI_API_EXIT;
  data.functionReturnValue = &error;
  notify(key, &data);
}

} // namespace

void model::call(const std::string& function, const std::vector<kernel>& kernels, int error) {
  if (state().cuda_owner == 0)
    state().cuda_owner = getpid();
  call_with_id(function, kernels, is_child_of_cuda_user() ? CUDA_ERROR_NOT_INITIALIZED : error,
               state().next_id++);
}

void model::synchronize() {
  for (const auto& [held, ran] : std::exchange(state().running, {})) {
    held->start = origin_ns + ran.start_ns;
    held->end = held->start + ran.length_ns;
  }
}

std::vector<std::string> model::hooked_functions() {
  std::vector<std::string> names;
  for (const callback_key& key : state().hooked)
    if (key.first == CUPTI_CB_DOMAIN_DRIVER_API || key.first == CUPTI_CB_DOMAIN_RUNTIME_API)
      names.push_back(name_of(key));
  return names;
}

void model::set_driver_version(int version) { state().driver_version = version; }
void model::set_next_correlation_id(std::uint32_t id) { state().next_id = id; }
void model::spoil_last_record() { state().running.back().first->kind = CUPTI_ACTIVITY_KIND_INVALID; }
void model::drop_records(std::size_t count) { state().to_drop = count; }
void model::refuse_flushes() { state().refuses_flushes = true; }

void model::fail_fatally(const char* message) {
  CUpti_StateData data{};
  data.notification = {CUPTI_ERROR_UNKNOWN, message};
  notify({CUPTI_CB_DOMAIN_STATE, CUPTI_CBID_STATE_FATAL_ERROR}, &data);
  state().abandoned.push_back(std::exchange<attachment>(state(), {}).buffers);
  state().running.clear();
}

// NOLINTBEGIN(readability-identifier-naming)
CUptiResult cuptiSubscribe(CUpti_SubscriberHandle* subscriber, CUpti_CallbackFunc callback,
                           void* /*unused*/) {
  if (state().driver_version < CUDA_VERSION / 1000 * 1000) {
    require(CUDA_VERSION < 13000, "a library of CUDA 13 may crash without its driver");
    return CUPTI_ERROR_NOT_INITIALIZED;
  }
  if (state().callback != nullptr)
    return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
  state().callback = callback;
  *subscriber = reinterpret_cast<CUpti_SubscriberHandle>(&state());
  return CUPTI_SUCCESS;
}

/// The numbers of calls start again.
CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle /*subscriber*/) {
  require(state().callback != nullptr, "there is no subscriber to remove");
  state().callback = nullptr;
  state().hooked.clear();
  state().next_id = 1;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableCallback(std::uint32_t enable, CUpti_SubscriberHandle /*subscriber*/,
                                CUpti_CallbackDomain domain, CUpti_CallbackId id) {
  require(enable == 1 && state().callback != nullptr, "only a subscriber enables callbacks");
  state().hooked.emplace(domain, id);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc request,
                                           CUpti_BuffersCallbackCompleteFunc complete) {
  state().request = request;
  state().complete = complete;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind) {
  state().is_tracing |= kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind) {
  state().is_tracing &= kind != CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL;
  return CUPTI_SUCCESS;
}

/// Unless it is forced, it holds back each buffer with a kernel that is running. Another thread delivers
/// them.
CUptiResult cuptiActivityFlushAll(std::uint32_t flag) {
  machine& all = state();
  require(!is_child_of_cuda_user(), "a flush would wait for a thread of the parent");
  require(!all.is_flushing, "a flush would wait for the callback that made it");
  require(all.complete != nullptr, "a flush needs callbacks");
  if (all.refuses_flushes)
    return CUPTI_ERROR_UNKNOWN;
  all.is_flushing = true;
  if (flag == CUPTI_ACTIVITY_FLAG_FLUSH_FORCED)
    all.running.clear();
  for (const buffer& each : std::exchange(all.buffers, {})) {
    if (flag == 0 && std::any_of(each.records, each.records + each.count,
                                 [](const record& held) { return held.end == 0; }))
      all.buffers.push_back(each);
    else
      std::thread{all.complete, nullptr,
                  0U,           reinterpret_cast<std::uint8_t*>(each.records),
                  each.size,    each.count * sizeof(record)}
          .join();
  }
  all.is_flushing = false;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext /*context*/, std::uint32_t /*stream*/,
                                              std::size_t* dropped) {
  *dropped = std::exchange(state().dropped, 0);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetTimestamp(std::uint64_t* timestamp) {
  const std::chrono::nanoseconds age = std::chrono::steady_clock::now() - state().origin;
  *timestamp = origin_ns + static_cast<std::uint64_t>(age.count());
  return CUPTI_SUCCESS;
}

#if CUPTI_API_VERSION >= 130200 // No function of the real library works without a real driver.
CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain domain, std::uint32_t id, const char** name) {
  static const std::vector<const char*> driver{"cuMemsetD8_v2",
                                               "cuLaunchKernel",
                                               "cuLaunchKernelEx",
                                               "cuLaunchKernelEx_ptsz",
                                               "cuLaunchHostFunc",
                                               "cuGraphLaunch",
                                               "cuLaunchCooperativeKernel",
                                               "cuLaunchCooperativeKernelMultiDevice"},
      runtime{"cudaMalloc_v3020", "cudaLaunchKernel_v7000", "cudaLaunchKernel_ptsz_v7000",
              "cudaLaunchKernelExC_v11060", "cudaGraphLaunch_v10000"};
  const std::vector<const char*>& names = domain == CUPTI_CB_DOMAIN_DRIVER_API ? driver : runtime;
  *name = id - 1 < names.size() ? names[id - 1] : nullptr;
  return *name != nullptr ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_PARAMETER;
}

CUptiResult cuptiActivityGetNextRecord(std::uint8_t* bytes, std::size_t used, CUpti_Activity** last) {
  std::uint8_t* next = *last != nullptr ? reinterpret_cast<std::uint8_t*>(*last) + sizeof(record) : bytes;
  if (next >= bytes + used)
    return CUPTI_ERROR_MAX_LIMIT_REACHED;
  if (reinterpret_cast<CUpti_Activity*>(next)->kind == CUPTI_ACTIVITY_KIND_INVALID)
    return CUPTI_ERROR_INVALID_KIND;
  *last = reinterpret_cast<CUpti_Activity*>(next);
  return CUPTI_SUCCESS;
}
#endif

CUresult cuDriverGetVersion(int* version) {
  *version = state().driver_version;
  return *version != 0 ? CUDA_SUCCESS : CUDA_ERROR_STUB_LIBRARY;
}

/// Two devices like an H100, of which the second has one multiprocessor less.
CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute which, CUdevice device) {
  *value = which == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR  ? 9
           : which == CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT    ? 132 - device
           : which == CU_DEVICE_ATTRIBUTE_CLOCK_RATE              ? 1'980'000
           : which == CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE       ? 2'619'000
           : which == CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH ? 5120
                                                                  : 0;
  return device < 2 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}
// NOLINTEND(readability-identifier-naming)
