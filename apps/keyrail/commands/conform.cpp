#include "commands.hpp"

#include <keyrail/error.hpp>

#include <unistd.h>
#include <cerrno>
#include <climits>
#include <system_error>

namespace keyrail::cli {

void conform(const std::vector<std::string>& words) {
  std::string path(PATH_MAX, '\0');
  const ssize_t length = readlink("/proc/self/exe", path.data(), path.size());
  if (length < 0) {
    fail(ErrorKind::io, "cannot find this program's folder, as /proc/self/exe cannot be read",
         "\n  Run keyrail-conform, which is beside it, with the same options.");
  }
  path = path.substr(0, path.rfind('/', length) + 1) + "keyrail-conform";

  std::vector<char*> arguments = {path.data()};
  arguments.reserve(words.size() + 2);
  for (const std::string& word : words) {
    arguments.push_back(const_cast<char*>(word.c_str()));
  }
  arguments.push_back(nullptr);
  execv(path.c_str(), arguments.data());
  fail(ErrorKind::io, "cannot run ", path, ": ", std::generic_category().message(errno),
       "\n  It is installed with this command. In the source tree, `make` builds it.");
}

}  // namespace keyrail::cli
