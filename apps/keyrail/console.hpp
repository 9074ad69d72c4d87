// Results go to standard output. Errors, warnings and progress go to standard error.
#pragma once

#include <string>
#include <string_view>

namespace keyrail::cli {

/// Turns every way in which a write can fail into an error, and routes warnings to `report`.
void set_up_console();

/// Fails if standard output is closed or full.
void print(std::string_view text);
/// As "error: MESSAGE". Control characters but newlines are escaped.
void report(std::string_view severity, std::string_view message);

/// Whether standard error is a terminal that this process may draw on.
bool can_show_status();
/// Replaces the one line of status. It is erased before anything else is written, or by an empty
/// one.
void show_status(std::string_view line);

/// `printable`, line by line.
std::string printable_lines(std::string_view text);

}  // namespace keyrail::cli
