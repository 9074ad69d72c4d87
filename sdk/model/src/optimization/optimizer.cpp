#include "optimizer.hpp"

#include "passing_errors.hpp"

#include <algorithm>
#include <new>

namespace keyrail::model {
namespace {

// Note [Patience]
// Tracing costs several runs, and is wasted on a method that cannot be traced or whose shapes or
// state seldom repeat. So an attempt is a debt until its plan has served that many calls. The first
// few are free, and each after them doubles the number of calls that must miss before the next.
constexpr uint32_t uses_to_pay_off = 8;
constexpr uint32_t free_debts = 16;
constexpr uint32_t most_debts = free_debts + 10;

bool is_plain(const Datum& datum) {
  return !datum.is(script::Kind::tensor) ||
         (datum.tensor().raw()->keys == 0 && datum.tensor().raw()->type == 0);
}

const char* hindrance_in(const Settings& settings) {
  if (!settings.optimizes) {
    return "the model was loaded with optimisation off";
  }
  if (!settings.device.has_data()) {
    return "its device holds no data";
  }
  return settings.weight_wrapper != nullptr ? "its weights are wrapped" : nullptr;
}

}  // namespace

Optimizer::Optimizer(const Settings& settings, std::shared_ptr<Folds> folds)
    : settings_(settings), folds_(std::move(folds)), hindrance_(hindrance_in(settings)) {}

std::optional<Datum> Optimizer::run(const Invocation& invocation) {
  const kr_key_set keys = api().thread_keys();
  const auto given = invocation.arguments.subspan(invocation.has_receiver ? 1 : 0);
  const bool is_arithmetic = invocation.is_script && std::ranges::all_of(given, &Datum::is_number);
  if (hindrance_ != nullptr || is_arithmetic || (keys & ~KR_KEY_DISPATCH_MODE) != 0 ||
      !std::ranges::all_of(given, is_plain)) {
    return std::nullopt;
  }
  Inputs inputs;
  std::shared_ptr<Entry> entry = find(invocation, inputs);
  const bool is_new = !entry;
  if (is_new && !(may_add() && (entry = add(invocation, inputs, keys == 0)))) {
    return std::nullopt;
  }
  note_use(*entry);

  const Specialization& specialization = *entry->specialization;
  std::vector<Tensor> outputs;
  if (auto schedule = keys == 0 ? take_schedule(*entry, inputs) : nullptr) {
    try {
      outputs = run_schedule(*entry, std::move(schedule), inputs, invocation.progress);
    } catch (const KernelFailure& failure) {
      rethrow_if_passing(failure);
      // Where nothing has changed yet, a plain run gives the error in the model's own terms.
      if (specialization.writes_to_inputs()) {
        throw;
      }
      return std::nullopt;
    }
  } else {
    Settings settings = settings_;
    settings.progress = invocation.progress;
    outputs = specialization.run(inputs, settings);
  }

  if (specialization.changes_state()) {
    specialization.set_state(specialization.next_state(outputs));
    if (is_new) {
      plan_ahead(invocation, inputs, keys == 0);
    }
  }
  return specialization.result().fill(outputs);
}

// A stream's first call often leaves another form of state than it found. Preparing for that now
// keeps the second call from being a slow one too. The first has changed the state already, so it
// must not fail for a lack of memory that only the second needs.
void Optimizer::plan_ahead(const Invocation& invocation, Inputs& inputs, bool schedules) {
  if (find(invocation, inputs) || !may_add()) {
    return;
  }
  settings_.device.synchronize();
  try {
    add(invocation, inputs, schedules);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::memory) {
      throw;
    }
  } catch (const std::bad_alloc&) {
    // The next call tries again.
  }
}

std::unique_ptr<Specialization> Optimizer::specialize(const Invocation& invocation,
                                                      Specialization::Outputs outputs) const {
  if (hindrance_ != nullptr) {
    fail(ErrorKind::unsupported, hindrance_);
  }
  if ((api().thread_keys() & ~KR_KEY_DISPATCH_MODE) != 0) {
    fail(ErrorKind::unsupported, "a function mode or a switch is on");
  }
  return std::make_unique<Specialization>(invocation, settings_, *folds_, outputs);
}

std::shared_ptr<Optimizer::Entry> Optimizer::find(const Invocation& invocation, Inputs& inputs) {
  const uint64_t generation = api().generation();
  const std::lock_guard lock(mutex_);
  for (auto place = entries_.begin(); place != entries_.end(); ++place) {
    Entry& entry = **place;
    inputs.resize(entry.specialization->input_count());
    if (entry.generation == generation &&
        entry.specialization->match(invocation.arguments, inputs)) {
      entries_.splice(entries_.begin(), entries_, place);
      return entries_.front();
    }
  }
  return nullptr;
}

