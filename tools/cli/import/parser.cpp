#include "parser.hpp"

#include "assembler.hpp"
#include "dialects.hpp"
#include "json_scanner.hpp"

#include <phasetrace/platform/files.hpp>
#include <phasetrace/support/strings.hpp>

#include <fmt/format.h>
#include <simdjson.h>

#include <cmath>
#include <cstring>

namespace phasetrace::cli {
namespace {

namespace dom = simdjson::dom;

static_assert(json_scanner::padding >= simdjson::SIMDJSON_PADDING);

/// The compiler does not inline `==` in a file of this size, and that cost a sixth of the time.
template <std::size_t Size>
bool is(std::string_view key, const char (&wanted)[Size]) {
  return key.size() == Size - 1 && std::memcmp(key.data(), wanted, Size - 1) == 0;
}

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

/// -1 for what is no count.
std::int64_t count_of(dom::element value) {
  const double given = number_of(value).value_or(-1).as_double();
  return given >= 0 && given < 1e18 ? std::llround(given) : -1;
}

trace_id id_of(dom::element value) {
  if (std::uint64_t id = 0; value.get(id) == simdjson::SUCCESS && id <= INT32_MAX)
    return {static_cast<std::uint32_t>(id)};
  const std::int64_t id = count_of(value);
  if (id >= 0 && id <= INT32_MAX)
    return {static_cast<std::uint32_t>(id)};
  using form = trace_id::written_as;
  return {static_cast<std::uint32_t>(detail::hash_bytes(simdjson::minify(value)) >> 34U) | 1U << 30U,
          id > 0 || value.is_uint64()              ? form::number
          : value.is_number() || value.is_string() ? form::text
                                                   : form::other};
}

class event_parser {
public:
  explicit event_parser(const std::vector<std::string>& subject_keys) : subject_keys_{subject_keys} {}

  /// The result is valid until the next call.
  trace_event event_of(dom::element item) {
    trace_event event;
    dom::object fields, arguments;
    if (item.get(fields) != simdjson::SUCCESS)
      return event;
    bool has_arguments = false;
    for (const auto [key, value] : fields) {
      if (is(key, "ts")) {
        event.at_ns = nanoseconds_of(value);
        event.is_out_of_range = !event.at_ns && number_of(value);
      } else if (is(key, "ph")) {
        event.type = text_of(value).size() == 1 ? text_of(value)[0] : '\0';
      } else if (is(key, "pid")) {
        event.pid = id_of(value);
      } else if (is(key, "tid")) {
        event.tid = id_of(value);
      } else if (is(key, "dur")) {
        event.duration_ns = nanoseconds_of(value);
      } else if (is(key, "name")) {
        event.name = text_of(value);
      } else if (is(key, "args")) {
        has_arguments = value.get(arguments) == simdjson::SUCCESS;
      } else if (is(key, "cat")) {
        event.category = text_of(value);
      } else if (is(key, "id")) {
        event.id = simdjson::minify(value);
      } else if (is(key, "id2")) {
        event.id = simdjson::minify(value);
        event.has_local_id = value["local"].error() == simdjson::SUCCESS;
      }
    }
    if (has_arguments) {
      read_arguments(arguments, event);
      choose_subject(arguments, event);
    }
    normalise(event, subject_);
    return event;
  }

private:
  static void read_arguments(dom::object arguments, trace_event& event) {
    std::int64_t count = -1;
    bool has_average = false;
    const std::string_view* subject_key = std::end(usual_subject_keys);
    for (const auto [key, value] : arguments) {
      if (event.type == 'C') {
        if (const std::optional<number> given = number_of(value))
          event.values.emplace_back(key, *given);
      } else if (const auto* found = std::find(usual_subject_keys, subject_key, key); found != subject_key) {
        if (!text_of(value).empty())
          std::tie(subject_key, event.subject) = std::pair{found, text_of(value)};
      } else if (is(key, "size")) {
        event.size = count_of(value);
      } else if (is(key, "name")) {
        event.given_name = text_of(value);
      } else if (is(key, "functionArgs")) {
        event.function_arguments = text_of(value);
      } else if (is(key, "loc")) {
        event.has_source_location = true;
      } else if (is(key, "incomplete")) {
        event.incomplete = value.is_bool() && value.get_bool().value_unsafe();
      } else if (is(key, "count")) {
        count = count_of(value);
      } else if (is(key, "avg ms")) {
        has_average = true;
      }
    }
    if (count >= 0 && (has_average || (arguments.size() == 1 && event.at_ns == 0)))
      event.summary_count = static_cast<std::uint64_t>(count);
  }

