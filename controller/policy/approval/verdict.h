#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "controller/api/table.h"
#include "controller/base/ip.h"
#include "controller/base/time.h"

namespace ccmigrate::policy {

enum class Action {
  Approve,
  // The facts may change.
  Wait,
  // Never right.
  Deny,
  // Not ours to decide.
  Ignore,
};

// "approve", "wait", "deny" or "ignore".
std::string_view nameOf(Action action);

// One rule of approval, as every log line, Event, condition and metric names it.
struct Rule {
  Action action = Action::Wait;
  // Stable, in UpperCamelCase.
  std::string_view reason;
  std::string_view statement;
  std::string_view remedy;
};

// One requested address, and what speaks for or against it.
struct AddressEvidence {
  std::string address;
  bool accepted = false;
  std::string evidence;
};

struct Verdict {
  // What is missing for a real verdict: a table that nobody has listed yet, one that could not be
  // read, or a look at the network.
  enum class Need { Nothing, FirstList, Tables, Dns, CurrentCertificate };

  // One of the constants in rules.h.
  const Rule* rule = nullptr;
  std::string message;
  // The address that stands in the way, if one does.
  std::string address;
  // What vouches for the node: "Machine openshift-machine-api/worker-1".
  std::string owner;
  std::vector<std::string> ownerAddresses;
  std::vector<AddressEvidence> requested;
  Need need = Need::Nothing;
  // The tables that it has read or waits for, beyond those that every verdict reads.
  std::vector<const api::TableState*> tables;
  // For Need::Dns.
  std::vector<std::string> namesToResolve;
  // For Need::CurrentCertificate.
  Ip kubeletIp;
  int kubeletPort = 0;
  // When time alone may change the verdict.
  std::optional<Duration> recheckAfter;

  [[nodiscard]] Action action() const { return rule->action; }
  [[nodiscard]] std::string_view reason() const { return rule->reason; }
};

}  // namespace ccmigrate::policy
