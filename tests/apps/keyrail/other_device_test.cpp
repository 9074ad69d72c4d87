// On a device that has no kernels, and whose copies happen only when they are waited for.
#include "command.hpp"

namespace {

void find_deferred_device() { setenv("KEYRAIL_PLUGIN_PATH", KEYRAIL_DEFERRED_FOLDER, 1); }

Words on_deferred(Words words, const char* fallback) {
  words.insert(words.end(), {"--device", "deferred", "--fallback", fallback});
  return words;
}

}  // namespace

TEST_CASE("outputs on another device are saved with PyTorch's values") {
  const ScratchFolder folder;
  const std::string out = folder / "out.safetensors";
  for (const char* command : {"run", "bench"}) {
    output_of(on_deferred({command, pt2("convnet"), saved("convnet.1.in"), "-o", out}, "allow"),
              find_deferred_device);
    check_same_tensors(out, saved("convnet.1.out"));
    std::filesystem::remove(out);
  }
}

TEST_CASE("a tensor on another device is printed and logged with that device") {
  const ScratchFolder folder;
  kr::write_npy(folder / "x.npy", kr::Tensor::of<float>({2, 4, -6, 0}));
  const Words words = {"run", pt2("constant_scalars"), folder / "x.npy", "--mode",
                       "logging:level=function,file=" + folder / "log"};

  CHECK(output_of(on_deferred(words, "allow"), find_deferred_device) ==
        "tensor([2., 1., 6., 3.], device='deferred:0')\n");
  CHECK(content_of(folder / "log").starts_with("[deferred] aten::neg(float32[4]) -> float32[4]\n"));
}

TEST_CASE("--fallback decides whether an operator that the device lacks warns or fails") {
  const Words words = {"run", pt2("constant_scalars")};
  const Outcome warned = keyrail_command(on_deferred(words, "warn"), find_deferred_device);
  CHECK(warned.status == 0);
  CHECK(warned.err.starts_with("warning: "));

  CHECK(failure_of(on_deferred(words, "error"), 1, find_deferred_device) == Contains("aten::neg"));
}

TEST_CASE("ops gives the routes of the device asked for") {
  const Words table =
      lines_of(output_of({"ops", "aten::neg", "--device", "deferred"}, find_deferred_device));
  REQUIRE(table.size() > 1);
  CHECK(table[1].starts_with("fallback "));
}

TEST_CASE("meta prints the shapes of the outputs, and has nothing to save") {
  const Words words = {"run", pt2("constant_scalars"), "--device", "meta"};
  CHECK(output_of(words) == "tensor(..., device='meta', size=(4,))\n");

  const ScratchFolder folder;
  Words saving = words;
  saving.insert(saving.end(), {"-o", folder / "out.npy"});
  CHECK(failure_of(saving, 1) == Contains("no elements"));
  CHECK_FALSE(std::filesystem::exists(folder / "out.npy"));
}
