#pragma once

#include <memory>
#include <string>

#include "controller/base/ip.h"
#include "controller/base/task.h"

namespace ccmigrate::http {

// Owns a socket or a pipe. It joins the event loop when it is first waited on.
class Descriptor {
 public:
  enum class Ready { ToRead, ToWrite };

  explicit Descriptor(int number = -1);
  Descriptor(Descriptor&& other) noexcept;
  Descriptor& operator=(Descriptor&& other) noexcept;
  ~Descriptor();

  [[nodiscard]] int number() const { return number_; }
  Task<void> wait(Ready ready);
  // Afterwards it may outlive the loop.
  void leaveLoop();

 private:
  struct Registration;

  int number_;
  std::unique_ptr<Registration> registration_;
};

// With keepalive, and without Nagle's delay. Throws Error, with the bare cause.
Task<Descriptor> connectTcp(Ip ip, int port);

// `address` is ":9577", "127.0.0.1:0" or "[::1]:80". Throws Error.
Descriptor listenTcp(const std::string& address);
int localPort(const Descriptor& socket);
// Throws Error.
Task<Descriptor> acceptTcp(Descriptor& listener);

// Lets the other tasks run.
Task<void> yield();

}  // namespace ccmigrate::http
