// From text to trees. A mistake, or a source past a limit, is a CompileError.
#pragma once

#include "ast.hpp"

#include <memory>

namespace keyrail::script {

/// No tree is higher, so a walk over one may recurse. Each operator of `a + b + c` counts, as does
/// each bracket. A nested block or an `elif` counts twice.
inline constexpr uint32_t max_tree_height = 400;

/// The most nodes made from one source.
inline constexpr size_t max_tree_nodes = 2'000'000;

/// Owns a source and the trees made from it. Copies share them, and moves leave them in place.
class ParsedSource {
 public:
  struct Storage;
  explicit ParsedSource(std::shared_ptr<const Storage> storage) : storage_(std::move(storage)) {}

  const Tree& root() const;
  const Source& source() const;

 private:
  std::shared_ptr<const Storage> storage_;
};

/// The root is a block. The whole text may be indented, as a method's is when cut from its class.
ParsedSource parse_statements(std::string file, std::string text, uint32_t first_line = 1);

/// As parse_statements, for an archive's `code/**.py`, where an escape such as \303 is one byte.
ParsedSource parse_archive_code(std::string file, std::string text);

/// The root is an expression, such as an annotation that was written as a string.
ParsedSource parse_expression(std::string file, std::string text, uint32_t first_line = 1);

}  // namespace keyrail::script
