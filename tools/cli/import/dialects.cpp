#include "dialects.hpp"

#include <phasetrace/format/compile_names.hpp>

#include <fmt/format.h>

#include <algorithm>

namespace phasetrace::cli {
namespace {

/// LDC appends the subject to a phase's name, which would give each function a phase of its own.
void split_name_from_ldc(trace_event& event) {
  // The longer of two comes first. Those after "Codegen func" are from releases since 1.40.
  constexpr std::string_view phases[] = {"Sema1: Import ",
                                         "Sema1: Module ",
                                         "Sema1: Func ",
                                         "Sema2: Import ",
                                         "Sema2: Module ",
                                         "Sema2: Func ",
                                         "Sema3: Import ",
                                         "Sema3: Module ",
                                         "Sema3: Func ",
                                         "Codegen module ",
                                         "Codegen func ",
                                         "Parse: Module ",
                                         "Import ",
                                         "Sema1: Template Declaration ",
                                         "Sema1: Template Instance ",
                                         "Sema1: Function ",
                                         "Sema2: ",
                                         "Sema3: ",
                                         "Ctfe: call ",
                                         "Ctfe: ",
                                         "Codegen: module ",
                                         "Codegen: function "};
  for (const std::string_view phase : phases) {
    if (detail::starts_with(event.name, phase)) {
      event.subject = event.subject.empty() ? event.name.substr(phase.size()) : event.subject;
      event.name = phase.substr(0, phase.find_last_not_of(": ") + 1);
      return;
    }
  }
}

/// LLVM's passes over loops and over cycles of the call graph have symbols inside their subjects.
void find_functions_in(std::string_view& subject, std::string& storage) {
  constexpr std::string_view lead = " in function ";
  if (detail::starts_with(subject, "loop %") && subject.find(lead) != std::string_view::npos)
    subject.remove_prefix(subject.find(lead) + lead.size());
  if (subject.size() < 2 || subject[0] != '(' || subject.back() != ')' ||
      !detail::may_be_symbol(subject.substr(1)))
    return;
  subject = subject.substr(1, subject.size() - 2);
  if (subject.find(',') == std::string_view::npos)
    return;
  std::string names;
  while (!subject.empty())
    names += (names.empty() ? "(" : ", ") +
             detail::readable_name(detail::trimmed(detail::take_item(subject, ',')));
  subject = storage = names + ')';
}

} // namespace

void normalise(trace_event& event, std::string& storage) {
  if (event.has_source_location)
    split_name_from_ldc(event);
  // The end of a subject is what a narrow table keeps.
  if (!event.function_arguments.empty() && !event.has_chosen_subject)
    event.subject = event.subject.empty()
                        ? event.function_arguments
                        : storage = fmt::format("{} at {}", event.function_arguments, event.subject);
  else if (!event.has_chosen_subject)
    find_functions_in(event.subject, storage);
  if (event.category.empty())
    return;
  // Bazel's root package has the empty name.
  if (event.name.empty() && (event.type == 'X' || event.type == 'B'))
    event.name = event.category;
  event.is_repeat = event.category == "critical path component";
  event.is_action = event.category == "action processing";
  event.is_on_main_thread = event.category == "build phase marker";
}

void complete_subjects(trace& read, std::vector<trace_span>& spans) {
  // Clang 14 leaves the function's name off the pass manager that runs beside the inliner, which does most of
  // the optimising. The passes inside it have the name.
  const text_id manager = read.texts.intern("PassManager<llvm::Function>");
  for (const trace_span& span : spans)
    if (span.parent != no_parent && spans[span.parent].name == manager && spans[span.parent].subject == 0)
      spans[span.parent].subject = span.subject;
  // The time of Bazel's "Compiling a.cc" is in inner events such as "subprocess.run", which name no file.
  if (std::none_of(spans.begin(), spans.end(), [](const trace_span& span) { return span.is_action; }))
    return;
  std::vector<text_id> actions(spans.size());
  for (std::size_t at = spans.size(); at-- != 0;) {
    trace_span& span = spans[at];
    const text_id around = span.parent != no_parent ? actions[span.parent] : 0;
    actions[at] = span.is_action ? span.name : around;
    span.subject = span.subject != 0 ? span.subject : around;
  }
}

std::string_view source_file_of(trace& read) {
  const text_id module = read.texts.intern("OptModule");
  for (const trace_thread& thread : read.processes[0].threads)
    for (auto span = thread.spans.rbegin(); thread.is_main && span != thread.spans.rend(); ++span)
      if (span->name == module)
        return read.texts[span->subject];
  return {};
}

void date_by_file(trace& read) {
  // LDC's date counts from when the machine started. LLVM's comes last, and so is not in a file that is cut.
  if (read.origin_ns >= earliest_date_ns || read.processes.size() != 1 || read.kind == trace_kind::own_export)
    return;
  const auto is_llvms = [&read](const trace_span& span) {
    using namespace detail::compile_names;
    const std::string_view name = read.texts[span.name];
    return name == compile || name == detail::compile_names::link ||
           (read.is_cut &&
            (name == header || name == front_end || name == "ParseClass" || name == class_template ||
             name == function_template || name == llvm_machine_code));
  };
  const trace_process& process = read.processes[0];
  for (const trace_thread& thread : process.threads)
    if (read.kind != trace_kind::llvm && std::any_of(thread.spans.begin(), thread.spans.end(), is_llvms))
      read.kind = trace_kind::llvm;
  if (read.kind == trace_kind::llvm)
    read.origin_ns = std::max<std::int64_t>(read.file.written_ns - process.end_ns, 0);
}

} // namespace phasetrace::cli
