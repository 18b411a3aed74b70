#include "header_paths.hpp"

#include "dialects.hpp"

#include <phasetrace/format/compile_names.hpp>

#include <fmt/format.h>

#include <algorithm>

namespace phasetrace::cli {
namespace {

namespace fs = std::filesystem;

fs::path folder_of_trace(const std::string& trace_path) {
  std::error_code ignored;
  return fs::weakly_canonical(fs::absolute(trace_path, ignored).parent_path(), ignored);
}

/// A trace from Windows has backslashes, and drives.
std::string with_slashes(std::string_view spelled) {
  std::string text{spelled};
  std::replace(text.begin(), text.end(), '\\', '/');
  return text;
}

/// Clang's "<built-in>" and the like are no paths.
bool is_relative_path(std::string_view spelled) {
  return spelled[0] != '/' && spelled[0] != '<' && spelled.substr(1, 2) != ":/";
}

template <class Visit>
void for_each_span(trace& read, text_id name, Visit visit) {
  for (trace_process& process : read.processes)
    for (trace_thread& thread : process.threads)
      for (trace_span& span : thread.spans)
        if (span.name == name && span.subject != 0)
          visit(span);
}

} // namespace

void header_paths::expect(const std::string& trace_path) {
  const path folder = folder_of_trace(trace_path);
  path shared;
  const path& before = top_ ? *top_ : folder;
  for (auto a = before.begin(), b = folder.begin(); a != before.end() && b != folder.end() && *a == *b;
       ++a, ++b)
    shared /= *a;
  top_ = shared;
}

const std::string& header_paths::real_path(const std::string& absolute) {
  const auto [found, is_new] = real_paths_.try_emplace(absolute);
  if (std::error_code ignored; is_new)
    found->second = fs::canonical(absolute, ignored).string();
  return found->second;
}

std::optional<fs::path> header_paths::working_folder(const path& folder,
                                                     const std::vector<std::string>& relative,
                                                     const std::string& source) {
  std::optional<path> best;
  // Some may have been deleted since, but not most.
  std::size_t most_found = (relative.size() + 1) / 2;
  const std::string* ambiguous = nullptr;
  for (path tried = folder;; tried = tried.parent_path()) {
    const auto from = [this](const path& start, const std::string& each) -> const std::string& {
      return real_path(start.string() + '/' + each);
    };
    const auto found = !source.empty() && from(tried, source).empty()
                           ? 0
                           : static_cast<std::size_t>(std::count_if(
                                 relative.begin(), relative.end(),
                                 [&](const std::string& each) { return !from(tried, each).empty(); }));
    if (found > most_found || (found == most_found && !best)) {
      std::tie(best, most_found, ambiguous) = std::tuple{tried, found, nullptr};
    } else if (found == most_found) {
      for (const std::string& each : relative)
        ambiguous = from(tried, each) != from(*best, each) ? &each : ambiguous;
    }
    // A trace beside its source and all of its headers needs no further thought.
    if (tried == tried.parent_path() || (tried == folder && !source.empty() && found == relative.size()))
      break;
  }
  if (ambiguous != nullptr && doubtful_header_.empty())
    doubtful_header_ = *ambiguous;
  return best;
}

/// A header that is spelled with a relative path keeps one, so that two checkouts can be compared. It starts
/// from the compiler's folder; or from `top_`, if compilers ran in folders below that.
std::string header_paths::name_of(const std::string& spelled, const std::optional<path>& working,
                                  const path& folder) {
  const bool is_relative = is_relative_path(spelled);
  if (is_relative && !working) {
    const auto [first, is_new] = unplaced_.try_emplace(std::string{detail::file_name_of(spelled)}, folder);
    if (first->second != folder && doubtful_header_.empty())
      doubtful_header_ = spelled;
    return path{spelled}.lexically_normal().string();
  }
  const std::string absolute = is_relative ? working->string() + '/' + spelled : spelled;
  const std::string& found = absolute[0] == '/' ? real_path(absolute) : std::string{};
  const std::string real = found.empty() ? path{absolute}.lexically_normal().string() : found;
  const auto [named, is_new] = names_.try_emplace(real, real);
  if (is_new && is_relative) {
    const path& base = working->native().size() < top_->native().size() ? *working : *top_;
    if (std::string name = path{real}.lexically_relative(base).string(); taken_names_.insert(name).second)
      named->second = std::move(name);
  }
  return named->second;
}

void header_paths::rename(trace& read, const std::string& trace_path) {
  const text_id header = read.texts.intern(detail::compile_names::header);
  std::map<text_id, text_id> renamed;
  for_each_span(read, header, [&](const trace_span& span) { renamed[span.subject]; });
  constexpr std::size_t most_tried = 32;
  std::vector<std::string> relative;
  for (auto each = renamed.begin(); each != renamed.end() && relative.size() < most_tried; ++each)
    if (std::string text = with_slashes(read.texts[each->first]); is_relative_path(text))
      relative.push_back(std::move(text));
  const path folder = relative.empty() ? path{} : folder_of_trace(trace_path);
  const bool had_doubt = !doubtful_header_.empty();
  std::optional<path> working;
  if (!relative.empty() && looks_for_files_) {
    // The source file tells two folders apart that both have a config.h.
    const std::string source = with_slashes(source_file_of(read));
    working = working_folder(folder, relative, !source.empty() && is_relative_path(source) ? source : "");
  }
  for (auto& [spelled, name] : renamed)
    name = read.texts.intern(name_of(with_slashes(read.texts[spelled]), working, folder));
  if (!had_doubt && !doubtful_header_.empty())
    doubtful_trace_ = trace_path;
  for_each_span(read, header, [&](trace_span& span) { span.subject = renamed[span.subject]; });
}

std::string header_paths::doubt() const {
  return doubtful_header_.empty() ? ""
                                  : fmt::format("{} does not say which file its header {} is{}",
                                                doubtful_trace_, doubtful_header_, header_doubt_ending);
}

} // namespace phasetrace::cli
