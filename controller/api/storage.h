#pragma once

#include <string>
#include <vector>

#include "controller/api/meta.h"
#include "controller/api/resource.h"

namespace ccmigrate::api {

inline constexpr Resource kPersistentVolumes{"", "v1", "persistentvolumes", "PersistentVolume"};
inline constexpr Resource kCsiDrivers{"storage.k8s.io", "v1", "csidrivers", "CSIDriver"};
inline constexpr Resource kCsiNodes{"storage.k8s.io", "v1", "csinodes", "CSINode"};

struct PersistentVolume {
  Meta meta;
  // The field of the spec that names an in-tree cloud plugin, such as "cinder"; else empty.
  std::string inTreePlugin;
  // The CSI driver that takes over from that plugin.
  std::string successor;
  // "namespace/name" of the claim, while the volume is bound.
  std::string claim;
  // Its zone and region labels.
  StringMap topology;
  // The label terms of its node affinity; a node must match one of them.
  std::vector<LabelSelector> nodeTerms;

  bool operator==(const PersistentVolume&) const = default;
};

struct CsiDriver {
  Meta meta;

  bool operator==(const CsiDriver&) const = default;
};

struct CsiNode {
  Meta meta;
  Strings drivers;

  bool operator==(const CsiNode&) const = default;
};

// A zone or region label, in its present or its beta spelling.
bool isTopologyLabel(std::string_view key);

void decode(JsonView json, PersistentVolume& volume);
void decode(JsonView json, CsiDriver& driver);
void decode(JsonView json, CsiNode& node);

}  // namespace ccmigrate::api
