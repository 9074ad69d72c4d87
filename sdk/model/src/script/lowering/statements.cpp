#include "calls.hpp"
#include "lowering.hpp"
#include "script/sugar/sequences.hpp"
#include "signs.hpp"

#include <algorithm>

namespace keyrail::script {
namespace {

bool is_starred(const Tree& tree) { return tree.is(Syntax::starred); }

// One for each target, where the one at `star` takes all that the others leave.
Sugars spread_items(Builder& builder, Sugars items, size_t count, std::optional<size_t> star) {
  if (star ? items.size() + 1 < count : items.size() != count) {
    builder.fail(items.size(), items.size() == 1 ? " item" : " items", " cannot be unpacked into ",
                 count, count == 1 ? " target" : " targets");
  }
  if (star) {
    const auto first = items.begin() + *star;
    const auto last = items.end() - (count - *star - 1);
    SugarPtr rest = tuple_sugar(builder, {first, last});
    items.insert(items.erase(first, last), std::move(rest));
  }
  return items;
}

Sugars spread_list(Builder& builder, const Term& list, size_t count) {
  Node node = builder.node(NodeKind::unpack, {list});
  Sugars items(count);
  for (SugarPtr& item : items) {
    const Term term = builder.variable(list.type.part(0));
    node.outputs.push_back(term.id);
    item = sugar_of(term);
  }
  builder.add(std::move(node));
  return items;
}

Sugars spread_list_with_star(Builder& builder, const Term& list, size_t count, size_t star) {
  const auto part = [&](const Term& start, const Term& stop) {
    return apply(builder, "aten::slice", {list, start, stop});
  };
  const Term first = builder.constant(int64_t(star));
  const Term length = apply(builder, "aten::len", {list});
  const Term last = apply(
      builder, "prim::max",
      {first, apply(builder, "aten::sub", {length, builder.constant(int64_t(count - star - 1))})});
  const Term ends =
      apply(builder, "aten::add", {part(builder.constant(0), first), part(last, length)});
  Sugars items = spread_list(builder, ends, count - 1);
  items.insert(items.begin() + star, sugar_of(part(first, last)));
  return items;
}

}  // namespace

void Lowering::bind(std::string_view name, SugarPtr sugar) {
  if (const Term* term = sugar->term()) {
    builder_.suggest_name(*term, name);
  }
  locals_.assign(name, std::move(sugar));
}

Outcome Lowering::function_body(const Tree& body, const std::optional<Type>& result) {
  declared_result_ = result;
  guard([&] {
    if (!body.is(Syntax::block)) {
      finish(value(body));
      return;
    }
    block(body);
    if (builder_.current().has_ended) {
      return;
    }
    if (result && !is_subtype(TypeKind::none, *result)) {
      builder_.fail("this function must return ", *result, ", but it can reach its end");
    }
    finish(builder_.constant(Datum()));
  });
  return {result.value_or(found_result_.value_or(TypeKind::none)), !found_result_};
}

void Lowering::finish(const Term& result) {
  const Term returned =
      declared_result_ ? convert(builder_, result, *declared_result_, "the result") : result;
  if (builder_.is_reachable()) {
    const std::optional<Type> wider =
        builder_.unit.unify(found_result_.value_or(returned.type), returned.type);
    if (!wider) {
      builder_.fail("this returns ", returned.type, ", but an earlier return gives ",
                    *found_result_);
    }
    found_result_ = wider;
  }
  builder_.exit(NodeKind::finish, {returned});
}

void Lowering::block(const Tree& tree) {
  for (const Tree& child : tree.children) {
    if (!builder_.current().has_ended) {
      statement(child);
    }
  }
}

void Lowering::statement(const Tree& tree) {
  const Visit visit(*this, tree);
  execute(tree);
  visit.leave();
}

void Lowering::execute(const Tree& tree) {
  switch (tree.kind) {
    case Syntax::pass_statement:
      break;
    case Syntax::expression:
      expression(tree[0]);
      break;
    case Syntax::assign: {
      SugarPtr sugar = expression(tree[0]);
      if (tree.size() > 2 && sugar->term() != nullptr) {
        sugar = sugar_of(sugar->term()->shared());
      }
      for (const Tree& target : tree.from(1)) {
        assign(target, sugar);
      }
      break;
    }
    case Syntax::annotated_assign:
      assign_annotated(tree);
      break;
    case Syntax::augmented_assign:
      assign_augmented(tree);
      break;
    case Syntax::del_statement:
      for (const Tree& target : tree.children) {
        remove(target);
      }
      break;
    case Syntax::if_statement:
      branch(
          condition(tree[0]), [&] { block(tree[1]); }, [&] { block(tree[2]); });
      break;
    case Syntax::while_statement:
      while_loop(tree);
      break;
    case Syntax::for_statement:
      for_loop(tree);
      break;
    case Syntax::with_statement:
      with(tree.from(1), tree[0]);
      break;
    case Syntax::break_statement:
    case Syntax::continue_statement:
      jump(tree.is(Syntax::break_statement) ? NodeKind::leave : NodeKind::next);
      break;
    case Syntax::return_statement:
      finish(tree[0] ? value(tree[0], declared_result_) : builder_.constant(Datum()));
      break;
    case Syntax::raise_statement:
      if (!tree[0]) {
        builder_.fail("raise needs an exception, since a script cannot catch one");
      }
      raise_exception(builder_, *expression(tree[0]));
      break;
    case Syntax::assert_statement:
      check(tree);
      break;
    case Syntax::function:
      bind(tree.text, closure(tree));
      break;
    default:
      builder_.fail(describe(tree.kind), " is not part of the script language");
  }
}

void Lowering::check(const Tree& assertion) {
  const auto raise = [&] {
    const Term given = assertion[1] ? value(assertion[1]) : builder_.constant("");
    const Term message = given.is(TypeKind::string) ? given : apply(builder_, "aten::str", {given});
    builder_.exit(NodeKind::raise, {message}, "builtins.AssertionError");
  };
  branch(
      condition(assertion[0]), [] {}, raise);
}

void Lowering::assign(const Tree& target, const SugarPtr& sugar) {
  const Visit visit(*this, target);
  if (target.is(Syntax::name)) {
    bind(target.text, sugar);
  } else if (target.is(Syntax::attribute)) {
    expression(target[0])->set_attribute(builder_, target.text, sugar->value(builder_));
  } else if (target.is(Syntax::subscript)) {
    const SugarPtr whole = expression(target[0]);
    const SugarPtr index = expression(target[1]);
    whole->set_item(builder_, *index, sugar->value(builder_));
  } else if (target.is(Syntax::tuple) || target.is(Syntax::list)) {
    unpack(target, sugar);
  } else {
    builder_.fail(describe(target.kind), " cannot be assigned to");
  }
  visit.leave();
}

void Lowering::unpack(const Tree& targets, const SugarPtr& sugar) {
  const size_t count = targets.size();
  if (std::ranges::count_if(targets.children, is_starred) > 1) {
    builder_.fail("only one target can have a star");
  }
  const size_t starred =
      std::ranges::find_if(targets.children, is_starred) - targets.children.begin();
  const std::optional<size_t> star = starred < count ? std::optional(starred) : std::nullopt;
  const Term* term = sugar->term();
  Sugars parts;
  if (term != nullptr && builder_.facts(*term).is_missing) {
    parts.assign(count, sugar);
  } else if (term != nullptr && term->is(TypeKind::list)) {
    parts = star ? spread_list_with_star(builder_, term->shared(), count, *star)
                 : spread_list(builder_, *term, count);
  } else {
    parts = spread_items(builder_, sugar->static_items(builder_), count, star);
  }
  for (size_t i = 0; i < count; ++i) {
    assign(i == starred ? targets[i][0] : targets[i], parts[i]);
  }
}

void Lowering::assign_annotated(const Tree& tree) {
  if (tree[2]) {
    const Type type = builder_.unit.annotation(tree[1], builder_.scope).type;
    assign(tree[0], sugar_of(convert(builder_, value(tree[2], type), type, "the value")));
  }
}

void Lowering::assign_augmented(const Tree& tree) {
  const Tree& target = tree[0];
  const bool is_item = target.is(Syntax::subscript);
  const SugarPtr whole = is_item || target.is(Syntax::attribute) ? expression(target[0]) : nullptr;
  const SugarPtr index = is_item ? expression(target[1]) : nullptr;
  const SugarPtr before = !whole    ? expression(target)
                          : is_item ? whole->item(builder_, *index, {})
                                    : whole->attribute(builder_, target.text);
  const Term left = before->value(builder_);
  const Term right = value(tree[1]);
  const std::optional<Term> changed = apply_in_place(builder_, tree.text, left, right);
  const SugarPtr after = changed
                             ? sugar_of(*changed)
                             : apply_binary(builder_, tree.text, sugar_of(left), sugar_of(right));
  if (is_item) {
    whole->set_item(builder_, *index, after->value(builder_));
  } else if (changed && changed->id == left.id) {
    return;
  } else if (whole) {
    whole->set_attribute(builder_, target.text, after->value(builder_));
  } else {
    assign(target, after);
  }
}

void Lowering::remove(const Tree& target) {
  if (target.is(Syntax::name)) {
    expression(target);
    locals_.forbid(target.text, "was deleted");
  } else if (target.is(Syntax::subscript)) {
    const Term whole = value(target[0]);
    const Term index = value(target[1]);
    if (!call_if_defined(builder_, whole, "__delitem__", {{index}})) {
      apply(builder_, "aten::Delete", {whole, index});
    }
  } else {
    fail_at(target.range, "only a variable, or an item of a list or a dict, can be deleted");
  }
}

}  // namespace keyrail::script
