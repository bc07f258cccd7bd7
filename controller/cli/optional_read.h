#pragma once

#include <string>

#include "controller/kube/client.h"

namespace ccmigrate::cli {

// For one source among several: null where the object is missing, or the user may not read it.
inline Task<Json> readIfAllowed(kube::Client& client, std::string target) {
  try {
    std::optional<Json> object = co_await client.get(std::move(target));
    if (object) co_return std::move(*object);
  } catch (const kube::ApiError& error) {
    if (error.status != 403) throw;
  }
  co_return Json();
}

}  // namespace ccmigrate::cli
