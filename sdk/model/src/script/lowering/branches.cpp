// `if`, conditional expressions, `and`, `or` and `with`: blocks that run at most once.
#include "lowering.hpp"
#include "passing_errors.hpp"
#include "refinement.hpp"

#include <algorithm>

namespace keyrail::script {
namespace {

// The type to which both are converted where their paths meet.
std::optional<Type> meet(Builder& builder, const Term& a, const Term& b,
                         const std::optional<Type>& declared) {
  const auto both_fit = [&](const Type& type) {
    return conversion_cost(builder, a, type) && conversion_cost(builder, b, type);
  };
  if (std::optional<Type> wider = builder.unit.unify(a.type, b.type)) {
    // A number can become a float later, and an optional one cannot.
    const bool stays_float = *wider == Type::optional(TypeKind::number) &&
                             declared == Type::optional(TypeKind::real) && both_fit(*declared);
    return stays_float ? declared : wider;
  }
  const std::optional<Type> candidates[] = {declared,
                                            b.is_fresh ? std::optional(a.type) : std::nullopt,
                                            a.is_fresh ? std::optional(b.type) : std::nullopt};
  for (const std::optional<Type>& type : candidates) {
    if (type && both_fit(*type)) {
      return type;
    }
  }
  return std::nullopt;
}

}  // namespace

Term Lowering::condition(const Tree& tree) {
  const Visit visit(*this, tree);
  const SugarPtr sugar = evaluate(tree, {});
  Term test = truth(builder_, sugar->value(builder_));
  visit.leave();
  return test;
}

void Lowering::guard(const Body& body) {
  const size_t blocks = builder_.depth();
  const size_t frames = locals_.depth();
  const size_t loops = loops_.size();
  const Range at = builder_.at;
  try {
    body();
  } catch (const Error& error) {
    rethrow_if_passing(error);
    builder_.abandon_blocks(blocks);
    if (builder_.is_reachable()) {
      throw;
    }
    locals_.abandon_frames(frames);
    loops_.resize(loops);
    builder_.at = at;
    builder_.doom();
  }
}

Lowering::Arm Lowering::arm(const Refinements& refinements, const Body& body) {
  builder_.open();
  locals_.open();
  locals_.refine(refinements);
  guard(body);
  return {builder_.close(), locals_.close()};
}

void Lowering::branch(const Term& test, const Body& then, const Body& otherwise) {
  const Facts facts = builder_.facts(test);
  if (const std::optional<Datum> known = builder_.known(test)) {
    (known->boolean() ? then : otherwise)();
    return;
  }
  Arm first = arm(facts.if_true, then);
  Arm second = arm(facts.if_false, otherwise);
  std::vector<VariableId> outputs;
  if (!first.block.has_ended && !second.block.has_ended) {
    Names names;
    for (const Arm* each : {&first, &second}) {
      for (const auto& entry : each->frame) {
        names.insert(entry.first);
      }
    }
    for (const std::string_view name : names) {
      merge(name, first, second, outputs);
    }
  }
  add_branch(test, first, second, outputs);
}

void Lowering::merge(std::string_view name, Arm& then, Arm& otherwise,
                     std::vector<VariableId>& outputs) {
  const Binding* outer = locals_.find(name);
  const Binding before =
      outer != nullptr ? *outer : Binding{.problem = "is not assigned on every path to here"};
  const auto after = [&](const Arm& each) -> const Binding& {
    const auto found = each.frame.find(name);
    return found != each.frame.end() ? found->second : before;
  };
  const Binding& first = after(then);
  const Binding& second = after(otherwise);
  if (!first.sugar || !second.sugar) {
    locals_.forbid(name, (first.sugar ? second : first).problem);
    return;
  }
  const Term* a = first.sugar->term();
  const Term* b = second.sugar->term();
  if (a == nullptr || b == nullptr) {
    locals_.forbid(name, text("is ", (a == nullptr ? first : second).sugar->describe(),
                              " on one path to here, and only a value can depend on the path"));
    return;
  }
  const Term* old = locals_.find_term(name);
  const std::optional<Type> type =
      meet(builder_, *a, *b, name == "_" ? std::nullopt : before.declared);
  if (a->id == b->id && old != nullptr && old->id == a->id && is_subtype(a->type, old->type) &&
      is_subtype(b->type, old->type)) {
    return;
  }
  if (a->id == b->id) {
    locals_.assign(name, sugar_of(a->as(Type::either({a->type, b->type}))));
  } else if (type) {
    yield(then, *a, *type);
    yield(otherwise, *b, *type);
    const Term output = builder_.variable(*type, name);
    outputs.push_back(output.id);
    locals_.assign(name, sugar_of(output));
  } else {
    locals_.forbid(name, text("is ", a->type, " on one path to here and ", b->type, " on another"));
  }
}

void Lowering::yield(Arm& arm, const Term& term, const Type& type) {
  builder_.resume(std::move(arm.block));
  builder_.yield(convert(builder_, term, type, "the value"));
  arm.block = builder_.close();
}

void Lowering::add_branch(const Term& test, Arm& then, Arm& otherwise,
                          const std::vector<VariableId>& outputs) {
  const bool has_ended = then.block.has_ended && otherwise.block.has_ended;
  std::vector<Node> following;
  if (then.block.has_ended != otherwise.block.has_ended) {
    Arm& going_on = then.block.has_ended ? otherwise : then;
    following = std::exchange(going_on.block.block.nodes, {});
    locals_.adopt(std::move(going_on.frame));
  }
  Node node = builder_.node(NodeKind::branch, {test});
  node.outputs = outputs;
  node.blocks.push_back(std::move(then.block.block));
  node.blocks.push_back(std::move(otherwise.block.block));
  builder_.add(std::move(node));
  for (Node& next : following) {
    builder_.add(std::move(next));
  }
  builder_.current().has_ended |= has_ended;
}

Term Lowering::choose(const Term& test, const std::function<Term()>& then,
                      const std::function<Term()>& otherwise, const std::optional<Type>& expected) {
  const Facts facts = builder_.facts(test);
  Term a;
  Term b;
  Arm first = arm(facts.if_true, [&] { a = then(); });
  Arm second = arm(facts.if_false, [&] { b = otherwise(); });
  if (first.block.has_ended || second.block.has_ended) {
    add_branch(test, first, second, {});
    return builder_.current().has_ended ? builder_.doom() : first.block.has_ended ? b : a;
  }
  const std::optional<Type> type = meet(builder_, a, b, expected);
  if (!type) {
    builder_.fail("this is ", a.type, " on one path and ", b.type, " on the other");
  }
  if (a.id == b.id) {
    add_branch(test, first, second, {});
    return a.as(*type);
  }
  yield(first, a, *type);
  yield(second, b, *type);
  Term output = builder_.variable(*type);
  add_branch(test, first, second, {output.id});
  return output;
}

SugarPtr Lowering::conditional(const Tree& tree, const std::optional<Type>& expected) {
  const Term test = condition(tree[0]);
  if (const std::optional<Datum> known = builder_.known(test)) {
    return expression(tree[known->boolean() ? 1 : 2], expected);
  }
  return sugar_of(choose(
      test, [&] { return value(tree[1], expected); }, [&] { return value(tree[2], expected); },
      expected));
}

Term Lowering::logical(bool is_and, const Term& left, const std::function<Term()>& right) {
  if (const std::optional<Datum> known = builder_.known(left)) {
    return known->boolean() == is_and ? right() : left;
  }
  // For `or`, true and false change places.
  const auto sides = [&](const Term& test) {
    const Facts& facts = builder_.facts(test);
    return is_and ? std::pair(facts.if_true, facts.if_false)
                  : std::pair(facts.if_false, facts.if_true);
  };
  std::optional<Term> second;
  const std::function<Term()> go_on = [&] { return *(second = right()); };
  const std::function<Term()> stop = [&] { return builder_.constant(!is_and); };
  Term result = choose(left, is_and ? go_on : stop, is_and ? stop : go_on, {});
  if (!second || result.id == second->id || !result.is(TypeKind::boolean) ||
      builder_.known(result)) {
    return result;
  }
  const auto [left_on, left_off] = sides(left);
  const auto [right_on, right_off] = sides(*second);
  const Refinements on = both(left_on, right_on);
  const Refinements off =
      builder_.known(*second) ? left_off : one_of(left_off, both(left_on, right_off));
  builder_.learn(result) = {.if_true = is_and ? on : off, .if_false = is_and ? off : on};
  return result;
}

void Lowering::with(std::span<const Tree> items, const Tree& body) {
  if (items.empty()) {
    block(body);
    return;
  }
  const Visit visit(*this, items[0]);
  const auto entered = expression(items[0][0])->enter(builder_);
  const auto inside = [&] {
    if (items[0][1]) {
      assign(items[0][1], entered.first);
    }
    with(items.subspan(1), body);
  };
  if (!entered.second) {
    inside();
    visit.leave();
    return;
  }
  Arm clean_up = arm({}, [&] { entered.second(builder_); });
  Arm main = arm({}, inside);
  Node node = builder_.node(NodeKind::with, {});
  for (auto& [name, binding] : main.frame) {
    const Term* term = binding.sugar ? binding.sugar->term() : nullptr;
    if (term != nullptr && !main.block.has_ended && !builder_.known(*term)) {
      yield(main, *term, term->type);
      Term output = builder_.variable(term->type, name);
      output.name = name;
      node.outputs.push_back(output.id);
      binding.sugar = sugar_of(std::move(output));
    } else if (term != nullptr && term->is(TypeKind::none)) {
      binding.sugar = sugar_of(builder_.constant(Datum()));
    } else if (term == nullptr && binding.sugar && !binding.sugar->is_static()) {
      binding = {.problem = "is not a value, so it cannot be used outside its with statement"};
    }
  }
  locals_.adopt(std::move(main.frame));
  node.blocks.push_back(std::move(main.block.block));
  node.blocks.push_back(std::move(clean_up.block.block));
  builder_.add(std::move(node));
  builder_.current().has_ended |= main.block.has_ended;
  visit.leave();
}

}  // namespace keyrail::script
