#pragma once

#include <string>

#include "controller/api/meta.h"
#include "controller/api/resource.h"

// What draining a node reads and writes.
namespace ccmigrate::api {

// How ccmigrate and the administrator's tool talk: the label asks, the annotation answers.
inline constexpr std::string_view kBatchLabel = "ccmigrate.io/batch";
inline constexpr std::string_view kCurrentBatch = "current";
inline constexpr std::string_view kSwitchedAnnotation = "ccmigrate.io/switched";

// On a Node from its release until it is back in service. The first holds the time.
inline constexpr std::string_view kReleasedAtAnnotation = "ccmigrate.io/released-at";
inline constexpr std::string_view kCordonedAnnotation = "ccmigrate.io/cordoned";
inline constexpr std::string_view kForcedAnnotation = "ccmigrate.io/forced";

// A pod, as a drain sees it.
struct Tenant {
  Meta meta;
  StringMap labels;
  // The name of its controller; empty when it has none.
  std::string controller;
  bool ofDaemonSet = false;
  bool mirror = false;
  bool hasEmptyDir = false;
  bool toleratesCordon = false;
  bool finished = false;
  bool ready = false;

  bool operator==(const Tenant&) const = default;
};

// A PodDisruptionBudget, as a drain sees it.
struct Budget {
  Meta meta;
  LabelSelector selector;
  // The API server would refuse to evict a ready pod that it selects.
  bool exhausted = false;

  bool operator==(const Budget&) const = default;
};

void decode(JsonView json, Tenant& pod);
void decode(JsonView json, Budget& budget);

}  // namespace ccmigrate::api
