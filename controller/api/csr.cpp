#include "controller/api/csr.h"

#include "controller/base/json.h"

namespace ccmigrate::api {

void decode(JsonView json, Csr& csr) {
  csr.signer = json["spec"]["signerName"].text();
  csr.username = json["spec"]["username"].text();
  const Conditions conditions = decodeConditions(json["status"]["conditions"]);
  if (findCondition(conditions, "Approved") != nullptr) csr.state = Csr::State::Approved;
  if (findCondition(conditions, "Denied") != nullptr) csr.state = Csr::State::Denied;
  if (findCondition(conditions, "Failed") != nullptr) csr.state = Csr::State::Failed;
}

}  // namespace ccmigrate::api
