#include "tools.hpp"

#include <algorithm>
#include <cmath>
#include <map>

namespace {

const char* const kernels_host = BINARY_DIR "/tests/cli/backends/kernels-host";

bool has_cupti() {
#ifdef HAS_CUPTI
  return true;
#else
  test::note_skipped("the back end cupti: CUPTI was not found");
  return false;
#endif
}

test::json exported(const std::string& format, const std::string& folder) {
  return test::json::parse(test::phasetrace({"export", "--format", format, "-o", "-", folder}).out);
}

const test::json& child_of(const test::json& node, const std::string& name) {
  return node["children"].with("name", name);
}

std::pair<std::int64_t, std::int64_t> count_and_time(const test::json& row) {
  return {row["count"].integer, row["total_ns"].integer};
}

/// What a report has of the phase `tune`: "100 in tune, 0 lost, 0 elsewhere".
std::string kernel_counts(const std::string& folder) {
  const test::json report = test::json_from("report", folder);
  std::int64_t tuned = 0, lost = 0, all = 0;
  for (const test::json& node : report["tree"].items)
    if (node["name"].text == "tune" && !node["children"].items.empty())
      tuned = child_of(node, "matmul")["count"].integer;
  for (const test::json& row : report["scalars"].items)
    lost += row["name"].text == "phasetrace/lost_kernels" ? row["sum"].integer : 0;
  for (const test::json& row : report["phases"].items)
    all += row.has("properties") && row["properties"].has("device_id") ? row["count"].integer : 0;
  return std::to_string(tuned) + " in tune, " + std::to_string(lost) + " lost, " +
         std::to_string(all - tuned) + " elsewhere";
}

struct hazard {
  const char* mode;
  const char* counts;
  /// The reason in the one warning, or null if there is none.
  const char* reason = nullptr;
};

void check_outcome(const hazard& expected, const test::outcome& ended, const std::string& folder) {
  INFO(expected.mode << ": " << ended.err);
  CHECK(ended.status == 0);
  CHECK(kernel_counts(folder) == expected.counts);
  CHECK(test::occurrences(ended.err, "kernels were lost") == (expected.reason != nullptr ? 1 : 0));
  if (expected.reason != nullptr)
    CHECK_CONTAINS(ended.err, expected.reason);
}

constexpr const char* all_kernels = "100 in tune, 0 lost, 0 elsewhere";

} // namespace

TEST_CASE("with no driver, CUPTI says that it is unavailable, and the work goes on") {
  if (!has_cupti())
    return;
  if (std::filesystem::exists("/dev/nvidiactl"))
    return test::note_skipped("CUPTI's error for a missing driver: there is one");
  const test::backend_run run;
  const test::outcome refused = run({"--backend", "cupti", "--", "echo", "started"});
  CHECK(refused.status == 2);
  CHECK(refused.out.empty());
  CHECK_CONTAINS(refused.err, "CUPTI is unavailable");
  CHECK_CONTAINS(test::phasetrace({"backends"}).out,
                 "cupti    unusable  CUDA kernels in the recording (never run on a GPU): CUPTI is");

  const test::outcome ended =
      test::run({test::driven_host, "overlap"},
                {"PHASETRACE_DIR=" + run.output, "PHASETRACE_SAMPLE=1",
                 "PHASETRACE_BACKEND_MODULE=" BINARY_DIR "/lib/phasetrace/phasetrace-cupti.so"});
  CHECK(ended.out == "done\n");
  CHECK(test::occurrences(ended.err, "CUPTI is unavailable") == 1);
  CHECK(run.captures("failed") == 3);
}

TEST_CASE("CUPTI is refused with the toolkit's stub of the driver, and with a driver of an earlier CUDA") {
  if (has_cupti())
    CHECK(test::run({kernels_host, "drivers"}).out ==
          "CUPTI is unavailable: there is no CUDA driver\n"
          "CUPTI is unavailable: the CUDA driver is too old for it\n"
          "available\n");
}

TEST_CASE("kernels are filed under the phases that launched them, with their device time") {
  if (!has_cupti())
    return;
  const test::temporary_folder folder;
  const std::string data = GENERATE("timeline", "tree");
  REQUIRE(test::run({kernels_host, "launch"}, {"PHASETRACE_DIR=" + folder.path(), "PHASETRACE_DATA=" + data})
              .status == 0);
  const test::json report = test::json_from("report", folder.path());
  const test::json &compile = report["tree"].with("name", "compile"),
                   &autotune = child_of(compile, "autotune");
  using figures = std::pair<std::int64_t, std::int64_t>;
  CHECK(count_and_time(child_of(autotune, "matmul(float*)")) == figures{2, 5000});
  CHECK(count_and_time(child_of(child_of(autotune, "measure"), "matmul(float*)")) == figures{1, 700});
  CHECK(count_and_time(child_of(compile, "node")) == figures{2, 1000});
  CHECK(count_and_time(report["tree"].with("name", "stray")) == figures{1, 40});
  CHECK(report["phases"].items.size() == 6);
  CHECK(autotune["count"].integer == 1);
  CHECK(autotune["self_ns"].integer == autotune["total_ns"].integer);
  CHECK(autotune["metrics"]["device_ns"].integer == 5700);
  CHECK(compile["metrics"]["device_ns"].integer == 6700);
  const auto& subjects = report["subjects"].items;
  CHECK(std::count_if(subjects.begin(), subjects.end(), [](const test::json& row) {
          return row["phase"].text == "matmul(float*)" && row["subject"].text == "tile=128" &&
                 row["total_ns"].integer == 700;
        }) == 1);
  CHECK(report["scalars"].with("name", "phasetrace/lost_kernels")["sum"].integer == 1);
  CHECK(report["dropped"]["lost_kernels"].integer == 1);
  CHECK(report["time_spans"].items.empty());
}

