// Every writer of files, on a disk that fills up and in a process that is killed.
#include "file_calls.hpp"
#include "support/checks.hpp"
#include "support/scratch_folder.hpp"

#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>
#include <keyrail/keyrail.hpp>
#include <keyrail/tensor_files.hpp>

#include <csignal>

namespace {

using Names = std::vector<std::string>;
using Work = std::function<void()>;

struct Writer {
  std::string name;
  std::function<void(const std::string& path)> save;
  /// The file's length varies, since it holds times.
  size_t slack = 0;
};

void profile(const std::string& options) {
  kr::ModeGuard profiler("profiler:" + options);
  kr::ones({2});
  profiler.leave();
}

const std::vector<Writer>& writers() {
  static const std::vector<Writer> all = [] {
    const kr::Tensor x = kr::t(kr::ones({3, 5}));
    const kr::Tensor flags = kr::Tensor::of<bool>({true, false});
    const auto model = kr::Model::load(KEYRAIL_FIXTURES "/saved/version_1.safetensors");
    return std::vector<Writer>{
        {"npy", [=](auto& path) { kr::write_npy(path, x); }},
        {"safetensors",
         [=](auto& path) {
           kr::write_safetensors(path, {{"x", x}, {"flags", flags}});
         }},
        {"program", [=](auto& path) { model.save(path); }},
        {"profile", [](auto& path) { profile("file=" + path); }, 40},
        {"trace", [](auto& path) { profile("file=/dev/null,trace=" + path); }, 160}};
  }();
  return all;
}

/// No file can grow past a size while this lives.
class SmallDisk {
 public:
  explicit SmallDisk(size_t nbytes) {
    std::signal(SIGXFSZ, SIG_IGN);
    getrlimit(RLIMIT_FSIZE, &before_);
    const rlimit limit{nbytes, before_.rlim_max};
    setrlimit(RLIMIT_FSIZE, &limit);
  }
  SmallDisk(const SmallDisk&) = delete;
  SmallDisk& operator=(const SmallDisk&) = delete;
  ~SmallDisk() { setrlimit(RLIMIT_FSIZE, &before_); }

 private:
  rlimit before_{};
};

doctest::String error_with_room_for(size_t nbytes, const Work& work) {
  const SmallDisk disk(nbytes);
  return error_of(work);
}

doctest::String error_with_calls(decltype(before_file_call) hook, const Work& work) {
  before_file_call = std::move(hook);
  doctest::String error = error_of(work);
  before_file_call = {};
  return error;
}

void die(int /*signal*/ = 0) { raise(SIGKILL); }

bool is_killed(const Work& work) {
  const pid_t child = fork();
  if (child == 0) {
    error_of(work);
    _exit(0);
  }
  int status = 0;
  waitpid(child, &status, 0);
  return WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL;
}

bool is_killed_at_byte(size_t nbytes, const Work& work) {
  return is_killed([&] {
    const SmallDisk disk(nbytes);
    std::signal(SIGXFSZ, die);
    work();
  });
}

bool is_killed_at_call(size_t n, const Work& work) {
  return is_killed([&] {
    before_file_call = [&](std::string_view name) {
      if (name != "access" && --n == 0) {
        die();
      }
      return 0;
    };
    work();
  });
}

/// A folder with one file, which a writer is to replace.
struct Scene {
  explicit Scene(const Writer& writer) : save([&] { writer.save(path); }) {
    size = content_after(save).size() - writer.slack;
    calls = calls_of(save);
    folder.write("out", "old");
  }

  std::string content_after(const Work& work) const {
    work();
    return content_of(path);
  }

  static Names calls_of(const Work& work) {
    Names names;
    before_file_call = [&](std::string_view name) {
      if (name != "access") {
        names.emplace_back(name);
      }
      return 0;
    };
    work();
    before_file_call = {};
    return names;
  }

  void check_untouched() const {
    REQUIRE(content_of(path) == "old");
    REQUIRE(folder.names() == Names{"out"});
  }

