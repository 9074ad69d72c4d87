// Mutations that keep an input's syntax, so that most of them get past the lexer.
#pragma once

#include "target.hpp"

#include <random>

namespace keyrail::fuzz {

class Mutator {
 public:
  Mutator(const Strings& words, unsigned seed) : words_(words), random_(seed) {}

  /// Makes one change, perhaps with a piece of `donor`.
  void mutate(Shape shape, std::string& input, std::string_view donor);

 private:
  void mutate_bytes(std::string& input);
  void mutate_word(std::string& input, std::string_view donor);
  void mutate_json(std::string& input, std::string_view donor);
  void mutate_python(std::string& input, std::string_view donor);
  void mutate_member(std::string& input, std::string_view donor);
  std::string number_near(std::string_view digits);

  size_t below(size_t count) { return random_() % count; }
  bool one_in(size_t count) { return below(count) == 0; }
  template <class Items>
  const auto& pick(const Items& items) {
    return items[below(std::size(items))];
  }

  const Strings& words_;
  std::minstd_rand random_;
};

}  // namespace keyrail::fuzz
