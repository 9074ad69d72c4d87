#include "pickle.hpp"

#include "byte_reader.hpp"
#include "pickle_globals.hpp"

#include <map>

namespace keyrail::files {
namespace {

using Kind = PickleObject::Kind;
using Objects = std::vector<PickleObject*>;

// What protocols 2 to 5 use for plain data. The names are those of Python's `pickletools`.
enum class Opcode : uint8_t {
  mark = '(',
  empty_tuple = ')',
  stop = '.',
  binfloat = 'G',
  binint = 'J',
  binint1 = 'K',
  binint2 = 'M',
  none = 'N',
  binpersid = 'Q',
  reduce = 'R',
  binunicode = 'X',
  empty_list = ']',
  append = 'a',
  build = 'b',
  global = 'c',
  appends = 'e',
  binget = 'h',
  long_binget = 'j',
  binput = 'q',
  long_binput = 'r',
  setitem = 's',
  tuple = 't',
  setitems = 'u',
  empty_dict = '}',
  proto = 0x80,
  newobj = 0x81,
  tuple1 = 0x85,
  tuple2 = 0x86,
  tuple3 = 0x87,
  newtrue = 0x88,
  newfalse = 0x89,
  long1 = 0x8a,
  short_binunicode = 0x8c,
  stack_global = 0x93,
  memoize = 0x94,
  frame = 0x95,
};

class Unpickler {
 public:
  Unpickler(std::string_view pickle, PickleHeap& heap, PickleGlobals globals)
      : input_(pickle, "the pickle"), heap_(heap), globals_(std::move(globals)) {}

  const PickleObject& run() {
    // A value takes an opcode to make, one to remember and a share of one to store.
    for (size_t steps = 0; steps < 3 * max_pickle_values; ++steps) {
      const auto opcode = input_.take<Opcode>();
      if (opcode == Opcode::stop) {
        return *pop();
      }
      step(opcode);
    }
    fail_pickle_size();
  }

 private:
  void step(Opcode opcode) {
    switch (opcode) {
      case Opcode::proto:
        input_.take<uint8_t>();
        return;
      case Opcode::frame:
        input_.take<uint64_t>();
        return;
      case Opcode::mark:
        return marks_.push_back(stack_.size());

      case Opcode::none:
        return push_leaf({});
      case Opcode::newtrue:
        return push_leaf(true);
      case Opcode::newfalse:
        return push_leaf(false);
      case Opcode::binint1:
        return push_leaf(int64_t{input_.take<uint8_t>()});
      case Opcode::binint2:
        return push_leaf(int64_t{input_.take<uint16_t>()});
      case Opcode::binint:
        return push_leaf(int64_t{input_.take<int32_t>()});
      case Opcode::long1:
        return push_leaf(take_long());
      case Opcode::binfloat:
        return push_leaf(std::bit_cast<double>(__builtin_bswap64(input_.take<uint64_t>())));
      case Opcode::short_binunicode:
        return push_leaf(input_.take(input_.take<uint8_t>()));
      case Opcode::binunicode:
        return push_leaf(input_.take(input_.take<uint32_t>()));

      case Opcode::empty_tuple:
        return push_tuple({});
      case Opcode::tuple1:
        return push_tuple(pop(1));
      case Opcode::tuple2:
        return push_tuple(pop(2));
      case Opcode::tuple3:
        return push_tuple(pop(3));
      case Opcode::tuple:
        return push_tuple(pop_to_mark());
      case Opcode::empty_list:
        return stack_.push_back(heap_.add(Kind::list));
      case Opcode::append:
        return extend(Kind::list, pop(1));
      case Opcode::appends:
        return extend(Kind::list, pop_to_mark());
      case Opcode::empty_dict:
        return stack_.push_back(heap_.add(Kind::dict));
      case Opcode::setitem:
        return extend(Kind::dict, pop(2));
      case Opcode::setitems:
        return extend(Kind::dict, pop_to_mark());

      case Opcode::binput:
        return remember(input_.take<uint8_t>());
      case Opcode::long_binput:
        return remember(input_.take<uint32_t>());
      case Opcode::memoize:
        return remember(memo_.size());
      case Opcode::binget:
        return recall(input_.take<uint8_t>());
      case Opcode::long_binget:
        return recall(input_.take<uint32_t>());

      case Opcode::global: {
        const std::string_view module = take_line();
        return stack_.push_back(globals_.find(module, take_line()));
      }
      case Opcode::stack_global: {
        const Objects names = pop(2);
        return stack_.push_back(globals_.find(names[0]->string(), names[1]->string()));
      }
      case Opcode::reduce: {
        const Objects call = pop(2);
        return stack_.push_back(globals_.call(*call[0], *call[1]));
      }
      case Opcode::binpersid:
        return stack_.push_back(globals_.storage(*pop()));
      case Opcode::newobj:
        return stack_.push_back(
            heap_.add(Kind::instance, pop(2)[0]->expect(Kind::script_class).value));
      case Opcode::build:
        return set_state(pop());

      default:
        fail(ErrorKind::unsupported,
             "the pickle is damaged or holds more than plain data: it uses ", "opcode ",
             static_cast<int>(opcode));
    }
  }

