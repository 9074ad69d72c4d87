// Loops and comprehensions.
//
// Note [Carried variables]
// A loop carries the variables that exist before it and are assigned in it. Each starts with the
// type that it has on entry. If the body leaves one with another type, it is widened, or failing
// that made unreadable, and the body is lowered again.
#include "calls.hpp"
#include "lowering.hpp"

#include <algorithm>

namespace keyrail::script {
namespace {

void add_targets(const Tree& target, std::set<std::string_view>& names) {
  if (target.is(Syntax::name)) {
    names.insert(target.text);
  } else if (target.is(Syntax::tuple) || target.is(Syntax::list) || target.is(Syntax::starred)) {
    for (const Tree& item : target.children) {
      add_targets(item, names);
    }
  }
}

void add_assigned(const Tree& tree, std::set<std::string_view>& names) {
  std::span<const Tree> targets;
  switch (tree.kind) {
    case Syntax::function:
      names.insert(tree.text);
      return;
    case Syntax::assign:
    case Syntax::with_item:
      targets = tree.from(1);
      break;
    case Syntax::annotated_assign:
    case Syntax::augmented_assign:
    case Syntax::for_statement:
      targets = tree.children.first(1);
      break;
    case Syntax::del_statement:
      targets = tree.children;
      break;
    default:
      break;
  }
  for (const Tree& target : targets) {
    add_targets(target, names);
  }
  for (const Tree& child : tree.children) {
    add_assigned(child, names);
  }
}

std::set<std::string_view> assigned_in(const Tree& loop, const Tree& otherwise) {
  if (otherwise) {
    fail_at(loop.range, "a loop's else block is not part of the script language");
  }
  std::set<std::string_view> names;
  add_assigned(loop, names);
  return names;
}

}  // namespace

void Lowering::repeat(const Names& assigned, bool counts,
                      const std::function<void(const Term&)>& body) {
  Loop loop;
  for (const std::string_view name : assigned) {
    if (const Term* term = name != "_" ? locals_.find_term(name) : nullptr) {
      loop.carried.push_back({name, term->type});
    } else {
      loop.dropped[name] = "has no value before the loop that assigns it";
    }
  }
  const auto pass = [&] {
    for (const auto& [name, problem] : loop.dropped) {
      locals_.forbid(name, problem);
    }
    const auto parameter = [&](const Type& type, std::string_view name) {
      Term term = builder_.variable(type, name);
      builder_.current().block.parameters.push_back(term.id);
      return term;
    };
    for (const auto& [name, type] : loop.carried) {
      locals_.assign(name, sugar_of(parameter(type, name)));
    }
    body(counts ? parameter(TypeKind::integer, "") : Term());
    for (const Term& term : carry(true)) {
      builder_.yield(term);
    }
  };
  loops_.push_back(&loop);
  Arm done;
  do {
    std::erase_if(loop.carried, [&](const auto& each) { return loop.dropped.contains(each.name); });
    loop.is_stale = loop.is_left = false;
    done = arm({}, pass);
  } while (loop.is_stale);
  loop.next_counter = counts ? std::optional(builder_.constant(0)) : std::nullopt;
  Node node = builder_.node(NodeKind::repeat, carry(true));
  loops_.pop_back();

  node.blocks.push_back(std::move(done.block.block));
  for (const auto& [name, type] : loop.is_left ? loop.carried : std::vector<Loop::Carried>()) {
    const Term output = builder_.variable(type, name);
    node.outputs.push_back(output.id);
    locals_.assign(name, sugar_of(output));
  }
  for (const auto& [name, problem] : loop.dropped) {
    locals_.forbid(name, problem);
  }
  builder_.add(std::move(node));
  builder_.current().has_ended |= !loop.is_left;
}

std::optional<Term> Lowering::carry(Loop& loop, Loop::Carried& carried) {
  const Binding& binding = *locals_.find(carried.name);
  const Term* term = locals_.find_term(carried.name);
  if (term != nullptr &&
      (builder_.unit.is_subtype(term->type, carried.type) || builder_.facts(*term).is_missing)) {
    return term->as(carried.type);
  }
  if (!builder_.is_reachable()) {
    return std::nullopt;
  }
  std::optional<Type> wider;
  if (term != nullptr) {
    if (term->is(TypeKind::number) && carried.type == Type::optional(TypeKind::real)) {
      return convert(builder_, *term, carried.type, carried.name);
    }
    wider = builder_.unit.unify(carried.type, term->type);
    if (!wider && is_subtype(carried.type, *binding.declared)) {
      wider = binding.declared;
    }
    if (!wider && conversion_cost(builder_, *term, carried.type)) {
      return convert(builder_, *term, carried.type, carried.name);
    }
  }
  loop.is_stale = true;
  if (wider) {
    carried.type = *wider;
  } else if (binding.sugar) {
    loop.dropped[carried.name] =
        text("is ", carried.type, " before a loop that makes it ", binding.sugar->describe());
  } else {
    loop.dropped[carried.name] = binding.problem;
  }
  return std::nullopt;
}

Terms Lowering::carry(bool with_counter) {
  Loop& loop = *loops_.back();
  Terms terms;
  terms.reserve(loop.carried.size() + 1);
  for (Loop::Carried& carried : loop.carried) {
    const std::optional<Term> term = carry(loop, carried);
    terms.push_back(term ? *term : builder_.constant(Datum()).as(carried.type));
  }
  if (with_counter && loop.next_counter) {
    terms.push_back(*loop.next_counter);
  }
  return terms;
}

void Lowering::leave_unless(const Term& test) {
  branch(
      test, [] {}, [&] { jump(NodeKind::leave); });
}

void Lowering::jump(NodeKind kind) {
  const std::string_view word = kind == NodeKind::leave ? "break" : "continue";
  if (loops_.empty()) {
    builder_.fail("'", word, "' is outside any loop");
  }
  if (loops_.back() == nullptr) {
    builder_.fail("a loop over modules or a tuple is unrolled, so it cannot have a '", word, "'");
  }
  loops_.back()->is_left |= kind == NodeKind::leave;
  builder_.exit(kind, carry(kind == NodeKind::next));
}

void Lowering::while_loop(const Tree& tree) {
  repeat(assigned_in(tree, tree[2]), false, [&](const Term& /*counter*/) {
    leave_unless(condition(tree[0]));
    block(tree[1]);
  });
}

void Lowering::for_each(const Tree& target, const Tree& iterable, const Names& assigned,
                        const Body& body) {
  const Visit visit(*this, iterable);
  const Iteration iteration = evaluate(iterable, {})->iterate(builder_);
  visit.leave();
  if (iteration.unrolled) {
    loops_.push_back(nullptr);
    for (const SugarPtr& item : *iteration.unrolled) {
      assign(target, item);
      body();
    }
    loops_.pop_back();
    return;
  }
  repeat(assigned, true, [&](const Term& counter) {
    leave_unless(apply(builder_, "aten::lt", {counter, iteration.length}));
    loops_.back()->next_counter = apply(builder_, "aten::add", {counter, builder_.constant(1)});
    assign(target, iteration.item(builder_, counter));
    body();
  });
}

void Lowering::for_loop(const Tree& tree) {
  for_each(tree[0], tree[1], assigned_in(tree, tree[3]), [&] { block(tree[2]); });
}

void Lowering::filter(std::span<const Tree> conditions, const Body& body) {
  if (conditions.empty()) {
    body();
    return;
  }
  const Unit::Level level(builder_.unit, conditions[0].range);
  branch(
      condition(conditions[0]), [&] { filter(conditions.subspan(1), body); }, [] {});
}

void Lowering::clauses(std::span<const Tree> trees, const Body& body) {
  if (trees.empty()) {
    body();
    return;
  }
  const Tree& clause = trees[0];
  for_each(clause[0], clause[1], {},
           [&] { filter(clause.from(2), [&] { clauses(trees.subspan(1), body); }); });
}

// The container is made before its items are lowered, and learns its type from them.
Term Lowering::comprehension(const Tree& tree, const std::optional<Type>& expected) {
  const bool is_dict = tree.is(Syntax::dict_comprehension);
  const std::span<const Tree> parts = is_dict ? tree[0].children : tree.children.first(1);
  const Type empty =
      is_dict ? Type::dict(TypeKind::string, TypeKind::tensor) : Type::list(TypeKind::tensor);
  Term container = builder_.add(builder_.node(is_dict ? NodeKind::dict : NodeKind::list, {}),
                                expected.value_or(empty));
  bool has_type = expected.has_value();
  locals_.open();
  clauses(tree.from(1), [&] {
    Terms terms;
    std::vector<Type> types;
    for (size_t i = 0; i < parts.size(); ++i) {
      const Type so_far = container.type.part(i);
      const Term term = value(parts[i], expected ? std::optional(so_far) : std::nullopt);
      terms.push_back(expected ? convert(builder_, term, so_far, "an item") : term);
      types.push_back(
          common_type(builder_, std::array{has_type ? so_far : term.type, terms[i].type}));
    }
    has_type = true;
    container.type = is_dict ? dict_type(builder_, types[0], types[1]) : Type::list(types[0]);
    builder_.set_type(container, container.type);
    terms.insert(terms.begin(), container);
    apply(builder_, is_dict ? "aten::_set_item" : "aten::append", terms);
  });
  locals_.close();
  return container;
}

}  // namespace keyrail::script