TEST_CASE("kernels have tracks of their own, and their devices are in the proton export") {
  if (!has_cupti())
    return;
  const test::temporary_folder folder;
  REQUIRE(test::run({kernels_host, "launch"}, {"PHASETRACE_DIR=" + folder.path()}).status == 0);
  const test::json trace = exported("chrome", folder.path());
  std::map<std::int64_t, std::string> tracks;
  for (const test::json& event : trace["traceEvents"].items) {
    if (event["name"].text == "thread_name" && test::contains(event["args"]["name"].text, "GPU"))
      tracks[event["tid"].integer] = event["args"]["name"].text + ':';
    else if (tracks.count(event["tid"].integer) != 0)
      tracks[event["tid"].integer] +=
          ' ' + event["name"].text + '/' + std::to_string(std::lround(event["dur"].real * 1000));
  }
  std::vector<std::string> contents;
  contents.reserve(tracks.size());
  for (const auto& [id, text] : tracks)
    contents.push_back(text);
  std::sort(contents.begin(), contents.end());
  CHECK(contents ==
        std::vector<std::string>{"GPU 0 stream 7: matmul(float*)/3000 matmul(float*)/2000 node/500 stray/40",
                                 "GPU 0 stream 7: node/500", "GPU 1 stream 8: matmul(float*)/700"});

  const test::json hatchet = exported("proton", folder.path());
  CHECK(hatchet.at(1)["CUDA"]["0"]["arch"].text == "90");
  CHECK(hatchet.at(1)["CUDA"]["1"]["num_sms"].integer == 131);
  const test::json& stray = hatchet.at(0)["children"].items.back()["metrics"];
  CHECK(stray["time (ns)"].integer == 40);
  CHECK(stray["device_type"].text == "CUDA");
  CHECK(stray["device_id"].text == "0");
}

TEST_CASE("long kernel names stay apart, and deep paths end in (other)") {
  if (!has_cupti())
    return;
  const test::temporary_folder folder;
  REQUIRE(test::run({kernels_host, "long"}, {"PHASETRACE_DIR=" + folder.path()}).status == 0);
  const test::json report = test::json_from("report", folder.path());
  const test::json* node = &report["tree"].at(0);
  while ((*node)["children"].items.size() == 1)
    node = &(*node)["children"].at(0);
  const test::json& other = child_of(*node, "(other)");
  REQUIRE(other["children"].items.size() == 2);
  CHECK(other["children"].at(0)["total_ns"].integer == 20);
  CHECK(report["dropped"].items.empty());
}

TEST_CASE(
    "a session that ends before the profiler has the kernels that have finished, and counts the others") {
  if (!has_cupti())
    return;
  for (const hazard& each : std::initializer_list<hazard>{
           {"destroy", all_kernels},
           {"finalize", all_kernels},
           {"finalize all", all_kernels},
           {"deactivate", all_kernels},
           {"deactivate all", all_kernels},
           {"disable first", all_kernels},
           {"pause", all_kernels},
           {"running", "100 in tune, 2 lost, 0 elsewhere", "they had not finished"},
           {"listener", "1 in tune, 99 lost, 0 elsewhere", "could not hand them over"}}) {
    const test::temporary_folder folder;
    check_outcome(each, test::run({kernels_host, each.mode, folder.path()}), folder.path());
  }
}

TEST_CASE("a kernel is filed under its own launch or counted as lost, whatever becomes of CUPTI") {
  if (!has_cupti())
    return;
  for (const hazard& each : std::initializer_list<hazard>{
           {"exit", all_kernels},
           {"no sessions", all_kernels},
           {"fork", all_kernels},
           {"fork and reopen", all_kernels},
           {"fork after use", all_kernels},
           {"reopen", "100 in tune, 0 lost, 1 elsewhere"},
           {"two back ends", all_kernels},
           {"several devices", "2 in tune, 0 lost, 0 elsewhere"},
           {"no kernel", all_kernels},
           {"evict", "131072 in tune, 5 lost, 0 elsewhere", "too many launches"},
           {"incomplete", "4 in tune, 3 lost, 0 elsewhere", "left a record incomplete"},
           {"drop", "97 in tune, 3 lost, 0 elsewhere", "no room"},
           {"drop all", "0 in tune, 100 lost, 0 elsewhere", "no room"},
           {"refuse", "0 in tune, 100 lost, 0 elsewhere", "could not hand them over"},
           {"fatal and reopen", all_kernels}}) {
    const test::temporary_folder folder;
    check_outcome(each, test::run({kernels_host, each.mode}, {"PHASETRACE_DIR=" + folder.path()}),
                  folder.path());
  }
}

