// What only a new process can show: the environment, and which libraries get loaded.
#include <algorithm>
#include <cstdio>
#include <filesystem>

#include "test_plugins.hpp"

namespace fs = std::filesystem;

namespace {

std::string quoted_for_shell(const std::string& path) { return "'" + path + "'"; }

// Both output streams of plain/host.c, run after the shell words in `before`.
doctest::String host(const std::string& arguments, const std::string& before = "") {
  const std::string command =
      kr::text(before, " ", quoted_for_shell(PLAIN_HOST), " ", arguments, " 2>&1");
  FILE* pipe = popen(command.c_str(), "r");
  REQUIRE(pipe != nullptr);
  std::string output;
  for (int c = std::fgetc(pipe); c != EOF; c = std::fgetc(pipe)) {
    output += static_cast<char>(c);
  }
  pclose(pipe);
  return output.c_str();
}

const std::string with_plain = "KEYRAIL_PLUGIN_PATH=" + quoted_for_shell(PLAIN_FOLDER);

}  // namespace

TEST_CASE("the core holds no kernel: without the cpu's manifest a call fails") {
  const fs::path copy = new_folder();
  fs::copy_file(CORE_LIBRARY, copy / fs::path(CORE_LIBRARY).filename());
  fs::create_directories(copy / "keyrail");
  for (const auto& file :
       fs::directory_iterator(fs::path(CORE_LIBRARY).parent_path() / "keyrail")) {
    fs::create_symlink(file, copy / "keyrail" / file.path().filename());
  }
  const std::string with_copy = "LD_LIBRARY_PATH=" + quoted_for_shell(copy);
  CHECK(host("add", with_copy) == "sum: 3 3\n");

  fs::remove(copy / "keyrail/cpu.keyrail.json");
  const doctest::String output = host("add", with_copy);
  CHECK(output == Contains("error: no plugin provides the host device"));
  CHECK(output ==
        Contains(kr::text("folders searched: /nonexistent/keyrail/plugins, ", copy.string(),
                          "/keyrail, /usr/local/lib/keyrail, /usr/lib/keyrail")
                     .c_str()));
}

TEST_CASE("listing manifests loads no library, and using the cpu loads only it and its operators") {
  const doctest::String output = host("plugins libraries add libraries", with_plain);
  CHECK(output == Contains("plugin: plain status=0"));
  CHECK(output == Contains("plugin: logging status=0"));
  const std::string_view all = output.c_str();
  CHECK(output == Contains("libraries:;\nsum: 3 3\nlibraries: "));
  const std::string_view loaded = all.substr(all.rfind("libraries:"));
  CAPTURE(output);
  CHECK(std::ranges::count(loaded, ' ') == 3);
  for (const char* name : {"aten", "cpu", "fused"}) {
    CHECK(loaded.find(kr::text(" libkeyrail_", name, ".so")) != std::string_view::npos);
  }
}

TEST_CASE("folders are searched in the documented order, and never the working directory") {
  CHECK(host("folder=/first folders", "KEYRAIL_PLUGIN_PATH=/a::/b: XDG_DATA_HOME=/data") ==
        kr::text("folder: /first\nfolder: /a\nfolder: /b\nfolder: /data/keyrail/plugins\nfolder: ",
                 fs::canonical(CORE_LIBRARY).parent_path().string(),
                 "/keyrail\nfolder: /usr/local/lib/keyrail\nfolder: /usr/lib/keyrail\n")
            .c_str());
  CHECK(host("folders", "XDG_DATA_HOME= HOME=/home/me") ==
        Contains("folder: /home/me/.local/share/keyrail/plugins\n"));
  CHECK(
      host("device=plain", "cd " + quoted_for_shell(PLAIN_FOLDER) + " && KEYRAIL_PLUGIN_PATH=:") ==
      Contains("no plugin provides device \"plain\""));
}

TEST_CASE("KEYRAIL_DISABLE switches plugins off") {
  const doctest::String output = host("plugins add", "KEYRAIL_DISABLE='logging, cpu'");
  CHECK(output == Contains("plugin: logging status=4"));
  CHECK(output ==
        Contains("the host device is unavailable: it is switched off by KEYRAIL_DISABLE"));
}

TEST_CASE("KEYRAIL_MODES switches modes on in a host that knows nothing of them") {
  CHECK(host("add", "KEYRAIL_MODES=logging") == Contains("aten::add.Tensor"));
  CHECK(host("add", "KEYRAIL_MODES=logging:level=function,format=json,logging") ==
        Contains("\"aten::full\""));
  CHECK(host("add", "KEYRAIL_MODES=loging") ==
        Contains("error: in KEYRAIL_MODES: no plugin provides mode \"loging\""));
}

TEST_CASE("a mode from KEYRAIL_MODES reports as the host exits") {
  const doctest::String output = host("add add", "KEYRAIL_MODES=profiler");
  CHECK(output == Contains("48 B  aten::add.Tensor\n"));
  CHECK(output == Contains("peak memory on cpu: 16 B\n"));
  CHECK(host("add", "KEYRAIL_MODES=profiler:file=/dev/full") ==
        Contains("cannot write the profile file /dev/full"));
}

TEST_CASE("KEYRAIL_MODES can hold a switch") {
  CHECK(host("add", "KEYRAIL_MODES=logging,no_dispatch") == "sum: 3 3\n");
}

TEST_CASE("a host can have the environment ignored, if it says so first") {
  const std::string hostile = with_plain + " KEYRAIL_DISABLE=cpu KEYRAIL_MODES=logging";
  CHECK(host("ignore add", hostile) == "sum: 3 3\n");
  CHECK(host("ignore device=plain", hostile) == Contains("no plugin provides device"));
  CHECK(host("plugins ignore") == Contains("error: the environment was already read"));
}
