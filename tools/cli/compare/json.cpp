#include "writers.hpp"

#include "output/json_document.hpp"

namespace phasetrace::cli {
namespace {

using detail::json_writer;

void write_ns(json_writer& json, std::string_view base_key, std::string_view new_key, both<double> ns) {
  json.field(base_key, whole_ns(ns[base_side])).field(new_key, whole_ns(ns[new_side]));
}

void write_amounts(json_writer& json, std::string_view base_key, std::string_view new_key,
                   both<double> amounts) {
  json.field(base_key, as_number(amounts[base_side])).field(new_key, as_number(amounts[new_side]));
}

void write_change(json_writer& json, const judged_change& change) {
  write_amounts(json, "base", "new", change.amount);
  const interval bounds = change.bounds.value_or(interval{unknown_number, unknown_number});
  json.field("change", change.change.value_or(unknown_number));
  json.key("interval").array([&] { json.value(bounds.low).value(bounds.high); });
  json.field("verdict", name_of(change.outcome));
}

void write_phase(json_writer& json, const row_change& row) {
  constexpr std::string_view of_loss[] = {"null", R"("more_calls")", R"("larger_input")",
                                          R"("slower_per_unit")"};
  constexpr std::string_view of_gain[] = {"null", R"("fewer_calls")", R"("smaller_input")",
                                          R"("faster_per_unit")"};
  const auto why = static_cast<std::size_t>(row.why);
  write_ns(json, "base_ns", "new_ns", row.self_ns);
  write_change(json, row);
  json.field("relative", row.is_relative).key("cause").raw(of_loss[row.growth() > 0 ? why : 0]);
  json.key("cause_of_gain").raw(of_gain[row.growth() < 0 ? why : 0]);
  write_ns(json, "base_total_ns", "new_total_ns", row.total_ns);
  write_amounts(json, "base_total", "new_total", row.total);
  json.field("base_count", row.calls[base_side]).field("new_count", row.calls[new_side]);
  const auto size = [&row](std::size_t side) {
    return row.size[side] >= 0 ? row.size[side] : unknown_number;
  };
  json.field("base_mean_size", size(base_side)).field("new_mean_size", size(new_side));
}

void write_build_lists(json_writer& json, const comparison& found) {
  for (const auto& [key, rows] : {std::pair{"headers", &found.headers},
                                  {"templates", &found.templates},
                                  {"files", &found.files},
                                  {"functions", &found.functions}}) {
    json.key(key).objects(*rows, [&, are_headers = rows == &found.headers](const row_change& row) {
      json.field("name", row.name);
      if (are_headers)
        json.field("included_by", row.subject);
      write_change(json, row);
      json.field("base_count", row.calls[base_side]).field("new_count", row.calls[new_side]);
    });
  }
}

void write_gate(json_writer& json, const std::optional<gate_decision>& gate) {
  gate ? json.field("gate", name_of(gate->outcome)) : json.key("gate").raw("null");
  json.key("gate_reasons").array([&] {
    for (const gate_reason& reason : gate.value_or(gate_decision{}).reasons)
      json.value(reason.before + reason.name + reason.after);
  });
}

void write_paths(json_writer& json, const std::vector<path_change>& paths) {
  json.objects(paths, [&json](const path_change& path) {
    json.field("name", path.name);
    write_ns(json, "base_total_ns", "new_total_ns", path.total_ns);
    write_ns(json, "base_self_ns", "new_self_ns", path.self_ns);
    write_amounts(json, "base_total", "new_total", path.total);
    write_amounts(json, "base_self", "new_self", path.self);
    json.field("base_count", path.calls[base_side]).field("new_count", path.calls[new_side]);
    write_paths(json.key("children"), path.children);
  });
}

void write_count(json_writer& json, const count_change& row) {
  json.field("kind", row.kind)
      .field("name", row.name)
      .field("figure", row.figure)
      .field("differs", row.differs);
  for (const std::size_t side : {base_side, new_side})
    json.key(side == base_side ? "base" : "new").array([&] {
      json.value(row.values[side].least).value(row.values[side].most);
    });
}

void write_job(json_writer& json, const job_apart& job) {
  json.field("name", job.name).field("state", name_of(job.fate)).field("compared", job.is_compared);
  json.field("base_runs", job.runs[base_side]).field("new_runs", job.runs[new_side]);
  json.field("base_unfinished", job.unfinished[base_side]).field("new_unfinished", job.unfinished[new_side]);
  write_ns(json, "base_ns", "new_ns", job.ns);
}

} // namespace

std::string diff_as_json(const comparison& found, const std::optional<gate_decision>& gate) {
  return json_document(found.warnings, [&](json_writer& json) {
    json.field("verdict", name_of(found.outcome));
    write_gate(json, gate);
    json.field("metric", found.by.name()).field("exact", !found.is_noisy);
    found.better ? json.field("better_metric", found.better->name()) : json.key("better_metric").raw("null");
    json.key("total").object([&] {
      write_ns(json, "base_ns", "new_ns", found.total_ns);
      write_change(json, found.total);
    });
    json.key("odd_runs").objects(found.odd_runs, [&](const odd_run& odd) {
      json.field("side", odd.place.side == base_side ? "base" : "new").field("run", odd.place.run + 1);
      json.field("path", odd.path).field("total", as_number(odd.amount));
    });
    json.field("base_runs", found.runs[base_side]).field("new_runs", found.runs[new_side]);
    json.field("jobs_compared", found.jobs);
    json.key("jobs_apart").objects(found.jobs_apart, [&](const job_apart& job) { write_job(json, job); });
    json.key("phases").objects(
        found.phases, [&](const row_change& row) { write_phase(json.field("name", row.name), row); });
    json.key("subjects").objects(found.subjects, [&](const row_change& row) {
      write_phase(json.field("phase", row.name).field("subject", row.subject), row);
    });
    write_build_lists(json, found);
    json.key("counts").objects(found.counts, [&](const count_change& row) { write_count(json, row); });
    write_paths(json.key("tree"), found.tree);
    json.field("base_coverage", found.coverage[base_side].value_or(unknown_number));
    json.field("new_coverage", found.coverage[new_side].value_or(unknown_number));
    write_texts(json.key("caveats"), found.caveats);
    write_texts(json.key("advice"), found.advice);
  });
}

} // namespace phasetrace::cli
