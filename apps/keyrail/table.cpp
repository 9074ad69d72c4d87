#include "table.hpp"

#include "console.hpp"

#include <algorithm>

namespace keyrail::cli {
namespace {

// In characters: UTF-8's continuation bytes do not count.
size_t width_of(const std::string& cell) {
  return std::count_if(cell.begin(), cell.end(), [](char byte) { return (byte & 0xc0) != 0x80; });
}

std::string indented(const std::string& note) {
  std::string out = "    ";
  for (const char letter : printable_lines(note)) {
    out += letter;
    out += letter == '\n' ? "    " : "";
  }
  return out;
}

}  // namespace

std::string table_text(const std::vector<Row>& rows) {
  std::vector<size_t> widths;
  for (const Row& row : rows) {
    widths.resize(std::max(widths.size(), row.cells.size()));
    for (size_t i = 0; i < row.cells.size(); ++i) {
      widths[i] = std::max(widths[i], width_of(printable(row.cells[i])));
    }
  }

  std::string out;
  for (const Row& row : rows) {
    for (size_t i = 0; i < row.cells.size(); ++i) {
      const std::string cell = printable(row.cells[i]);
      out += cell + std::string(widths[i] - width_of(cell) + 2, ' ');
    }
    out.erase(out.find_last_not_of(' ') + 1);
    out += row.note.empty() ? "\n" : text("\n", indented(row.note), "\n");
  }
  return out.substr(0, out.size() - 1);
}

void print_table(const std::vector<Row>& rows) { print(table_text(rows) + "\n"); }

void print_json_array(const std::vector<Json>& items) {
  std::string out = "[";
  for (const Json& item : items) {
    out += text(&item == items.data() ? "\n  " : ",\n  ", item.text());
  }
  print(out + "\n]\n");
}

}  // namespace keyrail::cli
