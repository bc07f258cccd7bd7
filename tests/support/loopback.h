#pragma once

#include <string>

#include "tests/support/descriptor.h"

namespace ccmigrate::testing {

// A TCP port of 127.0.0.1 that neither the kernel nor another test will hand out while this program
// runs, so a server can take its time to bind it, and can be restarted on it.
int freePort();

// Blocking sockets on that port of 127.0.0.1. Both throw Error.
Descriptor listenOn(int port);
Descriptor connectTo(int port);

// Whether something accepts connections on that port of 127.0.0.1.
bool listening(int port);

struct Page {
  int status = 0;
  std::string body;
};
// A plain HTTP GET from 127.0.0.1. Throws Error when no answer comes.
Page httpGet(int port, const std::string& target);

}  // namespace ccmigrate::testing
