#pragma once

#include "controller/api/feed.h"
#include "controller/base/random.h"
#include "controller/kube/client.h"

namespace ccmigrate::kube {

// Keeps the feed's table in step with the server, by list and watch, until it is cancelled. It
// outlasts every failure: the table's availability says how things stand.
Task<void> reflect(Client& client, Clock& clock, Random& random, metrics::Registry& registry,
                   api::Feed& feed);

}  // namespace ccmigrate::kube
