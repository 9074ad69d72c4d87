#include "command.hpp"

TEST_CASE("check_numerics names the module and the source line of the operator") {
  const ScratchFolder folder;
  // Finite, but their weighted sums are not.
  kr::write_npy(
      folder / "x.npy",
      kr::Tensor::of<float>(std::vector<float>(2 * 3 * 12 * 12, 3.4e38F), {2, 3, 12, 12}));
  const doctest::String error =
      failure_of({"run", pt2("convnet"), folder / "x.npy", "--mode", "check_numerics"});
  CHECK(error == Contains("from finite inputs"));
  CHECK(error == Contains("\n  at stem ("));
  CHECK(error == Contains(".py:"));
  CHECK(error == Contains("plugin: check_numerics"));
}

TEST_CASE("the modes that watch leave a model's outputs as they were") {
  const ScratchFolder folder;
  for (const std::string name : {"transformer", "convnet.decomposed", "buffer_mutation"}) {
    const std::string profiler = "profiler:by=module,file=" + folder / "table";
    // Under a function mode, as check_numerics is, a model runs as it was written.
    CHECK(output_of({"run", pt2(name), "--mode", "check_numerics", "--mode", profiler}) ==
          output_of({"run", pt2(name), "--no-optimize"}));
    CHECK(output_of({"run", pt2(name), "--mode", profiler}) == output_of({"run", pt2(name)}));
    CHECK(content_of(folder / "table").find("peak memory on cpu") != std::string::npos);
  }
}

TEST_CASE("the profiler counts a model's FLOPs, and a table that cannot be written fails the run") {
  const Outcome outcome = keyrail_command({"run", pt2("mlp"), "--mode", "profiler:format=json"});
  const int products = 2 * (48 * 64 + 64 * 64 + 64 * 12);
  CHECK(outcome.err.find(kr::text("\"flops\": ", products, ",")) != std::string::npos);
  CHECK(failure_of({"run", pt2("mlp"), "--mode", "profiler:file=/dev/full"}) ==
        Contains("No space left on device\n  Choose another place with profiler:file=PATH."));
}

TEST_CASE("a switch is entered as any mode is") {
  CHECK(output_of({"run", pt2("mlp"), "--mode", "logging", "--mode", "no_dispatch"}) ==
        output_of({"run", pt2("mlp")}));
}
