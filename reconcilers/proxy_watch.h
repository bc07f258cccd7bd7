#pragma once

#include <string>

#include "controller/base/subscription.h"
#include "controller/base/task.h"

namespace ccmigrate::api {
struct Snapshot;
}
namespace ccmigrate::http {
class ProxyRouter;
}
namespace ccmigrate::kube {
class ApiTransport;
}
namespace ccmigrate::metrics {
class Registry;
}
namespace ccmigrate::runtime {
class Caches;
}

namespace ccmigrate::reconcilers {

// Gives `router` what OpenShift's Proxy object and its trust bundle say, as they change. Every
// replica runs it, with or without the Lease.
Task<void> followOpenShiftProxy(runtime::Caches& caches, api::Snapshot& snapshot,
                                http::ProxyRouter& router);

// Keeps the metrics of the proxy in force true.
[[nodiscard]] Subscription reportProxies(metrics::Registry& registry, http::ProxyRouter& router,
                                         const kube::ApiTransport& transport);

// What is in force for this process and from where, and what the cluster's Proxy object would
// change for the operator. Empty when no source says anything. Never a password.
std::string describeProxies(http::ProxyRouter router, const kube::ApiTransport& transport,
                            const api::Snapshot& snapshot);

}  // namespace ccmigrate::reconcilers
