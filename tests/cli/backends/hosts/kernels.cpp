// Launches kernels on the model of CUPTI. Its first argument says how, and its second is a folder for a
// session.
#include "cupti_model.hpp"

#include <phasetrace/integrations/cupti.hpp>
#include <phasetrace/profiler.hpp>

#include <cstdio>
#include <map>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

namespace {

namespace pt = phasetrace;
using model::call;

pt::session_options own_session;

void launch(const char* name, int times = 1) {
  for (int i = 0; i < times; ++i)
    call("cuLaunchKernel", {{name}});
}

/// Under `run --backend cupti` the profiler is on already, and this changes nothing.
std::shared_ptr<pt::cupti_backend> enable(bool all_phases = true) {
  const auto backend = std::make_shared<pt::cupti_backend>();
  pt::profiler_options options;
  options.backend = backend;
  options.all_phases = all_phases;
  options.log_level = pt::profiler_log_level::warn;
  if (!pt::enable_profiler(options))
    std::exit(1);
  return backend;
}

/// The last kernel outlasts the phase, so CUPTI holds all 100 back. They have finished when this returns.
void tune() {
  {
    PHASETRACE_PHASE("tune");
    launch("matmul", 99);
    model::synchronize();
    launch("matmul");
  }
  model::synchronize();
}

void in_child(void (*work)()) {
  if (fork() == 0) {
    work();
    std::exit(0);
  }
  int status = 1;
  if (wait(&status) < 0 || status != 0)
    std::exit(1);
}

void launch_all() {
  const char* const matmul = "_Z6matmulPf";
  enable(false);
  launch("early");
  {
    const pt::profiled_phase compile{"compile"};
    {
      PHASETRACE_PHASE("autotune", "tile=64");
      call("cuLaunchKernel", {{matmul, 1000, 3000}});
      call("cudaLaunchKernel_ptsz_v7000", {{matmul, 5000, 2000}});
      call("cuMemsetD8_v2", {{"unlaunched"}});
      std::thread{[matmul, from = pt::current_context()] {
        const pt::adopted_context here{from};
        PHASETRACE_PHASE("measure", "tile=128");
        call("cuLaunchKernelEx", {{matmul, 1000, 700, 1, 8}});
      }}.join();
    }
    call("cuGraphLaunch", {{"node", 9000, 500}, {"node", 9200, 500}});
    std::thread{[] { call("cuLaunchKernel", {{"stray", 20'000, 40}}); }}.join();
    model::synchronize();
    launch("unfinished");
  }
  launch("late");
}

void launch_deep(int depth, const model::kernel& kernel) {
  PHASETRACE_PHASE("a level of a deep recursion", std::string(depth == 0 ? 3000 : 0, 's'));
  depth == 0 ? call("cuLaunchKernel", {kernel}) : launch_deep(depth - 1, kernel);
}

void launch_long_names() {
  static const std::string first = std::string(2000, 'k') + '1', second = std::string(2000, 'k') + '2';
  enable();
  launch_deep(100, {first.c_str(), 0, 10});
  launch_deep(100, {second.c_str(), 10, 20});
  model::synchronize();
  pt::disable_profiler();
}

void try_drivers() {
  for (const int version : {0, CUDA_VERSION / 1000 * 1000 - 10, CUDA_VERSION / 1000 * 1000}) {
    model::set_driver_version(version);
    const pt::status opened = pt::cupti_backend{}.available({});
    std::puts(opened ? "available" : opened.error().substr(0, opened.error().find(';')).c_str());
  }
}

/// Each kernel takes 1 ms.
void count_work() {
  const auto run = [](const char* name, std::uint32_t device = 0) {
    call("cuLaunchKernel", {{name, 0, 1'000'000, device}});
    model::synchronize();
  };
  const auto with_work = [](const char* name, const std::function<void()>& body) {
    pt::phase working{name};
    working.add("flops16", 500'000'000'000);
    body();
  };
  enable();
  with_work("one", [&] {
    PHASETRACE_PHASE("inner");
    run("matmul");
    run("matmul");
  });
  with_work("two", [&] { run("matmul"), run("reduce"); });
  with_work("apart", [&] { run("matmul"), run("reduce", 1); });
  with_work("outer", [&] { with_work("counted", [&] { run("matmul"); }), run("reduce"); });
  pt::phase host{"host"};
  host.set("device_id", "0");
}

/// `End` gets a session in which 100 kernels have finished, and ends it ahead of the profiler.
template <void (*End)(std::unique_ptr<pt::session>&)>
void with_session() {
  auto session = std::make_unique<pt::session>(own_session);
  const auto kept = enable();
  tune();
  End(session);
  _exit(0);
}

void destroy(std::unique_ptr<pt::session>& own) { own.reset(); }
void finalize(std::unique_ptr<pt::session>& own) { own->finalize(); }
void finalize_all(std::unique_ptr<pt::session>& /*own*/) { pt::finalize_sessions(); }
void deactivate(std::unique_ptr<pt::session>& own) { own->deactivate(); }
void deactivate_all(std::unique_ptr<pt::session>& /*own*/) { pt::deactivate_sessions(); }

void disable_first(std::unique_ptr<pt::session>& own) {
  pt::disable_profiler(); // The back end lives on.
  own->finalize();
}

void finalize_while_running(std::unique_ptr<pt::session>& own) {
  PHASETRACE_PHASE("open");
  launch("matmul", 2);
  own->finalize();
}

void finalize_in_listener(std::unique_ptr<pt::session>& own) {
  const pt::subscription heard =
      pt::on_time_span([&own](const pt::time_span_event& /*kernel*/) { own->finalize(); });
  PHASETRACE_PHASE("flush");
}

void pause_for_a_while(std::unique_ptr<pt::session>& own) {
  own->deactivate();
  tune();
  own->activate();
  own->finalize();
}

/// The profiler is on in all of these, and the session is autostart's.
const std::map<std::string_view, void (*)()> hazards{
    {"exit", tune},
    {"no sessions",
     [] {
       PHASETRACE_PHASE("tune");
       launch("matmul", 100);
       pt::finalize_sessions();
       model::synchronize();
     }},
    {"fork", [] { in_child(tune); }},
    {"fork and reopen",
     [] {
       in_child([] {
         pt::disable_profiler();
         enable();
         tune();
       });
     }},
    {"fork after use",
     [] {
       tune();
       in_child(tune);
     }},
    {"reopen",
     [] {
       pt::profile_phase("first", [] { call("cuGraphLaunch", {{"node"}}), model::synchronize(); });
       pt::disable_profiler();
       enable();
       launch("outside");
       tune();
     }},
    {"two back ends",
     [] {
       pt::disable_profiler();
       const auto kept = enable();
       pt::disable_profiler();
       enable();
       tune();
     }},
    {"several devices",
     [] {
       PHASETRACE_PHASE("tune");
       call("cuLaunchCooperativeKernelMultiDevice", {{"matmul"}, {"matmul", 0, 1000, 1}});
       model::synchronize();
     }},
    {"no kernel",
     [] {
       pt::profile_phase("tune", [] { call("cuLaunchKernel"), call("cuLaunchKernel", {}, 1); });
       tune();
     }},
    {"evict",
     [] {
       model::set_next_correlation_id(UINT32_MAX - 1000);
       pt::profile_phase("tune", [] { launch("matmul", pt::detail::kernel_ledger::most_launches + 5); });
       launch("outside");
       model::synchronize();
     }},
    {"incomplete",
     [] {
       PHASETRACE_PHASE("tune");
       launch("matmul", 5);
       model::spoil_last_record();
       launch("matmul", 2);
       model::synchronize();
     }},
    {"drop",
     [] {
       model::drop_records(3);
       tune();
     }},
    {"drop all",
     [] {
       model::drop_records(100);
       tune();
     }},
    {"refuse",
     [] {
       model::refuse_flushes();
       model::drop_records(1);
       tune();
     }},
    {"fatal",
     [] {
       pt::profile_phase("tune", [] { launch("matmul", 4), model::synchronize(); });
       {
         PHASETRACE_PHASE("tune");
         launch("matmul", 2);
         call("cudaLaunchKernel_v7000", {{"matmul"}});
         call("cuLaunchKernel", {}, 1);
         model::fail_fatally("the device fell off the bus");
       }
       tune();
     }},
    {"fatal and reopen",
     [] {
       model::fail_fatally(nullptr);
       pt::disable_profiler();
       enable();
       tune();
     }},
    {"hooks", [] {
       for (const std::string& name : model::hooked_functions())
         std::puts(name.c_str());
     }}};

const std::map<std::string_view, void (*)()> others{{"launch", launch_all},
                                                    {"long", launch_long_names},
                                                    {"work", count_work},
                                                    {"drivers", try_drivers},
                                                    {"destroy", with_session<destroy>},
                                                    {"finalize", with_session<finalize>},
                                                    {"finalize all", with_session<finalize_all>},
                                                    {"deactivate", with_session<deactivate>},
                                                    {"deactivate all", with_session<deactivate_all>},
                                                    {"disable first", with_session<disable_first>},
                                                    {"running", with_session<finalize_while_running>},
                                                    {"listener", with_session<finalize_in_listener>},
                                                    {"pause", with_session<pause_for_a_while>}};

} // namespace

int main(int argc, char** argv) {
  own_session.directory = argc > 2 ? argv[2] : "";
  if (const auto found = others.find(argv[1]); found != others.end()) {
    found->second();
  } else {
    enable();
    hazards.at(argv[1])();
  }
}
