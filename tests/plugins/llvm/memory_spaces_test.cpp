// `run --instrument mem-spaces`, on a real clang.
#include "build_folder.hpp"

namespace {

const char* const kernels = R"(
kernel void blur(global const int* in, global int* out, local int* tile, int i) {
  tile[i] = in[i] + in[i + 7];
  out[i] = ((volatile local int*)tile)[i + 3];
}
kernel void scale(constant int* factor, global int* out, int i) { out[i] = factor[i]; }
kernel void idle(void) {}
)";

/// "loads.global=2 stores.shared=1" for each function, from the timeline.
std::map<std::string, std::string> memory_spaces_in(const phasetrace::profile& all) {
  struct collector final : phasetrace::timeline_visitor {
    void on_phase(const phasetrace::timeline_phase& phase) override {
      if (phase.name != "mem-spaces")
        return;
      std::string& text = found[std::string{phase.subject}];
      for (const phasetrace::attribute& each : phase.attributes)
        text.append(text.empty() ? "" : " ").append(each.key) +=
            '=' + std::to_string(each.value.as_integer());
    }
    std::map<std::string, std::string> found;
  } visitor;
  for (const phasetrace::process_info& process : all.processes)
    process.read_timeline(visitor);
  return visitor.found;
}

/// Compiles with and without the instrumentation, and checks that the output is the same.
test::outcome instrumented(const test::build_folder& folder, const std::string& compile) {
  const test::outcome plain = folder.plain(compile + " -o plain.out");
  INFO(plain.err);
  REQUIRE(plain.status == 0);
  test::outcome ended =
      folder.plain(std::string{"'"} + test::command +
                   "' run -o prof --granularity 0 --instrument mem-spaces -- " + compile + " -o hooked.out");
  REQUIRE(ended.status == 0);
  CHECK((test::read_file(folder / "plain.out") == test::read_file(folder / "hooked.out")));
  return ended;
}

} // namespace

TEST_CASE("mem-spaces counts each function's loads and stores in its target's spaces") {
  const auto [target, blur, scale] = GENERATE(table<std::string, std::string, std::string>(
      {{"nvptx64 -S", "loads.global=2 loads.shared=1 stores.global=1 stores.shared=1",
        "loads.constant=1 stores.global=1"},
       {"amdgcn-amd-amdhsa -mcpu=gfx900 -nogpulib -c",
        "loads.global=2 loads.local=1 stores.global=1 stores.local=1", "loads.constant=1 stores.global=1"}}));
  const test::build_folder folder;
  test::write_file(folder / "k.cl", kernels);
  instrumented(folder, "$CC -O2 -cl-no-stdinc k.cl --target=" + target);
  CHECK(memory_spaces_in(test::read(folder / "prof")) ==
        std::map<std::string, std::string>{{"blur", blur}, {"scale", scale}, {"idle", ""}});
}

TEST_CASE("mem-spaces sees through CUDA's generic pointers, and also counts unoptimised code") {
  const test::build_folder folder;
  test::write_file(folder / "k.cu", "__attribute__((shared)) int tile[64];\n"
                                    "__attribute__((global)) void put(int* in, int i) { tile[i] = *in; }\n");
  const auto [level, counts] = GENERATE(table<std::string, std::string>(
      {{"-O2", "loads.generic=1 stores.shared=1"},
       {"-O0", "loads.generic=1 loads.local=2 stores.shared=1 stores.local=2"}}));
  instrumented(folder, "$CC --cuda-device-only --cuda-gpu-arch=sm_70 -nocudainc -nocudalib -S k.cu " + level);
  CHECK(memory_spaces_in(test::read(folder / "prof")).at("put(int*, int)") == counts);
}

TEST_CASE("run shows the counts of mem-spaces, and a command that lists them all") {
  const test::build_folder folder;
  test::write_file(folder / "k.cl", kernels);
  const std::string summary = instrumented(folder, "$CC -O2 -cl-no-stdinc k.cl --target=nvptx64 -S").err;
  CHECK_CONTAINS(summary, "loads  stores     space  function\n"
                          "    2       1    global  blur\n"
                          "    1       1    shared  blur\n"
                          "    1       0  constant  scale\n"
                          "    0       1    global  scale\n");

  const std::string lead = "for every function: ";
  const std::size_t start = summary.find(lead) + lead.size();
  const test::outcome listed = folder.plain(
      "PATH='" BINARY_DIR "/bin'; " + summary.substr(start, summary.find('\n', start) - start) + " --json");
  INFO(listed.err);
  const test::json rows = test::json::parse(listed.out)["views"]["subjects"]["tables"].at(0)["rows"];
  CHECK(rows.items.size() == 3);
  CHECK(rows.with("name", "blur")["values"]["loads.global"].integer == 2);
}

TEST_CASE("mem-spaces says so if there is no plugin for a clang") {
  const test::build_folder folder;
  folder.write("a.c", "int f(void) { return 1; }\n");
  const test::outcome ended = folder.plain("'" + folder.launcher_without_plugins() +
                                           "' run -o prof --instrument mem-spaces -- $CC -c a.c");
  CHECK(ended.status == 0);
  CHECK_CONTAINS(ended.err, "--instrument needs the pass plugin for LLVM " + std::to_string(LLVM_MAJOR));
}
