// speedscope's own format: the samples, the phases' totals, and then each thread's timeline.
#pragma once

#include <phasetrace/analysis/export/export_job.hpp>
#include <phasetrace/analysis/export/flame_stacks.hpp>
#include <phasetrace/analysis/export/start_order.hpp>
#include <phasetrace/analysis/report/amounts.hpp>
#include <phasetrace/analysis/report/text/json_writer.hpp>
#include <phasetrace/analysis/report/where_text.hpp>

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace phasetrace { inline namespace PHASETRACE_DETAIL_RELEASE { namespace detail {

/// A frame's index is the id of its name in `names_`.
class speedscope_writer final : ordered_visitor {
public:
  explicit speedscope_writer(const export_job& job) : job_{job}, json_{job.out} {}

  void write() {
    json_.object([&] {
      json_.field("$schema", "https://www.speedscope.app/file-format-schema.json");
      json_.field("exporter", "phasetrace").field("activeProfileIndex", 0);
      json_.key("profiles").array([&] {
        if (!job_.all.samples.rows.empty())
          write_stacks("samples", merged_by_name(job_.all.samples));
        write_stacks(job_.all.measure.is_wall() ? "phases" : "phases, in " + job_.all.measure.name,
                     phase_stacks(job_.all));
        for (const process_info& process : job_.all.processes) {
          process_ = &process;
          if (has_readable_timeline(process))
            start_order{*this, names_, job_.warnings}.replay(process);
        }
      });
      json_.key("shared").object([&] { json_.key("frames").array([&] { write_frames(); }); });
    });
    job_.out.put('\n');
  }

private:
  void write_heading(std::string_view type, std::string_view name, quantity kind, std::int64_t start,
                     const attribute_value& end) {
    json_.field("type", type).field("name", name);
    json_.field("unit", kind == quantity::time ? "nanoseconds" : kind == quantity::size ? "bytes" : "none");
    json_.field("startValue", start).field("endValue", end);
  }

  void write_stacks(std::string_view name, const sample_profile& stacks) {
    std::vector<text_id> numbers;
    for (const stack_frame& frame : stacks.frames) {
      numbers.push_back(names_.intern(frame.name));
      if (!frame.file.empty())
        files_.emplace(numbers.back(), frame.file);
    }
    std::int64_t sum_ns = 0;
    for (const sample_row& row : stacks.rows)
      add_capped(sum_ns, row.cpu_ns);
    json_.new_line().object([&] {
      write_heading("sampled", name, quantity_of(job_.all), 0, amount_in(job_.all, sum_ns));
      json_.key("samples").array([&] {
        for (const sample_row& row : stacks.rows)
          json_.new_line().array([&] {
            for (const std::uint32_t frame : stacks.stack_of(row))
              json_.value(numbers[frame]);
          });
      });
      json_.key("weights").array([&] {
        for (const sample_row& row : stacks.rows)
          json_.value(amount_in(job_.all, row.cpu_ns));
      });
    });
  }

  void begin_thread(std::uint32_t id, std::string_view name, std::int64_t start_ns,
                    std::int64_t end_ns) override {
    json_.new_line().open('{');
    write_heading(
        "evented",
        fmt::format("{} (pid {}), thread {} ({})", short_command(*process_), process_->pid, id, name),
        quantity::time, start_ns, end_ns);
    json_.key("events").open('[');
  }

  void on_edge(bool is_beginning, text_id name, std::int64_t at_ns) override {
    json_.new_line().object(
        [&] { json_.field("type", is_beginning ? "O" : "C").field("frame", name).field("at", at_ns); });
  }

  void end_thread() override { json_.close(']').close('}'); }

  void write_frames() {
    for (text_id id = 0; id < names_.size(); ++id) {
      json_.new_line().object([&] {
        json_.field("name", name_or_placeholder(names_[id]));
        if (const auto file = files_.find(id); file != files_.end())
          json_.field("file", file->second);
      });
    }
  }

  const export_job& job_;
  json_writer json_;
  text_pool names_;
  std::map<text_id, std::string_view> files_;
  const process_info* process_ = nullptr;
};

inline status write_speedscope(const export_job& job) {
  warn_of_full_timelines(job);
  speedscope_writer{job}.write();
  return {};
}

}}} // namespace phasetrace::PHASETRACE_DETAIL_RELEASE::detail
