// Writes one graph, node by node, and remembers what is known of its values.
//
// Note [Unreachable code]
// An unsupported operator fails when it is reached, and so does a call that can only raise. What
// follows either in its block is *doomed*: it is still lowered, so that a model can be refused with
// all that it lacks, but on a guess of the missing result's type. So an error there is dropped, and
// the block has no say in the types of the variables after it.
#pragma once

#include "script/host.hpp"

#include <unordered_map>

namespace keyrail::script {

using model::Node;
using model::NodeKind;
using model::VariableId;

class Unit;

/// A variable of the graph, under the type that it has at this place in the code.
struct Term {
  bool is(TypeKind kind) const { return type.is(kind); }
  Term as(Type other) const { return {id, std::move(other)}; }
  /// The same, for use in more than one place.
  Term shared() const { return {.id = id, .type = type, .is_dtype = is_dtype}; }

  VariableId id = UINT32_MAX;
  Type type = {};
  /// The local variable that it was read from, which a test of it refines.
  std::string_view name = {};
  /// A literal that nothing else refers to, so it can be made again with other types of items.
  bool is_fresh = false;
  /// An int that is known to stand for a dtype.
  bool is_dtype = false;
};

using Terms = std::vector<Term>;

/// The local variable `name` has this type, provided that it still holds `id`.
struct Refinement {
  std::string_view name;
  VariableId id;
  Type type;
};

using Refinements = std::vector<Refinement>;

struct Facts {
  /// What a tuple, a list or a dict was made of.
  std::optional<Terms> items = {};
  /// What follows from a bool.
  Refinements if_true = {};
  Refinements if_false = {};
  /// It stands for a result that never comes, and fits any type. See Note [Unreachable code].
  bool is_missing = false;
};

struct OpenBlock {
  model::Block block = {};
  /// Its last node is an exit. Further nodes are dropped.
  bool has_ended = false;
  bool is_doomed = false;
  /// The block around it had ended or was doomed.
  bool is_cut_off = false;
};

class Builder {
 public:
  Builder(Unit& owner, HostHandle names, bool archived = false);

  template <class... Pieces>
  [[noreturn]] void fail(const Pieces&... pieces) const {
    fail_at(at, pieces...);
  }

  /// None, a number, a string, a device or a tensor.
  Term constant(const Datum& datum);
  /// Containers and members of enumerations too.
  Term constant(const Datum& datum, const Type& type);
  /// The value of a constant None, number or string.
  std::optional<Datum> known(const Term& term) const;
  std::optional<int64_t> known_integer(const Term& term) const;
  /// Runs the nodes so far, which may only build values. Fails if they do more.
  Datum evaluate(const Term& term) const;
  const Facts& facts(const Term& term) const;
  Facts& learn(const Term& term) { return facts_[term.id]; }

  /// One that a node or a block has yet to define.
  Term variable(const Type& type, std::string_view name = {});
  void set_type(const Term& variable, const Type& type);
  void suggest_name(const Term& term, std::string_view name);
  /// Its variable, through a cast if its type was refined.
  VariableId use(const Term& term);

  Node node(NodeKind kind, const Terms& inputs, std::string_view name = {});
  void add(Node node);
  /// Gives the node one output.
  Term add(Node node, const Type& result);
  Term tuple(Terms items, const ClassPtr& named = {});
  Term list(Terms items, const Type& item_type);
  /// Keys and values in turn.
  Term dict(Terms items, const Type& type);
  /// Of a tuple or an object.
  Term slot(const Term& record, size_t index);
  /// Of a tuple.
  Terms items(const Term& tuple);

  /// Ends the current block. See Note [Exits].
  void exit(NodeKind kind, const Terms& inputs, std::string_view name = {});
  /// Takes that exit if the condition is false.
  void exit_unless(const Term& condition, NodeKind kind, const Terms& inputs,
                   std::string_view name = {});
  /// Adds a result to the current block, unless that has ended.
  void yield(const Term& term);
  /// Dooms the current block, and gives a stand-in for the result that never comes.
  Term doom();
  bool is_reachable() const;

  OpenBlock& current() { return blocks_.back(); }
  /// 1 in the body of a function.
  size_t depth() const { return blocks_.size(); }
  void open();
  void resume(OpenBlock block) { blocks_.push_back(std::move(block)); }
  OpenBlock close();
  void abandon_blocks(size_t depth) { blocks_.resize(depth); }
  model::Graph finish();

  Unit& unit;
  /// Where free names are looked up.
  HostHandle scope;
  bool is_archived;
  /// The code that is being lowered. Errors point at it, and nodes record it.
  Range at = {};
  /// In an `__init__`: the class that gains each attribute that is assigned.
  Class* constructing = nullptr;

 private:
  Term gather(NodeKind kind, Terms items, const Type& type);

  model::Graph graph_;
  std::vector<OpenBlock> blocks_;
  std::unordered_map<VariableId, Facts> facts_;
  /// Equal numbers are one variable, so that they stay constants where two paths meet.
  std::map<std::pair<kr_kind, int64_t>, VariableId> numbers_;
};

}  // namespace keyrail::script