  // As Keyrail needs it: with a name for the file in /proc.
  bool has_unnamed_files() const { return std::ranges::count(calls, "linkat") > 0; }

  ScratchFolder folder;
  std::string path = folder / "out";
  Work save;
  /// The least that the new file has.
  size_t size = 0;
  Names calls;
};

// Every size of a small file, and some hundreds of a larger one's, the last among them.
std::vector<size_t> sizes_below(size_t size, size_t most = 500) {
  std::vector<size_t> sizes;
  for (size_t nbytes = 0; nbytes + 1 < size; nbytes += size / most + 1) {
    sizes.push_back(nbytes);
  }
  sizes.push_back(size - 1);
  return sizes;
}

int without_proc(std::string_view name) { return name == "access" ? ENOENT : 0; }

}  // namespace

TEST_CASE("a disk that is full at any byte gives an error, and leaves only the old file") {
  for (const Writer& writer : writers()) {
    const Scene scene(writer);
    for (const size_t nbytes : sizes_below(scene.size)) {
      INFO(writer.name, " with room for ", nbytes, " bytes");
      const doctest::String error = error_with_room_for(nbytes, scene.save);
      REQUIRE(error == Contains("File too large"));
      REQUIRE(error == Contains(scene.path.c_str()));
      scene.check_untouched();
    }
  }
}

TEST_CASE("so does one that is found full at the end, or that cannot have unnamed files") {
  for (const Writer& writer : writers()) {
    const Scene scene(writer);
    for (const std::string& failing : scene.calls) {
      INFO(writer.name, " at ", failing);
      const auto full = [&](std::string_view name) { return name == failing ? ENOSPC : 0; };
      CHECK(error_with_calls(full, scene.save) == Contains("No space left on device"));
      scene.check_untouched();
    }
    const auto half_saved = [&] {
      const SmallDisk disk(scene.size / 2);
      scene.save();
    };
    CHECK(error_with_calls(without_proc, half_saved) == Contains("File too large"));
    scene.check_untouched();
    CHECK(error_with_calls(without_proc, scene.save) == "(nothing was thrown)");
    CHECK(content_of(scene.path).size() >= scene.size);
    CHECK(scene.folder.names() == Names{"out"});
  }
}

TEST_CASE("the content is on the disk before it has the name, and then the name is") {
  for (const Writer& writer : writers()) {
    Names calls = Scene(writer).calls;
    CHECK(calls.front() == "fsync");
    std::erase(calls, "linkat");
    CHECK(calls == Names{"fsync", "rename", "fsync"});
  }
}

TEST_CASE("a kill while the content is written leaves only the old file") {
  for (const Writer& writer : writers()) {
    const Scene scene(writer);
    for (const size_t nbytes : sizes_below(scene.size, /*most=*/12)) {
      INFO(writer.name, " at byte ", nbytes);
      REQUIRE(is_killed_at_byte(nbytes, scene.save));
      CHECK(content_of(scene.path) == "old");
      CHECK((scene.folder.names() == Names{"out"} || !scene.has_unnamed_files()));
    }
  }
}

TEST_CASE("a kill at any later call leaves the old file, or after the rename the new one") {
  for (const Writer& writer : writers()) {
    const Scene scene(writer);
    for (size_t n = 1; n <= scene.calls.size(); ++n) {
      INFO(writer.name, " before call ", n, ", ", scene.calls[n - 1]);
      const size_t files_before = scene.folder.names().size();
      REQUIRE(is_killed_at_call(n, scene.save));
      const std::string content = content_of(scene.path);
      CHECK((n == scene.calls.size() ? content.size() >= scene.size : content == "old"));
      // Only between the link and the rename does the new file have a name of its own.
      const bool may_litter = scene.calls[n - 1] == "rename" || !scene.has_unnamed_files();
      CHECK((scene.folder.names().size() == files_before || may_litter));
    }
  }
}

