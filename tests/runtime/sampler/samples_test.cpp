// Samples that are made up and put on the bus, recorded, and read back.
#include "support/catch.hpp"
#include "support/profiles.hpp"
#include "support/system.hpp"

#include <phasetrace/phase.hpp>
#include <phasetrace/profile.hpp>
#include <phasetrace/session.hpp>

#include <map>
#include <random>
#include <set>
#include <thread>

namespace pt = phasetrace;

namespace {

/// They have no file, so each one's addresses are one function, such as "[a]".
constexpr std::uint32_t module_size = sizeof(phasetrace_abi_module);
const phasetrace_abi_module modules[] = {
    {module_size, "a", {}, 0x1000, 1}, {module_size, "b", {}, 0x2000, 2}, {module_size, "c", {}, 0x3000, 3}};
const phasetrace_abi_sample_source source{sizeof source, {"tag", 3}, {"user", 4}, {"timer", 5}, 1000};

/// Innermost first. Returns its weight.
std::uint64_t send(const std::vector<phasetrace_abi_frame>& frames, std::uint64_t weight = 1,
                   bool reaches_root = true) {
  const pt::detail::dispatch_table& bus = *pt::detail::dispatcher_if_any();
  pt::experimental::sample_event sample{};
  sample.head.size = sizeof sample;
  sample.source = &source;
  sample.phase = bus.current_phase();
  sample.frames = frames.data();
  sample.frame_count = frames.size();
  sample.reaches_root = reaches_root;
  sample.weight = weight;
  sample.thread_cpu_ns = sample.cpu_ns = static_cast<std::int64_t>(weight) * 1'000'000;
  bus.publish_from_signal(pt::detail::to_raw(pt::listener_kind::sample), &sample.head);
  return weight;
}

std::vector<phasetrace_abi_frame> random_stack(std::mt19937& random, std::size_t addresses) {
  std::vector<phasetrace_abi_frame> frames(1 + random() % 6);
  for (phasetrace_abi_frame& each : frames) {
    each.holder = &modules[random() % 3];
    each.address = each.holder->bias + random() % addresses;
  }
  return frames;
}

struct naive_model {
  std::map<std::string, std::uint64_t> stacks, self, total;

  void sample_at_random(std::mt19937& random) {
    const std::string phase = random() % 2 == 0 ? "fold" : "inline",
                      subject = "f" + std::to_string(random() % 3);
    const pt::phase guard{phase, subject};
    const std::vector<phasetrace_abi_frame> frames = random_stack(random, 3);
    const bool is_whole = random() % 5 != 0;
    const std::uint64_t weight = send(frames, 1 + random() % 4, is_whole);
    std::vector<std::string> names(is_whole ? 0 : 1, "(truncated)");
    for (auto each = frames.rbegin(); each != frames.rend(); ++each)
      names.push_back(std::string{"["} + each->holder->path + ']');
    std::string stack = subject + ":compile;" + phase + ';';
    for (const std::string& name : names)
      stack += name + ';';
    stacks[stack] += weight;
    self[phase + names.back()] += weight;
    for (const std::string& name : std::set<std::string>{names.begin(), names.end()})
      total[phase + name] += weight;
  }
};

naive_model model_of(const pt::profile& all) {
  naive_model seen;
  for (const pt::sample_row& row : all.samples.rows) {
    std::string stack = std::string{row.subject} + ':';
    for (const std::uint32_t frame : all.samples.stack_of(row))
      stack.append(all.samples.frames[frame].name) += ';';
    CHECK(seen.stacks.emplace(stack, row.samples).second);
    CHECK(row.cpu_ns == static_cast<std::int64_t>(row.samples) * 1'000'000);
  }
  for (const pt::function_row& row : all.samples.functions) {
    const std::string key = std::string{row.phase}.append(row.name);
    seen.total[key] = row.total_samples;
    if (row.self_samples != 0)
      seen.self[key] = row.self_samples;
  }
  return seen;
}

struct recorded {
  test::temporary_folder folder;
  pt::session_options options;

  recorded() { options.directory = folder / "prof"; }
};

} // namespace

