#include "commands.hpp"
#include "console.hpp"
#include "modes.hpp"
#include "saved_call.hpp"

#include <keyrail/each_tensor.hpp>
#include <keyrail/print.hpp>

namespace keyrail::cli {

void replay(const ReplayOptions& options) {
  const std::vector<ModeRef> modes = create_modes(options.modes);
  const SavedCall call = read_saved_call(options.file, options.device);
  std::vector<kr_value> args;
  args.reserve(call.args.size());
  for (const Value& value : call.args) {
    args.push_back(value.raw());
  }

  std::optional<Results> results;
  run_under(modes, [&] {
    results.emplace(call.op.call_boxed(args, call.destination));
    call.device.synchronize();
  });
  for (const kr_value& result : *results) {
    if (result.kind != KR_KIND_TENSOR && result.kind != KR_KIND_TENSOR_LIST) {
      print(describe(result) + "\n");
    }
    for_each_tensor(result, [](const Tensor& tensor) { print(to_string(tensor) + "\n"); });
  }
}

}  // namespace keyrail::cli
