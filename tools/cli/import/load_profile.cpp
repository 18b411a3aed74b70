#include "load_profile.hpp"

#include "commands/command_line.hpp"
#include "import.hpp"
#include "output/console.hpp"
#include "output/progress.hpp"

#include <phasetrace/profile.hpp>

#include <utility>

namespace phasetrace::cli {

result<profile> try_load_profile(const input_set& inputs, reading what, const process_reader& on_process,
                                 const measure& by, detail::process_observer* observer) {
  read_options options;
  options.with_totals = what != reading::open_phases_only;
  options.samples = what == reading::samples_with_lines ? sample_detail::lines
                    : what == reading::samples          ? sample_detail::names
                                                        : sample_detail::none;
  options.on_process = on_process;
  progress shown;
  options.on_progress = [&shown](std::size_t done, std::size_t all) { shown.reading(done, all); };
  return read_some(inputs, options, by, observer);
}

profile load_profile(const input_set& inputs, reading what, const process_reader& on_process,
                     const measure& by, detail::process_observer* observer) {
  result<profile> loaded = try_load_profile(inputs, what, on_process, by, observer);
  if (!loaded)
    throw bad_input{loaded.error()};
  for (const std::string& warning : loaded->warnings)
    warn(warning);
  return std::move(*loaded);
}

} // namespace phasetrace::cli
