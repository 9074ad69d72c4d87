// Each kind of bad plugin, beside a good one.
#include "listings.hpp"

#include <keyrail/discovery.hpp>
#include <keyrail/scope.hpp>

#include <elf.h>
#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/stat.h>

namespace fs = std::filesystem;

namespace {

// Long enough for a sound plugin on a busy machine.
constexpr const char* patience = "3";

struct BadPlugin {
  std::string name;
  std::string cause;
  std::string advice;
  /// Is given the paths of the library and the manifest, which are there already.
  std::function<void(const std::string&, const std::string&)> spoil = {};
  json changes = json::object();
  std::string library = misbehaving;

  std::string status() const { return advice == "Mend the manifest" ? "invalid" : "unavailable"; }
  bool ends_its_host() const { return cause.find("while starting") != std::string::npos; }

  void put_in(const ScratchFolder& folder, const json& more = json::object()) const {
    json all = changes;
    all.update(more);
    const std::string manifest = install(folder, name, library, all);
    if (spoil) {
      spoil(folder / (name + ".so"), manifest);
    }
  }
};

void overwrite(const std::string& path, size_t offset, const std::string& bytes) {
  std::fstream(path, std::ios::in | std::ios::out | std::ios::binary).seekp(offset) << bytes;
}

std::vector<BadPlugin> bad_plugins() {
  using Path = const std::string&;
  const auto cut_to = [](double share) {
    return
        [share](Path library, Path) { fs::resize_file(library, fs::file_size(library) * share); };
  };
  const auto with_manifest = [](const std::string& text) {
    return [text](Path, Path manifest) { std::ofstream(manifest) << text; };
  };
  const char* mend = "Mend the manifest";
  return {
      {"missing", "missing.so cannot be read: No such file", "Put the library there",
       [](Path library, Path) { fs::remove(library); }},
      {"no_elf", "is no ELF file", "Replace it",
       [](Path library, Path) { std::ofstream(library) << "<html>404</html>"; }},
      {"pipe", "is no ELF file", "Replace it",
       [](Path library, Path) { fs::remove(library), mkfifo(library.c_str(), 0600); }},
      {"cut_at_start", "is cut short, at 0 bytes", "Copy the library again", cut_to(0)},
      {"cut_early", "is cut short", "Copy the library again", cut_to(0.004)},
      {"cut_in_half", "is cut short", "Copy the library again", cut_to(0.5)},
      {"cut_at_end", "is cut short", "Copy the library again", cut_to(0.999)},
      {"unfilled", "is cut short: it ends in zeroes", "Copy the library again",
       [](Path library, Path) {
         overwrite(library, 4096, std::string(fs::file_size(library) - 4096, '\0'));
       }},
      {"foreign", "another architecture: it was built for 64-bit RISC-V", "for this machine",
       [](Path library, Path) {
         overwrite(library, offsetof(Elf64_Ehdr, e_machine), {static_cast<char>(EM_RISCV), 0});
       }},
      {"no_entry",
       "does not export kr_plugin_entry",
       "KEYRAIL_PLUGIN",
       {},
       json::object(),
       "misbehaving/libdriver.so"},
      {"unresolved", "undefined symbol: relay_start", "Link it", {}, json::object(), "librelay.so"},
      {"needy",
       "libdriver.so: cannot open",
       "Install the missing library",
       {},
       json::object(),
       "misbehaving/libneedy.so"},
      {"newer", "it needs ABI 1.9", "the same ABI", {}, {{"abi", "1.9"}}},
      {"fails", "no card was found", "Mend the cause"},
      {"throws", "the firmware is too old", "Mend the cause"},
      {"crashes", "SIGSEGV (Segmentation fault) while starting\nit wrote: opening the card",
       "maker"},
      {"crashes_loading", "SIGSEGV (Segmentation fault) while starting", "maker"},
      {"exits", "ended the process with status 0 while starting", "maker"},
      {"hangs", "hung for 3 s while starting", "--timeout"},
      {"halfway",
       "the second card did not answer",
       "Mend the cause",
       {},
       {{"provides", {{"devices", {"halfway"}}, {"kernels", {"cpu"}}}}}},
      {"mismatched", "registers \"unlisted\"", "Make \"provides\""},
      {"selfish", "cycle: selfish -> selfish", "\"requires\"", {}, {{"requires", {"selfish"}}}},
      {"lonely",
       "no plugin provides the required plugin \"friend\"",
       "that it requires",
       {},
       {{"requires", {"friend"}}}},
      {"empty", "is empty", mend, with_manifest("")},
      {"repeating", "violate uniqueness", mend, {}, {{"provides", {{"modes", {"a", "b", "a"}}}}}},
      {"mistyped", "\"priority\": cannot be \"high\"", mend, {}, {{"priority", "high"}}},
      {"endless", "nest more than 32 deep", mend, with_manifest(std::string(200000, '['))},
      {"dangling", "is a dangling link", mend,
       [](Path, Path manifest) { fs::remove(manifest), fs::create_symlink("nowhere", manifest); }},
  };
}

void put_good_plugin_in(const ScratchFolder& folder) {
  fs::create_symlink(KEYRAIL_TEST_PLUGINS "/plain/plain.keyrail.json",
                     folder / "plain.keyrail.json");
}

// Gives its warnings.
doctest::String check_model_runs(const std::function<void()>& prepare) {
  const Outcome outcome = keyrail_command(
      {"run", pt2("constant_scalars"), "--device", "plain", "--fallback", "allow"}, prepare);
  INFO(outcome.err);
  CHECK(outcome.status == 0);
  CHECK(outcome.out.ends_with("device='plain:0')\n"));
  return outcome.err.c_str();
}

json report_of(Words words, const ScratchFolder& folder) {
  words.insert(words.end(), {"--json", "--timeout", patience});
  return json::parse(output_of(words, with_plugins_in(folder)));
}

}  // namespace