  static std::optional<dom::element> member_of(dom::object outer, std::string_view key) {
    dom::element found;
    while (outer[key].get(found) != simdjson::SUCCESS)
      if (outer[detail::take_item(key, '.')].get(outer) != simdjson::SUCCESS || key.empty())
        return std::nullopt;
    return found;
  }

  void choose_subject(dom::object arguments, trace_event& event) {
    for (const std::string& key : subject_keys_) {
      if (const std::optional<dom::element> found = member_of(arguments, key); found && !found->is_null()) {
        event.subject =
            found->is_string() ? text_of(*found) : std::string_view{subject_ = simdjson::minify(*found)};
        event.has_chosen_subject = true;
        return;
      }
    }
  }

  const std::vector<std::string>& subject_keys_;
  std::string subject_;
};

/// Walks the outside of a trace, and hands each event to simdjson.
class document_parser {
public:
  document_parser(const std::string& path, const std::vector<std::string>& subject_keys, trace& read)
      : text_{path}, events_{subject_keys}, read_{read} {
    if (json_.allocate(4096, trace_limits::json_depth) != simdjson::SUCCESS)
      throw std::bad_alloc{};
  }

  void parse(std::uint64_t file_size) {
    check_start();
    const bool seems_trace = text_.ahead().find(R"("ph")") != std::string_view::npos ||
                             text_.ahead().find(R"("traceEvents")") != std::string_view::npos;
    if (file_size > trace_limits::file_size && seems_trace)
      throw bad_trace{fmt::format("it has {} MiB, and the limit for a trace is {} MiB; with clang, raise "
                                  "-ftime-trace-granularity",
                                  (file_size - 1) / (1U << 20U) + 1, trace_limits::file_size >> 20U)};
    try {
      if (seems_trace && text_.take('['))
        parse_events(true);
      else if (file_size <= trace_limits::file_size && text_.take('{'))
        parse_members();
      else if (seems_trace)
        fail_at_next("unexpected text before the trace");
    } catch (const bad_trace&) {
      // A build folder holds JSON with comments and the like, which is none of our business.
      if (seems_trace || has_events_)
        throw;
    }
    if (!has_events_)
      read_.kind = trace_kind::other_json;
    else if (text_.peek() && !is_unfinished_)
      fail_at_next("more text follows the end of the trace; put each trace in a file of its own");
    else if (const status finished = assembler_.finish(); !finished)
      throw bad_trace{finished.error()};
  }

private:
  void check_start() {
    if (detail::starts_with(text_.ahead(), "\xFF\xFE") || detail::starts_with(text_.ahead(), "\xFE\xFF"))
      throw bad_trace{"its text is UTF-16; save it as UTF-8"};
    if (detail::starts_with(text_.ahead(), detail::disk::magic))
      throw bad_trace{"it is a compressed recording; unpack it with gunzip"};
    if (!text_.peek())
      throw bad_trace{text_.is_cut() ? "its gzip data is cut short" : "the file is empty"};
  }

  [[noreturn]] void fail_at_next(std::string_view what) const {
    throw bad_trace{
        fmt::format("it is not valid JSON: {}: {}", text_.position_of(text_.ahead().data()), what)};
  }

