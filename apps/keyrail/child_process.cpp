#include "child_process.hpp"

#include <keyrail/error.hpp>

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>
#include <array>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <optional>
#include <system_error>
#include <utility>

namespace keyrail::cli {
namespace {

using Ending = ChildOutcome::Ending;

// A message is one of these letters and then a record. The child's last says how its body ended.
constexpr char is_record = 'r';
constexpr char has_returned = 'd';
constexpr char has_thrown = 't';

constexpr size_t most_output = 4096;

void require(bool succeeded) {
  if (!succeeded) {
    fail(ErrorKind::io, "cannot start a child process: ", std::generic_category().message(errno));
  }
}

class Pipe {
 public:
  Pipe() { require(pipe2(ends_.data(), O_CLOEXEC) == 0); }
  Pipe(const Pipe&) = delete;
  Pipe& operator=(const Pipe&) = delete;
  ~Pipe() {
    close(ends_[0]);
    close(ends_[1]);
  }

  int reading_end() const { return ends_[0]; }
  int writing_end() const { return ends_[1]; }

  void become_reader() {
    close(std::exchange(ends_[1], -1));
    fcntl(ends_[0], F_SETFL, O_NONBLOCK);
  }

  /// Appends what is waiting, but returns even if the writer never pauses.
  void read_into(std::string& text) {
    constexpr size_t largest_pipe = size_t{1} << 20;
    std::array<char, 16384> block;
    ssize_t count = 1;
    for (size_t total = 0; count > 0 && total < largest_pipe; total += count) {
      count = read(ends_[0], block.data(), block.size());
      text.append(block.data(), std::max<ssize_t>(count, 0));
    }
    if (count == 0) {
      close(std::exchange(ends_[0], -1));
    }
  }

 private:
  std::array<int, 2> ends_{};
};

void append_count(std::string& message, size_t count) {
  message.append(reinterpret_cast<const char*>(&count), sizeof(count));
}

std::optional<size_t> take_count(std::string_view& rest) {
  size_t count = 0;
  if (rest.size() < sizeof(count)) {
    return std::nullopt;
  }
  rest.remove_prefix(rest.copy(reinterpret_cast<char*>(&count), sizeof(count)));
  return count;
}

void send_message(const Pipe& pipe, char kind, const Record& record) {
  std::string message(1, kind);
  append_count(message, record.size());
  for (const std::string& field : record) {
    append_count(message, field.size());
    message += field;
  }
  for (std::string_view rest = message; !rest.empty();) {
    const ssize_t count = write(pipe.writing_end(), rest.data(), rest.size());
    if (count < 0 && errno != EINTR) {
      _exit(1);
    }
    rest.remove_prefix(count < 0 ? 0 : count);
  }
}

// Removes the first message, if all of it has arrived.
std::optional<std::pair<char, Record>> take_message(std::string_view& arrived) {
  std::string_view rest = arrived.substr(arrived.empty() ? 0 : 1);
  const std::optional<size_t> count = take_count(rest);
  Record record;
  while (count && record.size() < *count) {
    const std::optional<size_t> size = take_count(rest);
    if (!size || *size > rest.size()) {
      return std::nullopt;
    }
    record.emplace_back(rest.substr(0, *size));
    rest.remove_prefix(*size);
  }
  if (!count) {
    return std::nullopt;
  }
  return std::pair(std::exchange(arrived, rest).front(), std::move(record));
}

[[noreturn]] void be_child(const std::function<void(const Send&)>& body, const Pipe& messages,
                           const Pipe& output) {
  setpgid(0, 0);
  // In a group of its own, it would otherwise outlive a Ctrl-C.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const rlimit no_core_file{};
  setrlimit(RLIMIT_CORE, &no_core_file);
  dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
  dup2(output.writing_end(), STDOUT_FILENO);
  dup2(output.writing_end(), STDERR_FILENO);
  try {
    body([&](const Record& record) { send_message(messages, is_record, record); });
    send_message(messages, has_returned, {});
  } catch (const std::exception& error) {
    send_message(messages, has_thrown, {error.what()});
  } catch (...) {
    send_message(messages, has_thrown, {"an exception of an unknown type was thrown"});
  }
  std::fflush(stdout);
  _exit(0);
}

// Leaves no process behind, even if the parent throws.
class Child {
 public:
  explicit Child(pid_t id) : id_(id) { setpgid(id, id); }
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child() {
    kill(-id_, SIGKILL);
    kill(id_, SIGKILL);
    while (waitpid(id_, nullptr, 0) < 0 && errno == EINTR) {
    }
  }

