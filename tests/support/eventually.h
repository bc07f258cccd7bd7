#pragma once

#include <functional>

#include "controller/base/time.h"

namespace ccmigrate::testing {

// Long enough for a busy machine. Only a failing test waits for all of it.
inline constexpr Duration kPatience = 90s;

// Asks until the answer is true: ASSERT_TRUE(eventually([&] { return ...; })). An Error thrown by
// `condition` counts as false, and the last one is printed when time runs out.
[[nodiscard]] bool eventually(const std::function<bool()>& condition, Duration limit = kPatience);

// Whether the answer stays true for all of `period`.
[[nodiscard]] bool consistently(const std::function<bool()>& condition, Duration period);

}  // namespace ccmigrate::testing