TEST_CASE_METHOD(recorded, "random samples from several threads give the totals of a naive model") {
  std::mt19937 random{GENERATE(1U, 2U, 3U)};
  pt::session session{options};
  naive_model expected;
  {
    PHASETRACE_PHASE("compile");
    for (int round = 0; round < 300; ++round) {
      expected.sample_at_random(random);
      if (round % 30 == 0)
        std::thread{[&, from = pt::current_context()] {
          const pt::adopted_context here{from};
          expected.sample_at_random(random);
        }}.join();
    }
    session.deactivate();
    send(random_stack(random, 3));
  }
  for (const pt::profile& all : {session.snapshot(), test::read(session.path())}) {
    const naive_model seen = model_of(all);
    CHECK(seen.stacks == expected.stacks);
    CHECK(seen.self == expected.self);
    CHECK(seen.total == expected.total);
    CHECK(all.samples.sources.size() == 1);
    CHECK(all.dropped.empty());
  }
}

TEST_CASE("a snapshot since the last one holds only the new samples") {
  std::mt19937 random{1};
  const pt::session session;
  PHASETRACE_PHASE("compile");
  for (int range = 0; range < 3; ++range) {
    naive_model expected;
    for (int round = 0; round < 200; ++round)
      expected.sample_at_random(random);
    const pt::profile gained = session.snapshot(pt::snapshot_range::since_last);
    CHECK(model_of(gained).stacks == expected.stacks);
    CHECK(model_of(gained).total == expected.total);
  }
  CHECK(session.snapshot(pt::snapshot_range::since_last).samples.sources.empty());
}

TEST_CASE_METHOD(recorded,
                 "past their size limit, samples keep their phase, and the totals keep their room") {
  options.max_sample_bytes = options.max_totals_bytes = 50'000;
  pt::session session{options};
  std::mt19937 random{1};
  for (const char* name : {"early", "late"}) {
    const pt::phase guard{name, "subject"};
    for (int i = 0; i < 20'000; ++i)
      send(random_stack(random, 4000));
  }
  const pt::profile all = test::read(session.path());
  std::map<std::string_view, std::uint64_t> by_phase;
  for (const pt::sample_row& row : all.samples.rows)
    by_phase[row.phase] += row.samples;
  CHECK(by_phase.size() <= 3);
  CHECK(by_phase["early"] == 20'000);
  CHECK(by_phase["late"] == 20'000);
  CHECK(all.samples.sources.at(0).lost > 30'000);
  CHECK(all.dropped ==
        std::map<std::string, std::uint64_t>{{"sample_limit", all.samples.sources.at(0).lost}});
  CHECK(test::subject(all, "late", "subject").count == 1);
  CHECK(test::read_file(session.path()).size() < 150'000);
}

TEST_CASE_METHOD(recorded,
                 "a recording with samples that is cut or damaged anywhere gives no more than it had") {
  pt::session session{options};
  std::mt19937 random{1};
  naive_model whole;
  {
    PHASETRACE_PHASE("compile");
    for (int i = 0; i < 20; ++i)
      whole.sample_at_random(random);
  }
  session.finalize();
  const std::string bytes = test::read_file(session.path());
  for (int trial = 0; trial < 300; ++trial) {
    const std::size_t at = 1024 + random() % (bytes.size() - 1024);
    test::write_file(folder / "hurt",
                     trial % 2 == 0 ? bytes.substr(0, at) : std::string{bytes}.replace(at, 1, 1, '\xFF'));
    const pt::profile all = test::read(folder / "hurt");
    REQUIRE(all.samples.rows.size() <= whole.stacks.size());
    for (const pt::sample_row& row : all.samples.rows)
      REQUIRE(all.samples.stack_of(row).size() <= 9);
  }
}

TEST_CASE("an ELF file that is damaged anywhere gives a name or none") {
  const test::temporary_folder folder;
  const std::string bytes = test::read_file("/bin/true");
  REQUIRE_FALSE(pt::detail::elf_file{"/bin/true"}.build_id().empty());
  std::mt19937 random{1};
  for (int trial = 0; trial < 300; ++trial) {
    std::string hurt = bytes;
    for (int i = 0; i < 20; ++i) // The headers are at the two ends.
      hurt[(bytes.size() - 2000 + random() % 3000) % bytes.size()] = static_cast<char>(random());
    test::write_file(folder / "hurt", hurt);
    pt::detail::elf_file file{folder / "hurt"};
    file.load_functions();
    const std::uint64_t address = random() % bytes.size();
    REQUIRE(file.build_id().size() <= 64);
    REQUIRE(file.function_start(address) <= address);
    REQUIRE(file.symbol_at(address).size() < bytes.size());
    REQUIRE(file.plt_target_at(0x2000 + address % 0x400).value_or("").size() < bytes.size());
    REQUIRE(file.link_to_debug_file().name.size() < bytes.size());
  }
}
