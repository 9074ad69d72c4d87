#include "devices/fallback.hpp"

#include "devices/mirror.hpp"
#include "devices/transfer.hpp"

#include <keyrail/each_tensor.hpp>

#include <mutex>
#include <set>

namespace keyrail::aten {
namespace {

bool is_first_fallback(const Call& call) {
  struct Record {
    std::mutex mutex;
    std::set<std::tuple<const kr_operator*, uint16_t, uint16_t>> seen;
  };
  // Never destroyed: a call may outlive main().
  static auto* const record = new Record();
  const kr_device device = call.device().raw();
  const std::lock_guard lock(record->mutex);
  return record->seen.emplace(call.op().raw(), device.backend, device.index).second;
}

void check_policy(const Call& call) {
  const Device device = call.device();
  if (!device.has_data() && call.op().is(KR_OP_DATA_DEPENDENT)) {
    fail(ErrorKind::unsupported, "the sizes of its results depend on the elements, and tensors on ",
         device, " have none; run this on a device with data");
  }
  if (!device.has_data()) {
    fail(ErrorKind::unsupported, "there is no kernel for ", device,
         ", whose tensors have no elements to copy to the host");
  }
  if (call.scope().fallback == KR_FALLBACK_ERROR) {
    fail(ErrorKind::unsupported, "there is no kernel for ", device, ", and running it on ",
         Device(), " is forbidden; set the fallback to warn or allow");
  }
  if (call.scope().fallback == KR_FALLBACK_WARN && is_first_fallback(call)) {
    warn(call.op().name(), " has no kernel for ", device, ", so it runs on ", Device(),
         " and its tensors are copied each way");
  }
}

Results call_with_mirror(const Call& call, Mirror& mirror) {
  std::vector<Value> owners;
  std::vector<kr_value> args;
  for (const kr_value& value : call.args()) {
    Value on_host = value.kind == KR_KIND_DEVICE
                        ? Value(Device())
                        : map_tensors(value, [&](const Tensor& x) { return mirror.on_host(x); });
    args.push_back(owners.emplace_back(std::move(on_host)).raw());
  }
  return call.op().call_boxed(args);
}

}  // namespace

void run_on_host(Call& call) {
  check_policy(call);

  std::vector<Tensor> tensors;
  for_each_tensor(call.args(), [&](const Tensor& x) { tensors.push_back(x); });
  Mirror mirror(call.device(), tensors);
  const Results results = call_with_mirror(call, mirror);

  for (size_t i = 0; i < call.args().size(); ++i) {
    if ((call.op().arguments()[i]->flags & KR_ARGUMENT_WRITTEN) != 0) {
      for_each_tensor(call.args()[i], [&](const Tensor& x) { mirror.write_back(x); });
    }
  }
  for (size_t i = 0; i < results.size(); ++i) {
    if ((call.op().results()[i]->flags & KR_ARGUMENT_WRITTEN) != 0) {
      continue;
    }
    kr_value& slot = call.slots()[i];
    const Tensor offered = slot.kind == KR_KIND_TENSOR ? unbox<Tensor>(slot) : Tensor();
    store(slot,
          map_tensors(results[i], [&](const Tensor& x) { return mirror.on_device(x, offered); }));
  }
}

}  // namespace keyrail::aten
