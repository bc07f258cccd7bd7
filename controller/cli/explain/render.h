#pragma once

#include <string>

#include "controller/api/csr.h"
#include "controller/base/json.h"
#include "controller/policy/approval/verdict.h"

namespace ccmigrate::cli {

Json explanationAsJson(const api::Csr& csr, const policy::Verdict& verdict);
// For a terminal.
std::string explanationAsText(const api::Csr& csr, const policy::Verdict& verdict);

}  // namespace ccmigrate::cli