  /// Nothing if the file ends first.
  std::optional<dom::element> parse_value() {
    const std::optional<std::string_view> value = text_.take_value();
    is_unfinished_ = !value;
    dom::element parsed;
    const simdjson::error_code error =
        value ? json_.parse(value->data(), value->size(), false).get(parsed) : simdjson::SUCCESS;
    if (error == simdjson::SUCCESS)
      return value ? std::optional{parsed} : std::nullopt;
    if (error == simdjson::MEMALLOC)
      throw std::bad_alloc{};
    if (error == simdjson::DEPTH_ERROR)
      throw bad_trace{
          fmt::format("its JSON is nested deeper than the limit of {}", trace_limits::json_depth)};
    const std::string place = text_.position_of(value->data());
    if (error == simdjson::UTF8_ERROR)
      throw bad_trace{"its text is not UTF-8, in the value at " + place};
    const std::string mistake = text_.describe_mistake(*value);
    throw bad_trace{
        "it is not valid JSON: " +
        (mistake.empty() ? "in the value at " + place + ": " + simdjson::error_message(error) : mistake)};
  }

  /// The format lets a bare array lack its closing bracket.
  void parse_events(bool is_bare) {
    has_events_ |= !is_bare;
    while (!text_.take(']')) {
      const std::optional<dom::element> item = parse_value();
      if (!item) {
        read_.is_cut = !is_bare || !text_.ahead().empty() || text_.is_cut();
        if (!has_events_ && read_.is_cut)
          throw bad_trace{"the trace is cut short inside its first event"};
        return;
      }
      const trace_event event = events_.event_of(*item);
      has_events_ |= event.type != 0 && (event.at_ns || event.is_out_of_range || !event.name.empty());
      assembler_.add(event);
    }
  }

  void parse_members() {
    bool is_event = false;
    while (!is_unfinished_ && !text_.take('}')) {
      const std::optional<dom::element> name = parse_value();
      const std::string key{name ? text_of(*name) : ""};
      if (!name || !text_.peek())
        return;
      if (!text_.take(':'))
        fail_at_next("a colon is missing");
      is_event |= key == "ph";
      if (key == "traceEvents" && text_.take('['))
        parse_events(false);
      else if (key == "beginningOfTime" || key == "otherData")
        note_origin(key == "otherData", parse_value());
      else
        is_unfinished_ = !text_.take_value();
    }
    if (is_event && !has_events_)
      throw bad_trace{"it is JSON Lines, and a trace is one array of events; jq -s makes that of it"};
  }

  void note_origin(bool is_other_data, std::optional<dom::element> value) {
    dom::element writer;
    if (value && !is_other_data) {
      read_.kind = trace_kind::llvm;
      read_.origin_ns = read_.stated_origin_ns =
          std::max<std::int64_t>(nanoseconds_of(*value).value_or(0), 0);
    } else if (value && (*value)["writer"].get(writer) == simdjson::SUCCESS &&
               text_of(writer) == "phasetrace") {
      read_.kind = trace_kind::own_export;
    }
  }

  json_scanner text_;
  dom::parser json_;
  event_parser events_;
  trace& read_;
  trace_assembler assembler_{read_};
  bool has_events_ = false;
  /// The file has ended inside a value.
  bool is_unfinished_ = false;
};

} // namespace

result<trace> read_trace(const detail::input_file& file, const std::vector<std::string>& subject_keys) {
  const detail::os::file_facts facts = detail::os::facts_about(file.readable_path());
  if (facts.kind == detail::os::file_kind::other || facts.kind == detail::os::file_kind::folder)
    return failure{file.path + ": not a regular file"};
  try {
    trace read;
    read.file = times_of_file(file.readable_path());
    document_parser{file.readable_path(), subject_keys, read}.parse(facts.size);
    if (read.kind != trace_kind::other_json)
      date_by_file(read);
    return read;
  } catch (const bad_trace& error) {
    return failure{file.path + ": " + error.what()};
  } catch (const std::bad_alloc&) {
    return failure{file.path + ": there is not enough memory to read it"};
  }
}

} // namespace phasetrace::cli
