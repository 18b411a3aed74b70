// A profiler back end that files CUDA kernels under the phases that launched them. It needs the headers of
// CUPTI 12 or later, and -lcupti.
//
// CUPTI calls back on the launching thread, which gives the phase, and later hands over a record of each
// kernel. The two carry the same correlation id. The device is never made to wait.
#pragma once

#include <phasetrace/support/header_begin.hpp>

#include <phasetrace/abi/services.hpp>
#include <phasetrace/integrations/kernel_ledger.hpp>
#include <phasetrace/listeners/callbacks/views.hpp>
#include <phasetrace/listeners/profiler/backend.hpp>
#include <phasetrace/platform/launcher.hpp>

#include <cupti.h>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <string>
#include <utility>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE {

namespace detail {

#if CUPTI_API_VERSION >= 130000
using cupti_kernel_record = CUpti_ActivityKernel10;
#else
using cupti_kernel_record = CUpti_ActivityKernel9;
#endif

/// CUPTI has one client in a process, and its callbacks outlast `main`. So there is one of these, which is
/// never destroyed. Any thread may use it, but only one at a time opens or closes it.
class cupti_client {
public:
  static cupti_client& shared() {
    static auto* const made = new cupti_client;
    return *made;
  }

  /// With no driver some calls succeed, so only the last shows that it is usable.
  status open() {
    pin_this_module();
    CUpti_SubscriberHandle subscriber = nullptr;
    if (const CUptiResult code = cuptiSubscribe(&subscriber, on_call, nullptr); code != CUPTI_SUCCESS)
      return unavailable("cuptiSubscribe", code);
    if (status enabled = enable(subscriber); !enabled) {
      cuptiUnsubscribe(subscriber);
      return enabled;
    }
    std::uint64_t now = 0;
    if (cuptiGetTimestamp(&now) == CUPTI_SUCCESS)
      to_wall_ns_ = os::wall_ns() - static_cast<std::int64_t>(now);
    opened_by_ = os::process_id();
    subscriber_ = subscriber;
    if (!std::exchange(has_exit_hook_, true))
      std::atexit([] { shared().close(); });
    return {};
  }

  /// Kernels that are still running are counted as lost.
  void close() noexcept {
    CUpti_SubscriberHandle subscriber = subscriber_.exchange(nullptr);
    if (subscriber == nullptr || opened_by_ != os::process_id())
      return;
    const os::undisturbed host;
    cuptiUnsubscribe(subscriber);
    cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    cuptiActivityDisable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
  }

  void start() noexcept { ++open_captures_; }

  /// Kernels that are still running are reported after a later capture, or at the end.
  void stop() {
    --open_captures_;
    if (subscriber_.load() == nullptr || !has_launched_.load())
      return;
    if (!has_described_.exchange(true))
      describe_devices();
    cuptiActivityFlushAll(0);
  }

  /// Launching functions are told by their names, since each version of CUDA adds some.
  static void CUPTIAPI on_call(void* /*unused*/, CUpti_CallbackDomain /*domain*/, CUpti_CallbackId /*id*/,
                               const void* data) noexcept {
    const auto& call = *static_cast<const CUpti_CallbackData*>(data);
    cupti_client& self = shared();
    if (call.callbackSite != CUPTI_API_ENTER || self.open_captures_.load() == 0 ||
        call.functionName == nullptr || std::strstr(call.functionName, "Launch") == nullptr)
      return;
    const os::undisturbed host;
    self.ledger_.note_launch(call.correlationId, view_of_current_phase());
    self.has_launched_ = true;
  }

  static void CUPTIAPI lend_buffer(std::uint8_t** buffer, std::size_t* size,
                                   std::size_t* most_records) noexcept {
    *buffer = static_cast<std::uint8_t*>(std::calloc(buffer_size, 1));
    *size = *buffer != nullptr ? buffer_size : 0;
    *most_records = 0; // As many as fit.
  }

  static void CUPTIAPI read_buffer(CUcontext context, std::uint32_t stream, std::uint8_t* buffer,
                                   std::size_t /*size*/, std::size_t used) noexcept {
    const os::undisturbed host;
    for (CUpti_Activity* record = nullptr;
         cuptiActivityGetNextRecord(buffer, used, &record) == CUPTI_SUCCESS;)
      shared().add_record(*record);
    std::free(buffer);
    std::size_t dropped = 0;
    if (cuptiActivityGetNumDroppedRecords(context, stream, &dropped) == CUPTI_SUCCESS && dropped != 0)
      kernel_ledger::count_lost(dropped);
  }

private:
  static constexpr std::size_t buffer_size = std::size_t{1} << 20U;

