#include "parsed_json.hpp"

#include <keyrail/text.hpp>
#include <nlohmann/json.hpp>

namespace keyrail::files {
namespace {

using Node = nlohmann::json;

bool has_children(const Node& node) { return node.is_structured() && !node.empty(); }

// Removes leaves until none is left. It needs no stack, since the place of the child that it has
// gone into holds the way back.
void dismantle(Node node) {
  Node parent;
  while (has_children(node) || !parent.is_null()) {
    if (!has_children(node)) {
      node = std::move(parent);
      parent = std::move(node.back());
    } else if (has_children(node.back())) {
      Node child = std::exchange(node.back(), std::move(parent));
      parent = std::exchange(node, std::move(child));
    } else {
      node.erase(std::prev(node.end()));
    }
  }
}

// Takes the parser's events.
class Builder {
 public:
  explicit Builder(Node& root) : place_(&root) {}

  bool null() { return add(nullptr); }
  bool boolean(bool value) { return add(value); }
  bool number_integer(int64_t value) { return add(value); }
  bool number_unsigned(uint64_t value) { return add(value); }
  bool number_float(double value, const std::string& /*spelling*/) { return add(value); }
  bool string(std::string& value) { return add(value); }
  static bool binary(Node::binary_t& /*value*/) { return false; }
  bool start_object(size_t /*count*/) { return open(Node::value_t::object); }
  bool start_array(size_t /*count*/) { return open(Node::value_t::array); }
  bool end_object() { return close(); }
  bool end_array() { return close(); }

  // Of two fields with one key, the last counts.
  bool key(std::string& name) {
    place_ = &(*open_.back())[name];
    dismantle(std::move(*place_));
    return true;
  }

  bool parse_error(size_t byte, const std::string& /*token*/, const Node::exception& error) {
    constexpr int number_overflow = 406;
    problem = error.id == number_overflow ? "holds a number that is out of range"
                                          : text("is not valid JSON at byte ", byte);
    return false;
  }

  std::string problem;

 private:
  bool add(Node value) {
    if (!open_.empty() && open_.back()->is_array()) {
      place_ = &open_.back()->emplace_back();
    }
    *place_ = std::move(value);
    return true;
  }

  bool open(Node::value_t type) {
    add(type);
    open_.push_back(place_);
    return true;
  }

  bool close() {
    open_.pop_back();
    return true;
  }

  /// Of the value that was added last, or of the next one if a key has come since.
  Node* place_;
  std::vector<Node*> open_;
};

}  // namespace

ParsedJson parse_json(std::string_view source) {
  const std::shared_ptr<Node> root(new Node(), [](Node* node) {
    dismantle(std::move(*node));
    delete node;
  });
  Builder builder(*root);
  const bool is_valid = Node::sax_parse(source.data(), source.data() + source.size(), &builder);
  return {is_valid ? root : nullptr, builder.problem};
}

}  // namespace keyrail::files
