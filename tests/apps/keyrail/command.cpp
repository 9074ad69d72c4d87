#include "command.hpp"

#include <fcntl.h>
#include <pty.h>
#include <sys/wait.h>
#include <unistd.h>
#include <array>
#include <cmath>
#include <sstream>

namespace {

[[noreturn]] void become_command(Words words) {
  std::string program = KEYRAIL_COMMAND;
  std::vector<char*> argv = {program.data()};
  for (std::string& word : words) {
    argv.push_back(word.data());
  }
  argv.push_back(nullptr);
  execv(program.c_str(), argv.data());
  _exit(127);
}

int wait_for(pid_t child) {
  int status = 0;
  REQUIRE(waitpid(child, &status, 0) == child);
  return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
}

}  // namespace

Outcome keyrail_command(const Words& words, const std::function<void()>& prepare) {
  const ScratchFolder streams;
  const std::string out = streams.write("out", "");
  const std::string err = streams.write("err", "");
  const pid_t child = fork();
  if (child == 0) {
    dup2(open(out.c_str(), O_WRONLY | O_CLOEXEC), STDOUT_FILENO);
    dup2(open(err.c_str(), O_WRONLY | O_CLOEXEC), STDERR_FILENO);
    if (prepare) {
      prepare();
    }
    become_command(words);
  }
  const int status = wait_for(child);
  return {status, content_of(out), content_of(err)};
}

std::string on_terminal(const Words& words) {
  int terminal = -1;
  const pid_t child = forkpty(&terminal, nullptr, nullptr, nullptr);
  if (child == 0) {
    setenv("TERM", "xterm", 1);
    become_command(words);
  }
  std::string received;
  std::array<char, 4096> block{};
  for (ssize_t count = 0; (count = read(terminal, block.data(), block.size())) > 0;) {
    received.append(block.data(), count);
  }
  close(terminal);
  CHECK(wait_for(child) == 0);
  return received;
}

std::string output_of(const Words& words, const std::function<void()>& prepare) {
  const Outcome outcome = keyrail_command(words, prepare);
  INFO("keyrail ", words, " wrote: ", outcome.err);
  CHECK(outcome.status == 0);
  CHECK(outcome.err.empty());
  return outcome.out;
}

doctest::String failure_of(const Words& words, int status, const std::function<void()>& prepare) {
  const Outcome outcome = keyrail_command(words, prepare);
  INFO("keyrail ", words, " wrote: ", outcome.out, outcome.err);
  CHECK(outcome.status == status);
  CHECK(outcome.out.empty());
  CHECK(outcome.err.starts_with("error: "));
  CHECK(outcome.err.find("\nerror: ") == std::string::npos);
  return outcome.err.c_str();
}

std::function<void()> with_plugins_in(const ScratchFolder& folder) {
  return [&folder] { setenv("KEYRAIL_PLUGIN_PATH", folder.path().c_str(), 1); };
}

void check_same_tensors(const std::string& path, const std::string& expected_path) {
  const kr::FileTensors tensors = kr::read_tensor_file(path).tensors;
  const kr::FileTensors expected = kr::read_tensor_file(expected_path).tensors;
  CAPTURE(expected_path);
  REQUIRE(tensors.size() == expected.size());
  for (const auto& [key, wanted] : expected) {
    const kr::Tensor& tensor = tensors.at(key);
    REQUIRE(kr::text(tensor) == kr::text(wanted));
    const std::vector<double> values = tensor.to_vector<double>();
    const std::vector<double> wanted_values = wanted.to_vector<double>();
    double largest = 0;
    for (const double value : wanted_values) {
      largest = std::max(largest, std::abs(value));
    }
    for (size_t i = 0; i < values.size(); ++i) {
      CHECK(std::abs(values[i] - wanted_values[i]) <= 1e-4 * largest);
    }
  }
}

Words lines_of(const std::string& text) {
  Words lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) {
    lines.push_back(line);
  }
  return lines;
}
