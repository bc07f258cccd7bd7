#pragma once

#include <functional>
#include <optional>

#include "controller/api/migration.h"
#include "controller/policy/migration/actions.h"
#include "reconcilers/context.h"
#include "reconcilers/watches.h"

namespace ccmigrate::reconcilers {

// Minds the MachineConfigPools while no migration does: it notices a gate that is turned on by
// hand, and tells of pauses that a migration has left. It watches the pools only when it must.
class PoolKeeper {
 public:
  PoolKeeper(const Context& context, std::function<void()> wake);
  PoolKeeper(const PoolKeeper&) = delete;
  PoolKeeper& operator=(const PoolKeeper&) = delete;

  // An active migration has the pools, whoever has turned the gate on.
  void standBack();
  [[nodiscard]] policy::Actions tend(const api::Table<api::CloudMigration>& migrations);

 private:
  void noteGate(const api::FeatureGate* gate);
  void judgeGate();
  void announce(const Strings& paused);

  const Context& context_;
  std::function<void()> wake_;
  std::optional<api::FeatureGate> lastGate_;
  // As it was before a change that has not been judged yet.
  std::optional<api::FeatureGate> gateBefore_;
  bool gateTurnedOn_ = false;
  // Until the pools have been seen without any.
  bool mayHaveMarks_ = true;
  Strings announced_;
  std::optional<Watches> platform_;
  std::optional<Watches> pools_;
  Subscription gate_;
};

}  // namespace ccmigrate::reconcilers
