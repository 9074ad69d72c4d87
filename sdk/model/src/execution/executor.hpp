#pragma once

#include "plan.hpp"
#include "settings.hpp"

namespace keyrail::model {

/// One run of a plan, on the calling thread, under the model's settings.
class Executor {
 public:
  Executor(const Plan& plan, const Settings& settings)
      : plan_(plan),
        progress_(settings.progress),
        scope_(settings.scope),
        registers_(plan.register_count) {}

  void set_input(size_t index, Value value) { set(plan_.body.parameters[index], std::move(value)); }
  /// Stores one owned value for each result. An error gains the place of its node.
  void run(kr_value* results);

 private:
  const kr_value& read(const Source& source) const {
    return source.location == no_register ? source.constant : registers_[source.location].raw();
  }
  void set(Register target, Value value) {
    if (target != no_register) {
      registers_[target] = std::move(value);
    }
  }
  void free(const std::vector<Register>& dying);

  /// Takes the arguments.
  std::vector<Value> run(const Routine& routine, std::span<Value> arguments);
  void run(const Step& step);
  void call(const Step& step, const kr_operator* op);
  void compute(const Step& step);
  void make_list(const Step& step);
  void unpack(const Step& step);
  void branch(const Step& step);
  void loop(const Step& step);
  void scan(const Step& step);
  std::vector<Value> read_all(std::span<const Source> sources) const;
  void set_all(const std::vector<Register>& targets, std::span<Value> values);
  void enter(const Step& step);
  void report() const;

  const Plan& plan_;
  Progress progress_;
  Scope scope_;
  std::vector<Value> registers_;
  const Step* current_ = nullptr;
  size_t done_ = 0;
};

}  // namespace keyrail::model