TEST_CASE("a file that replaces none never has another name") {
  const Scene scene(writers().front());
  std::filesystem::remove(scene.path);
  CHECK((Scene::calls_of(scene.save) == Names{"fsync", "linkat", "fsync"} ||
         !scene.has_unnamed_files()));
}

TEST_CASE("a replaced file keeps its permissions, its owner and the links to it") {
  for (const Writer& writer : writers()) {
    const Scene scene(writer);
    // Only root can give a file away.
    const uid_t owner = geteuid() == 0 ? 12345 : geteuid();
    REQUIRE(chown(scene.path.c_str(), owner, static_cast<gid_t>(-1)) == 0);
    REQUIRE(chmod(scene.path.c_str(), 0664) == 0);
    std::filesystem::create_symlink("out", scene.folder / "link");
    writer.save(scene.folder / "link");

    struct stat facts {};
    REQUIRE(stat(scene.path.c_str(), &facts) == 0);
    CHECK(static_cast<size_t>(facts.st_size) >= scene.size);
    CHECK(facts.st_uid == owner);
    CHECK((facts.st_mode & ACCESSPERMS) == 0664);
    CHECK(std::filesystem::is_symlink(scene.folder / "link"));
  }
}

TEST_CASE("a log on a full disk ends with a whole line") {
  const ScratchFolder folder;
  const kr::Tensor x = kr::ones({2});
  const kr::ModeGuard logging("logging:file=" + folder / "log");
  kr::neg(x);
  const std::string line = content_of(folder / "log");
  for (const size_t nbytes : sizes_below(line.size())) {
    REQUIRE(error_with_room_for(line.size() + nbytes, [&] { kr::neg(x); }) ==
            Contains("File too large"));
    REQUIRE(content_of(folder / "log") == line);
  }
}

TEST_CASE("a trace that cannot grow stays as it was, and loses no event") {
  const ScratchFolder folder;
  const kr::Tensor x = kr::ones({2});
  const kr::ModeRef profiler("profiler:file=/dev/null,trace=" + folder / "trace");
  const auto profile_call = [&](const char* name) {
    kr::ModeGuard guard(profiler.raw());
    kr::Operator(name).call(x);
    guard.leave();
  };
  profile_call("aten::neg");
  const std::string first = content_of(folder / "trace");
  CHECK(error_with_room_for(first.size() + 10, [&] { profile_call("aten::exp"); }) ==
        Contains("File too large"));
  CHECK(content_of(folder / "trace") == first);

  profile_call("aten::sin");
  const std::string all = content_of(folder / "trace");
  CHECK(all.ends_with("}\n]}\n"));
  CHECK(all.find("aten::exp") < all.find("aten::sin"));
}

TEST_CASE("the compare mode saves a call whole or not at all") {
  kr::add_search_folder(DEFERRED_FOLDER);
  kr::add_search_folder(FAULTY_FOLDER);
  const ScratchFolder folder;
  const kr::Scope scope({.fallback = kr::Fallback::allow});
  const kr::Tensor x = kr::ones({3}).to("deferred");
  const auto differ = [&] {
    const kr::ModeGuard compare("compare:save=" + folder.path());
    kr::gelu(x, "tanh");
  };
  REQUIRE(error_of(differ) == Contains("replay"));
  const std::string saved = folder / folder.names().at(0);
  const size_t size = content_of(saved).size();
  CHECK(std::filesystem::status(saved).permissions() == static_cast<std::filesystem::perms>(0600));
  std::filesystem::remove(saved);

  for (const size_t nbytes : sizes_below(size, /*most=*/12)) {
    CHECK(error_with_room_for(nbytes, differ) == Contains("File too large"));
    CHECK(folder.names().empty());
  }
  CHECK(is_killed_at_byte(size - 1, differ));
  CHECK(std::ranges::none_of(folder.names(), [](auto& name) { return name.starts_with("gelu"); }));
}
