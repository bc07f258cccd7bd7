#pragma once

#include "config/proxy.h"
#include "config/setting.h"

namespace ccmigrate::config {

// Throws Error, which never repeats a URL.
ProxySettings readProxy(const Setting& section);

}  // namespace ccmigrate::config
