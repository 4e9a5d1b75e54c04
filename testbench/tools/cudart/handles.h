#pragma once

#include <map>
#include <memory>
#include <utility>

#include "testbench/tools/cudart/status.h"

namespace heddle::cuda {

// Objects whose addresses a program holds as handles, and may pass back when they are stale or wrong.
template <class T>
class Handles {
 public:
  T* add(T object) {
    auto owned = std::make_unique<T>(std::move(object));
    T* handle = owned.get();
    objects_[handle] = std::move(owned);
    return handle;
  }
  T* find(const void* handle) const {
    const auto found = objects_.find(handle);
    return found != objects_.end() ? found->second.get() : nullptr;
  }
  T& at(const void* handle, Status otherwise = Status::kInvalidHandle) const {
    T* object = find(handle);
    require(object != nullptr, otherwise);
    return *object;
  }
  void remove(const void* handle) { require(objects_.erase(handle) != 0, Status::kInvalidHandle); }
  template <class Predicate>
  void remove_if(Predicate predicate) {
    std::erase_if(objects_, [&](const auto& entry) { return predicate(*entry.second); });
  }
  template <class Visit>
  void for_each(Visit visit) const {
    for (const auto& entry : objects_) visit(*entry.second);
  }

 private:
  std::map<const void*, std::unique_ptr<T>> objects_;
};

}  // namespace heddle::cuda