TEST_CASE("beside each bad plugin a good one works, in this host and in the command") {
  const kr::Scope quiet({.fallback = kr::Fallback::allow});
  for (const BadPlugin& bad : bad_plugins()) {
    CAPTURE(bad.name);
    const ScratchFolder folder;
    put_good_plugin_in(folder);
    bad.put_in(folder);
    check_model_runs(with_plugins_in(folder));

    kr::add_search_folder(folder.path());
    if (!bad.ends_its_host()) {
      CHECK(error_of([&] { kr::Device{bad.name}; }) == Contains(bad.cause.c_str()));
    }
    // The fallback for this ends in the kernel that "halfway" would have replaced.
    const kr::Tensor x = kr::Tensor::of<float>({1, 2}).to("plain");
    CHECK(kr::Operator("aten::neg").call(x).to_vector<float>() == std::vector<float>{-1, -2});
  }
}

TEST_CASE("the inspector names the cause of each bad plugin, and what to do") {
  const ScratchFolder folder;
  put_good_plugin_in(folder);
  for (const BadPlugin& bad : bad_plugins()) {
    bad.put_in(folder);
  }
  const json plugins = report_of({"plugins"}, folder);
  const json devices = report_of({"devices"}, folder);
  const json doctor = report_of({"doctor"}, folder);
  CHECK(text_at(entry_named(plugins, "plain"), "status") == "ok");
  CHECK(text_at(entry_named(devices, "plain:1"), "status") == "ok");

  for (const BadPlugin& bad : bad_plugins()) {
    CAPTURE(bad.name);
    const Contains cause(bad.cause.c_str());
    CHECK(text_at(entry_named(plugins, bad.name), "status") == bad.status().c_str());
    CHECK(text_at(entry_named(plugins, bad.name), "reason") == cause);
    CHECK(text_at(entry_named(doctor.at("plugins"), bad.name), "advice") ==
          Contains(bad.advice.c_str()));
    if (bad.status() == "unavailable") {
      CHECK(text_at(entry_named(devices, bad.name), "reason") == cause);
    }
    if (bad.name != "hangs") {
      CHECK(text_at(report_of({"inspect", bad.name}, folder), "reason") == cause);
    }
    if (bad.name != "hangs" && bad.name != "missing") {
      CHECK(failure_of({"validate", folder / (bad.name + ".keyrail.json")}) == cause);
    }
  }
}

TEST_CASE("a bad plugin that outranks a good one gives way in run, even if it crashes") {
  for (const BadPlugin& bad : bad_plugins()) {
    if (bad.name == "crashes" || bad.name == "cut_in_half" || bad.name == "throws") {
      CAPTURE(bad.name);
      for (const char* claim : {"devices", "kernels"}) {
        const ScratchFolder folder;
        put_good_plugin_in(folder);
        bad.put_in(folder, {{"priority", 9}, {"provides", {{claim, {"plain"}}}}});
        CHECK(check_model_runs(with_plugins_in(folder)) == Contains(bad.cause.c_str()));
      }
    }
  }
}

TEST_CASE("run names the device or mode whose plugin crashes, exits or is slow to start") {
  const ScratchFolder folder;
  install(folder, "crashes", misbehaving, {{"provides", {{"modes", {"crashes"}}}}});
  for (const char* name : {"crashes_loading", "exits", "slow"}) {
    install(folder, name, misbehaving);
  }
  const auto run_with = [&](const char* option, const char* name, int status = 1) {
    const Outcome outcome =
        keyrail_command({"run", pt2("constant_scalars"), option, name}, with_plugins_in(folder));
    CHECK(outcome.status == status);
    return doctest::String(outcome.err.c_str());
  };
  CHECK(run_with("--mode", "crashes") ==
        Contains("error: mode \"crashes\" is unavailable: a plugin crashed while starting"));
  CHECK(run_with("--device", "crashes_loading") ==
        Contains("error: device \"crashes_loading\" is unavailable: a plugin crashed"));
  CHECK(run_with("--device", "exits") == Contains("a plugin ended the process while starting"));
  CHECK(run_with("--device", "slow", 0) ==
        Contains("warning: device \"slow\" is still starting after 10 s"));

  const auto with_mode = [&] {
    with_plugins_in(folder)();
    setenv("KEYRAIL_MODES", "crashes", 1);
  };
  CHECK(failure_of({"run", pt2("constant_scalars")}, 1, with_mode) ==
        Contains("mode \"crashes\" is unavailable: it crashed"));
}