void Optimizer::note_use(Entry& entry) {
  if (entry.uses < uses_to_pay_off && ++entry.uses == uses_to_pay_off) {
    const std::lock_guard lock(mutex_);
    debts_ -= std::min(debts_, 2U);
  }
}

bool Optimizer::may_add() {
  const std::lock_guard lock(mutex_);
  if (debts_ > free_debts && ++misses_ < 1U << (debts_ - free_debts)) {
    return false;
  }
  misses_ = 0;
  debts_ = std::min(debts_ + 1, most_debts);
  return true;
}

std::shared_ptr<Optimizer::Entry> Optimizer::add(const Invocation& invocation, Inputs& inputs,
                                                 bool schedules) {
  try {
    return make_entry(invocation, inputs, schedules);
  } catch (...) {
    // See Note [Passing errors].
    const std::lock_guard lock(mutex_);
    debts_ -= std::min(debts_, 1U);
    throw;
  }
}

std::shared_ptr<Optimizer::Entry> Optimizer::make_entry(const Invocation& invocation,
                                                        Inputs& inputs, bool schedules) {
  // The failure of work that was queued earlier must not pass for one of this attempt.
  settings_.device.synchronize();
  auto entry = std::make_shared<Entry>();
  try {
    entry->specialization = specialize(invocation, Specialization::Outputs::as_written);
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::memory) {
      throw Error(error.kind(),
                  text(error.message(),
                       "\n  This was in making a plan, which a model that is loaded with "
                       "optimisation off does without."),
                  error.plugin(), error.op());
    }
    rethrow_if_passing(error);
    // If the fault is the caller's or the model's, the plain run tells of it.
    const std::lock_guard lock(mutex_);
    debts_ = std::min(debts_ + free_debts / 2, most_debts);
    return nullptr;
  }
  inputs.resize(entry->specialization->input_count());
  if (!entry->specialization->match(invocation.arguments, inputs)) {
    return nullptr;
  }
  entry->can_be_scheduled = settings_.device.is_host();
  if (auto schedule = schedules ? take_schedule(*entry, inputs) : nullptr) {
    entry->idle_schedules.push_back(std::move(schedule));
  }
  // Last, since all of that may have loaded plugins.
  entry->generation = api().generation();

  const std::lock_guard lock(mutex_);
  entries_.remove_if([&](const std::shared_ptr<Entry>& old) {
    return old->generation != entry->generation || !old->specialization->has_current_weights();
  });
  entries_.push_front(entry);
  entries_.resize(std::min(entries_.size(), capacity));
  return entry;
}

std::unique_ptr<Schedule> Optimizer::take_schedule(Entry& entry, const Inputs& inputs) {
  std::unique_lock lock(mutex_);
  if (!entry.idle_schedules.empty()) {
    std::unique_ptr<Schedule> schedule = std::move(entry.idle_schedules.back());
    entry.idle_schedules.pop_back();
    return schedule;
  }
  if (!entry.can_be_scheduled) {
    return nullptr;
  }
  lock.unlock();
  try {
    return std::make_unique<Schedule>(*entry.specialization, inputs, settings_);
  } catch (const Error& error) {
    rethrow_if_passing(error);
    lock.lock();
    entry.can_be_scheduled = false;
    return nullptr;
  }
}

std::vector<Tensor> Optimizer::run_schedule(Entry& entry, std::unique_ptr<Schedule> schedule,
                                            const Inputs& inputs, const Progress& progress) {
  Storage arena;
  if (const std::lock_guard lock(mutex_); !idle_arenas_.empty()) {
    arena = std::move(idle_arenas_.back());
    idle_arenas_.pop_back();
  }
  if (!arena || arena.nbytes() < schedule->arena_bytes()) {
    // With room to spare, so that shapes which keep growing do not each get a new one.
    arena = {};
    arena = Storage::allocate(settings_.device, schedule->arena_bytes() / 4 * 5);
  }

  Scope scope(settings_.scope);
  scope.set_site(nullptr);
  std::vector<Tensor> outputs = schedule->make_outputs(inputs);
  schedule->run(inputs, outputs, arena.handle(), progress);

  const std::lock_guard lock(mutex_);
  idle_arenas_.push_back(std::move(arena));
  entry.idle_schedules.push_back(std::move(schedule));
  return outputs;
}

}  // namespace keyrail::model