  /// It is not yet reaped, so that its number stays its own.
  std::optional<siginfo_t> end() const {
    siginfo_t facts{};
    waitid(P_PID, id_, &facts, WEXITED | WNOHANG | WNOWAIT);
    return facts.si_pid == id_ ? std::optional(facts) : std::nullopt;
  }

 private:
  pid_t id_;
};

void note_death(ChildOutcome& outcome, const siginfo_t& end) {
  if (end.si_code == CLD_EXITED) {
    outcome.ending = Ending::exited;
    outcome.cause = text("ended the process with status ", end.si_status);
    return;
  }
  const char* name = sigabbrev_np(end.si_status);
  outcome.ending = Ending::crashed;
  outcome.cause = text("crashed with ", name != nullptr ? text("SIG", name) : "a signal", " (",
                       strsignal(end.si_status), ")");
}

void note_hang(ChildOutcome& outcome, double seconds) {
  const std::string exact = text(seconds);
  const std::string time = exact.ends_with(".0") ? exact.substr(0, exact.find('.')) : exact;
  outcome.ending = Ending::timed_out;
  outcome.cause = text("hung for ", time, " s");
}

void wait_for_either(const Pipe& first, const Pipe& second) {
  std::array<pollfd, 2> ends = {
      {{first.reading_end(), POLLIN, 0}, {second.reading_end(), POLLIN, 0}}};
  // The child's end shows as closed pipes, unless a process that it started holds them.
  const bool closed = ends[0].fd < 0 && ends[1].fd < 0;
  poll(ends.data(), ends.size(), closed ? 1 : 50);
}

}  // namespace

ChildOutcome run_in_child(const std::function<void(const Send&)>& body, const Send& receive,
                          double seconds) {
  using Clock = std::chrono::steady_clock;
  Pipe messages;
  Pipe output;
  // Whoever started this program may have had children reaped unseen.
  std::signal(SIGCHLD, SIG_DFL);
  std::fflush(nullptr);
  const pid_t id = fork();
  require(id >= 0);
  if (id == 0) {
    be_child(body, messages, output);
  }
  const Child child(id);
  messages.become_reader();
  output.become_reader();

  ChildOutcome outcome;
  std::string arrived;
  bool has_finished = false;
  for (Clock::time_point heard = Clock::now();; wait_for_either(messages, output)) {
    // Asked first, so that all that it wrote before its end is still read.
    const std::optional<siginfo_t> end = child.end();
    messages.read_into(arrived);
    output.read_into(outcome.output);
    outcome.output.erase(0, std::max(outcome.output.size(), most_output) - most_output);

    std::string_view rest = arrived;
    while (const auto message = take_message(rest)) {
      const auto& [kind, record] = *message;
      if (kind == is_record) {
        receive(record);
      } else if (kind == has_thrown) {
        outcome.ending = Ending::threw;
        outcome.cause = record.at(0);
      }
      has_finished = kind != is_record;
      heard = Clock::now();
    }
    arrived.erase(0, arrived.size() - rest.size());

    const bool is_late = std::chrono::duration<double>(Clock::now() - heard).count() > seconds;
    if (end || is_late) {
      if (!has_finished) {
        end ? note_death(outcome, *end) : note_hang(outcome, seconds);
      }
      return outcome;
    }
  }
}

}  // namespace keyrail::cli
