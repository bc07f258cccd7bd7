#pragma once

#include <cerrno>
#include <cstring>
#include <string_view>
#include <utility>

#include <unistd.h>

#include "controller/base/error.h"

namespace ccmigrate::testing {

// The result of a system call, unless that says it failed.
template <class Result>
Result checked(Result result, std::string_view action) {
  if (result < 0) throw Error("cannot {}: {}", action, std::strerror(errno));
  return result;
}

// Owns an open file or socket.
class Descriptor {
 public:
  Descriptor(int result, std::string_view action) : number_(checked(result, action)) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  ~Descriptor() {
    if (number_ >= 0) close(number_);
  }

  [[nodiscard]] int get() const { return number_; }

 private:
  int number_;
};

}  // namespace ccmigrate::testing
