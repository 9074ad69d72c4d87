// Walks the tree of one function. What a name, a call or an index means is the sugars' business.
#pragma once

#include "locals.hpp"

#include <set>

namespace keyrail::script {

struct Outcome {
  Type result;
  /// Every path raises, or meets an unsupported operator.
  bool never_returns;
};

class Lowering {
 public:
  explicit Lowering(Builder& builder) : builder_(builder) {}

  void bind(std::string_view name, SugarPtr sugar);
  /// `body` is a block, or a lambda's value. Without a `result` type, its returns decide.
  Outcome function_body(const Tree& body, const std::optional<Type>& result);
  /// `expected` is the type that the result is annotated with. The result need not have it.
  SugarPtr expression(const Tree& tree, const std::optional<Type>& expected = {});

 private:
  using Body = std::function<void()>;
  using Names = std::set<std::string_view>;

  /// A block that has been lowered and has no node yet, with what it did to the variables.
  struct Arm {
    OpenBlock block;
    Frame frame;
  };

  struct Loop {
    struct Carried {
      std::string_view name;
      Type type;
    };

    std::vector<Carried> carried = {};
    /// Those that cannot be carried, and why.
    std::map<std::string_view, std::string> dropped = {};
    std::optional<Term> next_counter = {};
    bool is_left = false;
    /// A variable turned out to need another type, so the body must be lowered again.
    bool is_stale = false;
  };

  /// Makes a tree the builder's place, until it is left without an error.
  class Visit {
   public:
    Visit(Lowering& lowering, const Tree& tree);
    void leave() const { builder_.at = outer_; }

   private:
    Builder& builder_;
    Range outer_;
    Unit::Level level_;
  };

  // expressions.cpp
  Term value(const Tree& tree, const std::optional<Type>& expected = {});
  SugarPtr evaluate(const Tree& tree, const std::optional<Type>& expected);
  /// For the kinds that are always values.
  Term compute(const Tree& tree, const std::optional<Type>& expected);
  SugarPtr read(std::string_view name);
  Sugars items(std::span<const Tree> trees,
               const std::function<std::optional<Type>(size_t)>& expected);
  Term list(const Tree& tree, const std::optional<Type>& expected);
  Term dict(const Tree& tree, const std::optional<Type>& expected);
  Term f_string(const Tree& tree);
  SugarPtr slice(const Tree& tree);
  SugarPtr call(const Tree& tree, const std::optional<Type>& expected);

  // statements.cpp
  void block(const Tree& tree);
  void statement(const Tree& tree);
  void execute(const Tree& tree);
  void check(const Tree& assertion);
  void assign(const Tree& target, const SugarPtr& sugar);
  void unpack(const Tree& targets, const SugarPtr& sugar);
  void assign_annotated(const Tree& tree);
  void assign_augmented(const Tree& tree);
  void remove(const Tree& target);
  void finish(const Term& result);

  // branches.cpp
  Term condition(const Tree& tree);
  /// Runs `body` in the current block. See Note [Unreachable code] for what becomes of an error.
  void guard(const Body& body);
  Arm arm(const Refinements& refinements, const Body& body);
  void branch(const Term& test, const Body& then, const Body& otherwise);
  Term choose(const Term& test, const std::function<Term()>& then,
              const std::function<Term()>& otherwise, const std::optional<Type>& expected);
  /// If just one arm goes on, its nodes follow the branch, and its variables become the current
  /// ones.
  void add_branch(const Term& test, Arm& then, Arm& otherwise,
                  const std::vector<VariableId>& outputs);
  void merge(std::string_view name, Arm& then, Arm& otherwise, std::vector<VariableId>& outputs);
  void yield(Arm& arm, const Term& term, const Type& type);
  SugarPtr conditional(const Tree& tree, const std::optional<Type>& expected);
  Term logical(bool is_and, const Term& left, const std::function<Term()>& right);
  void with(std::span<const Tree> items, const Tree& body);

  // loops.cpp
  /// `body` is given the counter, which starts at 0, if it `counts`.
  void repeat(const Names& assigned, bool counts, const std::function<void(const Term&)>& body);
  /// Takes note that a carried variable has this value at the end of a pass.
  std::optional<Term> carry(Loop& loop, Loop::Carried& carried);
  /// The current values of what the nearest loop carries.
  Terms carry(bool with_counter);
  void leave_unless(const Term& test);
  void jump(NodeKind kind);
  void while_loop(const Tree& tree);
  void for_each(const Tree& target, const Tree& iterable, const Names& assigned, const Body& body);
  void for_loop(const Tree& tree);
  void clauses(std::span<const Tree> trees, const Body& body);
  void filter(std::span<const Tree> conditions, const Body& body);
  Term comprehension(const Tree& tree, const std::optional<Type>& expected);

  // closures.cpp
  SugarPtr closure(const Tree& definition);
  Term call_closure(const Tree& definition, const Call& call);

  Builder& builder_;
  Locals locals_;
  /// NULL for one that is unrolled.
  std::vector<Loop*> loops_;
  std::optional<Type> declared_result_;
  std::optional<Type> found_result_;
};

}  // namespace keyrail::script
