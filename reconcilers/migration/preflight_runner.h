#pragma once

#include <functional>
#include <optional>

#include "controller/policy/migration/machine.h"
#include "reconcilers/context.h"

namespace ccmigrate::reconcilers {

// Runs the preflight beside the reconciler, which must stay free to protect the cluster meanwhile.
class PreflightRunner {
 public:
  PreflightRunner(const Context& context, std::function<void()> onResult)
      : context_(context), onResult_(std::move(onResult)) {}

  // Asks for a run that starts no earlier than `from`, in place of what was asked before.
  void want(std::optional<Instant> from, api::DriverKind driver);
  // Drops the latest run, and one that is under way.
  void forget();
  // It changes at any co_await.
  [[nodiscard]] const policy::PreflightRun* latest() const { return latest_ ? &*latest_ : nullptr; }

  // Until it is cancelled.
  Task<void> run();

 private:
  Task<policy::Concerns> check();

  const Context& context_;
  std::function<void()> onResult_;
  api::DriverKind driver_ = api::DriverKind::OpenShift;
  std::optional<Instant> wanted_;
  std::optional<policy::PreflightRun> latest_;
  bool forgotten_ = false;
  Signal changed_;
};

}  // namespace ccmigrate::reconcilers
