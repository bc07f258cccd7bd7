#pragma once

#include <string>
#include <string_view>

#include "controller/api/meta.h"

namespace ccmigrate {
class Json;
}

namespace ccmigrate::api {

// kubectl's syntax: "tier=web,env!=test,canary,!old,zone in (a,b)". Throws Error.
LabelSelector parseSelector(std::string_view text);
// Throws Error on a key or value that no label can have.
void validate(const LabelSelector& selector);
// What parseSelector() and the API server read back.
std::string formatSelector(const LabelSelector& selector);
// What decodeSelector() reads back.
Json encode(const LabelSelector& selector);

}  // namespace ccmigrate::api
