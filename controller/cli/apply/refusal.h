#pragma once

#include <vector>

#include "controller/cli/apply/manifest.h"
#include "controller/cli/apply/report.h"
#include "controller/runtime/writer.h"

namespace ccmigrate::apply {

// A request that did not succeed.
class Refusal {
 public:
  explicit Refusal(const runtime::WriteResult& result);

  // Whether the same request can succeed later without anyone changing anything.
  [[nodiscard]] bool passing() const;
  // The fault lies with the cluster or the credentials, whatever the object.
  [[nodiscard]] bool stopsEverything() const;
  [[nodiscard]] bool namespaceMissing() const;
  [[nodiscard]] bool mentions(std::string_view text) const;
  [[nodiscard]] int status() const { return status_; }

  // Each at the line of its field. Of a Secret, only what cannot hold a value.
  [[nodiscard]] std::vector<Fault> faultsOf(const Manifest& manifest) const;

 private:
  int status_;
  std::string message_;
  Json body_;
};

}  // namespace ccmigrate::apply
