#pragma once

#include <stdexcept>
#include <utility>

#include <fmt/core.h>

namespace ccmigrate {

// A failure of the world outside: bad input, a refused request, a dead connection. The message
// names the thing, the cause and what to do next, and never holds a secret.
//
// Catch this, not std::exception: cancellation travels through coroutines as another exception.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;

  template <class First, class... Rest>
  Error(fmt::format_string<First, Rest...> format, First&& first, Rest&&... rest)
      : std::runtime_error(
            fmt::format(format, std::forward<First>(first), std::forward<Rest>(rest)...)) {}
};

}  // namespace ccmigrate
