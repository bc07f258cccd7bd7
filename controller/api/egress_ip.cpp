#include "controller/api/egress_ip.h"

#include "controller/base/json.h"

namespace ccmigrate::api {

void decode(JsonView json, EgressIp& egress) {
  for (const JsonView item : json["status"]["items"].items()) {
    egress.assignments.push_back({item["node"].string(), item["egressIP"].string()});
  }
}

}  // namespace ccmigrate::api
