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

} // namespace

TEST_CASE("with no driver, CUPTI says that it is unavailable, and the work goes on") {
  if (!has_cupti())
    return;
  if (std::filesystem::exists("/dev/nvidiactl"))
    return test::note_skipped("CUPTI's error for a missing driver: there is one");
  CHECK_CONTAINS(test::run({kernels_host, "available"}).out, "CUPTI is unavailable");
  const test::backend_run run;
  const test::outcome refused = run({"--backend", "cupti", "--", "echo", "started"});
  CHECK(refused.status == 2);
  CHECK(refused.out.empty());
  CHECK_CONTAINS(refused.err, "CUPTI is unavailable");
  CHECK_CONTAINS(test::phasetrace({"backends"}).out,
                 "cupti    unusable  CUDA kernels in the recording: CUPTI is");

  const test::outcome ended =
      test::run({test::driven_host, "overlap"},
                {"PHASETRACE_DIR=" + run.output, "PHASETRACE_SAMPLE=1",
                 "PHASETRACE_BACKEND_MODULE=" BINARY_DIR "/lib/phasetrace/phasetrace-cupti.so"});
  CHECK(ended.out == "done\n");
  CHECK(test::occurrences(ended.err, "CUPTI is unavailable") == 1);
  CHECK(run.captures("failed") == 3);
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
