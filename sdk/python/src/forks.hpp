// Note [Forks]
// A child has only the thread that forked. A lock that another thread held stays locked there, and
// a static variable that it was initialising is never ready, in any plugin. So Python's fork waits
// until no other thread is at work in the runtime, and meanwhile none may start. A thread in a
// Python handler is not at work, since it may be waiting for the one that forks. The few locks that
// it can hold are made anew in the child.
#pragma once

namespace keyrail::python {

/// Says for its lifetime whether this thread is at work. It is made and destroyed with the GIL, and
/// may give that up to wait for a fork.
class Activity {
 public:
  explicit Activity(bool is_work);
  Activity(const Activity&) = delete;
  Activity& operator=(const Activity&) = delete;
  ~Activity();

 private:
  bool was_at_work_;
};

void guard_against_forks();

}  // namespace keyrail::python
