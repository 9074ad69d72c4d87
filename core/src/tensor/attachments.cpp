#include "tensor/attachments.hpp"

#include <new>
#include <utility>

namespace keyrail::core {

struct Attachments::Node {
  const void* key;
  void* data;
  kr_deleter release;
  Node* next;

  static void* find(const Node* node, const void* key) {
    while (node != nullptr && node->key != key) {
      node = node->next;
    }
    return node != nullptr ? node->data : nullptr;
  }
};

void* Attachments::attach(const void* key, void* data, kr_deleter release) noexcept {
  Node* head = head_.load(std::memory_order_acquire);
  if (data == nullptr) {
    return Node::find(head, key);
  }
  Node* node = new (std::nothrow) Node{key, data, release, nullptr};
  while (node != nullptr && Node::find(head, key) == nullptr) {
    node->next = head;
    if (head_.compare_exchange_weak(head, node, std::memory_order_acq_rel)) {
      return data;
    }
  }
  delete node;
  if (release != nullptr) {
    release(data);
  }
  return Node::find(head, key);
}

void Attachments::release_all() noexcept {
  Node* node = head_.exchange(nullptr);
  while (node != nullptr) {
    if (node->release != nullptr) {
      node->release(node->data);
    }
    delete std::exchange(node, node->next);
  }
}

}  // namespace keyrail::core
