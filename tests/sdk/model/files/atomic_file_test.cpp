#include "saving/atomic_file.hpp"

#include "file_bytes.hpp"

#include <keyrail/tensor_files.hpp>

#include <sys/stat.h>

namespace fs = std::filesystem;
using Names = std::vector<std::string>;

namespace {

void replace(const std::string& path, std::string_view content) {
  files::AtomicFile file(path);
  file.write(content);
  file.commit();
}

}  // namespace

TEST_CASE("the old file stays until the commit, and nothing else is left") {
  const ScratchFolder folder;
  const std::string path = folder.write("out", "old");
  files::AtomicFile(path).write("abandoned");
  CHECK(content_of(path) == "old");

  replace(path, "new");
  CHECK(content_of(path) == "new");
  CHECK(folder.names() == Names{"out"});
}

TEST_CASE("a replaced file keeps its permissions, and a link to it stays a link") {
  const ScratchFolder folder;
  const auto shared_with_group = static_cast<fs::perms>(0660);
  fs::permissions(folder.write("out", "old"), shared_with_group);
  fs::create_symlink("out", folder / "link");

  replace(folder / "link", "new");

  CHECK(content_of(folder / "out") == "new");
  CHECK(fs::is_symlink(folder / "link"));
  CHECK(fs::status(folder / "out").permissions() == shared_with_group);
}

TEST_CASE("a file can be replaced by the tensor that is mapped from it") {
  const ScratchFolder folder;
  const std::string original = content_of(fixture("npy/float32.npy"));
  const std::string path = folder.write("a.npy", original);
  kr::write_npy(path, kr::read_tensor(path));
  CHECK(content_of(path) == original);
}

TEST_CASE("check_writable gives the reason why a path cannot be written, and makes no file") {
  const ScratchFolder folder;
  const auto error_for = [](const std::string& path) {
    return error_of([&] { kr::check_writable(path); });
  };
  kr::check_writable(folder / "fine");
  CHECK(folder.names().empty());

  CHECK(error_for(folder / "missing/out") == Contains("missing/ does not exist"));
  CHECK(error_for(folder.path()) == Contains("a folder has that name"));
  CHECK(error_for(folder / std::string(300, 'n')) == Contains("too long"));
  REQUIRE(mkfifo((folder / "pipe").c_str(), 0600) == 0);
  CHECK(error_for(folder / "pipe") == Contains("a device or a pipe has that name"));
}
