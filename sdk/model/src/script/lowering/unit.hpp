// What one compiler has learnt from its host: classes, signatures and compiled functions.
#pragma once

#include "matching.hpp"
#include "overloads.hpp"

namespace keyrail::script {

/// Expressions, statements, calls that are being compiled and classes nest this deep, all counted
/// together. It bounds the compiler's stack.
inline constexpr size_t max_compile_depth = 1000;
/// How many of those levels a call or a class counts for.
inline constexpr size_t levels_per_call = 3;
/// The most steps to compile a function and all that it calls. Each expression and statement that
/// is lowered is one, as is each node and variable that is made, and each 64 bytes of text in
/// those.
inline constexpr size_t max_compile_steps = 1'000'000;

struct Annotation {
  Type type;
  /// The N of BroadcastingListN.
  uint32_t broadcast = 0;
};

struct TypedDatum {
  Datum datum;
  Type type;
};

struct ClassInfo {
  bool is_module() const { return definition->kind == Class::Kind::module; }

  HostHandle handle;
  HostType described;
  std::shared_ptr<Class> definition;
  /// Its fields are still being found.
  bool is_open = true;
};

/// One overload of a function, for one class of receiver.
struct Callable {
  enum class State { declared, compiling, compiled };

  const HostFunction* source;
  /// What gives its signature: the source's own tree, or that of an overload.
  const Tree* definition;
  HostHandle handle;
  /// The class that it was found in, if any.
  ClassPtr owner;
  /// Its graph is empty until it is compiled, and its result is Any until it is known.
  Procedure* procedure;
  Formals formals = {};
  bool has_result_type = false;
  State state = State::declared;
  bool calls_itself = false;
  bool never_returns = false;
};

class Unit {
 public:
  /// Counts towards max_compile_depth for as long as it lives.
  class Level {
   public:
    Level(Unit& unit, const Range& where, size_t count = 1);
    ~Level();
    Level(const Level&) = delete;
    Level& operator=(const Level&) = delete;

   private:
    Unit& unit_;
    size_t count_;
  };

  Unit(std::shared_ptr<Host> host, Program& program);
  Unit(const Unit&) = delete;
  Unit& operator=(const Unit&) = delete;

  /// Counts one towards max_compile_steps, and more for the text that it copies.
  void take_step(const Range& where, size_t bytes = 0);

  Host& host() { return *host_; }
  Program& program() { return program_; }
  Overloads& overloads() { return overloads_; }

  // What is evaluated outside any function: constants.cpp.
  Annotation annotation(const Tree& tree, HostHandle scope);
  Annotation annotation(const HostObject& object, HostHandle scope, const Range& where = {});
  Annotation annotation(std::string_view text, HostHandle scope);
  /// Converted, if it has a declared type.
  TypedDatum constant(const HostObject& object, const std::optional<Annotation>& declared = {},
                      const Range& where = {});

  // Classes: classes.cpp.
  ClassInfo& class_of(HostHandle handle);
  /// Fails if it names a class whose fields are still being found, so no type contains itself.
  void require_complete(const Type& type);
  /// NULL for one that no host described, such as the named results of an operator.
  ClassInfo* find_info(const ClassPtr& definition);
  std::optional<HostObject> member(const ClassPtr& owner, std::string_view name);
  /// Its overloads, or none. "forward__1" names one.
  std::vector<Callable*> method(const ClassPtr& owner, std::string_view name);
  const Conformance& conformance() const { return conformance_; }
  bool is_subtype(const Type& sub, const Type& super) const;
  std::optional<Type> unify(const Type& a, const Type& b) const;
  /// ": why" if `super` is an interface that `sub` does not fit, and otherwise nothing.
  std::string explain_misfit(const Type& sub, const Type& super);
  void compile_interface_methods();

  // Functions: functions.cpp.
  const HostFunction& source_of(HostHandle function);
  /// Its overloads, with their signatures. Unless it is static, `owner` is its first parameter.
  const std::vector<Callable*>& declare(const HostObject& function, const ClassPtr& owner = {});
  /// Does nothing to one that is compiled, or is being compiled.
  void compile(Callable& callable);

 private:
  void define_fields(ClassInfo& info);
  /// Empty if it fits.
  const std::string& misfit(const ClassPtr& candidate, const ClassPtr& interface);
  std::string compare_method(const ClassPtr& candidate, const ClassPtr& interface,
                             const std::string& name);
  void compile_methods_for(const ClassInfo& candidate, const ClassInfo& interface);
  Callable read_signature(const HostObject& function, const HostFunction& declaration,
                          const ClassPtr& owner);

  std::shared_ptr<Host> host_;
  Program& program_;
  Overloads overloads_;
  Conformance conformance_;
  size_t depth_ = 0;
  /// Since the depth was last 0.
  size_t steps_ = 0;

  std::deque<ClassInfo> classes_;
  std::map<HostHandle, ClassInfo*> class_by_handle_;
  std::map<const Class*, ClassInfo*> class_by_definition_;
  std::map<std::pair<ClassPtr, ClassPtr>, std::string> misfits_;

  std::map<HostHandle, HostFunction> sources_;
  std::deque<Callable> callables_;
  std::map<std::pair<HostHandle, ClassPtr>, std::vector<Callable*>> declared_;
  /// In the order in which they were finished.
  std::vector<Callable*> compiled_;
};

/// Runs `body`, and gives any error that has no place yet that of `where`, as it is by then.
template <class Body>
decltype(auto) placing_errors(const Range& where, Body&& body) {
  try {
    return body();
  } catch (const CompileError&) {
    throw;
  } catch (const Error& error) {
    throw CompileError(where, error.what(), error.kind());
  }
}

/// Runs `body`, and adds the call at `where` to the chain of any error.
template <class Body>
decltype(auto) calling(const Range& where, std::string_view callee, Body&& body) {
  try {
    return body();
  } catch (const CompileError& error) {
    throw where.source != nullptr ? error.called_from(where, callee) : error;
  }
}

/// "Linear" for "torch.nn.Linear".
inline std::string_view last_name(std::string_view dotted) {
  return dotted.substr(dotted.rfind('.') + 1);
}

}  // namespace keyrail::script
