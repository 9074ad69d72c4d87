// A case's tensors on the device. Nothing here calls an operator, or waits before `collect`, so
// work that is out of order on its stream gives a wrong answer.
#pragma once

#include <keyrail/value.hpp>

#include <vector>

namespace keyrail::conform {

class Stage {
 public:
  explicit Stage(Device device) : device_(device) {}

  /// Queues a copy of a host tensor with its whole storage. `name` is such as "the argument self".
  Tensor add(const Tensor& tensor, const std::string& name, bool is_written, uint32_t flags = 0);
  /// Lets the call write the elements of a tensor that `add` gave.
  void allow_writing(const Tensor& staged);

  /// Copies every storage back, and waits.
  void collect();
  /// After that: where the call wrote to what it should not have. Empty if nowhere.
  std::string trespass() const;
  /// After that: a tensor of the device, on the host.
  Tensor fetch(const Tensor& tensor) const;

 private:
  struct Entry {
    std::string name;
    bool is_written;
    Tensor before;
    Storage storage;
    /// An operator may give it other sizes or another storage.
    Tensor staged;
    Storage after = {};
  };

  Device device_;
  std::vector<Entry> entries_;
};

}  // namespace keyrail::conform
