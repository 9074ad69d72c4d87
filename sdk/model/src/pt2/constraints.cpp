#include "constraints.hpp"

#include "formulas.hpp"
#include "limits.hpp"

#include <charconv>

namespace keyrail::model {
namespace {

// Finds the inputs that a guard names, as in "L['table']['b'].size()[0]".
class Sources {
 public:
  explicit Sources(const Function& function)
      : graph_(function.graph), leaves_(leaves_of(function.parameters)) {
    for (size_t i = 0; i < leaves_.size(); ++i) {
      const std::string& path = leaves_[i]->path;
      const size_t name_end = std::min(path.find_first_of("[."), path.size());
      const std::string name = path.substr(0, name_end);
      const std::string steps = path.substr(name_end);
      inputs_[text("L['", name, "']", steps)] = i;
      inputs_.emplace(text("L['flat_args'][", i, "]"), i);
      // The members of *args are named args_0, args_1 and so on.
      if (const size_t bar = name.rfind('_'); bar != std::string::npos) {
        inputs_.emplace(text("L['", name.substr(0, bar), "'][", name.substr(bar + 1), "]", steps),
                        i);
      }
      inputs_.emplace(text("L['kwargs']['", name, "']", steps), i);
    }
  }

  /// Adds the source to `guard`.
  Expression add(std::string_view name, Guard& guard) const {
    constexpr std::string_view size_step = ".size()[";
    const size_t split = name.rfind(size_step);
    const auto found = inputs_.find(name.substr(0, split));
    if (found == inputs_.end()) {
      return {};
    }
    const Type& type = graph_.variables[graph_.body.parameters[found->second]].type;
    Guard::Source source{found->second, std::nullopt};
    std::string label = leaves_[source.input]->path;
    if (split != std::string_view::npos) {
      size_t dim = SIZE_MAX;
      std::from_chars(name.data() + split + size_step.size(), name.data() + name.size(), dim);
      if (!type.sizes || dim >= type.sizes->size()) {
        return {};
      }
      source.dim = dim;
      label += text(".shape[", dim, "]");
    } else if (type.kind != KR_KIND_INT && type.kind != KR_KIND_FLOAT &&
               type.kind != KR_KIND_BOOL) {
      return {};
    }
    for (size_t i = 0; i < guard.symbols.size(); ++i) {
      if (guard.symbols[i] == label) {
        return Expression::of_symbol(i);
      }
    }
    guard.sources.push_back(source);
    guard.symbols.push_back(std::move(label));
    return Expression::of_symbol(guard.sources.size() - 1);
  }

 private:
  const Graph& graph_;
  std::vector<const Nesting*> leaves_;
  std::map<std::string, size_t, std::less<>> inputs_;
};

}  // namespace

std::vector<Range> read_ranges(JsonView program, TypeReader& types) {
  std::vector<Range> ranges;
  for (const JsonView entry : program["range_constraints"].fields()) {
    const std::optional<Linear> form = as_linear(types.formula(std::string(entry.key())));
    if (!form) {
      continue;
    }
    const std::optional<JsonView> min = entry.find("min_val");
    const std::optional<JsonView> max = entry.find("max_val");
    // Tracing assumes that sizes are 2 or more, but PyTorch runs the result on 0 and 1 as well.
    const bool has_min = min && min->integer() > 2;
    if (has_min || max) {
      ranges.push_back(
          {*form, has_min ? min->integer() : INT64_MIN, max ? max->integer() : INT64_MAX});
    }
  }
  return ranges;
}

std::vector<Guard> read_guards(JsonView program, const Function& function) {
  const std::optional<JsonView> code = program.find("guards_code");
  if (!code) {
    return {};
  }
  const Sources sources(function);
  std::vector<Guard> guards;
  size_t bytes = 0;
  for (const JsonView line : code->items()) {
    guard_text_limit.check(bytes += line.string().size());
    Guard guard;
    guard.condition = parse_formula(
        line.string(), [&](std::string_view name) { return sources.add(name, guard); });
    if (guard.condition.kind != Expression::Kind::unknown) {
      guards.push_back(std::move(guard));
    }
  }
  return guards;
}

}  // namespace keyrail::model
