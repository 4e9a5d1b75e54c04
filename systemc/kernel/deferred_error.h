#pragma once

#include <exception>
#include <functional>
#include <string>
#include <utility>

namespace heddle {

// Several blocks can fail before the simulation stops, on any threads, and the user hears of only one. So an
// error that leaves a file behind puts that off until it has been chosen.
class DeferredError {
 public:
  // Does what was put off, the first time, and throws the whole error. What failed must still exist.
  [[noreturn]] void complete() {
    if (!whole_) whole_ = complete_();
    std::rethrow_exception(whole_);
  }

 protected:
  explicit DeferredError(std::function<std::exception_ptr()> complete) : complete_(std::move(complete)) {}

 private:
  std::function<std::exception_ptr()> complete_;
  std::exception_ptr whole_;
};

// An Error made from `details` and a message, to which `rest` will add.
template <class Error>
class Deferred final : public Error, public DeferredError {
 public:
  Deferred(const std::string& message, const std::function<std::string()>& rest, auto... details)
      : Error(details..., message),
        DeferredError([=] { return std::make_exception_ptr(Error(details..., message + rest())); }) {}
};

}  // namespace heddle
