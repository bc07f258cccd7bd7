#pragma once

#include <functional>
#include <memory>

#include "controller/policy/migration/driver.h"
#include "reconcilers/context.h"

namespace ccmigrate::reconcilers {

// A driver whose tables are watched for as long as it lives.
std::shared_ptr<policy::Driver> startDriver(api::DriverKind kind, const Context& context,
                                            std::function<void()> wake);

}  // namespace ccmigrate::reconcilers