  static failure unavailable(const char* function, CUptiResult code) {
    const char* name = nullptr;
    cuptiGetResultString(code, &name);
    const bool has_driver =
        os::symbol_in("libcuda.so.1", "cuInit", os::if_not_loaded::load).address != nullptr;
    return {std::string{"CUPTI is unavailable: "} + (has_driver ? "" : "there is no CUDA driver; ") +
            function + " gave " + (name != nullptr ? name : "error") + " (" + std::to_string(code) + ')'};
  }

  static status enable(CUpti_SubscriberHandle subscriber) {
    for (const CUpti_CallbackDomain domain : {CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_CB_DOMAIN_RUNTIME_API})
      if (const CUptiResult code = cuptiEnableDomain(1, subscriber, domain); code != CUPTI_SUCCESS)
        return unavailable("cuptiEnableDomain", code);
    if (const CUptiResult code = cuptiActivityRegisterCallbacks(lend_buffer, read_buffer);
        code != CUPTI_SUCCESS)
      return unavailable("cuptiActivityRegisterCallbacks", code);
    const CUptiResult code = cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
    return code == CUPTI_SUCCESS ? status{} : unavailable("cuptiActivityEnable", code);
  }

  void add_record(const CUpti_Activity& record) {
    if (record.kind != CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL)
      return;
    const auto& ran = reinterpret_cast<const cupti_kernel_record&>(record);
    // A time of 0 stands for one that is not known.
    const auto on_wall = [this](std::uint64_t at) {
      return at == 0 ? 0 : static_cast<std::int64_t>(at) + to_wall_ns_;
    };
    ledger_.add({ran.correlationId, ran.graphId != 0, text_view{ran.name}, ran.deviceId, ran.streamId,
                 on_wall(ran.start), on_wall(ran.end)});
  }

  /// CUPTI's own record of a device lacks its memory's clock and width, so the driver is asked.
  static void describe_devices() {
    void* found = os::symbol_in("libcuda.so.1", "cuDeviceGetAttribute", os::if_not_loaded::fail).address;
    if (found == nullptr)
      return;
    const auto attribute_of = [get = reinterpret_cast<decltype(&cuDeviceGetAttribute)>(found)](
                                  int device, CUdevice_attribute which) {
      int value = 0;
      return get(&value, which, device) == CUDA_SUCCESS ? value : 0;
    };
    constexpr std::pair<const char*, CUdevice_attribute> facts[] = {
        {"bus_width", CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH},
        {"clock_rate", CU_DEVICE_ATTRIBUTE_CLOCK_RATE},
        {"memory_clock_rate", CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE},
        {"num_sms", CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT}};
    for (int device = 0;; ++device) {
      const int major = attribute_of(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
      if (major == 0)
        return;
      kernel_ledger::describe_device(
          device, "arch", 10 * major + attribute_of(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR));
      for (const auto& [name, which] : facts)
        kernel_ledger::describe_device(device, name, attribute_of(device, which));
    }
  }

  kernel_ledger ledger_;
  /// Null while it is closed.
  std::atomic<CUpti_SubscriberHandle> subscriber_{nullptr};
  std::atomic<std::uint32_t> open_captures_{0};
  std::atomic<bool> has_launched_{false}, has_described_{false};
  std::int64_t to_wall_ns_ = 0;
  std::uint32_t opened_by_ = 0;
  bool has_exit_hook_ = false;
};

} // namespace detail

/// For `profiler_options::backend`. While any capture is open, each kernel that the process launches goes to
/// the sessions that are running, under the phases that are open on the launching thread.
class cupti_backend final : public profiler_backend {
public:
  cupti_backend() = default;
  cupti_backend(const cupti_backend&) = delete;
  cupti_backend& operator=(const cupti_backend&) = delete;

  /// Reports the last kernels, and lets go of CUPTI.
  ~cupti_backend() override {
    if (is_open_)
      client_.close();
  }

  status available(const profiler_setup& /*setup*/) override {
    status opened = is_open_ ? status{} : client_.open();
    is_open_ = static_cast<bool>(opened);
    return opened;
  }

  status start(const capture& /*begun*/) override {
    client_.start();
    return {};
  }

  status stop(const capture& /*ended*/) override {
    client_.stop();
    return {};
  }

  /// The kernels are in the sessions' recordings.
  std::string result() override { return {}; }

private:
  detail::cupti_client& client_ = detail::cupti_client::shared();
  bool is_open_ = false;
};

}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE

#include <phasetrace/support/header_end.hpp>
