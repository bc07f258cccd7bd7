#pragma once

#include <memory>
#include <string>
#include <vector>

#include "controller/base/ip.h"
#include "controller/base/task.h"

namespace ccmigrate::http {

// Looks names up in /etc/hosts and DNS, any number at once, so one that hangs delays no other.
// Resolvers share nothing: the API server's is not affected by the probes'.
class Resolver {
 public:
  // `nameServers`, as "IP:PORT,IP:PORT", replaces those of /etc/resolv.conf.
  explicit Resolver(std::string nameServers = {}) : nameServers_(std::move(nameServers)) {}

  // At least one address; an IP address is its own answer. Throws NetworkError.
  Task<std::vector<Ip>> resolve(std::string name);

 private:
  class Channel;

  std::string nameServers_;
  // It lives only while look-ups run, so a changed resolv.conf is noticed.
  std::weak_ptr<Channel> channel_;
};

}  // namespace ccmigrate::http