  // A length, and then that many bytes in two's complement.
  int64_t take_long() {
    const std::string_view bytes = input_.take(input_.take<uint8_t>());
    if (bytes.size() > sizeof(int64_t)) {
      fail(ErrorKind::unsupported, "the pickle holds an integer of more than 64 bits");
    }
    int64_t number = !bytes.empty() && static_cast<int8_t>(bytes.back()) < 0 ? -1 : 0;
    std::memcpy(&number, bytes.data(), bytes.size());
    return number;
  }

  std::string_view take_line() {
    const std::string_view line = input_.take(input_.rest().find('\n'));
    input_.take(1);
    return line;
  }

  void push_leaf(Value value) { stack_.push_back(heap_.add_leaf(std::move(value))); }

  void push_tuple(Objects members) {
    stack_.push_back(heap_.add(Kind::tuple));
    top().items = std::move(members);
  }

  void extend(Kind kind, const Objects& items) {
    top().expect(kind);
    if (kind == Kind::dict && items.size() % 2 != 0) {
      fail_pickle("a dict has a key with no value");
    }
    top().items.insert(top().items.end(), items.begin(), items.end());
  }

  void set_state(PickleObject* state) {
    if (top().kind == Kind::instance && top().items.empty()) {
      return top().items.push_back(state);
    }
    // A state dict's attributes hold no more than its modules' versions.
    top().expect(Kind::dict);
  }

  void remember(size_t index) {
    if (memo_.size() == max_pickle_values) {
      fail_pickle_size();
    }
    memo_[index] = &top();
  }

  void recall(size_t index) {
    const auto found = memo_.find(index);
    if (found == memo_.end()) {
      fail_pickle("it refers to object ", index, ", which it has not made");
    }
    stack_.push_back(found->second);
  }

  // What lies under the last mark is out of reach.
  void require_on_stack(size_t count) const {
    if (stack_.size() - (marks_.empty() ? 0 : marks_.back()) < count) {
      fail_pickle("it takes more values than it has made");
    }
  }

  PickleObject& top() const {
    require_on_stack(1);
    return *stack_.back();
  }

  PickleObject* pop() { return pop(1).front(); }

  Objects pop(size_t count) {
    require_on_stack(count);
    Objects taken(stack_.end() - static_cast<ptrdiff_t>(count), stack_.end());
    stack_.resize(stack_.size() - count);
    return taken;
  }

  Objects pop_to_mark() {
    if (marks_.empty()) {
      fail_pickle("it ends a sequence that it has not begun");
    }
    Objects taken = pop(stack_.size() - marks_.back());
    marks_.pop_back();
    return taken;
  }

  ByteReader input_;
  PickleHeap& heap_;
  PickleGlobals globals_;
  Objects stack_;
  std::vector<size_t> marks_;
  std::map<size_t, PickleObject*> memo_;
};

}  // namespace

Pickled read_pickle(std::string_view pickle, const StorageSource& storages) {
  PickleHeap heap;
  return unfold(Unpickler(pickle, heap, {heap, storages, PickleGlobals::Dialect::plain}).run());
}

const PickleObject& read_script_pickle(std::string_view pickle, const StorageSource& storages,
                                       PickleHeap& heap) {
  return Unpickler(pickle, heap, {heap, storages, PickleGlobals::Dialect::script}).run();
}

}  // namespace keyrail::files
