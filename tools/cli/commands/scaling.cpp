// phasetrace scaling: which phases grow faster than their input.
#include "command_line.hpp"
#include "output/console.hpp"
#include "scaling/measure.hpp"
#include "scaling/writers.hpp"

#include <phasetrace/report.hpp>

namespace phasetrace::cli {
namespace {

class scaling_command final : public subcommand {
public:
  void declare(option_list& options) override {
    options.paths(paths_);
    options.flag("--json", json_, "Print everything as JSON, with each point and curve");
    options.whole_number("--top", "N", top_, 0, 1'000'000'000, "Rows in each list; 0 for all (default 10)");
  }

  int run() override {
    const result<build_growth> found = measure_growth(paths_);
    if (!found)
      throw bad_input{found.error()};
    for (const std::string& warning : found->warnings)
      warn(warning);
    const report_options options = detail::report_options_for(detail::os::standard_output);
    answer(json_ ? scaling_as_json(*found)
                 : scaling_as_text(*found, top_.value_or(options.top), options.width));
    return 0;
  }

private:
  std::vector<std::string> paths_;
  bool json_ = false;
  std::optional<std::size_t> top_;
};

} // namespace

subcommand_entry scaling_subcommand() {
  return {"scaling", "Find the phases that grow faster than their input", "phasetrace scaling prof",
          std::make_unique<scaling_command>()};
}

} // namespace phasetrace::cli
