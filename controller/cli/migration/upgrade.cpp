#include "controller/cli/migration/upgrade.h"

#include "controller/api/cluster_operator.h"
#include "controller/api/feed.h"
#include "controller/api/openshift.h"
#include "controller/cli/migration/remote.h"
#include "controller/cli/terminal.h"

namespace ccmigrate::cli {

Task<bool> acceptForUpgrade(Session& session, Strings ids) {
  const std::string path = api::kClusterOperators.path({}, api::kClusterOperatorName);
  const std::optional<Json> stored = co_await session.client().get(path);
  if (!stored) co_return false;
  const auto own = api::decodeObject<api::OwnClusterOperator>(*stored);
  const Strings all = withIds(own.accepted, ids);
  const bool stopping = statusOf(own.status.conditions, "Upgradeable") == api::Truth::False;
  if (!stopping && all != own.accepted) co_return false;

  Json patch;
  patch.child("metadata").child("annotations").set(api::kAcceptAnnotation, join(all, ","));
  auto write = runtime::Write::guardedPatch(api::kClusterOperators, own.meta, patch);
  const runtime::WriteResult result = co_await session.writer().write(std::move(write));
  result.require("annotate the ClusterOperator " + own.meta.name);
  printLine(session.options().output == "json"
                ? result.object().pretty()
                : wrapped(fmt::format("Accepted {} for the next upgrade. `oc adm upgrade` shows "
                                      "whether anything else stops it.",
                                      printable(join(ids)))));
  co_return true;
}

}  // namespace ccmigrate::cli
