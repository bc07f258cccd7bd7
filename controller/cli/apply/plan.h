#pragma once

#include <optional>
#include <string>
#include <vector>

#include "controller/cli/apply/applier.h"
#include "controller/kube/discovery.h"

namespace ccmigrate::apply {

// The objects of one stage are applied side by side, once every earlier stage is done.
enum class Stage {
  // Namespaces and CRDs.
  Foundations,
  // Services that ask for a node port or a cluster IP. A dry run misses one that is out of range,
  // so they fail before the rest is written. And no other Service can be given theirs by chance.
  Reservations,
  // What other objects refer to, or are limited by.
  Referents,
  // Bindings, Secrets and claims.
  Bindings,
  Services,
  Workloads,
  Others,
  // Webhooks and aggregated APIs, which fail requests until their workload runs.
  Interceptors,
};

struct Step {
  // As it is sent.
  Manifest manifest;
  Result result;
  std::string path;
  Stage stage = Stage::Others;
  // Other steps, by index: this object's Namespace and CRD, then what admission may look up.
  std::optional<size_t> namespaceStep;
  std::optional<size_t> crdStep;
  std::vector<size_t> referents;

  // What the server's dry run said, if it has accepted the object.
  std::optional<Change> predicted;
  // Of the object as the dry run found it.
  std::string resourceVersion;

  [[nodiscard]] bool is(std::string_view group, std::string_view kind) const;
  [[nodiscard]] bool isCrd() const;
  // Neither failed, nor skipped, nor applied.
  [[nodiscard]] bool open() const { return result.change == Change::NotApplied; }
};

// The versions to discover for these manifests.
Strings apiVersionsOf(const std::vector<Manifest>& manifests);

// One step for each distinct object, in the order of applying, with the faults that can be seen
// without asking the server about the object.
std::vector<Step> makePlan(std::vector<Manifest> manifests, const kube::Discovery& discovery,
                           const Options& options);

// Whether storing what a dry run of `manifest` returned would leave the live object as it is.
bool changesNothing(const Manifest& manifest, JsonView live, JsonView dryRun);

}  // namespace ccmigrate::apply
