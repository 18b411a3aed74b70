// Running small builds with real LLVM tools, with and without the hook.
#pragma once

#include "support/command.hpp"
#include "support/profiles.hpp"

#include <filesystem>
#include <map>

namespace test {

/// Scripts run here, with `$CC`, `$OPT` and `$LLC` of one version. The hook records into `prof`.
class build_folder : public temporary_folder {
public:
  explicit build_folder(int version = LLVM_MAJOR) : version_{version} {}

  /// Notes the skip if the tool is missing.
  bool has(const std::string& name) const {
    const bool is_installed = has_program(tool(name));
    if (!is_installed)
      note_skipped(tool(name) + " is not installed");
    return is_installed;
  }

  void write(const std::string& name, const std::string& text) const { write_file(*this / name, text); }
  std::string real_path(const std::string& name) const { return std::filesystem::canonical(*this / name); }

  outcome plain(const std::string& script) const { return launch({"sh", "-c", script}); }

  outcome hooked(const std::string& script, const std::string& launcher = command) const {
    std::filesystem::remove_all(*this / "prof");
    return launch({launcher, "run", "-o", "prof", "--hook", "llvm", "--", "sh", "-c", script});
  }

  /// Runs the script both ways, and checks that it prints the same. Returns how the launcher ended.
  outcome unharmed(const std::string& script) const {
    const std::string whole = "exec 2>&1; " + script;
    const outcome before = plain(whole);
    outcome after = hooked(whole);
    CHECK(after.out == before.out);
    CHECK(after.status == before.status);
    return after;
  }

  /// A copy of the command, as it is built where there are no headers of LLVM.
  std::string launcher_without_plugins() const {
    REQUIRE(plain("mkdir bin && cp \"$LAUNCHER\" bin && cp -r '" BINARY_DIR "/lib' lib && "
                  "rm lib/phasetrace/phasetrace-llvm-*.so")
                .status == 0);
    return *this / "bin/phasetrace";
  }

  phasetrace::profile profile() const { return read(*this / "prof"); }
  json report() const { return json_from("report", *this / "prof"); }

private:
  std::string tool(const std::string& name) const {
    return version_ == LLVM_MAJOR ? LLVM_BIN_DIR "/" + name : name + '-' + std::to_string(version_);
  }

  outcome launch(std::vector<std::string> words) const {
    words.insert(words.begin(), {"env", "-C", path()});
    return run(words, {"CC=" + tool("clang"), "OPT=" + tool("opt"), "LLC=" + tool("llc"),
                       std::string{"LAUNCHER="} + command});
  }

  int version_;
};

/// The start of a script whose programs load `source` as the user's own LD_PRELOAD.
inline std::string preloading(const build_folder& folder, const std::string& source) {
  folder.write("own.c", source);
  REQUIRE(folder.plain("$CC -shared -fPIC own.c -o own.so").status == 0);
  return "export LD_PRELOAD=\"$LD_PRELOAD ./own.so\"; ";
}

/// As a system does that keeps memory from being both writable and executable.
inline const char* const refuse_writable_code =
    "#include <errno.h>\n#include <sys/mman.h>\n#include <sys/syscall.h>\n#include <unistd.h>\n"
    "int mprotect(void* at, size_t size, int how) {\n"
    "  if ((how & PROT_WRITE) && (how & PROT_EXEC)) return errno = EACCES, -1;\n"
    "  return syscall(SYS_mprotect, at, size, how);\n}\n";

using counts = std::map<std::string, std::int64_t>;

inline counts counts_in_report(const json& report) {
  counts found;
  for (const json& phase : report["phases"].items)
    found[phase["name"].text] = phase["count"].integer;
  return found;
}

/// Under the names that the hook gives. Instant events and clang's sums are left out.
inline counts counts_in_trace(const std::string& path) {
  counts found;
  const json trace = json::parse(read_file(path));
  for (const json& event : trace["traceEvents"].items) {
    const std::string &name = event["name"].text, &type = event["ph"].text;
    if ((type == "X" || type == "b") && name.rfind("Total ", 0) != 0)
      ++found[name == "RunPass" || name == "RunLoopPass" ? event["args"]["detail"].text : name];
  }
  return found;
}

/// Each phase's own part of the metric `size_change`, where it is not 0.
inline counts own_size_changes(const phasetrace::profile& all) {
  counts found;
  for (const phasetrace::phase_row& phase : all.phases)
    for (const phasetrace::metric& each : phase.metrics)
      if (each.name == "size_change" && each.self.as_integer() != 0)
        found[std::string{phase.name}] = each.self.as_integer();
  return found;
}

} // namespace test

/// Runs the rest of a test for each version of LLVM that the hook is tested with.
#define EACH_LLVM_VERSION GENERATE(14, 19, 22)
