#pragma once

#include "config/setting.h"
#include "controller/api/approval_settings.h"

namespace ccmigrate::config {

api::ApprovalSettings readApproval(const Setting& section);

}  // namespace ccmigrate::config
