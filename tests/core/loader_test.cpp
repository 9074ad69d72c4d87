// Manifests, ranking, and plugins that go wrong.
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <filesystem>
#include <thread>

#include "test_plugins.hpp"

using kr::PluginStatus;
using kr::Tensor;

namespace {

std::string provides_device(const std::string& device, int priority = 0) {
  return kr::text(R"("provides": {"devices": [")", device, R"("]}, "priority": )", priority);
}

// A device whose kernel for toy::inc always gives `answer`.
Start answering(const char* device, float answer) {
  inc();
  return [=](kr::Plugin& plugin) {
    plugin.add_backend(device, std::make_unique<ToyBackend>());
    plugin.kernels(device).add("toy::inc(Tensor self) -> Tensor", [answer](kr::Call& call) {
      *kr::unbox<Tensor>(call.slots()[0]).data<float>() = answer;
      return call.take_slots();
    });
  };
}

Tensor tensor_on(kr::Device device) { return Tensor::empty({1}, kr::DType::float32, device); }
float answer_on(kr::Device device) { return number_in(inc().call(tensor_on(device))); }

doctest::String fault_of(const std::string& text) {
  static int count = 0;
  const std::string name = kr::text("broken", count++);
  const std::string folder = new_folder();
  const std::string path = kr::text(folder, "/", name, ".keyrail.json");
  write_file(path, text);
  kr::add_search_folder(folder);
  const kr::PluginInfo plugin = listed(name);
  // Each folder that is added later would have it read again.
  std::filesystem::remove(path);
  CHECK(plugin.status == PluginStatus::invalid);
  return plugin.reason.c_str();
}

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  for (size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

}  // namespace

TEST_CASE("a library is loaded when what it provides is first used") {
  install("lazy", provides_device("lazy"), answering("lazy", 1));
  CHECK(listed("lazy").status == PluginStatus::ok);
  CHECK_FALSE(listed("lazy").loaded);
  CHECK(answer_on("lazy") == 1);
  CHECK(listed("lazy").loaded);
}

TEST_CASE("a manifest with a byte-order mark, CRLF and keys from the future loads") {
  const std::string folder = new_folder();
  const std::string text =
      manifest_for("windows", provides_device("windows") + ",\n\"future\": [1]");
  place_library(folder, "windows", answering("windows", 2));
  write_file(folder + "/windows.keyrail.json", "\xef\xbb\xbf" + replaced(text, "\n", "\r\n"));
  kr::add_search_folder(folder);
  CHECK(answer_on("windows") == 2);
}

TEST_CASE("a broken manifest is listed with its line and cause") {
  const std::string good = manifest_for("good", provides_device("unused"));
  CHECK(fault_of(replaced(good, "\"2.0\",", "\"2.0\"")) == Contains("line 3, column"));
  CHECK(fault_of(replaced(good, "\"1.0\"", "1.0")) == Contains("line 3: \"abi\""));
  CHECK(fault_of(replaced(good, "\"1.0\"", "\"one\"")) == Contains("such as \"1.0\""));
  CHECK(fault_of(replaced(good, "\"unused\"", "\"a\",\n\"a b\"")) ==
        Contains("line 5: \"provides.devices.1\""));
  CHECK(fault_of(replaced(good, "\"library\"", "\"libary\"")) == Contains("'library'"));
  CHECK(fault_of(replaced(good, "\"priority\"", "\"name\"")) ==
        Contains("line 4: the key \"name\" is given twice"));
  CHECK(fault_of(replaced(good, "\": 1,", "\": 2,")) == Contains("line 2: \"manifest_version\""));
  CHECK(fault_of(replaced(good, "\": 0", "\": 1e999")) == Contains("line 4"));
  CHECK(fault_of(manifest_for("x", "\"provides\": {},\n\"host_device\": \"cpu\"")) ==
        Contains("line 5: \"host_device\""));
  CHECK(fault_of(replaced(good, "good", std::string(100000, 'a'))) == Contains("longer than"));
  CHECK(fault_of(manifest_for("x", R"("provides": {"modes": ["m"]},
      "options": {"m": {"speed": {"choices": ["slow"], "default": "fast"}}})")) ==
        Contains("line 5: \"options.m.speed.default\": is not among the choices: slow"));
  CHECK(fault_of("") == "is empty");
  CHECK(fault_of("[]") == Contains("line 1"));
  CHECK(fault_of(std::string(100000, '[')) == Contains("nest more than 32 deep"));
  std::string objects = "[";
  for (int i = 0; i < 80000; ++i) {
    objects += "{},";
  }
  CHECK(fault_of(objects + "{}]") == Contains("holds more than 4096 objects"));
  CHECK(fault_of(std::string("\xff\xfe{\0}\0", 6)) == Contains("save it as UTF-8"));
}

TEST_CASE("a broken manifest hides no other, and is the error for what it meant to provide") {
  const std::string folder = new_folder();
  write_file(folder + "/a.keyrail.json",
             replaced(manifest_for("a", provides_device("meant")), "\"1.0\"", "1"));
  write_file(folder + "/cut.keyrail.json", "{\"name\": ");
  std::filesystem::create_symlink("nowhere", folder + "/dangling.keyrail.json");
  std::filesystem::create_directory(folder + "/folder.keyrail.json");
  REQUIRE(mkfifo((folder + "/pipe.keyrail.json").c_str(), 0600) == 0);
  place_library(folder, "sound", answering("sound", 3));
  write_file(folder + "/sound.keyrail.json", manifest_for("sound", provides_device("sound")));
  kr::add_search_folder(folder);

  CHECK(answer_on("sound") == 3);
  CHECK(error_of([] { kr::Device("meant"); }) == Contains("its manifest is invalid: line 3"));
  CHECK(error_of([] { kr::Device("cut"); }) == Contains("cut.keyrail.json"));
  CHECK(listed("dangling").reason.starts_with("is a dangling link"));
  CHECK(listed("pipe").reason == "is not a regular file");
  CHECK(listed("folder").status == PluginStatus::invalid);
}

TEST_CASE("an unknown device's error lists the known ones and the folders searched") {
  const doctest::String error = error_of([] { kr::Device("tpu"); });
  CHECK(error == Contains("no plugin provides device \"tpu\""));
  CHECK(error == Contains("cpu"));
  CHECK(error == Contains("folders searched: "));
}

TEST_CASE("the higher priority wins, then the earlier folder") {
  install("rank_b", provides_device("ranked", 1), answering("ranked", 1));
  install("rank_a", provides_device("ranked", 1), answering("ranked", 2));
  install("rank_c", provides_device("ranked", 0), answering("ranked", 3));
  CHECK(answer_on("ranked") == 1);
  CHECK(listed("rank_a").status == PluginStatus::shadowed);
  CHECK(doctest::String(listed("rank_c").reason.c_str()) == Contains("rank_b"));
}

TEST_CASE("one manifest reached by two paths is one plugin") {
  install("linked", provides_device("linked"), answering("linked", 4));
  const size_t count = kr::plugins().size();
  const std::string folder = new_folder();
  std::filesystem::create_symlink(listed("linked").manifest, folder + "/alias.keyrail.json");
  kr::add_search_folder(folder);
  CHECK(kr::plugins().size() == count);
}

TEST_CASE("a plugin that fails halfway leaves nothing, and gives way with a warning") {
  install("halfway", R"("provides": {"devices": ["spare"], "kernels": ["cpu"]}, "priority": 5)",
          [](kr::Plugin& plugin) {
            plugin.add_backend("spare", std::make_unique<ToyBackend>());
            plugin.kernels("cpu").add("toy::inc(Tensor self) -> Tensor",
                                      [](const Tensor&) { return number(-1); });
            kr::fail(kr::ErrorKind::device, "no driver was found");
          });
  install("reserve", provides_device("spare"), answering("spare", 5));
  const Warnings warnings;
  CHECK(answer_on("spare") == 5);
  CHECK(warnings.text == Contains("no driver was found"));
  CHECK(listed("halfway").status == PluginStatus::unavailable);
  CHECK(number_in(inc().call(number(0))) == 1);
}

TEST_CASE("a plugin that failed is tried again only when it is asked for by name") {
  static int starts = 0;
  install("flaky", provides_device("flaky"), [](kr::Plugin& plugin) {
    if (++starts == 1) {
      kr::fail(kr::ErrorKind::device, "the card is asleep");
    }
    answering("flaky", 6)(plugin);
  });
  CHECK(error_of([] { kr::Device("flaky"); }) == Contains("asleep"));
  kr::add_search_folder(new_folder());
  CHECK(error_of([] { kr::Device("flaky"); }) == Contains("asleep"));
  kr::load_plugin("flaky");
  CHECK(answer_on("flaky") == 6);
}

TEST_CASE("a library that cannot serve is the error for its device") {
  const auto error_for = [](const std::string& name, const auto& spoil) {
    const std::string folder = new_folder();
    std::string manifest = manifest_for(name, provides_device(name));
    spoil(kr::text(folder, "/", name, ".so"), manifest);
    write_file(kr::text(folder, "/", name, ".keyrail.json"), manifest);
    kr::add_search_folder(folder);
    doctest::String error = error_of([&] { kr::Device{name}; });
    CHECK(error == Contains(kr::text("device \"", name, "\" is unavailable").c_str()));
    CHECK(listed(name).status == PluginStatus::unavailable);
    return error;
  };
  using Path = const std::string&;
  CHECK(error_for("absent", [](Path, std::string&) {}) == Contains("No such file"));
  CHECK(error_for("text", [](Path library, std::string&) {
          write_file(library, std::string(100, 'x'));
        }) == Contains("is no ELF file"));
  CHECK(error_for("cut_short", [](Path library, std::string&) {
          std::filesystem::copy_file(RELAY_LIBRARY, library);
          std::filesystem::resize_file(library, 2000);
        }) == Contains("is cut short, at 2000 bytes"));
  CHECK(error_for("foreign", [](Path, std::string& manifest) {
          manifest = replaced(manifest, "foreign.so", CORE_LIBRARY);
        }) == Contains("does not export kr_plugin_entry"));
  CHECK(error_for("newer", [](Path, std::string& manifest) {
          manifest = replaced(manifest, "\"1.0\"", "\"1.99\"");
        }) == Contains("needs ABI 1.99"));
}

TEST_CASE("a library must register what its manifest lists, and nothing else") {
  install("idle", provides_device("idle"), [](kr::Plugin&) {});
  install("eager", provides_device("eager"), answering("other", 0));
  install("misread", provides_device("misread"), [](kr::Plugin& plugin) {
    plugin.add_backend("misread", std::make_unique<ToyBackend>());
    plugin.kernels("misread").add("toy::inc(int self) -> Tensor", [](int64_t) { return Tensor(); });
  });
  CHECK(error_of([] { kr::Device("idle"); }) == Contains("does not register it"));
  CHECK(error_of([] { kr::Device("eager"); }) == Contains("does not list under provides.devices"));
  CHECK(error_of([] { kr::Device("misread"); }) == Contains("written for another schema"));
}

TEST_CASE("a later plugin's longer tables and unknown operators do not keep it from loading") {
  install("later", provides_device("later"), [](kr::Plugin& plugin) {
    static ToyBackend backend;
    struct {
      kr_backend table = kr::detail::table_of(backend, "later");
      uint64_t more[4] = {1, 2, 3, 4};
    } longer;
    longer.table.struct_size = sizeof(longer);
    kr_device device{};
    kr::check(kr::api().add_backend(plugin.raw(), &longer.table, &device));
    plugin.kernels("later").add("toy::inc3(Tensor self) -> Tensor",
                                [](const Tensor& x) { return x; });
  });
  inc();
  const Warnings warnings;
  CHECK(tensor_on("later").device().backend().struct_size == sizeof(kr_backend));
  CHECK(warnings.text == Contains("toy::inc3 is passed over"));
}

TEST_CASE("plugins that require one another are an error") {
  install("hen", provides_device("hen") + R"(, "requires": ["egg"])", answering("hen", 0));
  install("egg", provides_device("egg") + R"(, "requires": ["hen"])", answering("egg", 0));
  CHECK(error_of([] { kr::Device("hen"); }) == Contains("cycle"));
}

TEST_CASE("a replacement device gets a new number, and the old one's tensors still work") {
  install("old", provides_device("swapped"), answering("swapped", 1));
  const Tensor old = tensor_on("swapped");
  const uint64_t generation = kr::api().generation();
  install("new", provides_device("swapped", 1), answering("swapped", 2));
  CHECK(answer_on("swapped") == 2);
  CHECK_FALSE(kr::Device("swapped") == old.device());
  CHECK(kr::api().generation() > generation);

  kr::unload_plugin("old");
  CHECK(number_in(inc().call(old)) == 1);
  kr::unload_plugin("new");
  CHECK(error_of([] { kr::Device("swapped"); }) == Contains("unloaded"));
  kr::load_plugin("old");
  CHECK(kr::Device("swapped") == old.device());
}

TEST_CASE("another plugin's kernel comes and goes while calls run") {
  install("base", provides_device("tunable"), answering("tunable", 1));
  const kr::Device device("tunable");
  install("patch", R"("provides": {"kernels": ["tunable"]}, "priority": 1)",
          [](kr::Plugin& plugin) {
            plugin.kernels("tunable").add(
                "toy::inc(Tensor self) -> Tensor",
                [](const Tensor& out, const Tensor&) { *out.data<float>() = 2; });
          });
  std::atomic<bool> done = false;
  std::thread caller([&] {
    while (!done) {
      const float answer = answer_on(device);
      if (answer != 1 && answer != 2) {
        done = true;
      }
    }
  });
  for (int i = 0; i < 10; ++i) {
    kr::load_plugin("patch");
    CHECK(kr::route(inc(), device).plugin == "patch");
    kr::unload_plugin("patch");
    CHECK(kr::route(inc(), device).plugin == "base");
  }
  CHECK_FALSE(done.exchange(true));
  caller.join();
}

TEST_CASE("a new thread's calls, and a fork's, go on while a plugin is starting") {
  inc();
  install("slow", provides_device("slow"), [](kr::Plugin& plugin) {
    float result = 0;
    std::thread([&] { result = number_in(inc().call(number(1))); }).join();
    CHECK(result == 2);

    const pid_t child = fork();
    if (child == 0) {
      alarm(20);
      _exit(kr::Operator("toy::inc") == inc() ? 0 : 1);
    }
    int status = -1;
    waitpid(child, &status, 0);
    CHECK(status == 0);
    answering("slow", 4)(plugin);
  });
  number(0);  // a new folder may hold a better host device, so that is sought again, under the lock
  CHECK(answer_on("slow") == 4);
}

TEST_CASE("a visitor may wait for a thread that uses the registry") {
  inc();
  int found = 0;
  const auto visit = [](void* count, const char* /*folder*/) {
    std::thread([&] { *static_cast<int*>(count) += kr::Operator("toy::inc") == inc(); }).join();
  };
  kr::check(kr::api().list_search_folders(visit, &found));
  CHECK(found > 0);
}
