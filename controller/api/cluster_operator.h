#pragma once

#include <string>
#include <vector>

#include "controller/api/meta.h"

namespace ccmigrate {
class Json;
}

namespace ccmigrate::api {

inline constexpr const char* kClusterOperatorName = "ccmigrate";
// On our ClusterOperator: the preflight's blockers that need not stop an upgrade, as ids with
// commas between.
inline constexpr std::string_view kAcceptAnnotation = "ccmigrate.io/accept";

// The ClusterOperator in which ccmigrate reports on itself.
struct OwnClusterOperator {
  // What must-gather collects for the operator. An empty name means every object.
  struct Related {
    std::string group;
    std::string resource;
    std::string ns;
    std::string name;

    bool operator==(const Related&) const = default;
  };
  struct Status {
    Conditions conditions;
    // The version named "operator".
    std::string version;
    std::vector<Related> related;

    bool operator==(const Status&) const = default;
  };

  Meta meta;
  Strings accepted;
  Status status;

  bool operator==(const OwnClusterOperator&) const = default;
};

void decode(JsonView json, OwnClusterOperator& own);
Json encode(const OwnClusterOperator::Status& status);

}  // namespace ccmigrate::api
