#pragma once

#include "config/settings.h"
#include "controller/api/snapshot.h"
#include "controller/http/prober.h"
#include "controller/runtime/caches.h"
#include "controller/runtime/events.h"
#include "controller/runtime/writer.h"
#include "metrics/registry.h"

namespace ccmigrate::reconcilers {

// One API server.
struct Cluster {
  kube::Client& client;
  runtime::Caches& caches;
  runtime::Writer& writer;
};

// All that a reconciler knows of the world.
//
// A reconciler is one function, `Task<void> run...(const Context&)`, which the operator starts when
// it gains the Lease and cancels when it loses it. So nothing in memory survives a change of
// leader.
struct Context {
  Cluster cluster;
  // Where the Machines are: `cluster` again, except under a hosted control plane.
  Cluster management;
  // Shared by the reconcilers, so that each table is watched once.
  api::Snapshot& snapshot;
  runtime::EventRecorder& events;
  http::Prober& prober;
  config::LiveSettings& settings;
  metrics::Registry& metrics;
  Clock& clock;
  Random& random;
  // A person's OpenShift OAuth token, which dies with the login route, and not a pod's own.
  bool signedInWithOAuthToken = false;
};

}  // namespace ccmigrate::reconcilers
