// Annotations and constants are expressions like any other, lowered into a graph that is dropped.
#include "lowering.hpp"
#include "unit.hpp"

namespace keyrail::script {

Annotation Unit::annotation(const Tree& tree, HostHandle scope) {
  Builder builder(*this, scope);
  builder.at = tree.range;
  const Level level(*this, tree.range, levels_per_call);
  return placing_errors(builder.at,
                        [&] { return Lowering(builder).expression(tree)->annotation(builder); });
}

Annotation Unit::annotation(const HostObject& object, HostHandle scope, const Range& where) {
  if (object.kind == HostKind::expression) {
    return annotation(*object.tree, object.handle);
  }
  Builder builder(*this, scope);
  builder.at = where;
  return sugar_of(builder, object)->annotation(builder);
}

Annotation Unit::annotation(std::string_view text, HostHandle scope) {
  const ParsedSource parsed = parse_expression("<annotation>", std::string(text));
  return annotation(parsed.root(), scope);
}

TypedDatum Unit::constant(const HostObject& object, const std::optional<Annotation>& declared,
                          const Range& where) {
  const bool is_written = object.kind == HostKind::expression;
  const std::optional<Annotation> wanted = !declared && is_written && !object.items.empty()
                                               ? annotation(object.items[0], object.handle)
                                               : declared;
  Builder builder(*this, object.handle);
  builder.at = is_written ? object.tree->range : where;
  const Level level(*this, builder.at, levels_per_call);
  return placing_errors(builder.at, [&] {
    const std::optional<Type> type = wanted ? std::optional(wanted->type) : std::nullopt;
    const SugarPtr sugar =
        is_written ? Lowering(builder).expression(*object.tree, type) : sugar_of(builder, object);
    Term term = sugar->value(builder);
    if (wanted) {
      term = convert(builder, term, wanted->type, "the value", {.broadcast = wanted->broadcast});
    }
    return TypedDatum{builder.evaluate(term), term.type};
  });
}

}  // namespace keyrail::script
