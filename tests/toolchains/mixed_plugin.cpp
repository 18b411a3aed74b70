// A plugin that uses all that modules share, and prints what it hears. With -DHOST, the program that loads
// two.
#include <phasetrace/events.hpp>
#include <phasetrace/open_phases.hpp>
#include <phasetrace/phase.hpp>
#include <phasetrace/profiler.hpp>
#include <phasetrace/session.hpp>
#include <phasetrace/trace.hpp>

#include <cstdio>
#include <dlfcn.h>
#include <string>
#include <thread>

namespace pt = phasetrace;

#ifdef HOST
int main(int /*argc*/, char** argv) {
  static char** paths = argv;
  static const auto call = [](int which, void (*inside)()) {
    void* plugin = dlopen(paths[which], RTLD_NOW);
    reinterpret_cast<void (*)(const char*, void (*)())>(dlsym(plugin, "plugin_main"))(
        which == 1 ? "outer" : "inner", inside);
  };
  const pt::session own;
  PHASETRACE_PHASE("host", "a.c");
  call(1, [] { call(2, [] { pt::finalize_sessions(); }); });
  std::printf("host: active %d, captures %d\n", own.is_active(),
              static_cast<int>(pt::profiler_stats().succeeded));
}
#else
namespace {

struct printing_backend : pt::profiler_backend {
  explicit printing_backend(std::string its_name) : name{std::move(its_name)} {}
  pt::status available(const pt::profiler_setup& /*setup*/) override { return {}; }
  pt::status start(const pt::capture& begun) override {
    std::printf("%s captures %s on %s\n", name.c_str(), begun.phase.c_str(), begun.subject.c_str());
    return {};
  }
  pt::status stop(const pt::capture& /*ended*/) override { return {}; }
  std::string result() override { return {}; }

  std::string name;
};

int twice(int value) {
  PHASETRACE_TRACE(value);
  PHASETRACE_RETURN(2 * value);
}

} // namespace

extern "C" __attribute__((visibility("default"))) void plugin_main(const char* name, void (*inside)()) {
  const auto say = [name](const std::string& text) { std::printf("%s hears %s\n", name, text.c_str()); };
  const pt::session own;
  pt::profiler_options options;
  options.backend = std::make_shared<printing_backend>(name);
  options.log_level = pt::profiler_log_level::off;
  pt::enable_profiler(options);

  const pt::subscription events = pt::on_event([say](const pt::event& sent) {
    say(std::string{sent.name} + " from " + std::string{sent.attributes.find("from")->as_text()} + " in " +
        std::string{pt::current_phase()->name});
  });
  const pt::subscription ends = pt::on_phase_end(
      [say](const pt::finished_phase& ended) {
        say(std::string{ended.name} + " under " + std::string{ended.parent->name} + " with " +
            std::string{ended.attributes[0].key});
      },
      "work");
  const pt::subscription calls = pt::on_call([say](const pt::call_event& call) {
    if (call.step == pt::call_step::leave)
      say(std::string{call.name} + " -> " + std::string{call.text()});
  });

  const pt::phase guard{name};
  pt::record_event("hello", {{"from", name}});
  twice(21);
  pt::profiled_phase{"work", name}.add(name, 1);
  inside();
  std::printf("%s: active %d\n", name, own.is_active());
}
#endif
