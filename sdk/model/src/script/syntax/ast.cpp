#include "ast.hpp"

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <iterator>
#include <limits>

namespace keyrail::script {
namespace {

struct Names {
  std::string_view code;
  std::string_view prose;
};

/// In the order of Syntax.
constexpr Names names[] = {
    {"absent", "nothing"},
    {"name", "a name"},
    {"integer", "an integer"},
    {"real", "a float"},
    {"imaginary", "an imaginary number"},
    {"string", "a string"},
    {"bytes", "a bytes literal"},
    {"f_string", "an f-string"},
    {"formatted", "a field of an f-string"},
    {"true", "True"},
    {"false", "False"},
    {"none", "None"},
    {"ellipsis", "an ellipsis"},
    {"tuple", "a tuple"},
    {"list", "a list"},
    {"set", "a set"},
    {"dict", "a dict"},
    {"pair", "a key and its value"},
    {"starred", "a starred expression"},
    {"double_starred", "an expression after **"},
    {"attribute", "an attribute"},
    {"subscript", "a subscript"},
    {"slice", "a slice"},
    {"call", "a call"},
    {"keyword", "a keyword argument"},
    {"unary", "a unary operator"},
    {"binary", "a binary operator"},
    {"logical", "a logical operator"},
    {"compare", "a comparison"},
    {"compare_chain", "a chain of comparisons"},
    {"conditional", "a conditional expression"},
    {"list_comprehension", "a list comprehension"},
    {"set_comprehension", "a set comprehension"},
    {"dict_comprehension", "a dict comprehension"},
    {"generator", "a generator expression"},
    {"clause", "a for clause"},
    {"lambda", "a lambda"},
    {"walrus", "an assignment expression"},
    {"yield", "a yield expression"},
    {"await", "an await expression"},
    {"block", "a block"},
    {"expression", "an expression"},
    {"assign", "an assignment"},
    {"annotated_assign", "an annotated assignment"},
    {"augmented_assign", "an augmented assignment"},
    {"if", "an if statement"},
    {"while", "a while loop"},
    {"for", "a for loop"},
    {"with", "a with statement"},
    {"with_item", "an item of a with statement"},
    {"return", "a return statement"},
    {"raise", "a raise statement"},
    {"assert", "an assert statement"},
    {"del", "a del statement"},
    {"pass", "a pass statement"},
    {"break", "a break statement"},
    {"continue", "a continue statement"},
    {"import", "an import statement"},
    {"alias", "an imported name"},
    {"global", "a global or nonlocal statement"},
    {"try", "a try statement"},
    {"handler", "an except clause"},
    {"other", "a match, async or type statement"},
    {"function", "a function definition"},
    {"parameters", "a list of parameters"},
    {"parameter", "a parameter"},
    {"keyword_only", "a keyword-only parameter"},
    {"star_parameter", "a * parameter"},
    {"double_star_parameter", "a ** parameter"},
    {"class", "a class definition"},
};
static_assert(std::size(names) == static_cast<size_t>(Syntax::class_definition) + 1);

/// Without the sign, and without the underscores that group digits.
std::string digits_of(const Tree& literal) {
  std::string digits(literal.text.substr(literal.text.starts_with('-')));
  std::erase(digits, '_');
  return digits;
}

int base_of(std::string_view digits) {
  switch (digits.size() > 2 ? digits[1] | 0x20 : 0) {
    case 'x':
      return 16;
    case 'o':
      return 8;
    case 'b':
      return 2;
    default:
      return 10;
  }
}

/// For a number that a double cannot hold: whether it is too large rather than too small.
bool overflows(std::string_view digits) {
  const size_t marker = std::min(digits.find_first_of("eE"), digits.size());
  const size_t point = std::min(digits.find('.'), marker);
  double exponent =
      static_cast<double>(point) - static_cast<double>(digits.find_first_not_of("0."));
  if (marker < digits.size()) {
    exponent += std::strtod(std::string(digits.substr(marker + 1)).c_str(), nullptr);
  }
  return exponent > 0;
}

}  // namespace

int64_t integer_value(const Tree& literal) {
  const bool negative = literal.text.starts_with('-');
  const std::string digits = digits_of(literal);
  const int base = base_of(digits);
  const char* last = digits.data() + digits.size();
  uint64_t size = 0;
  const auto [stop, problem] =
      std::from_chars(digits.data() + (base == 10 ? 0 : 2), last, size, base);
  if (stop != last || problem == std::errc::invalid_argument) {
    fail_at(literal.range, "this is not a valid integer");
  }
  if (problem != std::errc() || size > uint64_t{std::numeric_limits<int64_t>::max()} + negative) {
    fail_at(literal.range, "this integer does not fit in 64 bits");
  }
  return static_cast<int64_t>(negative ? 0 - size : size);
}

double real_value(const Tree& literal) {
  const std::string digits = digits_of(literal);
  double size = 0;
  if (std::from_chars(digits.data(), digits.data() + digits.size(), size).ec != std::errc()) {
    size = overflows(digits) ? std::numeric_limits<double>::infinity() : 0;
  }
  return literal.text.starts_with('-') ? -size : size;
}

std::string_view describe(Syntax kind) { return names[static_cast<size_t>(kind)].prose; }

std::string dotted_name(const Tree& tree) {
  if (tree.is(Syntax::name)) {
    return std::string(tree.text);
  }
  std::string name = tree.is(Syntax::attribute) ? dotted_name(tree[0]) : std::string();
  if (!name.empty()) {
    name += '.';
    name += tree.text;
  }
  return name;
}

std::string to_string(const Tree& tree) {
  if (!tree) {
    return "_";
  }
  std::string out = text('(', names[static_cast<size_t>(tree.kind)].code);
  if (!tree.text.empty()) {
    out += text(' ', tree.text);
  }
  for (const Tree& child : tree.children) {
    out += text(' ', to_string(child));
  }
  return out + ')';
}

}  // namespace keyrail::script
