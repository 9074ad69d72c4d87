#include "source.hpp"

#include <algorithm>

namespace keyrail::script {
namespace {

/// Generated code has lines of any length, of which a message shows this much around the place.
constexpr size_t excerpt_margin = 100;
constexpr uint32_t max_links = 32;

bool continues_character(char byte) { return (static_cast<unsigned char>(byte) & 0xc0) == 0x80; }

std::string shown(std::string_view piece) {
  std::string spaced(piece);
  std::replace(spaced.begin(), spaced.end(), '\t', ' ');
  return printable(spaced);
}

size_t columns(std::string_view piece) {
  return piece.size() - std::count_if(piece.begin(), piece.end(), continues_character);
}

std::string with_place(std::string_view heading, const Range& where) {
  return where.source ? text(heading, '\n', where.excerpt()) : std::string(heading);
}

}  // namespace

Source::Source(std::string file, std::string text, uint32_t first_line)
    : file_(std::move(file)), text_(std::move(text)), first_line_(first_line), line_starts_{0} {
  if (text_.size() > max_source_size) {
    throw CompileError({}, keyrail::text(printable(file_), " has ", text_.size(),
                                         " bytes of code, and the limit is ", max_source_size));
  }
  for (size_t at = text_.find('\n'); at != std::string::npos; at = text_.find('\n', at + 1)) {
    line_starts_.push_back(static_cast<uint32_t>(at + 1));
  }
}

uint32_t Source::line_at(uint32_t offset) const {
  const auto next = std::upper_bound(line_starts_.begin(), line_starts_.end(), offset);
  return first_line_ + static_cast<uint32_t>(next - line_starts_.begin() - 1);
}

std::string_view Source::line(uint32_t number) const {
  if (number < first_line_ || number - first_line_ >= line_starts_.size()) {
    return {};
  }
  const std::string_view rest = text().substr(line_starts_[number - first_line_]);
  const std::string_view whole = rest.substr(0, rest.find('\n'));
  return whole.ends_with('\r') ? whole.substr(0, whole.size() - 1) : whole;
}

std::string_view Range::text() const {
  return source ? source->text().substr(begin, end - begin) : std::string_view();
}

std::string_view Range::file() const { return source ? source->file() : std::string_view(); }

uint32_t Range::line() const { return source ? source->line_at(begin) : 0; }

std::string Range::excerpt() const {
  if (!source) {
    return {};
  }
  const std::string_view whole = source->line(line());
  const size_t column =
      std::min<size_t>(begin - (whole.data() - source->text().data()), whole.size());
  const size_t indent = std::min(whole.find_first_not_of(" \t"), column);
  const size_t first = std::max(indent, column - std::min(column, excerpt_margin));
  const std::string_view rest = whole.substr(column, excerpt_margin);
  const size_t length = std::min<size_t>(end - begin, rest.size());

  const std::string before =
      (first > indent ? "..." : "") + shown(whole.substr(first, column - first));
  const std::string marked = shown(rest.substr(0, length));
  return keyrail::text(
      "  File \"", printable(file()), "\", line ", line(), "\n    ", before, marked,
      shown(rest.substr(length)), column + rest.size() < whole.size() ? "..." : "", "\n    ",
      std::string(columns(before), ' '), std::string(std::max<size_t>(columns(marked), 1), '^'));
}

CompileError::CompileError(const Range& where, std::string cause, ErrorKind kind)
    : Error(kind, with_place(cause, where)), cause_(std::move(cause)) {}

CompileError::CompileError(ErrorKind kind, std::string message, std::string cause, uint32_t links)
    : Error(kind, std::move(message)), cause_(std::move(cause)), links_(links) {}

CompileError CompileError::called_from(const Range& call, std::string_view callee) const {
  std::string longer = message();
  if (links_ < max_links) {
    longer +=
        with_place(text("\nin ", printable(callee), call.source ? ", called from" : ""), call);
  } else if (links_ == max_links) {
    longer += "\nand so on";
  }
  return {kind(), std::move(longer), cause_, links_ + 1};
}

void throw_compile_error(const Range& where, std::string&& cause) {
  throw CompileError(where, std::move(cause));
}

}  // namespace keyrail::script
