// A script's text, places in it, and the error that points at one.
#pragma once

#include <keyrail/error.hpp>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace keyrail::script {

/// The most bytes in one source.
inline constexpr size_t max_source_size = size_t{32} << 20;

/// Part or all of a file. It does not move, since ranges point at it.
class Source {
 public:
  /// `first_line` is the number, in the file, of the text's first line.
  Source(std::string file, std::string text, uint32_t first_line = 1);
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;

  const std::string& file() const { return file_; }
  std::string_view text() const { return text_; }
  uint32_t first_line() const { return first_line_; }
  /// The number, in the file, of the line that holds this byte.
  uint32_t line_at(uint32_t offset) const;
  /// The line of that number, without its end.
  std::string_view line(uint32_t number) const;

 private:
  std::string file_;
  std::string text_;
  uint32_t first_line_;
  std::vector<uint32_t> line_starts_;
};

/// Bytes of a source, which it does not own. One with no source stands for nowhere.
struct Range {
  std::string_view text() const;
  std::string_view file() const;
  /// 0 for nowhere.
  uint32_t line() const;
  /// `  File "f.py", line 3`, then that line, then carets under the range. Empty for nowhere.
  std::string excerpt() const;

  const Source* source = nullptr;
  uint32_t begin = 0;
  uint32_t end = 0;
};

/// Its message is whole: the cause, the place, and the calls that led there. It outlives sources.
class CompileError : public Error {
 public:
  CompileError(const Range& where, std::string cause, ErrorKind kind = ErrorKind::runtime);

  /// The same error with one more link in its chain of calls, which grows from the inside out:
  ///   catch (const CompileError& error) { throw error.called_from(call.range, "f"); }
  [[nodiscard]] CompileError called_from(const Range& call, std::string_view callee) const;
  /// The message without places.
  const std::string& cause() const { return cause_; }

 private:
  CompileError(ErrorKind kind, std::string message, std::string cause, uint32_t links);

  std::string cause_;
  uint32_t links_ = 0;
};

[[noreturn]] void throw_compile_error(const Range& where, std::string&& cause);

/// Throws a CompileError whose cause is the pieces, joined.
template <class... Pieces>
[[noreturn, gnu::cold, gnu::noinline]] void fail_at(const Range& where, const Pieces&... pieces) {
  throw_compile_error(where, text(pieces...));
}

}  // namespace keyrail::script
