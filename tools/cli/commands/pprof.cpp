#include "pprof.hpp"

#include <phasetrace/analysis/export/flame_stacks.hpp>
#include <phasetrace/analysis/report/amounts.hpp>

#include <protozero/pbf_builder.hpp>

#include <algorithm>
#include <map>
#include <tuple>

namespace phasetrace::cli {
namespace {

// The numbers of the fields in pprof's profile.proto.
using field_number = protozero::pbf_tag_type;
enum class in_profile : field_number {
  sample_type = 1,
  sample = 2,
  mapping = 3,
  location = 4,
  function = 5,
  string_table = 6,
  time_nanos = 9,
  duration_nanos = 10,
  comment = 13,
};
enum class in_value_type : field_number { type = 1, unit = 2 };
enum class in_sample : field_number { location_id = 1, value = 2, label = 3 };
enum class in_label : field_number { key = 1, text = 2 };
enum class in_mapping : field_number { id = 1, filename = 5, has_functions = 7 };
enum class in_location : field_number { id = 1, mapping_id = 2, line = 4 };
enum class in_line : field_number { function_id = 1, line = 2 };
enum class in_function : field_number { id = 1, name = 2, filename = 4 };

template <class Fields>
using message = protozero::pbf_builder<Fields>;

std::string_view unit_of(const profile& all) {
  const detail::quantity kind = detail::quantity_of(all);
  return all.measure.scale != 1           ? "millionths"
         : kind == detail::quantity::time ? "nanoseconds"
         : kind == detail::quantity::size ? "bytes"
                                          : "count";
}

/// A profile's fields may come in any order, so each is written when it is first needed.
class pprof_writer {
public:
  pprof_writer(const sample_profile& stacks, detail::output& out) : stacks_{stacks}, out_{out} {}

  void write(const profile& all, bool are_samples) {
    write_value_type(are_samples ? "samples" : "calls", "count");
    write_value_type(are_samples ? "cpu" : all.measure.name, unit_of(all));
    // pprof takes the first mapping for the program.
    if (!all.processes.empty() && !all.processes[0].command.empty())
      program_ = all.processes[0].command[0];
    mapping_of({});
    for (const sample_row& row : stacks_.rows)
      write_sample(row);
    write_fields([&](message<in_profile>& fields) {
      fields.add_int64(in_profile::time_nanos, all.processes.empty() ? 0 : all.processes[0].start_ns);
      fields.add_int64(in_profile::duration_nanos, all.wall_ns);
      for (const sampling_info& source : stacks_.sources)
        fields.add_int64(in_profile::comment,
                         text(fmt::format("tag {}, user {}, trigger {}, {} lost", source.tag, source.user,
                                          source.trigger, source.lost)));
      for (detail::text_id id = 0; id < texts_.size(); ++id)
        fields.add_string(in_profile::string_table, detail::printable(texts_[id]));
    });
  }

private:
  template <class Fill>
  void write_fields(Fill fill) {
    std::string bytes;
    message<in_profile> fields{bytes};
    fill(fields);
    out_.put(bytes);
  }

  template <class Fields, class Fill>
  void write_message(in_profile field, Fill fill) {
    write_fields([&](message<in_profile>& fields) {
      message<Fields> inner{fields, field};
      fill(inner);
    });
  }

  std::int64_t text(std::string_view value) { return texts_.intern(value); }

  void write_value_type(std::string_view type, std::string_view unit) {
    write_message<in_value_type>(in_profile::sample_type, [&](auto& fields) {
      fields.add_int64(in_value_type::type, text(type));
      fields.add_int64(in_value_type::unit, text(unit));
    });
  }

