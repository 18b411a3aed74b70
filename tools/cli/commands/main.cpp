// The phasetrace command.
#include "command_line.hpp"
#include "launch/os/tool_workspace.hpp"
#include "output/console.hpp"

#include <exception>
#include <vector>

int main(int argc, char** argv) {
  namespace cli = phasetrace::cli;
  try {
    if (argc == 3 && argv[1] == cli::enter_command_option)
      return cli::enter_command(argv[2]);
    std::vector<cli::subcommand_entry> subcommands;
    for (const auto make :
         {cli::run_subcommand, cli::report_subcommand, cli::where_subcommand, cli::diff_subcommand,
          cli::scaling_subcommand, cli::export_subcommand, cli::backends_subcommand})
      subcommands.push_back(make());
    return cli::run_command_line(argc, argv, subcommands);
  } catch (const std::bad_alloc&) {
    cli::tell("error: ", "there is not enough memory; read fewer files at a time");
    return cli::exit_bad_input;
  } catch (const std::exception& error) {
    cli::tell("error: ", error.what());
    return cli::exit_bad_input;
  }
}