#ifdef HAS_CUPTI
TEST_CASE("after a fatal error of CUPTI its last kernels are counted, and captures fail") {
  const test::temporary_folder folder;
  const bool is_under_run = GENERATE(false, true);
  const test::outcome ended =
      is_under_run
          ? test::run({test::command, "run", "-o", folder.path(), "--backend", "cupti", "--", kernels_host,
                       "fatal"},
                      {"LD_PRELOAD=libcuda.so.1",
                       "LD_LIBRARY_PATH=" + std::filesystem::path{CUPTI_MODEL}.parent_path().string()})
          : test::run({kernels_host, "fatal"}, {"PHASETRACE_DIR=" + folder.path()});
  check_outcome({"fatal", "4 in tune, 3 lost, 0 elsewhere", "CUPTI failed"}, ended, folder.path());
  CHECK(test::occurrences(ended.err, "CUPTI stopped with a fatal error: the device fell off the bus") == 1);
  const test::json scalars = test::json_from("report", folder.path())["scalars"];
  CHECK(scalars.with("name", "phasetrace/kernel_tracing_errors")["sum"].integer == 1);
  CHECK(scalars.with("name", "phasetrace/captures/succeeded")["count"].integer == 1);
  CHECK(scalars.with("name", "phasetrace/captures/failed")["count"].integer == 2);
}
#endif

TEST_CASE("only the calls that launch kernels are hooked") {
  if (!has_cupti())
    return;
  const std::string hooked = test::run({kernels_host, "hooks"}).out;
  for (const char* name :
       {"cuLaunchKernel", "cuLaunchKernelEx_ptsz", "cuLaunchCooperativeKernel", "cuGraphLaunch",
        "cudaLaunchKernel_v7000", "cudaLaunchKernelExC_v11060", "cudaGraphLaunch_v10000"})
    CHECK_CONTAINS(hooked, '\n' + std::string{name} + '\n');
  CHECK(test::occurrences(hooked, "Launch") == test::occurrences(hooked, "\n"));
  CHECK(!test::contains(hooked, "HostFunc"));
}

TEST_CASE("the proton export has the device's time, and a phase's work where the viewer can rate it") {
  if (!has_cupti())
    return;
  const test::temporary_folder folder;
  REQUIRE(test::run({kernels_host, "work"}, {"PHASETRACE_DIR=" + folder.path()}).status == 0);
  const test::json hatchet = exported("proton", folder.path()),
                   report = test::json_from("report", folder.path());
  std::map<std::string, std::string> nodes;
  const std::function<void(const test::json&, const std::string&)> visit = [&](const test::json& node,
                                                                               const std::string& path) {
    for (const test::json& each : node["metrics"].items)
      if (each.key != "cpu_time (ns)" && each.key != "device_ns" && each.key != "device_type")
        nodes[path] += each.key + '=' + (each.text.empty() ? std::to_string(each.integer) : each.text) + ' ';
    for (const test::json& child : node["children"].items)
      visit(child, path + '/' + child["frame"]["name"].text);
  };
  visit(hatchet.at(0), "");
  const std::string host = "time (ns)=0 count=0 calls=1 ", kernel = "time (ns)=1000000 count=1 ",
                    work = "flops16=500000000000 ";
  CHECK(nodes == std::map<std::string, std::string>{
                     {"", "time (ns)=0 count=0 bytes=0 flops16=0 "},
                     {"/one", host},
                     {"/one/inner", host},
                     {"/one/inner/matmul", "time (ns)=2000000 count=2 device_id=0 " + work},
                     {"/two", host + "device_id=0 " + work},
                     {"/two/matmul", kernel + "device=0 "},
                     {"/two/reduce", kernel + "device=0 "},
                     {"/apart", host + work},
                     {"/apart/matmul", kernel + "device=0 "},
                     {"/apart/reduce", kernel + "device=1 "},
                     {"/outer", host + work},
                     {"/outer/counted", host},
                     {"/outer/counted/matmul", kernel + "device_id=0 " + work},
                     {"/outer/reduce", kernel + "device=0 "},
                     {"/host", host + "metric:device_id=0 "}});
  for (const test::json& node : hatchet.at(0)["children"].items) {
    const std::string& name = node["frame"]["name"].text;
    CHECK(node["metrics"]["cpu_time (ns)"].integer == report["tree"].with("name", name)["self_ns"].integer);
    if (name == "two")
      CHECK(node["children"].at(0)["metrics"]["cpu_time (ns)"].integer == 0);
  }
}