  std::uint64_t mapping_of(std::string_view module) {
    const auto [found, is_new] =
        mappings_.try_emplace(module.empty() ? program_ : module, mappings_.size() + 1);
    if (is_new)
      write_message<in_mapping>(in_profile::mapping, [&, &mapping = *found](auto& fields) {
        fields.add_uint64(in_mapping::id, mapping.second);
        fields.add_int64(in_mapping::filename, text(mapping.first));
        fields.add_bool(in_mapping::has_functions, true);
      });
    return found->second;
  }

  /// It has no system name, or pprof would strip the template arguments from its name.
  std::uint64_t function_of(const stack_frame& frame) {
    const auto [found, is_new] = functions_.try_emplace({frame.name, frame.file}, functions_.size() + 1);
    if (is_new)
      write_message<in_function>(in_profile::function, [&, id = found->second](auto& fields) {
        fields.add_uint64(in_function::id, id);
        fields.add_int64(in_function::name, text(detail::name_or_placeholder(frame.name)));
        fields.add_int64(in_function::filename, text(frame.file));
      });
    return found->second;
  }

  /// `frames` are a real one and those inlined into it, innermost first.
  std::uint64_t location_of(const std::vector<const stack_frame*>& frames) {
    const auto [found, is_new] = locations_.try_emplace(frames, locations_.size() + 1);
    if (is_new)
      write_message<in_location>(in_profile::location, [&, id = found->second](auto& fields) {
        fields.add_uint64(in_location::id, id);
        fields.add_uint64(in_location::mapping_id, mapping_of(frames.back()->module));
        for (const stack_frame* frame : frames) {
          message<in_line> line{fields, in_location::line};
          line.add_uint64(in_line::function_id, function_of(*frame));
          line.add_int64(in_line::line, frame->line);
        }
      });
    return found->second;
  }

  /// Innermost first.
  std::vector<std::uint64_t> locations_of(const sample_row& row) {
    std::vector<std::uint64_t> ids;
    std::vector<const stack_frame*> frames;
    for (std::uint32_t at = row.stack; at != 0; at = stacks_.nodes[at].parent) {
      frames.push_back(&stacks_.frames[stacks_.nodes[at].frame]);
      const std::uint32_t parent = stacks_.nodes[at].parent;
      if (!frames.back()->is_inlined || parent == 0 || stacks_.frames[stacks_.nodes[parent].frame].is_phase)
        ids.push_back(location_of(std::exchange(frames, {})));
    }
    if (ids.empty())
      ids.push_back(location_of({&no_stack_}));
    return ids;
  }

  void write_sample(const sample_row& row) {
    const std::vector<std::uint64_t> locations = locations_of(row);
    const std::int64_t values[] = {static_cast<std::int64_t>(row.samples), row.cpu_ns};
    write_message<in_sample>(in_profile::sample, [&](auto& fields) {
      fields.add_packed_uint64(in_sample::location_id, locations.begin(), locations.end());
      fields.add_packed_int64(in_sample::value, std::begin(values), std::end(values));
      for (const auto& [key, value] : {std::pair{"phase", row.phase}, std::pair{"subject", row.subject}}) {
        if (value.empty())
          continue;
        message<in_label> label{fields, in_sample::label};
        label.add_int64(in_label::key, text(key));
        label.add_int64(in_label::text, text(value));
      }
    });
  }

  const sample_profile& stacks_;
  detail::output& out_;
  const stack_frame no_stack_{detail::no_stack_name, false, false, {}, {}, 0};
  std::string_view program_;
  detail::text_pool texts_;
  std::map<std::string_view, std::uint64_t> mappings_;
  std::map<std::pair<std::string_view, std::string_view>, std::uint64_t> functions_;
  std::map<std::vector<const stack_frame*>, std::uint64_t> locations_;
};

} // namespace

status write_pprof(const detail::export_job& job) {
  if (job.all.samples.rows.empty())
    pprof_writer{detail::phase_stacks(job.all), job.out}.write(job.all, false);
  else
    pprof_writer{job.all.samples, job.out}.write(job.all, true);
  return {};
}

} // namespace phasetrace::cli
