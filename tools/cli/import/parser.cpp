#include "parser.hpp"

#include "assembler.hpp"
#include "damage.hpp"

#include <phasetrace/platform/files.hpp>
#include <phasetrace/support/strings.hpp>

#include <fmt/format.h>
#include <simdjson.h>

#include <cmath>

namespace phasetrace::cli {
namespace {

namespace dom = simdjson::dom;
using namespace std::string_view_literals;

/// Room after the text, for the parser's wide loads and for brackets that are missing.
constexpr std::size_t padding = simdjson::SIMDJSON_PADDING + 8;

std::string_view text_of(dom::element value) {
  std::string_view text;
  return value.get(text) == simdjson::SUCCESS ? text : std::string_view{};
}

/// Some writers put numbers in quotes.
std::optional<number> number_of(dom::element value) {
  if (std::int64_t whole = 0; value.get(whole) == simdjson::SUCCESS)
    return whole;
  if (double real = 0; value.get(real) == simdjson::SUCCESS)
    return real;
  const bool is_negative = detail::starts_with(text_of(value), "-");
  if (const std::optional<double> quoted = detail::parse_number(text_of(value).substr(is_negative ? 1 : 0)))
    return is_negative ? -*quoted : *quoted;
  return std::nullopt;
}

/// From microseconds. The limit, about 95 years, leaves room to add three times.
std::optional<std::int64_t> nanoseconds_of(dom::element value) {
  constexpr std::int64_t most = 3'000'000'000'000'000;
  if (std::int64_t whole = 0; value.get(whole) == simdjson::SUCCESS && whole >= -most && whole <= most)
    return whole * 1000;
  const std::optional<number> given = number_of(value);
  if (!given || std::abs(given->as_double()) > static_cast<double>(most))
    return std::nullopt;
  const double whole = std::floor(given->as_double());
  return static_cast<std::int64_t>(whole) * 1000 + std::llround((given->as_double() - whole) * 1000);
}

/// What says that a trace is clang's, and when it began, comes last. One that is cut is known by its names,
/// and ended about when its file was written.
void place_if_from_clang(trace& read, std::int64_t written_at_s) {
  const auto is_clangs = [&read](const trace_span& span) {
    const std::string_view name = read.texts[span.name];
    return name == "Source" || name == "Frontend" || name == "ParseClass" || name == "InstantiateClass" ||
           name == "InstantiateFunction" || name == "OptFunction";
  };
  if (read.processes.size() != 1 || written_at_s <= 0 || written_at_s > 3'000'000'000)
    return;
  for (const trace_thread& thread : read.processes[0].threads)
    if (std::any_of(thread.spans.begin(), thread.spans.end(), is_clangs))
      read.kind = trace_kind::clang;
  if (read.kind == trace_kind::clang)
    read.origin_ns = std::max<std::int64_t>(written_at_s * 1'000'000'000 - read.processes[0].end_ns, 0);
}

/// -1 for what is no count.
std::int64_t count_of(dom::element value) {
  const double given = number_of(value).value_or(-1).as_double();
  return given >= 0 && given < 1e18 ? std::llround(given) : -1;
}

/// An id that is text, or too large, stands for a number that no real process or thread has.
std::uint32_t id_of(dom::element value) {
  if (std::uint64_t id = 0; value.get(id) == simdjson::SUCCESS && id <= INT32_MAX)
    return static_cast<std::uint32_t>(id);
  if (const std::int64_t id = count_of(value); id >= 0 && id <= INT32_MAX)
    return static_cast<std::uint32_t>(id);
  return static_cast<std::uint32_t>(detail::hash_bytes(simdjson::minify(value)) >> 34U) | 1U << 30U;
}

void read_arguments(dom::object arguments, trace_event& event) {
  std::int64_t count = -1;
  bool has_average = false;
  for (const auto [key, value] : arguments) {
    if (event.type == 'C') {
      if (const std::optional<number> given = number_of(value))
        event.values.emplace_back(key, *given);
    } else if (key == "detail"sv) {
      event.detail = text_of(value);
    } else if (key == "size"sv) {
      event.size = count_of(value);
    } else if (key == "name"sv) {
      event.given_name = text_of(value);
    } else if (key == "incomplete"sv) {
      event.incomplete = value.is_bool() && value.get_bool().value_unsafe();
    } else if (key == "count"sv) {
      count = count_of(value);
    } else if (key == "avg ms"sv) {
      has_average = true;
    }
  }
  if (has_average && count >= 0)
    event.summary_count = static_cast<std::uint64_t>(count);
}

trace_event event_of(dom::element item) {
  trace_event event;
  dom::object fields, arguments;
  if (item.get(fields) != simdjson::SUCCESS)
    return event;
  bool has_arguments = false;
  for (const auto [key, value] : fields) {
    if (key == "ts"sv)
      event.at_ns = nanoseconds_of(value);
    else if (key == "ph"sv)
      event.type = text_of(value).size() == 1 ? text_of(value)[0] : '\0';
    else if (key == "pid"sv)
      event.pid = id_of(value);
    else if (key == "tid"sv)
      event.tid = id_of(value);
    else if (key == "dur"sv)
      event.duration_ns = nanoseconds_of(value);
    else if (key == "name"sv)
      event.name = text_of(value);
    else if (key == "args"sv)
      has_arguments = value.get(arguments) == simdjson::SUCCESS;
    else if (key == "cat"sv)
      event.category = text_of(value);
    else if (key == "id"sv || key == "id2"sv)
      event.id = simdjson::minify(value);
  }
  if (has_arguments)
    read_arguments(arguments, event);
  return event;
}

bool may_be_trace(std::string_view text) {
  return text.find(R"("ph")") != std::string_view::npos ||
         text.find(R"("traceEvents")") != std::string_view::npos;
}

/// Finds the events, and notes what else the document says. Nothing if it is no trace.
std::optional<dom::array> events_in(dom::element root, trace& read) {
  dom::array events;
  read.kind = trace_kind::general;
  if (root.get(events) == simdjson::SUCCESS) {
    for (const dom::element item : events)
      if (item["ph"].is_string() && (item["ts"].error() == simdjson::SUCCESS || item["name"].is_string()))
        return events;
  } else if (root["traceEvents"].get(events) == simdjson::SUCCESS) {
    if (dom::element origin; root["beginningOfTime"].get(origin) == simdjson::SUCCESS) {
      read.kind = trace_kind::clang;
      read.origin_ns = std::max<std::int64_t>(nanoseconds_of(origin).value_or(0), 0);
    }
    if (dom::element writer;
        root["otherData"]["writer"].get(writer) == simdjson::SUCCESS && text_of(writer) == "phasetrace")
      read.kind = trace_kind::own_export;
    return events;
  }
  read.kind = trace_kind::other_json;
  return std::nullopt;
}

std::string describe(simdjson::error_code error, std::string_view text) {
  if (error == simdjson::DEPTH_ERROR)
    return fmt::format("its JSON is nested deeper than the limit of {}", trace_limits::json_depth);
  if (error == simdjson::UTF8_ERROR)
    return "its text is not UTF-8";
  if (error == simdjson::MEMALLOC)
    return "there is not enough memory to read it";
  const std::string mistake = describe_mistake(text);
  return "it is not valid JSON: " + (mistake.empty() ? simdjson::error_message(error) : mistake);
}

} // namespace

struct trace_parser::buffers {
  std::vector<char> bytes;
  dom::parser json;

  /// Without a byte order mark or blanks around it. Empty if it is too large, but plainly no trace.
  result<std::string_view> load(const std::string& path) {
    const detail::os::file source = detail::os::file::open_to_read(path);
    if (source.error() != 0)
      return failure{std::string{detail::os::describe_error(source.error())}};
    const detail::os::file_facts facts = source.facts();
    if (facts.kind != detail::os::file_kind::regular)
      return failure{"not a regular file"};
    if (facts.size > trace_limits::file_size) {
      if (!may_be_trace(detail::read_whole_file(path, std::size_t{64} * 1024)))
        return std::string_view{};
      return failure{fmt::format("it has {} MiB, and the limit for a trace is {} MiB; with clang, raise "
                                 "-ftime-trace-granularity",
                                 (facts.size - 1) / (1U << 20U) + 1, trace_limits::file_size >> 20U)};
    }
    bytes.resize(std::max(bytes.size(), facts.size + padding));
    std::string_view text{bytes.data(), source.read_at(0, bytes.data(), facts.size)};
    if (detail::starts_with(text, "\xFF\xFE") || detail::starts_with(text, "\xFE\xFF"))
      return failure{"its text is UTF-16; save it as UTF-8"};
    text = detail::trimmed(text.substr(detail::starts_with(text, "\xEF\xBB\xBF") ? 3 : 0));
    if (text.empty())
      return failure{"the file is empty"};
    return text;
  }

  result<trace> read(const std::string& path) {
    const result<std::string_view> text = load(path);
    if (!text)
      return failure{text.error()};
    trace read;
    if (!may_be_trace(*text))
      return read;
    dom::element root;
    simdjson::error_code error = simdjson::SUCCESS;
    if (json.capacity() < text->size() + padding)
      error = json.allocate(text->size() + padding, trace_limits::json_depth + 1);
    if (error == simdjson::SUCCESS)
      error = json.parse(text->data(), text->size(), false).get(root);
    if (error != simdjson::SUCCESS && error != simdjson::DEPTH_ERROR && error != simdjson::MEMALLOC) {
      if (const std::optional<mended_end> mended = mend_end(*text)) {
        mended->closing.copy(bytes.data() + (text->data() - bytes.data()) + mended->size,
                             mended->closing.size());
        error = json.parse(text->data(), mended->size + mended->closing.size(), false).get(root);
        read.is_cut = mended->loses_events;
      }
    }
    if (error != simdjson::SUCCESS)
      return failure{describe(error, *text)};
    const std::optional<dom::array> events = events_in(root, read);
    if (!events)
      return read;
    trace_assembler assembler{read};
    for (const dom::element item : *events)
      assembler.add(event_of(item));
    if (const status finished = assembler.finish(); !finished)
      return failure{finished.error()};
    if (read.is_cut && read.origin_ns == 0)
      place_if_from_clang(read, detail::os::facts_about(path).changed_at);
    return read;
  }
};

trace_parser::trace_parser() : buffers_{std::make_unique<buffers>()} {}
trace_parser::~trace_parser() = default;

result<trace> trace_parser::read(const std::string& path) {
  result<trace> read = buffers_->read(path);
  // The buffers take several times a file's size, which is too much to keep after a large one.
  if (buffers_->bytes.size() > std::size_t{16} << 20U)
    buffers_ = std::make_unique<buffers>();
  if (!read)
    return failure{path + ": " + read.error()};
  return read;
}

} // namespace phasetrace::cli
