#pragma once

#include <string>

#include "controller/base/json.h"
#include "controller/policy/preflight.h"

namespace ccmigrate::cli::check {

// All that one run of `check` has learnt.
struct Result {
  policy::Preflight preflight;
  size_t nodes = 0;

  // The cluster or the dump, for a person.
  std::string source;
  // The proxy in force and where it came from; empty without one.
  std::string proxy;
  Strings damage;
};

// What `-o json` prints: every finding by itself.
Json toJson(const Result& result);
// What a person reads, as text or as a page: findings grouped by rule, the first `shown` of each
// apart from the rest.
Json summarize(const Result& result, size_t shown);
std::string toText(JsonView summary);

}  // namespace ccmigrate::cli::check
