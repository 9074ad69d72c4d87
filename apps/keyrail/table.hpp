// The two forms of a listing.
#pragma once

#include <keyrail/detail/json_writer.hpp>

namespace keyrail::cli {

struct Row {
  std::vector<std::string> cells;
  /// Shown under the row, indented. May have several lines.
  std::string note = {};
};

/// In aligned columns, with every cell made printable. It has no final newline.
std::string table_text(const std::vector<Row>& rows);
void print_table(const std::vector<Row>& rows);
/// One item a line.
void print_json_array(const std::vector<Json>& items);

}  // namespace keyrail::cli
