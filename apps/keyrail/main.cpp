#include "command_line.hpp"
#include "console.hpp"

#include <keyrail/error.hpp>

#include <new>

namespace cli = keyrail::cli;

int main(int argc, char** argv) {
  constexpr int failure = 1;
  constexpr int wrong_usage = 2;

  cli::set_up_console();
  try {
    cli::parse_command_line({argv + (argc > 0 ? 1 : 0), argv + argc})();
    return 0;
  } catch (const cli::UsageError& error) {
    cli::report("error", error.what());
    return wrong_usage;
  } catch (const keyrail::Error& error) {
    const std::string origin = error.plugin().empty() ? "" : "\n  plugin: " + error.plugin();
    cli::report("error", error.what() + origin);
  } catch (const std::bad_alloc&) {
    cli::report("error", "out of memory");
  } catch (const std::exception& error) {
    cli::report("error", error.what());
  }
  return failure;
}
