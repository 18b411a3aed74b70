#include "fixture.hpp"
#include "support/json.hpp"

#include <phasetrace/profile.hpp>

#include <random>

namespace disk = pt::detail::disk;

namespace {

/// Every kind of record, in two table chunks and two windows.
std::string sample_recording(int steps = 1200) {
  const test::temporary_folder folder;
  const pt::profile all = test::record(test::recording_to(folder), [steps] {
    PHASETRACE_NAMED_PHASE(compile, "compile", "a.c", 12);
    compile.add("lines", 3);
    compile.set("mode", "fast");
    pt::record_event("hit", {{"key", "k"}, {"ratio", 0.5}});
    pt::record_scalar("nodes", 4);
    pt::record_time_span("queued", 1, 2);
    pt::record_note("a note");
    for (int i = 0; i < steps; ++i)
      test::timed("step", 10, "function" + std::to_string(i % 60));
    test::fake_clock::pass(1);
  });
  return test::read_file(all.processes.at(0).path);
}

pt::result<pt::profile> read_bytes(const test::temporary_folder& folder, const std::string& bytes) {
  test::write_file(folder / "x.phasetrace", bytes);
  return pt::read_profile({folder / "x.phasetrace"});
}

} // namespace

TEST_CASE("what is no recording is refused with its name and the cause") {
  const test::temporary_folder folder;
  std::string newer = sample_recording(), damaged = newer;
  newer[offsetof(disk::file_header, version)] = 3;
  damaged[offsetof(disk::file_header, process_id)] ^= 1;
  const std::pair<std::string, std::string> cases[] = {{"", "the file is empty"},
                                                       {"int main() {}", "not a phasetrace recording"},
                                                       {newer, "its format is version 3"},
                                                       {damaged.substr(0, 100), "the recording is cut short"},
                                                       {damaged, "the recording's header is damaged"}};
  for (const auto& [bytes, cause] : cases)
    CHECK_CONTAINS(read_bytes(folder, bytes).error(), folder / "x.phasetrace: " + cause);
}

TEST_CASE("a folder is searched below, each file counts once, and a bad one is skipped with a warning") {
  const test::temporary_folder folder;
  test::write_file(folder / "a.phasetrace", sample_recording());
  test::write_file(folder / "deeper/B.PHASETRACE", sample_recording());
  test::write_file(folder / "bad.phasetrace", "text");
  test::write_file(folder / "notes.txt", "text");
  const auto all = pt::read_profile({folder.path(), folder / "deeper/../a.phasetrace"});
  REQUIRE(all);
  CHECK(test::count_of(*all, "compile") == 2);
  REQUIRE(all->warnings.size() == 1);
  CHECK_CONTAINS(all->warnings[0], "bad.phasetrace: not a phasetrace recording");
}

TEST_CASE("a recording cut at any byte gives what is intact with a warning, or an error") {
  const test::temporary_folder folder;
  const std::string whole = sample_recording();
  const std::string expected = test::json_report(*read_bytes(folder, whole));
  std::size_t partial = 0;
  const std::size_t used = whole.find_last_not_of('\0') + 1;
  for (std::size_t size = 0; size < used + 100; size += size < 1600 ? 1 : 23) {
    CAPTURE(size);
    const auto all = read_bytes(folder, whole.substr(0, size));
    REQUIRE(static_cast<bool>(all) == (size >= sizeof(disk::file_header)));
    if (!all)
      continue;
    REQUIRE(test::count_of(*all, "step") <= 1200);
    const std::size_t on_timeline = test::timeline_of(*all).phases.size();
    if (all->warnings.empty())
      REQUIRE((test::json_report(*all) == expected && on_timeline == 1201));
    partial += !all->warnings.empty() && test::count_of(*all, "step") != 0 ? 1U : 0U;
  }
  CHECK(partial > 100);
}

TEST_CASE("random damage never invents a name, and every output stays valid") {
  const test::temporary_folder folder;
  const std::string whole = sample_recording(100);
  std::mt19937 random{5};
  int warned = 0;
  for (int round = 0; round < 300; ++round) {
    CAPTURE(round);
    std::string bytes = whole;
    for (auto hits = 1 + random() % 3; hits != 0; --hits)
      bytes[random() % 9000] = static_cast<char>(random());
    const auto all = read_bytes(folder, bytes);
    if (!all)
      continue;
    warned += all->warnings.empty() ? 0 : 1;
    for (const pt::phase_row& row : all->phases)
      REQUIRE((row.name == "compile" || row.name == "step"));
    REQUIRE(test::json::parse(test::json_report(*all)).has("tree"));
    REQUIRE(test::json::parse(test::chrome_trace(*all)).has("traceEvents"));
  }
  CHECK(warned > 100);
}

TEST_CASE("a damaged page of the timeline costs only its own entries") {
  const test::temporary_folder folder;
  std::string bytes = sample_recording(60'000);
  bytes[bytes.size() - 70'000] ^= 1;
  const auto all = read_bytes(folder, bytes);
  const test::timeline kept = test::timeline_of(*all);
  CHECK(test::count_of(*all, "step") == 60'000);
  CHECK(kept.phases.size() > 43'000);
  CHECK(kept.phases.size() < 44'000);
  CHECK(kept.warnings.size() == 1);
}

TEST_CASE("a chunk of a later release is skipped and counted") {
  const test::temporary_folder folder;
  std::string bytes = sample_recording();
  disk::chunk_header future{disk::chunk_header::expected_mark, disk::chunk_type{99}, 0, 1024, 0, 0, 0};
  future.check = future.expected_check();
  bytes.insert(512, std::string{reinterpret_cast<const char*>(&future), sizeof future} +
                        std::string(1024 - sizeof future, 'x'));
  const auto all = read_bytes(folder, bytes);
  CHECK(test::count_of(*all, "step") == 1200);
  CHECK(all->dropped == decltype(all->dropped){{"unknown_parts", 1}});
  CHECK(all->warnings.empty());
}

#ifndef PHASETRACE_DETAIL_MSVC
TEST_CASE("a symbol that would demangle to terabytes is left as it is") {
  // f(P<int, int>, P<P<int, int>, P<int, int>>, ...): each parameter doubles the one before.
  const auto doubling = [](int parameters) {
    std::string symbol = "_Z1f1PIiiE";
    for (int i = 0; i < parameters; ++i) {
      const std::string last = std::string{'S', "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"[i], '_'};
      symbol.append("S_I").append(last).append(last).append("E");
    }
    return symbol;
  };
  CHECK(pt::detail::demangled(doubling(1)) == "f(P<int, int>, P<P<int, int>, P<int, int> >)");
  CHECK(pt::detail::demangled(doubling(36)) == doubling(36));

  CHECK(pt::detail::demangled("_Z1fIJilEEvDp1PIT_E") == "void f<int, long>(P<int>, P<long>)");
  const std::string nested_packs =
      "_Z1fIJ" + std::string(40, 'i') + "EEvDp1PIT_Dp1PIT_Dp1PIT_Dp1PIT_Dp1PIT_EEEEE";
  CHECK(pt::detail::demangled(nested_packs) == nested_packs);
}
#endif
