#include "inspection/fallback_record.hpp"

#include <pthread.h>

#include <bit>
#include <chrono>
#include <deque>
#include <map>
#include <mutex>
#include <tuple>

#include "dispatch/choice.hpp"
#include "tensor/storage.hpp"

namespace keyrail::core {
namespace {

std::mutex mutex;

// By operator, device and reason. Never destroyed: a call may outlive main().
auto& record() {
  using Cause = std::tuple<const kr_operator*, uint32_t, const char*>;
  static auto* const entries = new std::map<Cause, kr_fallback_info>();
  return *entries;
}

[[gnu::constructor]] void guard_against_forks() {
  pthread_atfork([] { mutex.lock(); }, [] { mutex.unlock(); }, [] { mutex.unlock(); });
}

// Of several kernels, the one that came nearest to taking the call says most.
const char* reason_for(const Context& call) {
  const char* reason = "the device has no kernel";
  for (const Kernel* kernel : call.called().routes.load()->of(call.device)) {
    reason = why_passed_over(*kernel, call);
    if (takes_call(*kernel, call)) {
      break;
    }
  }
  return reason;
}

uint64_t bytes_in(std::span<const kr_value> values) {
  uint64_t bytes = 0;
  for (const kr_value& value : values) {
    for_each_tensor(value, [&](const kr_tensor& x) { bytes += x.numel * kr_dtype_size(x.dtype); });
  }
  return bytes;
}

kr_status run_recorded(void* state, const kr_call* raw, const kr_value* args, kr_value* results) {
  using Clock = std::chrono::steady_clock;
  const kr_closure& fallback = *static_cast<const kr_closure*>(state);
  const Context& call = Context::of(raw);
  const char* reason = reason_for(call);
  const kr_dtype_set dtype = leading_dtype(call);
  // It has to wait anyway, and the time that earlier work takes is not its cost.
  synchronize(call.device);
  const Clock::time_point start = Clock::now();
  const kr_status status = fallback.function(fallback.state, raw, args, results);
  const std::chrono::nanoseconds time = Clock::now() - start;
  if (status != KR_OK) {
    return status;
  }

  const kr_fallback_info none{sizeof(kr_fallback_info), call.device, call.op, 0, reason, 0, 0, 0};
  const std::lock_guard lock(mutex);
  kr_fallback_info& entry =
      record()
          .try_emplace({call.op, std::bit_cast<uint32_t>(call.device), reason}, none)
          .first->second;
  entry.dtypes |= dtype;
  entry.calls += 1;
  entry.nanoseconds += time.count();
  entry.bytes += bytes_in(call.arguments()) + bytes_in({results, call.op->result_count});
  return KR_OK;
}

}  // namespace

kr_closure recorded(kr_closure fallback) {
  static auto* const kept = new std::deque<kr_closure>();
  return {run_recorded, &kept->emplace_back(fallback)};
}

std::vector<kr_fallback_info> recorded_fallbacks() {
  std::vector<kr_fallback_info> entries;
  const std::lock_guard lock(mutex);
  entries.reserve(record().size());
  for (const auto& [cause, entry] : record()) {
    entries.push_back(entry);
  }
  std::ranges::sort(entries, std::greater(), &kr_fallback_info::nanoseconds);
  return entries;
}

void clear_fallbacks() noexcept {
  const std::lock_guard lock(mutex);
  record().clear();
}

}  // namespace keyrail::core
