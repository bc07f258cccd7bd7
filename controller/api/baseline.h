#pragma once

#include <map>
#include <optional>
#include <string>

#include "controller/api/core.h"
#include "controller/api/health.h"
#include "controller/api/meta.h"
#include "controller/api/table.h"

namespace ccmigrate::api {

// How a cluster was at one moment, in what a cloud controller manager can break.
struct Baseline {
  struct Node {
    // The first InternalIP, which the pod network follows. Empty when there was none.
    std::string address;
    bool ready = true;
    bool networkUnavailable = false;
    bool hasMachine = false;
    // Its serving certificate was already waiting for approval, or had been refused.
    bool awaitsCertificate = false;

    bool operator==(const Node&) const = default;
  };
  struct Operator {
    bool available = true;
    bool degraded = false;

    bool operator==(const Operator&) const = default;
  };

  std::map<std::string, Node, std::less<>> nodes;
  // By "namespace/name" of the Service: its addresses, sorted, with commas between.
  StringMap loadBalancers;
  std::map<std::string, Operator, std::less<>> operators;

  bool operator==(const Baseline&) const = default;
};

// A migration's baseline. At 5,000 nodes it is a few hundred kilobytes, so it is a ConfigMap of its
// own, written a few times, and no part of a status that is written at every step.
struct BaselineRecord {
  Meta meta;
  // In whole seconds. The epoch when the ConfigMap holds no record that can be read.
  WallTime taken;
  Baseline before;
  RouteBaseline routes;
  // Set when the migration has ended for good: the nodes and load balancers whose addresses differ
  // from `before`, among them those that have joined and, without an address, those that are gone.
  std::optional<Baseline> after;

  // Whether a migration can still compare with it.
  [[nodiscard]] bool open() const { return taken != WallTime() && !after; }
  bool operator==(const BaselineRecord&) const = default;
};

inline constexpr const char* kBaselineNamespace = "kube-system";
inline constexpr const char* kBaselineName = "ccmigrate-baseline";

inline Table<BaselineRecord> baselineTable() {
  return Table<BaselineRecord>({kConfigMaps, kBaselineNamespace, kBaselineName});
}

void decode(JsonView json, BaselineRecord& record);
// The ConfigMap's `data`, as a merge patch that replaces every key.
Json encode(const BaselineRecord& record);

}  // namespace ccmigrate::api
