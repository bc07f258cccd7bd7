#include "controller/base/random.h"

#include <cstring>

#include <unistd.h>

#include "controller/base/error.h"

namespace ccmigrate {

uint64_t SystemRandom::next() {
  uint64_t value = 0;
  if (getentropy(&value, sizeof value) != 0) {
    throw Error("the system gives no random numbers: {}", std::strerror(errno));
  }
  return value;
}

}  // namespace ccmigrate
