#pragma once

#include "plan.hpp"

namespace keyrail::model {

/// Finds the methods that are chosen while a script runs.
class Linker {
 public:
  /// Fails if there is none.
  virtual const Plan& method(const script::ClassPtr& owner, const std::string& name) = 0;

 protected:
  ~Linker() = default;
};

/// One run of a plan, on the calling thread, under the model's settings. An error gains the place
/// of its node, and those of the calls that led there.
class Executor : script::Context {
 public:
  Executor(const Plan& plan, const Settings& settings, Linker* linker = nullptr);

  void set_input(size_t index, Datum datum) { stack_[0][index] = std::move(datum); }
  /// Gives each result.
  script::Data run_for_all();
  /// For a script, which has one result.
  Datum run();

 private:
  struct Frame;

  Datum call_method(const std::string& name, script::Data arguments) override;

  /// Those of the next call.
  Datum* registers_for(const Plan& plan);
  /// Leaves the results in their registers.
  void run(const Plan& plan, Datum* registers);
  /// For a call whose arguments are in `registers`, which it empties.
  Datum finish_call(const Plan& plan, Datum* registers);
  /// Runs steps until an `end`.
  void execute(Frame& frame, size_t first);
  /// The same within a step, where it counts as a call.
  void execute_nested(Frame& frame, size_t first);
  void run_node(Frame& frame, const Step& step);
  void invoke(Frame& frame, const Step& step);
  void scan(Frame& frame, const Step& step);
  void clean_up(Frame& frame, size_t count);
  void enter(const Frame& frame, const Step& step);
  void report() const;
  std::string chain_of_calls() const;

  const Plan& plan_;
  Progress progress_;
  Linker* linker_;
  /// The registers for each depth of calls. Those that no call is using hold nothing counted.
  std::vector<script::Data> stack_;
  size_t depth_ = 0;
  const Frame* frame_ = nullptr;
  /// The first step of each clean-up that is due.
  std::vector<size_t> clean_ups_;
  kr_site site_{};
  size_t done_ = 0;
  /// Where the error that is on its way out was thrown, innermost first.
  std::vector<std::string> trace_;
};

}  // namespace keyrail::model