TEST_CASE("ops and explain survive a device that crashes or hangs") {
  const ScratchFolder folder;
  install(folder, "crashes", misbehaving);
  install(folder, "hangs", misbehaving);
  const auto failure = [&](const Words& words) {
    return failure_of(words, 1, with_plugins_in(folder));
  };
  CHECK(failure({"ops", "--device", "crashes"}) == Contains("is unavailable: it crashed"));
  CHECK(failure({"explain", "neg", "--device", "crashes"}) ==
        Contains("is unavailable: it crashed"));
  CHECK(failure({"ops", "--device", "hangs", "--timeout", patience}) == Contains("hung for 3 s"));
}

TEST_CASE("a crash is laid at the door of the plugin that crashed") {
  const ScratchFolder folder;
  install(folder, "built_on_it", misbehaving, {{"requires", {"crashes"}}});
  install(folder, "crashes", misbehaving);
  install(folder, "crashes_describing", misbehaving);
  CHECK(text_at(report_of({"inspect", "built_on_it"}, folder), "reason") ==
        Contains("the required plugin \"crashes\" is unavailable: it crashed"));
  CHECK(text_at(entry_named(report_of({"devices"}, folder), "crashes_describing"), "reason") ==
        Contains("while describing its devices"));
}

TEST_CASE("a cycle of requirements and a duplicate are named in full") {
  const ScratchFolder folder;
  put_good_plugin_in(folder);
  install(folder, "hen", misbehaving, {{"requires", {"egg"}}});
  install(folder, "egg", misbehaving, {{"requires", {"hen"}}});
  const std::string twin = folder.write(
      "twin.keyrail.json",
      manifest_for("plain", {{"library", KEYRAIL_TEST_PLUGINS "/plain/libkeyrail_plain.so"}})
          .dump());
  check_model_runs(with_plugins_in(folder));

  CHECK(text_at(report_of({"inspect", "hen"}, folder), "reason") == Contains("hen -> egg -> hen"));
  const json duplicate = report_of({"inspect", twin}, folder);
  CHECK(text_at(duplicate, "status") == "shadowed");
  CHECK(text_at(duplicate, "reason") == Contains("its duplicate plain 1.0.0"));
}

TEST_CASE("folders that cannot be read, and names that are not text, hide no plugin") {
  const ScratchFolder folder;
  put_good_plugin_in(folder);
  fs::create_directory(folder / "locked");
  fs::permissions(folder / "locked", fs::perms::none);
  fs::create_symlink("nowhere", folder / "link");
  folder.write("\xff\x1b[2J.keyrail.json",
               manifest_for("odd", {{"description", "\x1b[2J"}}).dump());
  install(folder, "fails", misbehaving);
  const std::string path =
      kr::text(folder / "locked:", folder / "link:", folder / "absent:", folder.path());
  const auto prepare = [&] {
    setenv("KEYRAIL_PLUGIN_PATH", path.c_str(), 1);
    // Or the superuser would read the folder all the same.
    prctl(PR_CAPBSET_DROP, CAP_DAC_OVERRIDE);
    prctl(PR_CAPBSET_DROP, CAP_DAC_READ_SEARCH);
  };
  check_model_runs(prepare);

  const json folders = json::parse(output_of({"doctor", "--json"}, prepare)).at("folders");
  CHECK(text_at(folders.at(0), "reason") == "Permission denied");
  CHECK(text_at(folders.at(1), "reason") == "it is a link to nothing");
  CHECK(text_at(folders.at(2), "status") == "absent");
  CHECK(folders.at(3).at("manifests").get<int>() == 3);

  const std::string report = output_of({"doctor"}, prepare);
  CHECK(doctest::String(report.c_str()) ==
        Contains("\\xff\\x1b[2J.keyrail.json\n    its path is not UTF-8"));
  CHECK(doctest::String(report.c_str()) ==
        Contains("absent\n    this folder of KEYRAIL_PLUGIN_PATH does not"));
  const std::string all = report + output_of({"plugins"}, prepare) +
                          output_of({"devices"}, prepare) + output_of({"inspect", "odd"}, prepare) +
                          output_of({"inspect", "fails"}, prepare);
  CHECK(all.find_first_of("\x1b\xff") == std::string::npos);
  fs::permissions(folder / "locked", fs::perms::owner_all);
}
