// What depends on how a process starts: the cache on disk, and the driver that it finds.
#include <sys/stat.h>
#include <keyrail/aten.hpp>
#include <keyrail/discovery.hpp>
#include <keyrail/scope.hpp>

#include "driver.hpp"
#include "support/scratch_folder.hpp"

namespace {

namespace fs = std::filesystem;

struct EmptyCache {
  // Runs one kernel in a new process.
  doctest::String run(std::vector<std::string> settings = {}) const {
    settings.insert(settings.begin(), "XDG_CACHE_HOME=" + folder.path());
    return output_of_case("alone: one kernel", settings);
  }

  std::vector<fs::path> entries() const {
    return {fs::directory_iterator(folder / "keyrail/opencl"), {}};
  }

  ScratchFolder folder;
};

bool is_loaded(std::string_view library) {
  return content_of("/proc/self/maps").find(library) != std::string::npos;
}

}  // namespace

TEST_CASE("alone: one kernel" * doctest::skip()) {
  // It outlives main().
  static const kr::Tensor x = kr::Tensor::of<int64_t>({3, 4}).to(device());
  CHECK((x * x + x).to_vector<int64_t>() == Ints{12, 20});
  std::printf("compiled %d\n", driver().programs_compiled);
}

TEST_CASE_FIXTURE(EmptyCache, "a program is compiled once for a driver, by the first process") {
  CHECK(run() == Contains("compiled 1"));
  CHECK(run() == Contains("compiled 0"));
  CHECK(entries().size() == 1);

  CHECK(run({"DRIVER_IS_NEWER=1"}) == Contains("compiled 1"));
  CHECK(entries().size() == 2);
  CHECK(run({"DRIVER_REFUSES_BINARIES=1"}) == Contains("compiled 1"));
}

TEST_CASE_FIXTURE(EmptyCache, "a damaged entry is compiled again and replaced") {
  run();
  const fs::path path = entries().at(0);
  const std::string whole = content_of(path);
  const auto flipped = [&](size_t place) {
    std::string bytes = whole;
    bytes[place] ^= 1;
    return bytes;
  };

  for (const std::string& damaged : {std::string(), whole.substr(0, whole.size() - 100), flipped(3),
                                     flipped(whole.size() - 2000)}) {
    std::ofstream(path, std::ios::binary) << damaged;
    CHECK(run() == Contains("compiled 1"));
  }
  fs::remove(path);
  REQUIRE(mkfifo(path.c_str(), 0600) == 0);
  CHECK(run() == Contains("compiled 1"));

  CHECK(run() == Contains("compiled 0"));
  CHECK(entries() == std::vector{path});
}

TEST_CASE_FIXTURE(EmptyCache, "a cache that cannot be written is a warning") {
  folder.write("keyrail", "a file, where the folder should be");

  CHECK(run() == Contains("cannot keep compiled OpenCL programs in"));
}

TEST_CASE_FIXTURE(EmptyCache, "a relative XDG_CACHE_HOME gives way to the home folder") {
  run({"XDG_CACHE_HOME=relative", "HOME=" + folder.path()});

  CHECK(fs::exists(folder / ".cache/keyrail/opencl"));
  CHECK_FALSE(fs::exists("relative"));
}

TEST_CASE("alone: work on the cpu and then on opencl" * doctest::skip()) {
  CHECK((kr::ones({2}) + 1).to_vector<int64_t>() == Ints{2, 2});
  CHECK_FALSE(is_loaded("libkeyrail_opencl"));
  std::puts(error_of([] { kr::ones({2}, kr::DType::float32, "opencl"); }).c_str());
}

TEST_CASE_FIXTURE(EmptyCache, "the plugin loads only when asked for, and says why it cannot work") {
  const auto error_with = [&](const std::string& setting) {
    return output_of_case("alone: work on the cpu*", {setting, "XDG_CACHE_HOME=" + folder.path()});
  };

  CHECK(error_with("OCL_ICD_VENDORS=" + folder.path()) ==
        Contains("unavailable: no OpenCL platform was found"));
  CHECK(error_with("DRIVER_LACKS_COMPILER=1") == Contains("has no compiler"));
  CHECK(error_with("DRIVER_BREAKS_SOURCES=1") == Contains("this is the log"));
}

TEST_CASE("alone: float64 falls back" * doctest::skip()) {
  const kr::Tensor x = kr::Tensor::of<double>({1, 1e-12}).to(device());
  {
    const kr::Scope scope({.fallback = kr::Fallback::error});
    CHECK(kr::arange(1, 3, 0.5, kr::DType::float32, device()).to_vector<double>() ==
          std::vector{1.0, 1.5, 2.0, 2.5});
    CHECK(error_of([&] { x + 1; }) == Contains("fallback"));
  }
  const kr::Scope scope({.fallback = kr::Fallback::allow});
  CHECK((x + 1).to_vector<double>() == std::vector{2.0, 1 + 1e-12});
  CHECK(x.to(kr::DType::float32).to_vector<float>() == std::vector{1.0F, 1e-12F});
  CHECK(x.to(kr::DType::int64).to(kr::DType::float64).to_vector<double>() == std::vector{1.0, 0.0});
}

TEST_CASE_FIXTURE(EmptyCache, "a device without float64 leaves just that to the fallback") {
  output_of_case("alone: float64*", {"DRIVER_LACKS_FLOAT64=1", "XDG_CACHE_HOME=" + folder.path()});
}
