#pragma once

#include "controller/runtime/caches.h"
#include "metrics/registry.h"
#include "tests/support/memory/transport.h"

namespace ccmigrate::testing {

// The client side of one process that talks to a MemoryServer.
struct Replica {
  Replica(MemoryServer& server, Clock& clock, Random& random)
      : transport(server, clock),
        client(transport, clock, metrics),
        caches(client, clock, random, metrics) {}

  metrics::Registry metrics;
  MemoryTransport transport;
  kube::Client client;
  runtime::Caches caches;
};

}  // namespace ccmigrate::testing
