#pragma once

#include "config/setting.h"
#include "controller/api/approval_settings.h"

namespace ccmigrate::config {

// Fails on a key of this section that stands at the top of the file.
void rejectStrayApprovalKeys(const Setting& root);
api::ApprovalSettings readApproval(const Setting& section);

}  // namespace ccmigrate::config
