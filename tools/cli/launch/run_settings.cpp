#include "run_settings.hpp"

#include "launch/os/child.hpp"

#include <phasetrace/listeners/call_log/categories.hpp>
#include <phasetrace/platform/instruction_event.hpp>
#include <phasetrace/runtime/recorder/settings.hpp>
#include <phasetrace/support/strings.hpp>

#include <fmt/format.h>

namespace phasetrace::cli {
namespace {

std::string as_word(const std::string& text) { return detail::lower_case(detail::trimmed(text)); }

void check_instruction_counter() {
  detail::os::instruction_event event{};
  const int error = event.open();
  event.close();
  if (error == 0)
    return;
  throw bad_input{fmt::format(
      "--instructions: {} ({}). These measures need none: blocks is exact, for a compiler that is built with "
      "phasetrace::block_counter; source_bytes is exact, with --hook all; cpu_ns is steadier than wall time, "
      "with --cpu-time",
      error == EACCES || error == EPERM
          ? "the hardware counter is forbidden here, by kernel.perf_event_paranoid or a sandbox"
          : "this machine has no hardware counter of instructions",
      detail::os::describe_error(error))};
}

} // namespace

void run_settings::declare(option_list& options) {
  options.text("--name", "NAME", name_, "Starts the recordings' names (default: each program's name)");
  options.text("--data", "MODE", data_, "timeline (default), or tree for totals alone");
  options.number("--granularity", "MICROSECONDS", granularity_, detail::longest_granularity_us,
                 "Shorter phases stay off the timeline (default 100)");
  options.flag("--cpu-time", cpu_time_, "Measure each phase's CPU time");
  options.flag("--memory", memory_, "Measure how far each phase raises the peak of resident memory");
  options.flag("--instructions", instructions_, "Count each phase's instructions, with the hardware counter");
  options.flag_with_value("--sample", "all", sample_, "Sample native stacks in profiled phases, or in all");
  options.flag_with_value("--log", "CATEGORIES", log_, "Log traced calls to stderr");
  options.text("--instrument", "KIND", instrument_,
               "mem-spaces: count loads and stores by address space; implies --hook llvm");
}

void run_settings::check() const {
  if (instructions_)
    check_instruction_counter();
  if (!data_.empty() && !detail::parse_data_mode(data_))
    throw bad_input{"--data: \"" + data_ + "\" is not timeline or tree"};
  if (sample_ && !sample_->empty() && as_word(*sample_) != "all")
    throw bad_input{"--sample: \"" + *sample_ + "\" is not all; use --sample or --sample=all"};
  if (log_ && !detail::parse_switch(*log_).has_value() && !detail::are_valid_rules(*log_))
    throw bad_input{"--log: \"" + *log_ + "\" is not a list of categories such as parser,opt.*,-opt.dce"};
  if (!instrument_.empty() && as_word(instrument_) != "mem-spaces")
    throw bad_input{"--instrument: \"" + instrument_ + "\" is not known; the only kind is mem-spaces"};
}

void run_settings::put_in_environment() const {
  if (!name_.empty())
    set_environment("PHASETRACE_NAME", name_);
  if (!data_.empty())
    set_environment("PHASETRACE_DATA", data_);
  if (granularity_)
    set_environment("PHASETRACE_GRANULARITY_US", fmt::format("{}", *granularity_));
  if (cpu_time_)
    set_environment("PHASETRACE_CPU_TIME", "1");
  if (memory_)
    set_environment("PHASETRACE_MEMORY", "1");
  if (instructions_)
    set_environment("PHASETRACE_INSTRUCTIONS", "1");
  if (sample_)
    set_environment("PHASETRACE_SAMPLE", sample_->empty() ? "1" : "all");
  // The samples go to the recordings, and two lines from each process of a build would bury its output.
  if (sample_ && detail::text_setting("PHASETRACE_SAMPLE_LOG").empty())
    set_environment("PHASETRACE_SAMPLE_LOG", "warn");
  if (log_)
    set_environment("PHASETRACE_LOG", log_->empty() ? "1" : *log_);
  if (!instrument_.empty())
    set_environment("PHASETRACE_INSTRUMENT", as_word(instrument_));
}

} // namespace phasetrace::cli
