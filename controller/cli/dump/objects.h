#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "controller/api/resource.h"
#include "controller/base/yaml.h"

// The Kubernetes objects in one file, and the choice among them that an API server would make.
namespace ccmigrate::cli::dump {

// The objects of one kind that stand together: a list, or a single one.
struct Batch {
  std::string group;
  std::string kind;
  std::vector<JsonView> objects;

  [[nodiscard]] bool isOf(const api::Resource& resource) const {
    return group == resource.group && kind == resource.kind;
  }
  // Whether they were plainly meant to be of the resource, and a slip has made them another's.
  [[nodiscard]] bool isMisspelt(const api::Resource& resource) const;
};

struct Objects {
  // What the batches point into.
  std::vector<Document> documents;
  std::vector<Batch> batches;
  // It is what `kubectl cluster-info dump` prints without --output-directory.
  bool fromClusterInfo = false;
};

// Throws Error, naming `source`, when the text is damaged or holds no object or list.
Objects parseObjects(std::string text, std::string_view source);

// Those of the batch that the selection's namespace, name and selectors choose.
std::vector<JsonView> select(const Batch& batch, const api::Selection& selection);
// Whether the selection may have objects in the namespace.
bool reaches(const api::Selection& selection, std::string_view ns);

}  // namespace ccmigrate::cli::dump
