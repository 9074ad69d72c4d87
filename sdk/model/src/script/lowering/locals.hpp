// A function's local variables, with a frame for each block that is open.
#pragma once

#include "script/sugar/sugar.hpp"

namespace keyrail::script {

struct Binding {
  /// NULL if it cannot be read here.
  SugarPtr sugar = {};
  /// The widest type that it was given, which refinement does not narrow.
  std::optional<Type> declared = {};
  /// Why it cannot be read, to follow its name.
  std::string problem = {};
};

/// Its names point into trees.
using Frame = std::map<std::string_view, Binding>;

class Locals {
 public:
  /// NULL if it was never assigned.
  const Binding* find(std::string_view name) const;
  /// NULL unless it holds a value.
  const Term* find_term(std::string_view name) const;

  void assign(std::string_view name, SugarPtr sugar);
  void forbid(std::string_view name, std::string problem);
  void refine(const Refinements& refinements);

  void open() { frames_.emplace_back(); }
  Frame close();
  /// As if all that was done in it had been done in the current one.
  void adopt(Frame frame);
  size_t depth() const { return frames_.size(); }
  void abandon_frames(size_t depth) { frames_.resize(depth); }

 private:
  std::deque<Frame> frames_{1};
};

}  // namespace keyrail::script
