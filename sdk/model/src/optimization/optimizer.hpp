// Chooses how each call of a method runs. docs/optimization.md has the rules.
#pragma once

#include "schedule.hpp"

#include <atomic>
#include <list>
#include <mutex>

namespace keyrail::model {

/// Keeps a method's specializations. Threads may share it.
class Optimizer {
 public:
  /// The most that are kept. The one that was used longest ago goes first.
  static constexpr size_t capacity = 32;

  /// Borrows the settings.
  Optimizer(const Settings& settings, std::shared_ptr<Folds> folds);

  const Settings& settings() const { return settings_; }
  const std::shared_ptr<Folds>& folds() const { return folds_; }

  /// Gives the method's result, or nothing if the caller is to run it as it was written.
  std::optional<Datum> run(const Invocation& invocation);

  /// A new one, which is not kept. Fails with the reason if there can be none.
  std::unique_ptr<Specialization> specialize(const Invocation& invocation,
                                             Specialization::Outputs outputs) const;

 private:
  struct Entry {
    std::unique_ptr<const Specialization> specialization;
    /// Of the registry, when it was made.
    uint64_t generation = 0;
    bool can_be_scheduled = false;
    /// The calls that it has served. The count stops once it has paid off.
    std::atomic<uint32_t> uses = 0;
    /// One for each thread that has run it at the same time as others.
    std::vector<std::unique_ptr<Schedule>> idle_schedules = {};
  };
  using Inputs = std::vector<kr_tensor*>;

  std::shared_ptr<Entry> find(const Invocation& invocation, Inputs& inputs);
  void note_use(Entry& entry);
  bool may_add();
  void plan_ahead(const Invocation& invocation, Inputs& inputs, bool schedules);
  std::shared_ptr<Entry> add(const Invocation& invocation, Inputs& inputs, bool schedules);
  std::shared_ptr<Entry> make_entry(const Invocation& invocation, Inputs& inputs, bool schedules);
  std::unique_ptr<Schedule> take_schedule(Entry& entry, const Inputs& inputs);
  std::vector<Tensor> run_schedule(Entry& entry, std::unique_ptr<Schedule> schedule,
                                   const Inputs& inputs, const Progress& progress);

  const Settings& settings_;
  std::shared_ptr<Folds> folds_;
  /// Why no call is ever optimised, or NULL.
  const char* hindrance_;

  std::mutex mutex_;
  /// Last used first.
  std::list<std::shared_ptr<Entry>> entries_;
  std::vector<Storage> idle_arenas_;
  /// How many attempts have yet to pay off, and the calls that have missed since the last.
  uint32_t debts_ = 0;
  uint32_t misses_ = 0;
};

/// Whether calls on this thread go straight to their kernels.
inline bool is_unobserved() { return api().thread_keys() == 0; }

}  // namespace keyrail::model
